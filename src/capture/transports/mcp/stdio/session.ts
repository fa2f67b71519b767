// Serves one relay: decides, for each line that the agent writes, whether the cassette or the real server answers it.
import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { FRAME, type Link, opensMcp, type ServerLaunch } from "../../../hooks/node/mcp-link.js";
import { waitFor } from "../../../process/timers.js";
import type { TransportContext } from "../../transport.js";
import { CallPlayer } from "../call-player.js";
import { errorText, isHandshake, isRequest, type Message, messagesIn, type Request } from "../messages.js";
import type { McpServer, McpServers } from "../servers.js";
import { addressOf, serverCommand } from "./commands.js";
import { isMarkedAsRecorded, Lines } from "./lines.js";
import { LiveServer, lineOf } from "./live-server.js";
import { withServerAside } from "./server-aside.js";
import { checkTools } from "./tool-check.js";

/** An agent that says nothing to a replayed server for this long may be waiting for the server to print something. */
const SILENCE_MS = 1500;

export interface SessionHost {
  readonly context: TransportContext;
  /** These are the servers of the run that is under way. */
  readonly servers?: McpServers;
  /** These are the ids of the servers' processes. What they start is their own business. */
  readonly serverPids: Set<number>;
  /** Tells whether these variables send a process's traffic to the recorder. */
  isCaptured(env: ServerLaunch["env"]): boolean;
  /** The run does not end before this work has, and is abandoned if it fails. */
  waitFor(work: Promise<unknown>): void;
}

export class StdioSession {
  /** A session is `unrecorded` if it is not MCP, or is a part of another one. */
  private kind?: "recorded" | "unrecorded";
  private readonly lines = new Lines();
  private readonly live: LiveServer;
  private server?: McpServer;
  private player?: CallPlayer;
  private queue = Promise.resolve();
  private readonly spoken = new AbortController();

  constructor(
    private readonly link: Link,
    private readonly launch: ServerLaunch,
    private readonly host: SessionHost,
  ) {
    this.live = new LiveServer(link, launch);
    if (!host.context.cassettes.length || host.servers?.isReplaying === false) this.live.start();
    else if (!launch.running) void waitFor(once(this.spoken.signal, "abort"), SILENCE_MS).then(() => this.greet());
  }

  onFrame(type: number, data: Buffer): void {
    if (type === FRAME.server) this.live.fromServer(data);
    else if (type === FRAME.exit) {
      this.live.noteExit(data.toString());
      this.link.send(FRAME.exit, data);
    } else {
      this.spoken.abort();
      const lines = type === FRAME.agent ? this.lines.add(data) : this.lines.rest();
      for (const line of lines) this.enqueue(() => this.fromAgent(line));
      if (type === FRAME.endOfInput) this.enqueue(() => this.closeInput());
    }
  }

  onClose(): void {
    this.spoken.abort();
    this.live.noteExit();
    this.host.serverPids.delete(this.serverPid);
  }

  endRun(): void {
    this.spoken.abort();
    this.live.endRun();
  }

  private get serverPid(): number {
    return this.launch.running?.pid ?? this.launch.pids[0]!;
  }

  private get isInsideServer(): boolean {
    return this.launch.pids.some((pid) => this.host.serverPids.has(pid));
  }

  /** Most lines are dealt with at once, but those after one that has to wait keep their order. */
  private enqueue(work: () => Promise<void>): void {
    this.queue = this.queue.then(work).catch((problem) => this.host.servers?.run.abandon(problem));
  }

  private async fromAgent(line: Buffer): Promise<void> {
    if (!this.kind && line.toString().trim()) {
      // A relay that was started on purpose stands before an MCP server, however the agent begins.
      const isMcp = opensMcp(line) || (!this.launch.running && messagesIn(line.toString()).length > 0);
      this.kind = isMcp && !isMarkedAsRecorded(line) && !this.isInsideServer ? "recorded" : "unrecorded";
      if (this.kind === "recorded") this.host.serverPids.add(this.serverPid);
      else this.live.start();
    }
    if (this.kind !== "recorded") return this.link.send(FRAME.server, line);
    const messages = messagesIn(line.toString());
    const server = this.serverInThisRun();
    if (!server) {
      for (const { id } of messages.filter(isRequest)) this.toAgent(errorText(id, "no run is being recorded."));
      return;
    }
    if (!this.player && !server.all.isReplaying) return this.forward(line, messages);
    for (const message of messages) await this.replayOrForward(message, server);
  }

  private serverInThisRun(): McpServer | undefined {
    const { servers, context } = this.host;
    if (!servers || servers === this.server?.all) return servers && this.server;
    const { launch, server: earlier } = this;
    const server = servers.at(addressOf(launch, context.cwd, servers.run, "AGENTDIFF_HOOKS" in launch.env));
    server.isCaptured ||= this.host.isCaptured(launch.env);
    server.listAsLocal(serverCommand(launch), launch.cwd);
    // A session that outlives its run makes no new handshake, yet the replay of each run may begin with one.
    for (const { request, outcome } of earlier?.exchanges.slice(1).filter(({ optional }) => optional) ?? [])
      server.dropIfRepeated(Object.assign(server.begin(request), { outcome, optional: true }));
    if (servers.isReplaying) this.player = Object.assign(this.player ?? new CallPlayer(server), { server });
    this.server = server;
    return server;
  }

  private async replayOrForward(message: Message, server: McpServer): Promise<void> {
    const player = this.player!;
    if (player.takesAnswer(message)) return;
    if (server.all.isReplaying && message.method && !isHandshake(message.method) && !server.hasListedTools) {
      server.hasListedTools = true;
      const handshake = [...player.missed, message].filter(({ method }) => /initialize/.test(method!));
      const check = checkTools(server, this.launch, { handshake, like: message }, this.host.context);
      this.host.waitFor(check);
      // A replay that may go live must do so before it has given answers of a server that has changed.
      if (!this.host.context.isOffline) await check;
    }
    if (!server.all.isReplaying) return this.forward(lineOf(message), [message]);
    if (isRequest(message)) return this.replay(message);
    player.note(message);
  }

  private async replay(request: Request): Promise<void> {
    const forward = (): Promise<void> => this.forward(lineOf(request), [request]);
    const playback = this.player!.answer(request);
    if (!playback) return forward();
    // A playback may wait for an answer of the agent's, which is a later line.
    playback((text) => this.toAgent(text))
      .then((ending) => {
        if (!ending) return this.enqueue(forward);
        for (const text of [ending.reply ?? [], ending.after].flat()) this.toAgent(text);
        if (ending.exit) this.link.send(FRAME.exit, ending.exit);
      })
      .catch((problem) => this.host.servers?.run.abandon(problem));
  }

  private async forward(line: Buffer, messages: readonly Message[]): Promise<void> {
    this.live.recordAs(this.server!);
    if (this.player?.missed.length) await this.live.catchUp(this.player.missed.splice(0));
    this.live.fromAgent(line, messages);
  }

  private async closeInput(): Promise<void> {
    // The answers that are on their way go first.
    await setImmediate();
    if (this.live.isStarted) await this.live.closeInput();
    else this.link.send(FRAME.exit, "0");
  }

  private toAgent(text: string): void {
    this.link.send(FRAME.agent, `${text}\n`);
  }

  /** Shows the agent what the real server prints as it starts, until the agent speaks. */
  private greet(): void {
    const { context, servers } = this.host;
    const { signal } = this.spoken;
    if (signal.aborted || !servers?.run.player || this.isInsideServer) return;
    const greeting = withServerAside(this.launch, context, servers.run.player.cassette, async (server) => {
      server.on("error", () => {});
      let hasPrinted = false;
      server.stdout!.on("data", (chunk: Buffer) => {
        hasPrinted = true;
        if (!signal.aborted) this.link.send(FRAME.agent, chunk);
      });
      // A program that ends by itself is no server, and the agent waits for it. A server that lacks its key is silent.
      server.on("close", (code) => {
        if (!signal.aborted && code !== null && (code === 0 || hasPrinted)) this.link.send(FRAME.exit, String(code));
      });
      server.stderr!.on("data", (chunk: Buffer) => signal.aborted || this.link.send(FRAME.stderr, chunk));
      if (!signal.aborted) await once(signal, "abort");
    });
    this.host.waitFor(greeting);
  }
}
