// Accepts the tunnels that clients ask a proxy for, and finds the HTTP inside them.
import { once } from "node:events";
import type { IncomingMessage, RequestListener, Server } from "node:http";
import type { Socket } from "node:net";
import { createSecureContext, createServer, type TLSSocket } from "node:tls";
import { type Address, addressOf } from "../hosts.js";
import type { Destination, Network } from "../network.js";
import { certificateAuthority } from "./certificates.js";

/** Our hooks send their first bytes right behind the CONNECT, and ask with this header for no reply to it. */
const NO_REPLY = "agentdiff-no-reply";
const ESTABLISHED = "HTTP/1.1 200 OK\r\n\r\n";
const TLS_HANDSHAKE = 0x16;
const HTTP_2 = /^PRI \*/;
const HTTP_1 = /^[A-Z][A-Z-]{2,20} [/*h]/;
const REFUSING_ALERT = /alert (?:unknown ca|bad certificate|certificate unknown|decrypt error)/;

export interface TunnelOptions {
  server: Server;
  serve: RequestListener;
  network: Network;
  isLeftAlone(address: Address): boolean;
  /** This is asked before a connection that is not HTTP goes out. */
  allowsUnrecorded(to: Destination): boolean;
  /** A client that says why it hangs up is certain to have refused our certificate. One that says nothing may have. */
  onHangUp(to: Destination, isCertain: boolean): void;
}

export class Tunnels {
  private readonly destinations = new WeakMap<object, Destination>();
  private readonly sockets = new Set<Socket>();

  constructor(private readonly options: TunnelOptions) {
    options.server.on("connect", (request: IncomingMessage, socket: Socket, head: Buffer) => {
      this.track(socket).unshift(head);
      this.accept(request, socket).catch(() => socket.destroy());
    });
  }

  /**
   * Returns the server that a request is for, and leaves only the path and query in its `url`. A request that names no
   * server was not meant for a proxy, and has none.
   */
  destinationOf(request: IncomingMessage): Destination | undefined {
    const known = this.destinations.get(request);
    if (known) return known;
    const [whole, target] = /^https?:\/\/[^/?]+(?=(.*))/s.exec(request.url!) ?? [];
    if (!whole || !URL.canParse(whole)) return this.destinations.get(request.socket);
    request.url = target!.replace(/^(?!\/)/, "/");
    const to = { url: new URL(new URL(whole).origin), via: this.proxyInCode(request) };
    this.destinations.set(request, to);
    return to;
  }

  /** Passes on a request to change protocol, as for a WebSocket, and then all that follows it. */
  async upgrade(to: Destination, request: IncomingMessage, socket: Socket): Promise<void> {
    const upstream = this.track(await this.options.network.open(to, "http/1.1"));
    const lines = Object.entries(request.headers).flatMap(([name, value]) =>
      name.startsWith("proxy-") ? [] : `${name}: ${value}`,
    );
    upstream.write([`${request.method} ${request.url} HTTP/1.1`, ...lines, "\r\n"].join("\r\n"), "latin1");
    join(socket, upstream);
  }

  track(socket: Socket): Socket {
    this.sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => this.sockets.delete(socket));
  }

  close(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  private async accept(request: IncomingMessage, socket: Socket): Promise<void> {
    const { network, isLeftAlone, onHangUp } = this.options;
    const at = (scheme: string): Destination => ({
      url: new URL(`${scheme}://${request.url}`),
      via: this.proxyInCode(request),
    });
    const to = at("https");
    const wantsReply = !(NO_REPLY in request.headers);
    // A client that waits for the reply sends nothing until then, and the server may be the one to speak first.
    if (wantsReply && isLeftAlone(addressOf(to.url))) {
      const upstream = this.track(await network.connect(to));
      socket.write(ESTABLISHED);
      return join(socket, upstream);
    }
    if (wantsReply) socket.write(ESTABLISHED);
    const first = await peek(socket);
    if (first[0] !== TLS_HANDSHAKE) return this.dispatch(at("http"), socket, first);
    if (isLeftAlone(addressOf(to.url))) return join(socket, this.track(await network.connect(to)));

    const hangUp = (error: Error): never => {
      onHangUp(to, REFUSING_ALERT.test(error.message));
      throw error;
    };
    const secure = this.track(await decrypt(socket, addressOf(to.url).host).catch(hangUp));
    await this.dispatch(to, secure, await peek(secure).catch(hangUp));
  }

  private async dispatch(to: Destination, socket: Socket, first: Buffer): Promise<void> {
    const { server, serve, network, allowsUnrecorded } = this.options;
    const opening = first.toString("latin1", 0, 30);
    if (HTTP_2.test(opening)) {
      const onRequest = (request: object, response: object): void => {
        this.destinations.set(request, to);
        (serve as typeof onRequest)(request, response);
      };
      process.getBuiltinModule("node:http2").createServer(onRequest).emit("connection", socket);
    } else if (HTTP_1.test(opening) || opening.startsWith("CONNECT ")) {
      this.destinations.set(socket, to);
      server.emit("connection", socket);
      socket.resume();
    } else if (allowsUnrecorded(to)) join(socket, this.track(await network.open(to, "http/1.1")));
    else socket.destroy();
  }

  /** A request for a proxy that comes inside a tunnel shows that the tunnel leads to a proxy of the agent's choosing. */
  private proxyInCode({ socket, headers }: IncomingMessage): string | undefined {
    const proxy = this.destinations.get(socket)?.url;
    const login = Buffer.from(headers["proxy-authorization"]?.replace(/^basic /i, "") ?? "", "base64").toString();
    const credentials = login && `${encodeURIComponent(login).replace("%3A", ":")}@`;
    return proxy && `${proxy.protocol}//${credentials}${proxy.host}`;
  }
}

/** HTTP/1.1 is preferred, so only a client that speaks nothing else gets HTTP/2. */
function decrypt(socket: Socket, host: string): Promise<TLSSocket> {
  const authority = certificateAuthority();
  // A client that hangs up in the handshake would otherwise go unnoticed.
  socket.allowHalfOpen = false;
  const server = createServer({
    ...authority.optionsFor(host),
    SNICallback: (name, done) =>
      done(null, name === host ? undefined : createSecureContext(authority.optionsFor(name))),
    ALPNProtocols: ["http/1.1", "h2"],
  });
  return new Promise((done, fail) =>
    server.on("secureConnection", done).on("tlsClientError", fail).emit("connection", socket),
  );
}

/** Resolves to the first bytes that come, and leaves them to be read again. It rejects if none ever do. */
async function peek(socket: Socket): Promise<Buffer> {
  if (!socket.readableLength && !socket.destroyed)
    await Promise.race([once(socket, "readable"), once(socket, "close")]);
  const bytes: Buffer | null = socket.read();
  if (!bytes) throw new Error("The client sent nothing.");
  socket.unshift(bytes);
  return bytes;
}

function join(client: Socket, upstream: Socket): void {
  client.pipe(upstream).pipe(client);
  client.on("close", () => upstream.destroySoon());
  upstream.on("close", () => client.destroySoon());
}
