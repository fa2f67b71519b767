// The proxy that the agent's clients are told to use for every server, by HTTPS_PROXY and by our hooks.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { join } from "node:path";
import { UserError } from "../../../core/errors.js";
import { makeTemporaryFolder } from "../../process/temporary-folder.js";
import type { RunRecording } from "../../run-recording.js";
import { isListeningOn, refuse } from "../loopback.js";
import type { TransportContext, TransportEndpoint } from "../transport.js";
import { METADATA_HOSTS } from "./credentials/services.js";
import { passOn } from "./forward.js";
import { startHttpServer } from "./handler.js";
import { type Address, addressOf, hostMatcher, isLoopback } from "./hosts.js";
import type { Destination, Network } from "./network.js";
import { DEFAULT_PASS_THROUGH, isTelemetryOrDownload } from "./pass-through.js";
import { PORTS_FILE, proxyVariables } from "./proxy-variables.js";
import { TrafficNotes } from "./traffic-notes.js";
import { Tunnels } from "./tunnels/tunnels.js";
import { directRoute, isProvider, leadsTo, type Route, targetAtUpstream } from "./upstreams.js";

/**
 * `named` is given for a process that we did not start. We cannot know the servers that it started before, so one on this
 * machine counts as its own, unless a variable names it or it is asked as a model.
 */
export async function startForwardProxy(
  network: Network,
  context: TransportContext,
  named?: readonly Route[],
): Promise<TransportEndpoint> {
  const folder = makeTemporaryFolder("agentdiff-proxy-");
  try {
    return await new ForwardProxy(network, context, folder, named).start();
  } catch (error) {
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
}

class ForwardProxy {
  private run?: RunRecording;
  private tunnels!: Tunnels;
  private readonly isPassedThrough: (address: Address) => boolean;
  /** In this run, requests have come for these origins, so at least one client accepts our certificate. */
  private readonly served = new Set<string>();
  /** In this run, a client hung up on these origins without a request, and without saying why. */
  private readonly hungUpOn = new Set<string>();

  constructor(
    private readonly network: Network,
    private readonly context: TransportContext,
    private readonly folder: string,
    private readonly named: readonly Route[] | undefined,
  ) {
    this.isPassedThrough = hostMatcher([...DEFAULT_PASS_THROUGH, ...(context.settings.capture?.pass_through ?? [])]);
  }

  async start(): Promise<TransportEndpoint> {
    const { network, context, folder } = this;
    const recordedPorts = context.cassettes.flatMap(({ all_traffic }) => all_traffic?.own_ports ?? []);
    writeFileSync(join(folder, PORTS_FILE), recordedPorts.map((port) => `${port}\n`).join(""));
    const server = await startHttpServer({
      ...context,
      network,
      takesOver: (request, response) => this.passesOn(request, response),
      routeOf: (request) => {
        const to = this.tunnels.destinationOf(request)!;
        const route = this.named?.find((one) => leadsTo(one, to.url, request.url!));
        if (route) return { route, to: { ...to, isDirect: true }, targetOf: (path) => targetAtUpstream(route, path) };
        return { route: directRoute(to.url), to: { ...to, isDirect: true }, mayBeOwn: this.mayBeOwn(to.url) };
      },
    });
    this.tunnels = new Tunnels({
      ...server.listener,
      network,
      isLeftAlone: (address) => this.isLeftAlone(address),
      allowsUnrecorded: (to) => this.allowsUnrecorded(to, "A connection"),
      onHangUp: ({ url }, isCertain) =>
        isCertain ? this.run?.abandon(refusedCertificate(url)) : this.hungUpOn.add(url.origin),
    });
    server.listener.server.on("upgrade", (request, socket, head) => this.upgrade(request, socket as Socket, head));

    // Clients find out that they are in no cloud by failing to reach its metadata service, which a proxy would hide.
    const direct = [...context.hosts, ...(context.isOffline ? [] : METADATA_HOSTS)];
    return {
      host: server.host,
      variables: proxyVariables(context, { host: server.host, folder, direct }),
      placeholders: [
        ["proxy", server.host],
        ["proxy-files", folder],
      ],
      beginRun: (run) => {
        this.run = Object.assign(run, { traffic: new TrafficNotes() });
        server.beginRun(run);
      },
      endRun: async () => {
        await server.endRun();
        this.concludeRun(this.run!);
        this.run = undefined;
      },
      stop: async () => {
        await server.stop();
        this.tunnels.close();
        rmSync(folder, { recursive: true, force: true });
      },
    };
  }

  /** Deals with a request that is not to be recorded, and tells whether it was one. */
  private passesOn(request: IncomingMessage, response: ServerResponse): boolean {
    const to = this.tunnels.destinationOf(request);
    if (!to) {
      refuse(response, "this port is a proxy, and serves nothing itself.");
      return true;
    }
    this.served.add(to.url.origin);
    const url = to.url.origin + request.url!.replace(/\?.*/s, "");
    const isLeftAlone = this.isLeftAlone(addressOf(to.url)) || isTelemetryOrDownload(request, url);
    if (!isLeftAlone && !/^application\/grpc(?!-web)/.test(request.headers["content-type"] ?? "")) return false;
    if (isLeftAlone || this.allowsUnrecorded(to, "gRPC"))
      void passOn(this.network, { ...to, target: request.url!, isDirect: true }, request, response);
    else response.destroy();
    return true;
  }

  private upgrade(request: IncomingMessage, socket: Socket, head: Buffer): void {
    this.tunnels.track(socket).unshift(head);
    const to = this.tunnels.destinationOf(request);
    if (to) this.served.add(to.url.origin);
    if (to && (this.isLeftAlone(addressOf(to.url)) || this.allowsUnrecorded(to, "A WebSocket")))
      this.tunnels.upgrade(to, request, socket).catch(() => socket.destroy());
    else socket.destroy();
  }

  /** What cannot be recorded goes out in a live run, whose cassette then says so. In a replay it is a miss. */
  private allowsUnrecorded({ url }: Destination, what: string): boolean {
    if (this.mayBeOwn(url)) return true;
    const { run } = this;
    const { upstream } = directRoute(url);
    if (what === "A WebSocket" && isProvider(upstream))
      run?.abandon(new UserError(`The agent opened a WebSocket to ${upstream}, which cannot be recorded. Use HTTP.`));
    if (!run || run.problem) return false;
    if (run.player && !run.player.isLive) run.player.answer({ kind: "http", upstream, method: "CONNECT", path: "" });
    run.traffic!.unrecorded.add(`${what} to ${url.hostname}`);
    return run.player?.isLive ?? true;
  }

  /** A server that the agent started is a part of the agent, and must run in a replay like the rest of it. */
  private isLeftAlone(address: Address): boolean {
    if (this.isPassedThrough(address)) return true;
    return isLoopback(address.host) && (isListeningOn(address.port) || this.agentPorts().includes(address.port));
  }

  private mayBeOwn(url: URL): boolean {
    return Boolean(this.named) && isLoopback(addressOf(url).host) && !isProvider(directRoute(url).upstream);
  }

  private agentPorts(): number[] {
    return readFileSync(join(this.folder, PORTS_FILE), "utf8").split("\n").map(Number);
  }

  private concludeRun({ journal, traffic }: RunRecording): void {
    const { localPorts, ownPorts, warnings } = traffic!;
    const ports = localPorts.size ? this.agentPorts() : [];
    for (const [exchange, port] of localPorts) {
      if (!ports.includes(port)) continue;
      ownPorts.add(port);
      journal.exchanges.splice(journal.exchanges.indexOf(exchange), 1);
    }
    for (const origin of this.hungUpOn)
      if (!this.served.has(origin)) warnings.add(possiblyRefusedCertificate(new URL(origin)));
    this.served.clear();
    this.hungUpOn.clear();
  }
}

function refusedCertificate(url: URL): UserError {
  return new UserError(
    `A client in the agent refused the certificate with which agentdiff records ${url.origin}. ${fixForRefusal(url)}`,
  );
}

function possiblyRefusedCertificate(url: URL): string {
  const sign = `A client in the agent hung up on ${url.origin} before any request`;
  return `${sign}, so it may have refused the certificate with which agentdiff records it. ${fixForRefusal(url)}`;
}

function fixForRefusal({ hostname }: URL): string {
  return (
    `Let it trust the file that SSL_CERT_FILE names, or add "${hostname}" to [capture] pass_through. ` +
    "Requests to a host in that list really go out in a replay."
  );
}
