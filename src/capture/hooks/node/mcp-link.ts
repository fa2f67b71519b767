// The connection between the recorder and a relay, which stands between an agent and one MCP server on stdio. A relay
// only moves bytes, and the recorder decides where they go. agentdiff_hooks/mcp_link.py is the same for Python.
import { readFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { basename, delimiter, join } from "node:path";

/** This variable names the recorder's folder. The folder is on the PATH too, since a server may get no more. */
export const FOLDER_VARIABLE = "AGENTDIFF_MCP";
export const FOLDER_PREFIX = "agentdiff-mcp-";
export const SETTINGS_FILE = "relay.json";
/** A hook that starts the relay in a server's place passes it a `Substitution` in this variable, as JSON. */
export const SUBSTITUTION_VARIABLE = "AGENTDIFF_MCP_SUBSTITUTION";
/** A process that is a relay itself sets this global, so that the hook in it leaves its child alone. */
export const IS_RELAY = Symbol.for("agentdiff.mcp-relay");

export interface RelaySettings {
  port: number;
  /** The recorder starts what a relay names, so it serves only those that could read this file. */
  token: string;
  /** This command starts the relay as a process. The server's command follows it. */
  relay: string[];
  /** These are the commands of the servers in the cassettes, each as one regular expression for each word. */
  recorded: string[][];
}

export interface Substitution {
  folder: string;
  variables: string[];
  /** The server's NODE_OPTIONS are kept from the relay, for which they may load a compiler or fail. */
  node_options?: string | null;
}

/** Says how a server is started. A relay sends this first. */
export interface ServerLaunch {
  token: string;
  command: string[];
  cwd: string;
  env: Record<string, string>;
  /** The agent set these variables for the server, and did not just pass its own on. */
  variables: string[];
  /** These are the ids of the relay's process and of its parent. */
  pids: number[];
  /** This is set if the server runs already. */
  running?: { pid: number; age_ms: number; bytes_written: number };
}

/** A frame is one of these bytes, the length of its data in four bytes, and the data. */
export const FRAME = {
  /** The data is the `ServerLaunch`, as JSON. */
  launch: 1,
  /** These are bytes from the agent, or for it. */
  agent: 2,
  /** These are bytes from the server, or for it. */
  server: 3,
  /** The agent has closed the server's input, or the relay is to close it. */
  endOfInput: 4,
  /** The server has exited, or the relay is to act as if it had. The data is an exit code, or a signal's name. */
  exit: 5,
  /** The relay is to start the server. */
  start: 6,
  /** These are bytes for the agent to read on the server's stderr. */
  stderr: 7,
} as const;
export type FrameType = (typeof FRAME)[keyof typeof FRAME];

const HEAD_BYTES = 5;

export class Link {
  constructor(
    readonly socket: Socket,
    onFrame: (type: number, data: Buffer) => void,
  ) {
    let [chunks, size, needed]: [Buffer[], number, number] = [[], 0, HEAD_BYTES];
    socket.setNoDelay().on("error", () => {});
    socket.on("data", (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      while (size >= needed) {
        const bytes = chunks.length > 1 ? Buffer.concat(chunks) : chunks[0]!;
        const end = HEAD_BYTES + bytes.readUInt32BE(1);
        [chunks, size, needed] = size < end ? [[bytes], size, end] : [[bytes.subarray(end)], size - end, HEAD_BYTES];
        if (bytes.length >= end) onFrame(bytes[0]!, bytes.subarray(HEAD_BYTES, end));
      }
    });
  }

  send(type: FrameType, data: Buffer | string = ""): void {
    const head = Buffer.alloc(HEAD_BYTES, type);
    head.writeUInt32BE(Buffer.byteLength(data), 1);
    if (this.socket.writable) this.socket.write(Buffer.concat([head, Buffer.from(data)]));
  }
}

export function openLink(
  { port, token }: RelaySettings,
  launch: Omit<ServerLaunch, "token" | "pids">,
  onFrame: (type: number, data: Buffer) => void,
): Link {
  const link = new Link(connect(port, "127.0.0.1"), onFrame);
  link.send(FRAME.launch, JSON.stringify({ ...launch, token, pids: [process.pid, process.ppid] }));
  return link;
}

export function recorderFolder({ [FOLDER_VARIABLE]: named, PATH = "" }: NodeJS.ProcessEnv): string | undefined {
  // A recording may run inside another, and the innermost adds its folder last.
  const folders = PATH.split(delimiter).filter((folder) => basename(folder).startsWith(FOLDER_PREFIX));
  return named ?? folders.pop();
}

/** Returns nothing outside a recording, and also once the recorder has closed. */
export function relaySettingsIn(folder: string | undefined): RelaySettings | undefined {
  try {
    return folder ? JSON.parse(readFileSync(join(folder, SETTINGS_FILE), "utf8")) : undefined;
  } catch {
    return undefined;
  }
}

/** Other protocols begin with `initialize` too, but only MCP's version is a date. */
const OPENING = /protocolVersion"\s*:\s*"\d{4}-|"method"\s*:\s*"(?:server\\?\/discover|tools\\?\/(?:list|call))"/;
const MAX_OPENING_BYTES = 65_536;

/** Tells whether the first bytes for a child open an MCP session. It returns nothing if more of them must be seen. */
export function opensMcp(bytes: Buffer): boolean | undefined {
  const [line = "", ...rest] = bytes.toString("latin1", 0, MAX_OPENING_BYTES).trimStart().split("\n", 2);
  if (line && !/^\[?\s*(?:\{|$)/.test(line)) return false;
  if (line.includes('"jsonrpc"') && OPENING.test(line)) return true;
  return rest.length > 0 || bytes.length >= MAX_OPENING_BYTES ? false : undefined;
}
