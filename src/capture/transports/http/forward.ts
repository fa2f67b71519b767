// Passes one request on to its real server, and the answer back to the agent.
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { UserError } from "../../../core/errors.js";
import { MAX_BODY_BYTES } from "../../../core/limits.js";
import { breakOff, tooLarge } from "../loopback.js";
import type { Answer, Destination, Network } from "./network.js";
import { WaitMeter, type Waits } from "./waits.js";

/** These headers describe one connection and not the message, so they are not passed on. */
const HOP_BY_HOP = /^(?::.*|connection|keep-alive|proxy-.*|trailer|transfer-encoding|upgrade|http2-settings|expect)$/;
/** A request whose client has hung up gets this long to reach its server. */
const LAST_DELIVERY_MS = 3000;

export interface Forwarding extends Destination {
  /** This is the path and query to ask for. */
  target: string;
  /** This is set if the agent addressed the server itself. Its Host header is then kept, since it may be signed. */
  isDirect: boolean;
}

export interface Relayed {
  status: number;
  headers: OutgoingHttpHeaders;
  bytes: Buffer;
  /** The answer is `cut` if the upstream broke off, and `abandoned` if the agent hung up. */
  ending: "whole" | "cut" | "abandoned";
  waits: Waits;
  /** This is set if the upstream could not be reached. The agent has then been told nothing yet. */
  failure?: NodeJS.ErrnoException;
}

/** This is shown each chunk of an answer before the agent gets it. */
export type ChunkListener = (chunk: Buffer, headers: OutgoingHttpHeaders) => void;

/** Sends a request upstream, passes each chunk of the answer to the agent as it comes, and resolves to all of it. */
export function relay(
  network: Network,
  to: Forwarding,
  request: IncomingMessage,
  body: Buffer,
  response: ServerResponse,
  onChunk?: ChunkListener,
): Promise<Relayed> {
  const isEncodingSigned = /SignedHeaders=[^,]*accept-encoding/.test(request.headers.authorization ?? "");
  const headers = {
    ...(!isEncodingSigned && { "accept-encoding": "identity" }),
    ...(body.length > 0 && { "content-length": body.length }),
  };
  return new Promise((done, fail) => {
    const chunks: Buffer[] = [];
    const head = { status: 0, headers: {} };
    const meter = new WaitMeter();
    const finish = (ending: Relayed["ending"], failure?: Error): void =>
      done({ ...head, bytes: Buffer.concat(chunks), ending, waits: meter.stop(), failure });
    const [hangUp, sent] = [new AbortController(), new AbortController()];
    // Without a reason, each abort would build an error with a stack.
    const markSent = (): void => sent.abort("sent");
    response.on("close", async () => {
      if (response.writableEnded) return;
      // To the agent its request is out once we have it, so it may exit before we have reached the server.
      if (!sent.signal.aborted) await setTimeout(LAST_DELIVERY_MS, undefined, sent).catch(() => {});
      finish("abandoned");
      hangUp.abort();
    });

    const passBack = (answer: Answer): void => {
      Object.assign(head, { status: answer.status, headers: answerHeaders(answer, to, request) });
      response.writeHead(head.status, head.headers);
      if (!answer.headers["content-length"]) response.flushHeaders();
      let size = 0;
      answer.body.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_BODY_BYTES) return fail(tooLargeFrom(to));
        chunks.push(chunk);
        meter.noteChunk(chunk);
        try {
          onChunk?.(chunk, head.headers);
        } catch (error) {
          fail(error);
        }
        response.write(chunk);
      });
      answer.body.on("close", () => {
        finish(answer.isComplete() ? "whole" : "cut");
        if (answer.isComplete()) response.end();
        else breakOff(response);
      });
    };
    send(network, to, request, hangUp.signal, headers, (outgoing) => outgoing.end(body, markSent))
      .then(passBack, (error) => finish("whole", error))
      .finally(markSent)
      .catch(fail);
  });
}

function tooLargeFrom({ url, isDirect }: Forwarding): UserError {
  const error = tooLarge("A response");
  return isDirect ? new UserError(`${error.message} Add ${url.hostname} to [capture] pass_through.`) : error;
}

/** Streams a request and its answer without keeping either, so that both may be of any length and overlap. */
export async function passOn(
  network: Network,
  to: Forwarding,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const hangUp = new AbortController();
  response.on("close", () => response.writableEnded || hangUp.abort());
  try {
    const answer = await send(network, to, request, hangUp.signal, {}, (outgoing) => request.pipe(outgoing));
    response.writeHead(answer.status, endToEnd(answer.headers));
    // gRPC sends an early error as headers that also end the stream.
    if ("grpc-status" in answer.headers) response.addTrailers(endToEnd(answer.headers));
    answer.body.pipe(response, { end: false });
    answer.body.on("close", () => {
      response.addTrailers(endToEnd(answer.trailers()));
      if (answer.isComplete()) response.end();
      else response.destroy();
    });
  } catch {
    response.destroy();
  }
}

/** `signal` cancels the request upstream. */
function send(
  network: Network,
  to: Forwarding,
  request: IncomingMessage,
  signal: AbortSignal,
  overrides: OutgoingHttpHeaders,
  write: (outgoing: Writable) => void,
): Promise<Answer> {
  const { host = request.headers[":authority"], ...own } = endToEnd(request.headers);
  const all = { ...(to.isDirect && host && { host: String(host) }), ...own, ...overrides };
  // Older servers know a header only in one spelling, such as `SOAPAction`.
  const spellings = new Map(request.rawHeaders.flatMap((name, i) => (i % 2 ? [] : [[name.toLowerCase(), name]])));
  const headers = Object.fromEntries(Object.entries(all).map(([name, value]) => [spellings.get(name) ?? name, value]));
  const isHttp2 = request.httpVersionMajor === 2;
  return network.send(to, { method: request.method!, path: to.target, headers, isHttp2, signal }, write);
}

/** Where a variable led to the proxy, redirects and links to the next page lead there too, under the same name. */
function answerHeaders(answer: Answer, { url, isDirect }: Forwarding, request: IncomingMessage): OutgoingHttpHeaders {
  const headers = endToEnd(answer.headers);
  for (const name of isDirect ? [] : ["location", "link"]) {
    const value = headers[name];
    if (typeof value === "string")
      headers[name] = value.replaceAll(`${url.origin}/`, `http://127.0.0.1:${request.socket.localPort}/`);
  }
  return headers;
}

function endToEnd(headers: OutgoingHttpHeaders): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
