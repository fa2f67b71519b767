// Sends the connections of every HTTP client in this process through the proxy. Node's own clients ignore HTTPS_PROXY,
// and so does any with its own agent or dispatcher. Other connections, such as a database's, are left as they are.
import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import net, { type Socket, type TcpSocketConnectOpts } from "node:net";
import tls, { type ConnectionOptions } from "node:tls";
import type { HookSettings } from "../settings.js";

type Method = (this: unknown, ...args: unknown[]) => unknown;
type Target = { host?: string; port?: number | string; path?: string | null };

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|::1|0\.0\.0\.0)$/;

/** This is true while an HTTP client is opening a connection, which each of them does synchronously. */
let isHttpConnecting = false;

/** Says how a process is routed. That of a test runner has a proxy only while a test is recorded. */
export interface Routing {
  settings?: HookSettings;
  isOwnPort(port: number): boolean;
  /** Gives the options with which a client that has no roots of its own trusts the proxy, if no variable makes it. */
  trustFor?(given: ConnectionOptions): ConnectionOptions;
  /** This is told of each connection that an HTTP client makes to another process's server, through the proxy or not. */
  onConnection?(socket: Socket): void;
  /** This is told of each tunnel that leads to a port of this machine. */
  onLocalTunnel?(socket: Socket, host: string, port: number): void;
}

export function routeHttpThroughProxy(routing: Routing): void {
  markHttpClients();
  /** Returns the `HOST:PORT` to ask a proxy for, or nothing if this connection is to be made as it is. */
  const takeAuthority = ({ host, port, path }: Target, isKnownAsHttp = false): string | undefined => {
    // A request to a Unix socket or a named pipe has a host and a port too, which Node ignores.
    if (!(isHttpConnecting || isKnownAsHttp) || !port || path) return undefined;
    isHttpConnecting = false;
    const [name, { proxy_port, direct = [] }] = [
      host || "localhost",
      Object(routing.settings) as Partial<HookSettings>,
    ];
    const isOurs = LOOPBACK.test(name) && (Number(port) === proxy_port || routing.isOwnPort(Number(port)));
    if (isOurs || direct.includes(name) || direct.includes(`${name}:${port}`)) return undefined;
    return `${net.isIPv6(name) ? `[${name}]` : name}:${port}`;
  };
  const { connect } = net.Socket.prototype;
  const openTunnel = (socket: Socket, authority: string, options: object, onConnect?: unknown): Socket => {
    const proxy = { host: "127.0.0.1", port: routing.settings!.proxy_port, family: undefined, localAddress: undefined };
    Reflect.apply(connect, socket, [{ ...options, ...proxy }, ...(onConnect ? [onConnect] : [])]);
    socket.write(`CONNECT ${authority} HTTP/1.1\r\nhost: ${authority}\r\nagentdiff-no-reply: 1\r\n\r\n`);
    const [host, port] = authority.replace(/[[\]]/g, "").split(/:(?=\d+$)/) as [string, string];
    if (LOOPBACK.test(host)) routing.onLocalTunnel?.(socket, host, Number(port));
    return socket;
  };

  wrap(net.Socket.prototype, "connect", (original, socket, args) => {
    // `net.connect` passes its arguments as one list.
    const [options, onConnect] = args.flat() as [TcpSocketConnectOpts, unknown];
    const authority = !(socket instanceof tls.TLSSocket) && takeAuthority(Object(options));
    if (authority) routing.onConnection?.(socket as Socket);
    if (!authority || !routing.settings) return original.apply(socket, args);
    return openTunnel(socket as Socket, authority, options, onConnect);
  });

  wrap(tls, "connect", (original, self, args) => {
    const [given, { settings }] = [tlsOptionsIn(args), routing];
    // Some clients, such as got, first connect to learn the server's version of HTTP, and then keep that connection.
    const authority = !given.socket && takeAuthority(given, offersHttp(given));
    const told = (secure: unknown): Socket => {
      if (authority) routing.onConnection?.(secure as Socket);
      return secure as Socket;
    };
    // A client that has made its own tunnel, because it obeys HTTPS_PROXY, needs only to trust the proxy.
    if (!settings || (!authority && (given.socket as Socket | undefined)?.remotePort !== settings.proxy_port))
      return told(original.apply(self, args));
    const socket = authority ? openTunnel(new net.Socket(), authority, { noDelay: true }) : given.socket;
    const trust = given.ca
      ? { ca: [given.ca, readFileSync(settings.certificate_file)].flat() }
      : routing.trustFor?.(given);
    const secure = told(original.call(self, { ...given, socket, ...trust }, args.find(isFunction)));
    // Node applies the option only to a connection that it has made itself.
    if (given.timeout) secure.setTimeout(given.timeout);
    return secure;
  });
}

function markHttpClients(): void {
  const marked = (original: Method, self: unknown, args: unknown[]): unknown => {
    isHttpConnecting = true;
    try {
      return original.apply(self, args);
    } finally {
      isHttpConnecting = false;
    }
  };
  for (const client of [http, https]) {
    // A request may bring its own `createConnection`, and an agent may connect later for a request that had to wait.
    for (const name of ["request", "get"]) wrap(client, name, marked);
    wrap(client.Agent.prototype, "createConnection", marked);
  }
  // An agent that is built on agent-base, as https-proxy-agent is, connects a moment later in a method of its own.
  const markedAgents = new WeakSet<object>();
  wrap(http.Agent.prototype, "addRequest", (original, self, args) => {
    const agent = self as { connect?: unknown };
    if (isFunction(agent.connect) && !markedAgents.has(agent)) wrap(agent, "connect", marked);
    markedAgents.add(agent);
    return original.apply(self, args);
  });
  wrap(http2, "connect", marked);
  // Every copy of undici, the one behind `fetch` included, announces a connection just before it opens it.
  subscribe("undici:client:beforeConnect", () => {
    isHttpConnecting = true;
    queueMicrotask(() => {
      isHttpConnecting = false;
    });
  });
}

/** `tls.connect` takes a port, a host and options, of which only one need be given. */
function tlsOptionsIn(args: unknown[]): ConnectionOptions {
  const [port, host] = args.filter((arg) => typeof arg === "string" || typeof arg === "number");
  const options = args.find((arg) => typeof arg === "object") as ConnectionOptions | undefined;
  const address =
    Number(port) > 0 ? { port: Number(port), host: host as string | undefined } : { path: port as string };
  return { ...(port !== undefined && address), ...options };
}

function offersHttp({ ALPNProtocols }: ConnectionOptions): boolean {
  return Array.isArray(ALPNProtocols) && ALPNProtocols.some((name) => name === "h2" || name === "http/1.1");
}

function isFunction(value: unknown): boolean {
  return typeof value === "function";
}

/** The new method keeps the old one's properties, such as its form for `util.promisify`. */
function wrap(
  owner: object,
  name: string,
  around: (original: Method, self: unknown, args: unknown[]) => unknown,
): void {
  const methods = owner as Record<string, Method>;
  methods[name] = new Proxy(methods[name]!, { apply: around });
}
