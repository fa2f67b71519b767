// The real server at the far end of a relay.
import { objectOf } from "../../../../adapters/fields.js";
import type { ServerWork } from "../../../exchanges/journal.js";
import { FRAME, type Link, type ServerLaunch } from "../../../hooks/node/mcp-link.js";
import { now, waitFor } from "../../../process/timers.js";
import { CallRecorder } from "../call-recorder.js";
import { isHandshake, keyOf, type Message, messagesIn } from "../messages.js";
import { OwnRequests } from "../own-requests.js";
import type { McpServer } from "../servers.js";
import { Lines, markedAsRecorded } from "./lines.js";

/** A server that has begun to answer may still be fetching what it needs. */
const WARM_UP_MS = 1000;
/** The official clients wait this long for a server to exit, once they have closed its input. */
const CLOSING_MS = 2000;
/** These signals come from the agent, so the server did not crash. */
const ASKED_TO_END = /^SIG(?:TERM|INT)$/;

export class LiveServer {
  private startedAt?: number;
  private server?: McpServer;
  private recorder?: CallRecorder;
  private readonly lines = new Lines();
  private readonly requests = new OwnRequests((message) => this.send(lineOf(message), [message]));
  private isFirstLine = true;
  private isInputClosed = false;
  private hasExited = false;
  private starting?: ServerWork;
  private closing?: ServerWork;
  /** The tools are asked for once the handshake has been answered, unless it says that there are none. */
  private handshake?: { id: string; resume(hasTools: boolean): void };
  private hasTools = Promise.resolve(true);
  private listing?: Promise<unknown>;

  constructor(
    private readonly link: Link,
    private readonly launch: ServerLaunch,
  ) {
    if (launch.running) this.startedAt = now() - launch.running.age_ms;
  }

  get isStarted(): boolean {
    return this.startedAt !== undefined;
  }

  start(): void {
    if (!this.isStarted) this.link.send(FRAME.start);
    this.startedAt ??= now();
  }

  /** From now on, the session's traffic belongs to this server of this run. */
  recordAs(server: McpServer): void {
    if (this.server === server) return;
    this.start();
    if (!this.server && server.isCaptured) this.starting = server.beginWork("requests", this.startedAt);
    this.server = server;
    this.recorder = new CallRecorder(server);
  }

  endRun(): void {
    this.recorder?.endAll();
    this.recorder = undefined;
  }

  /** Gives the server the messages that the cassette answered in its place. */
  catchUp(missed: readonly Message[]): Promise<void> {
    return this.requests.repeat(missed);
  }

  /** Passes on a line of the agent's, which holds these messages. */
  fromAgent(line: Buffer, messages: readonly Message[]): void {
    const [first] = messages;
    const isPastHandshake = first?.method && !isHandshake(first.method) && first.method !== "ping";
    if (isHandshake(first?.method))
      this.hasTools = new Promise((resume) => {
        this.handshake?.resume(false);
        this.handshake = { id: keyOf(first!.id), resume };
      });
    // The list is asked for ahead of the agent's first call, which could change it.
    const listsFirst = isPastHandshake && first.id !== undefined && !this.handshake;
    if (listsFirst) this.listing ??= this.listTools(first);
    const pass = (): void => this.send(line, messages);
    if (listsFirst) void this.hasTools.then(pass);
    else pass();
    if (isPastHandshake) this.listing ??= this.listTools(first);
  }

  fromServer(chunk: Buffer): void {
    // Until the first message, the output may be a greeting that has no line end.
    if (!this.server) this.link.send(FRAME.agent, chunk);
    else for (const line of this.lines.add(chunk)) this.readLine(line);
  }

  async closeInput(): Promise<void> {
    if (this.listing) await waitFor(this.listing, CLOSING_MS);
    this.isInputClosed = true;
    // A server may send what it has gathered as it ends.
    if (this.server?.isCaptured && !this.hasExited)
      this.closing = Object.assign(this.server.beginWork("requests"), { end: now() + CLOSING_MS });
    this.link.send(FRAME.endOfInput);
  }

  /** `status` is an exit code or a signal's name. It is missing if the relay has gone. */
  noteExit(status?: string): void {
    for (const line of this.lines.rest()) this.readLine(line);
    const hasCrashed = status && !this.isInputClosed && !ASKED_TO_END.test(status);
    this.recorder?.endAll(hasCrashed ? { exit: status } : {});
    this.noteStarted();
    this.hasExited = true;
    if (this.closing) this.closing.end = Math.min(this.closing.end, now());
    this.handshake?.resume(false);
    this.requests.close();
  }

  private async listTools(like: Message): Promise<void> {
    if (!(await this.hasTools) || this.server!.hasListedTools) return;
    const { server } = this;
    if (await this.requests.listTools(like)) server!.hasListedTools = true;
  }

  private send(line: Buffer, messages: readonly Message[]): void {
    for (const message of messages) this.recorder?.fromAgent(message);
    // A hook may have passed the start of the first line on before it knew what that was.
    const bytes = this.isFirstLine ? markedAsRecorded(line).subarray(this.launch.running?.bytes_written) : line;
    this.isFirstLine = false;
    this.link.send(FRAME.server, bytes);
  }

  private readLine(line: Buffer): void {
    const messages = messagesIn(line.toString());
    for (const message of messages) {
      this.recorder?.fromServer(message);
      if (message.method) continue;
      this.noteStarted();
      if (keyOf(message.id) !== this.handshake?.id) continue;
      this.handshake.resume(Boolean(objectOf(objectOf(message.value.result).capabilities).tools));
      this.handshake = undefined;
    }
    if (!messages.some((message) => this.requests.takes(message))) this.link.send(FRAME.agent, line);
  }

  private noteStarted(): void {
    if (!this.starting) return;
    this.starting.end = now();
    this.starting = undefined;
    this.server!.beginWork("reads").end = now() + WARM_UP_MS;
  }
}

export function lineOf({ text }: Message): Buffer {
  return Buffer.from(`${text.trim()}\n`);
}
