// Finds the MCP servers among this process's children, by the first message that is written to each, and from then on
// passes their input and output through the recorder. Nothing is changed for any other child.
import { ChildProcess } from "node:child_process";
import { resolve } from "node:path";
import type { Readable, Writable } from "node:stream";
import {
  FOLDER_VARIABLE,
  FRAME,
  IS_RELAY,
  openLink,
  opensMcp,
  type RelaySettings,
  relaySettingsIn,
  type ServerLaunch,
  SUBSTITUTION_VARIABLE,
  type Substitution,
} from "./mcp-link.js";

/** Every asynchronous way to start a child ends in `ChildProcess.prototype.spawn`, with these options. */
interface SpawnOptions {
  file: string;
  args: string[];
  cwd?: string;
  envPairs?: string[];
  stdio?: string | unknown[];
}
type Launch = Omit<ServerLaunch, "token" | "pids">;
type Done = (error?: Error | null) => void;
type Chunk = { chunk: Buffer | string; encoding: BufferEncoding };

/** A server's exit and the end of its output come close together, unless a process that it started holds the pipe. */
const EXIT_GAP_MS = 200;
/** A stream's own methods are told this in place of an encoding, for a chunk that is no text. */
const BYTES = "buffer" as BufferEncoding;

export function relayMcpServers(): void {
  const folder = process.env[FOLDER_VARIABLE];
  if (!folder) return;
  const prototype = ChildProcess.prototype as unknown as { spawn(this: ChildProcess, options: SpawnOptions): unknown };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const settings = !(IS_RELAY in globalThis) && hasBothPipes(options) && relaySettingsIn(folder);
    if (!settings) return spawn.call(this, options);
    const launch = launchOf(options);
    // A recorded server need not be installed for a replay, so the relay is started in its place.
    // It would not pass on a further channel, such as that of `fork`.
    const hasMoreChannels = Array.isArray(options.stdio) && options.stdio.length > 3;
    if (!hasMoreChannels && settings.recorded.some((patterns) => fits(launch.command, patterns)))
      return spawn.call(this, substituted(options, launch, settings, folder));
    const result = spawn.call(this, options);
    if (this.pid && this.stdin && this.stdout) watchFirstMessage(this, launch, settings);
    return result;
  };
}

function hasBothPipes({ stdio = "pipe" }: SpawnOptions): boolean {
  const ends = Array.isArray(stdio) ? [stdio[0], stdio[1]] : [stdio];
  return ends.every((end) => (end ?? "pipe") === "pipe" || end === "overlapped");
}

function launchOf({ file, args, cwd, envPairs = [] }: SpawnOptions): Launch {
  const env = Object.fromEntries(envPairs.map((pair) => pair.split(/(?<=^.[^=]*)=/s))) as Launch["env"];
  const variables = Object.keys(env).filter((name) => env[name] !== process.env[name]);
  return { command: [file, ...args.slice(1)], cwd: cwd || ".", env, variables };
}

function fits(command: readonly string[], patterns: readonly string[]): boolean {
  return command.length === patterns.length && command.every((word, i) => new RegExp(patterns[i]!, "s").test(word));
}

function substituted(options: SpawnOptions, launch: Launch, { relay }: RelaySettings, folder: string): SpawnOptions {
  const { NODE_OPTIONS: node_options, ...env } = launch.env;
  const substitution: Substitution = { folder, variables: launch.variables, node_options };
  const pairs = Object.entries({ ...env, [SUBSTITUTION_VARIABLE]: JSON.stringify(substitution) });
  return {
    ...options,
    file: relay[0]!,
    args: [...relay, ...launch.command],
    envPairs: pairs.map((pair) => pair.join("=")),
    ...{ windowsVerbatimArguments: false },
  };
}

function watchFirstMessage(child: ChildProcess, launch: Launch, settings: RelaySettings): void {
  const [stdin, startedAt] = [child.stdin!, Date.now()];
  let written = Buffer.alloc(0);
  const restore = divertWrites(stdin, (chunks, done, passOn) => {
    const bytes = bytesOf(chunks);
    const isMcp = opensMcp(Buffer.concat([written, bytes.subarray(0, 65_536)]));
    if (isMcp !== undefined) restore();
    if (!isMcp) {
      if (isMcp === undefined) written = Buffer.concat([written, bytes]);
      return passOn();
    }
    const running = { pid: child.pid!, age_ms: Date.now() - startedAt, bytes_written: written.length };
    relay(child, { ...launch, cwd: resolve(launch.cwd), running }, settings, Buffer.concat([written, bytes]));
    done();
  });
}

/** Hands each write to `take`, beneath the stream's buffering. It returns a function that undoes this. */
function divertWrites(stream: Writable, take: (chunks: Chunk[], done: Done, passOn: () => void) => void): () => void {
  const { _write, _writev } = stream;
  stream._write = (chunk, encoding, done) =>
    take([{ chunk, encoding }], done, () => _write.call(stream, chunk, encoding, done));
  stream._writev = (chunks, done) => take(chunks, done, () => _writev!.call(stream, chunks, done));
  return () => void ["_write", "_writev"].map((name) => Reflect.deleteProperty(stream, name));
}

function bytesOf(chunks: readonly Chunk[]): Buffer {
  return Buffer.concat(
    chunks.map(({ chunk, encoding }) => (typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk)),
  );
}

function relay(child: ChildProcess, launch: Launch, settings: RelaySettings, first: Buffer): void {
  const [stdin, stdout] = [child.stdin!, child.stdout as Readable];
  const [write, final, push] = [stdin._write.bind(stdin), stdin._final.bind(stdin), stdout.push.bind(stdout)];
  let onInputClosed: Done | undefined;
  let isInputClosed = false;
  const closeInput = (): void => {
    if (!isInputClosed && !stdin.destroyed) final((error) => onInputClosed?.(error));
    isInputClosed = true;
  };
  const link = openLink(settings, launch, (type, data) => {
    if (type === FRAME.agent) push(data);
    else if (type === FRAME.endOfInput) closeInput();
    else if (type === FRAME.exit) link.socket.destroy();
    else if (type === FRAME.server && !isInputClosed && !stdin.destroyed) write(data, BYTES, () => {});
  });
  // The child keeps this process alive, unless the agent has said that it should not.
  link.socket.unref();
  link.send(FRAME.agent, first);
  divertWrites(stdin, (chunks, done) => {
    link.send(FRAME.agent, bytesOf(chunks));
    done();
  });
  stdin._final = (done) => {
    onInputClosed = done;
    if (isInputClosed) done();
    else link.send(FRAME.endOfInput);
  };

  // The agent is told of the exit only when the server's last words have come back from the recorder.
  const handle = (child as unknown as { _handle?: { onexit(code: number, signal: string): void } })._handle;
  const tellOfExit = handle?.onexit.bind(handle);
  let exit: [code: number, signal: string] | undefined;
  let hasOutputEnded = false;
  let timer: NodeJS.Timeout | undefined;
  const reportExit = (): void => link.send(FRAME.exit, String(exit?.[1] || (exit?.[0] ?? 1)));
  const noteEnding = (): void => {
    link.socket.ref();
    clearTimeout(timer);
    if (exit && hasOutputEnded) reportExit();
    else timer = setTimeout(reportExit, EXIT_GAP_MS);
  };
  stdout.push = (chunk: Buffer | null): boolean => {
    hasOutputEnded ||= chunk === null;
    if (chunk) link.send(FRAME.server, chunk);
    else noteEnding();
    return true;
  };
  if (handle)
    handle.onexit = (...given) => {
      exit = given;
      noteEnding();
    };
  link.socket.on("close", () => {
    clearTimeout(timer);
    stdout.push = () => true;
    push(null);
    closeInput();
    if (handle) handle.onexit = tellOfExit!;
    if (exit) tellOfExit!(...exit);
  });
}
