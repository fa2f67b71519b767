// Reaches real servers as the agent would have: through the company's proxy, and trusting the company's roots.
import { once } from "node:events";
import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import net, { type Socket } from "node:net";
import type { Readable, Writable } from "node:stream";
import tls, { type SecureContext } from "node:tls";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { ensure } from "../../../core/collections.js";
import type { Environment } from "../../../core/environment.js";
import { MAX_HEADER_BYTES } from "../loopback.js";
import { type Address, addressOf, hostMatcher, isLoopback } from "./hosts.js";
import { allRoots } from "./tunnels/roots.js";

/** The idle timeout is under the 5 s after which many servers drop a connection. A request in progress is not timed. */
const POOL = { keepAlive: true, timeout: 4000 };

/** Parsing all roots takes 50 ms, so the runs of one command share the result. */
const trustByRoots = new Map<string, SecureContext>();

export interface Destination {
  url: URL;
  /** This is the proxy that the agent's own code chose, if it did. */
  via?: string;
}

interface Head {
  method: string;
  path: string;
  headers: OutgoingHttpHeaders;
  /** An HTTP/2 request goes on in HTTP/2, since AWS signs its `:authority`, and gRPC needs its trailers. */
  isHttp2: boolean;
  signal: AbortSignal;
}

export interface Answer {
  status: number;
  headers: OutgoingHttpHeaders;
  body: Readable;
  /** Once the body has closed, this tells whether all of it came. */
  isComplete(): boolean;
  trailers(): OutgoingHttpHeaders;
}

export class Network {
  private readonly agents = new Map<string, http.Agent>();
  private readonly skipsProxy: (address: Address) => boolean;

  /** `env` holds the variables that the agent would have without a recorder. */
  constructor(
    private readonly env: Environment,
    private readonly cwd: string,
  ) {
    this.skipsProxy = hostMatcher(this.variable("no_proxy")?.split(/[\s,]+/) ?? []);
  }

  /** Sends a request, whose body `write` supplies. It resolves when the answer begins. */
  async send(to: Destination, head: Head, write: (body: Writable) => void): Promise<Answer> {
    if (head.isHttp2) return this.sendHttp2(to, head, write);
    const isTls = to.url.protocol === "https:";
    const options = {
      ...head,
      agent: this.agentFor(to),
      maxHeaderSize: MAX_HEADER_BYTES,
      ...(isTls && { secureContext: this.trust() }),
    };
    const outgoing = (isTls ? https : http).request(to.url, options).on("error", () => {});
    write(outgoing);
    const [body] = (await once(outgoing, "response")) as [IncomingMessage];
    const { statusCode, headers } = body;
    return { status: statusCode!, headers, body, isComplete: () => body.complete, trailers: () => body.trailers };
  }

  /** Opens a TCP connection to the server, without TLS of its own. */
  async connect(to: Destination): Promise<Socket> {
    const [{ host, port }, proxy] = [addressOf(to.url), this.proxyFor(to)];
    if (!proxy) {
      const socket = net.connect({ host, port, noDelay: true, autoSelectFamily: true });
      await once(socket, "connect");
      return socket;
    }
    const path = `${to.url.hostname}:${port}`;
    const login = decodeURIComponent(`${proxy.username}:${proxy.password}`);
    const credentials = proxy.username && { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` };
    const options = { method: "CONNECT", path, headers: { host: path, ...credentials }, agent: false };
    const request =
      proxy.protocol === "https:"
        ? https.request(proxy.origin, { ...options, secureContext: this.trust() } as https.RequestOptions)
        : http.request(proxy.origin, options);
    const [{ statusCode }, socket, head] = (await once(request.end(), "connect")) as [IncomingMessage, Socket, Buffer];
    socket.unshift(head);
    if (statusCode === 200) return socket;
    socket.destroy();
    throw new Error(`the proxy ${proxy.host} answered ${statusCode}`);
  }

  /** Opens a connection to the server, with verified TLS if its URL asks for that. */
  async open(to: Destination, protocol: "http/1.1" | "h2"): Promise<Socket> {
    const socket = await this.connect(to);
    if (to.url.protocol !== "https:") return socket;
    const { host } = addressOf(to.url);
    const servername = net.isIP(host) ? undefined : host;
    const secure = tls.connect({ socket, host, servername, secureContext: this.trust(), ALPNProtocols: [protocol] });
    await once(secure, "secureConnect");
    return secure;
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }

  /** Each request has a connection of its own, as with AWS's client, which is the main user of HTTP/2 here. */
  private async sendHttp2(to: Destination, head: Head, write: (body: Writable) => void): Promise<Answer> {
    const [http2, socket] = [process.getBuiltinModule("node:http2"), await this.open(to, "h2")];
    const session = http2.connect(to.url, { createConnection: () => socket }).on("error", () => {});
    const { host, ...headers } = head.headers;
    const pseudo = { ":method": head.method, ":path": head.path, ":authority": String(host ?? to.url.host) };
    const body = session.request({ ...pseudo, ...headers }, { signal: head.signal, endStream: false });
    let trailers: OutgoingHttpHeaders = {};
    body.on("error", () => {}).on("close", () => session.destroy());
    body.on("trailers", (received) => {
      trailers = received;
    });
    write(body);
    const closed = once(body, "close").then(() => Promise.reject(new Error("the connection closed")));
    const [answer] = await Promise.race([once(body, "response"), closed]);
    const isComplete = (): boolean => body.readableEnded && !body.rstCode;
    return { status: answer[":status"], headers: answer, body, isComplete, trailers: () => trailers };
  }

  private agentFor(to: Destination): http.Agent {
    const [isTls, proxy] = [to.url.protocol === "https:", this.proxyFor(to)];
    return ensure(this.agents, `${isTls} ${proxy}`, () => {
      if (!proxy) return new (isTls ? https : http).Agent(POOL);
      const options = { ...POOL, ...(proxy.protocol === "https:" && { secureContext: this.trust() }) };
      return isTls ? new HttpsProxyAgent(proxy, options) : new HttpProxyAgent(proxy, options);
    });
  }

  private proxyFor({ url, via }: Destination): URL | undefined {
    const address = addressOf(url);
    const isDirect = isLoopback(address.host) || this.skipsProxy(address);
    const named = this.variable(`${url.protocol.slice(0, -1)}_proxy`) ?? this.variable("all_proxy");
    const text = via ?? (isDirect ? undefined : named);
    if (!text) return undefined;
    const proxy = new URL(text.includes("://") ? text : `http://${text}`);
    if (/^https?:$/.test(proxy.protocol)) return proxy;
    throw new Error(`a ${proxy.protocol}// proxy is not supported, so name an HTTP proxy in HTTPS_PROXY`);
  }

  private variable(name: string): string | undefined {
    return this.env[name] || this.env[name.toUpperCase()] || undefined;
  }

  private trust(): SecureContext {
    const ca = allRoots(this.env, this.cwd);
    return ensure(trustByRoots, ca, () => tls.createSecureContext({ ca }));
  }
}
