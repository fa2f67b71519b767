import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from "node:http";
import https from "node:https";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { MAX_BODY_BYTES } from "../../../core/limits.js";
import { errorBody, tooLarge } from "../loopback.js";
import { WaitMeter, type Waits } from "./waits.js";

/** These headers describe one connection and not the message, so they are not passed on. */
const HOP_BY_HOP =
  /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|host|expect)$/;
const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)$/;
/** The idle timeout is under the 5 s after which many servers drop a connection. A request in progress is not timed. */
const POOL = { keepAlive: true, timeout: 4000 };

export interface Relayed {
  status: number;
  headers: OutgoingHttpHeaders;
  bytes: Buffer;
  /** The answer is `cut` if the upstream broke off, and `abandoned` if the agent hung up. */
  ending: "whole" | "cut" | "abandoned";
  waits: Waits;
}

/** Passes requests on to one origin. */
export class Forwarder {
  private readonly url: URL;
  private readonly agent: http.Agent;

  constructor(origin: string) {
    this.url = new URL(origin);
    const via = LOOPBACK.test(this.url.hostname) ? "" : getProxyForUrl(origin);
    if (this.url.protocol === "https:") this.agent = via ? new HttpsProxyAgent(via, POOL) : new https.Agent(POOL);
    else this.agent = via ? new HttpProxyAgent(via, POOL) : new http.Agent(POOL);
  }

  /**
   * Sends the request upstream, passes each chunk of the answer to the agent as it comes, and resolves to the whole
   * answer.
   */
  relay(request: IncomingMessage, target: string, body: Buffer, response: ServerResponse): Promise<Relayed> {
    const headers = { ...endToEnd(request), "accept-encoding": "identity" };
    if (body.length) Object.assign(headers, { "content-length": body.length });
    const client = this.url.protocol === "https:" ? https : http;
    const outgoing = client.request(this.url, { method: request.method, path: target, headers, agent: this.agent });
    outgoing.end(body);

    return new Promise((done, fail) => {
      const chunks: Buffer[] = [];
      const head = { status: 0, headers: {} };
      const meter = new WaitMeter();
      const finish = (ending: Relayed["ending"]): void =>
        done({ ...head, bytes: Buffer.concat(chunks), ending, waits: meter.stop() });
      response.on("close", () => {
        if (response.writableEnded) return;
        finish("abandoned");
        outgoing.destroy();
      });
      outgoing.on("error", (error: NodeJS.ErrnoException) => {
        if (head.status || response.destroyed) return;
        Object.assign(head, { status: 502, headers: { "content-type": "application/json" } });
        chunks.push(Buffer.from(errorBody(`cannot reach ${this.url.origin}: ${error.message || error.code}`)));
        response.writeHead(head.status, head.headers).end(chunks[0]);
        finish("whole");
      });
      outgoing.on("response", (answer) => {
        Object.assign(head, { status: answer.statusCode, headers: this.answerHeaders(answer, request) });
        response.writeHead(head.status, head.headers);
        if (!answer.headers["content-length"]) response.flushHeaders();
        let size = 0;
        answer.on("data", (chunk: Buffer) => {
          size += chunk.length;
          if (size > MAX_BODY_BYTES) return fail(tooLarge("A response"));
          chunks.push(chunk);
          meter.noteChunk(chunk);
          response.write(chunk);
        });
        answer.on("close", () => {
          finish(answer.complete ? "whole" : "cut");
          if (answer.complete) response.end();
          else response.socket?.end();
        });
      });
    });
  }

  close(): void {
    this.agent.destroy();
  }

  /** Points redirects and links to the next page at the proxy, so that the agent's next request is recorded too. */
  private answerHeaders(answer: IncomingMessage, request: IncomingMessage): OutgoingHttpHeaders {
    const headers = endToEnd(answer);
    const ours = `http://127.0.0.1:${request.socket.localPort}/`;
    for (const name of ["location", "link"]) {
      const value = headers[name];
      if (typeof value === "string") headers[name] = value.replaceAll(`${this.url.origin}/`, ours);
    }
    return headers;
  }
}

function endToEnd({ headers }: IncomingMessage): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
