// Acts as an MCP server on HTTP for one session of a replay, and hands the session over if the replay goes live.
import { once } from "node:events";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { JsonObject } from "../../../../core/json.js";
import type { Forwarding } from "../../http/forward.js";
import type { Network } from "../../http/network.js";
import { CallPlayer, type Ending } from "../call-player.js";
import { isRequest, type Message } from "../messages.js";
import type { McpServer } from "../servers.js";

export const SESSION_HEADER = "mcp-session-id";
const STREAM_HEADERS = { "content-type": "text/event-stream", "cache-control": "no-cache" };
/** These headers of the agent's request describe its own body or connection. */
const NOT_REPEATED =
  /^(?::|content-(?:length|encoding)$|connection$|proxy-|transfer-encoding$|last-event-id$|mcp-(?!protocol))/;

interface LiveCall {
  request: IncomingMessage;
  to: Forwarding;
}

export class ReplayedSession {
  readonly id: string;
  private readonly player: CallPlayer;
  /** This is the answer to the agent's GET, on which a server sends what belongs to no request. */
  private stream?: ServerResponse;
  private handover?: Promise<boolean>;
  private realId?: string;

  constructor(
    readonly server: McpServer,
    number: number,
  ) {
    this.id = `agentdiff-session-${number + 1}`;
    this.player = new CallPlayer(server);
  }

  /** Answers a POST. It resolves to false if the real server must, since the replay has gone live. */
  async answer(response: ServerResponse, messages: readonly Message[], context: JsonObject): Promise<boolean> {
    const rest = messages.filter((message) => !this.player.takesAnswer(message));
    if (rest.length && !this.server.all.isReplaying) return false;
    const head = messages[0]!.method === "initialize" ? { [SESSION_HEADER]: this.id } : {};
    const send = (text: string): void => {
      if (!response.headersSent) response.writeHead(200, { ...STREAM_HEADERS, ...head });
      response.write(eventOf(text));
    };
    const hungUp = once(response, "close").then(() => []);
    const endings = await Promise.race([this.play(rest, context, send), hungUp]);
    if (!endings && !response.headersSent) return false;
    // A stream that has begun cannot be continued by the real server, so the agent sees it break.
    if (!endings || endings.some(({ exit }) => exit)) response.destroy();
    else if (!endings.length) response.headersSent || response.writeHead(202).end();
    else this.finish(response, endings, head, send);
    return true;
  }

  /** Answers a POST of the older transport, whose replies all go to the stream. */
  answerOnStream(response: ServerResponse, messages: readonly Message[], context: JsonObject): true {
    response.writeHead(202).end();
    const send = (text: string): void => void this.stream?.write(eventOf(text));
    const rest = messages.filter((message) => !this.player.takesAnswer(message));
    this.play(rest, context, send)
      .then((endings = []) => {
        for (const text of endings.flatMap(({ reply, after }) => [reply ?? [], after].flat())) send(text);
        if (endings.some(({ exit }) => exit)) this.stream?.destroy();
      })
      .catch((problem) => this.server.all.run.abandon(problem));
    return true;
  }

  /** Answers the GET as the recorded server did, since an open stream keeps a client's process alive. */
  listen(response: ServerResponse): true {
    if (this.server.facts.listening) this.stream = response.writeHead(200, STREAM_HEADERS);
    else response.writeHead(405).end();
    this.stream?.flushHeaders();
    return true;
  }

  /** Returns the path to which the agent is told to send this session's messages. */
  openOlderStream({ request, response }: { request: IncomingMessage; response: ServerResponse }): string {
    const endpoint = `${request.url!.replace(/\?.*/s, "")}?sessionId=${this.id}`;
    this.listen(response);
    response.write(`event: endpoint\ndata: ${endpoint}\n\n`);
    return endpoint;
  }

  endStream(): void {
    this.stream?.end();
    this.stream = undefined;
  }

  /** Gives the real server the handshake that it missed, and puts that session's id into the agent's request. */
  async goLive(call: LiveCall, network: Network): Promise<void> {
    // A client opens its stream again, and then reaches the real server.
    this.endStream();
    this.handover ??= this.repeatMissed(call, network).catch(() => false);
    // The server may want a sign-in first. It then says so to the agent too, whose next request tries again.
    if (!(await this.handover)) this.handover = undefined;
    this.useRealId(call.request);
  }

  /** Tells whether the real server knows of this session. */
  useRealId({ headers }: IncomingMessage): boolean {
    if (this.realId) headers[SESSION_HEADER] = this.realId;
    else delete headers[SESSION_HEADER];
    return this.realId !== undefined;
  }

  private async play(
    messages: readonly Message[],
    context: JsonObject,
    send: (text: string) => void,
  ): Promise<Ending[] | undefined> {
    for (const message of messages) if (!isRequest(message)) this.player.note(message);
    const playbacks = messages.filter(isRequest).map((request) => this.player.answer(request, context));
    if (playbacks.includes(undefined)) return undefined;
    const endings = await Promise.all(playbacks.map((playback) => playback!(send)));
    return endings.includes(undefined) ? undefined : (endings as Ending[]);
  }

  private finish(
    response: ServerResponse,
    endings: readonly Ending[],
    head: OutgoingHttpHeaders,
    send: (text: string) => void,
  ): void {
    const [replies, after] = [endings.flatMap(({ reply }) => reply ?? []), endings.flatMap((ending) => ending.after)];
    const http = endings.find((ending) => ending.http)?.http;
    const body = endings.length > 1 ? `[${replies.join()}]` : replies[0];
    // A request that the recorded server never answered stays open until the agent gives up.
    if (!http && replies.length < endings.length) return void replies.map(send);
    if (!response.headersSent && (http || !this.server.facts.streams)) {
      const headers = { "content-type": "application/json", ...(http ? http.headers : head) };
      response.writeHead(http?.status ?? 200, headers).write(http?.body ?? body ?? "");
    } else for (const text of [...replies, ...(this.stream ? [] : after)]) send(text);
    response.end();
    for (const text of after) this.stream?.write(eventOf(text));
  }

  private async repeatMissed({ request, to }: LiveCall, network: Network): Promise<boolean> {
    const given = Object.entries(request.headers).filter(
      ([name]) => !NOT_REPEATED.test(name) && (to.isDirect || name !== "host"),
    );
    for (const { text, id } of this.player.missed) {
      const headers = {
        ...Object.fromEntries(given),
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        "content-length": Buffer.byteLength(text),
        ...(this.realId && { [SESSION_HEADER]: this.realId }),
      };
      const head = { method: "POST", path: to.target, headers, isHttp2: false, signal: this.server.all.run.stop };
      const answer = await network.send(to, head, (outgoing) => outgoing.end(text));
      // The first bytes are the reply, after which a server may leave its stream open.
      if (id !== undefined) for await (const _ of answer.body) break;
      answer.body.destroy();
      if (answer.status >= 300) return false;
      this.realId ??= answer.headers[SESSION_HEADER] as string | undefined;
    }
    return true;
  }
}

function eventOf(message: string): string {
  return `event: message\ndata: ${message}\n\n`;
}
