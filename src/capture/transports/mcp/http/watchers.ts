// Reads MCP's messages from the answers of a real server, while they are passed on to the agent.
import type { OutgoingHttpHeaders } from "node:http";
import { StringDecoder } from "node:string_decoder";
import type { JsonObject } from "../../../../core/json.js";
import type { StreamEvent } from "../../../../core/schemas/cassette.js";
import { parseStream } from "../../../exchanges/event-streams.js";
import type { TimedMcpExchange } from "../../../exchanges/journal.js";
import { now } from "../../../process/timers.js";
import { decompressed } from "../../decompress.js";
import type { ChunkListener, Forwarding, Relayed } from "../../http/forward.js";
import type { CallRecorder, RecordedCall } from "../call-recorder.js";
import { type Message, messagesIn } from "../messages.js";
import { outcomeIn } from "../outcomes.js";
import type { McpServer } from "../servers.js";

const KEPT_HEADERS = ["content-type", "location"];
const BROKEN = { exit: "1" };

export interface Watcher {
  onChunk?: ChunkListener;
  /** Tells whether the request was MCP's. If not, it is recorded as plain HTTP. */
  onEnd(answer: Relayed): boolean;
}

interface Session {
  server: McpServer;
  recorder: CallRecorder;
}

export function watchPost(
  { to }: { to: Forwarding },
  server: McpServer,
  recorder: CallRecorder,
  messages: readonly Message[],
  context: JsonObject,
): Watcher {
  const calls = messages.flatMap((message) => recorder.fromAgent(message, context) ?? []);
  for (const { exchange } of calls) forgetFirstTry(server, exchange);
  // The proxy drops the exchanges with a server that proves to be the agent's own.
  const { port } = server.address;
  for (const exchange of port && to.isDirect ? [server.exchanges[0]!, ...calls.map((call) => call.exchange)] : [])
    server.all.run.traffic?.localPorts.set(exchange, port!);
  let isResumable = false;
  const read = (text: string): void => {
    for (const message of messagesIn(text)) recorder.fromServer(message, calls.length ? calls : undefined);
  };
  const events = eventReader(({ id, data }) => {
    server.note({ streams: true });
    isResumable ||= id !== undefined;
    read(data);
  });
  return {
    onChunk: events.onChunk,
    onEnd(answer) {
      const { status, headers, ending } = answer;
      if (isEventStream(headers)) events.finish(answer);
      else if (ending === "whole" && status) readBody(answer, calls, recorder, read);
      // The reply to an accepted request, or to one whose stream can be resumed, comes on a GET.
      if (ending === "abandoned") recorder.endAll({}, calls);
      else if (status !== 202 && !isResumable) recorder.endAll(BROKEN, calls);
      return true;
    },
  };
}

function readBody(
  { status, headers, bytes }: Relayed,
  calls: RecordedCall[],
  recorder: CallRecorder,
  read: (text: string) => void,
): void {
  if (status === 202) return;
  const body = decompressed(bytes, headers["content-encoding"] as string).toString();
  for (const { outcome } of status === 200 ? [] : calls) outcome.http = { status };
  read(body);
  const kept = KEPT_HEADERS.filter((name) => headers[name]).map((name) => [name, String(headers[name])]);
  recorder.endAll({ http: { status, headers: Object.fromEntries(kept), body } }, calls);
}

/**
 * A request that is made again after a redirect or a sign-in is recorded once. So a replay is never asked to sign in,
 * and does not need the requests with which the agent did.
 */
function forgetFirstTry(server: McpServer, retry: TimedMcpExchange): void {
  const first = server.exchanges.at(-2)?.outcome?.includes('"http"') ? server.earlierOne(retry) : undefined;
  const status = outcomeIn(first?.outcome).http?.status ?? 0;
  if (![307, 308, 401, 403].includes(status)) return;
  server.drop(first!);
  if (status >= 400) server.beginWork("requests", first!.end).end = now();
}

/**
 * Watches a GET for events. `known` is its session, if it has one. Otherwise it is MCP's only if it opens a session of
 * the older transport, for which `openOlder` is then called.
 */
export function watchListening(known: Session | undefined, openOlder: (endpoint: string) => Session): Watcher {
  let session = known;
  let [isFirst, isOlder] = [true, false];
  const events = eventReader(({ event, data }) => {
    if (isFirst && event === "endpoint" && /^(?:https?:|[/?])\S*$/.test(data)) {
      [session, isOlder] = [openOlder(data), true];
      session.server.note({ listening: "older" });
    } else if (session) for (const message of messagesIn(data)) session.recorder.fromServer(message);
    isFirst = false;
  });
  return {
    onChunk: (chunk, headers) => (session || isFirst ? events.onChunk(chunk, headers) : undefined),
    onEnd({ headers, ending }) {
      if (isOlder) session!.recorder.endAll(ending === "abandoned" ? {} : BROKEN);
      else if (isEventStream(headers)) session?.server.note({ listening: "current" });
      return session !== undefined;
    },
  };
}

function isEventStream(headers: OutgoingHttpHeaders): boolean {
  return /event-stream/i.test(String(headers["content-type"]));
}

/** Gives each event as soon as it is whole, since the agent may have to answer it before the stream goes on. */
function eventReader(onEvent: (event: StreamEvent) => void): { onChunk: ChunkListener; finish(answer: Relayed): void } {
  const decoder = new StringDecoder();
  let pending = "";
  let lastCharacters = "";
  const read = (text: string): void => {
    for (const event of parseStream(text, "sse").events) onEvent(event);
  };
  return {
    onChunk(chunk, headers) {
      if (!isEventStream(headers) || headers["content-encoding"]) return;
      const text = decoder.write(chunk);
      // Only the new text is searched for a blank line, so that a long event is not searched again and again.
      const searched = lastCharacters + text;
      const blank = [...searched.matchAll(/\n\r?\n|\r\r/g)].at(-1);
      pending += text;
      lastCharacters = searched.slice(-2);
      if (!blank) return;
      const end = pending.length - (searched.length - blank.index - blank[0].length);
      read(pending.slice(0, end));
      pending = pending.slice(end);
      lastCharacters = pending.slice(-2);
    },
    finish({ headers, bytes }) {
      const encoding = headers["content-encoding"] as string | undefined;
      read(encoding ? decompressed(bytes, encoding, { mayBeCut: true }).toString() : pending);
    },
  };
}
