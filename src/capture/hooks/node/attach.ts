// Puts the hooks into a process that runs already, such as a test runner's. They lead to a proxy only during a run.
import { readFileSync } from "node:fs";
import net, { type Socket } from "node:net";
import timers from "node:timers/promises";
import { type ConnectionOptions, createSecureContext, type SecureContext } from "node:tls";
import type { AttachSettings } from "../settings.js";
import { type Routing, routeHttpThroughProxy } from "./http.js";
import { onListening } from "./ports.js";

const INSTANCE = Symbol.for("agentdiff.attachment");
/** A test may replace the timers, and this copy stays real. */
const { setImmediate } = timers;

interface Handle {
  hasRef?(): boolean;
  /** A TLS socket's handle lies on that of a TCP socket. */
  _parent?: Handle;
}

export class Attachment implements Routing {
  settings?: AttachSettings;
  private readonly ownPorts = new Set<number>();
  private readonly connections = new Set<Socket>();
  private trust?: { roots: string; secureContext: SecureContext };

  /** A test runner may load this module anew for each file, while Node's own modules keep their hooks. */
  static ofThisProcess(): Attachment {
    if (!(INSTANCE in net)) Object.defineProperty(net, INSTANCE, { value: new Attachment() });
    return Reflect.get(net, INSTANCE);
  }

  private constructor() {
    routeHttpThroughProxy(this);
    onListening((port) => this.ownPorts.add(port));
    const open: unknown[] = Object(process)._getActiveHandles?.() ?? [];
    for (const server of open) if (server instanceof net.Server) this.ownPorts.add(Object(server.address()).port);
  }

  /** Wrapped functions read this. */
  get url(): string | undefined {
    return this.settings?.sdk_url;
  }

  /** A connection that a client keeps for later would still lead the old way, so those are closed. */
  async use(settings: AttachSettings | undefined): Promise<void> {
    this.settings = settings;
    if (!this.connections.size) return;
    // A client takes a turn of the event loop to put a connection back, and another to learn that it has closed.
    await setImmediate();
    for (const socket of this.connections) if (isIdle(socket)) socket.destroy();
    await setImmediate();
    await setImmediate();
  }

  isOwnPort(port: number): boolean {
    return this.ownPorts.has(port);
  }

  onConnection(socket: Socket): void {
    this.connections.add(socket.once("close", () => this.connections.delete(socket)));
  }

  /** A test may expect the error of a refused connection, which a tunnel cannot give. */
  onLocalTunnel(tunnel: Socket, host: string, port: number): void {
    if (this.settings!.replayed_ports?.includes(port) !== false) return;
    const probe = net.connect({ host, port }, () => probe.destroy());
    probe.on("error", (error) => tunnel.destroy(error));
  }

  trustFor({ cert, pfx }: ConnectionOptions): ConnectionOptions {
    const roots = readFileSync(this.settings!.roots_file, "utf8");
    if (cert || pfx) return { ca: roots };
    // Parsing all roots takes 50 ms.
    if (this.trust?.roots !== roots) this.trust = { roots, secureContext: createSecureContext({ ca: roots }) };
    return { secureContext: this.trust.secureContext };
  }
}

/** Node's agents and undici both let a connection that waits in their pool stop keeping the process alive. */
function isIdle(socket: Socket): boolean {
  const handle: Handle | undefined = Object(socket)._handle;
  return (handle?._parent ?? handle)?.hasRef?.() === false;
}
