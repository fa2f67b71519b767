// The relay as a process: `agentdiff mcp -- COMMAND`. An agent waits for it at each start of a server, so it is built
// as one small file. Outside a recording it only runs the command.
import type { ChildProcess, StdioOptions } from "node:child_process";
import { constants } from "node:os";
import spawn from "cross-spawn";
import {
  FRAME,
  IS_RELAY,
  openLink,
  type RelaySettings,
  recorderFolder,
  relaySettingsIn,
  type ServerLaunch,
  SUBSTITUTION_VARIABLE,
  type Substitution,
} from "./mcp-link.js";

/** A shell gives this code for a program that it cannot find. */
const CANNOT_START = 127;

Reflect.set(globalThis, IS_RELAY, true);
const command = process.argv.slice(process.argv.indexOf("--") + 1);
const { [SUBSTITUTION_VARIABLE]: given, ...env } = process.env as ServerLaunch["env"];
const substitution: Substitution | undefined = given ? JSON.parse(given) : undefined;
if (substitution?.node_options) env.NODE_OPTIONS = substitution.node_options;
const settings = relaySettingsIn(substitution?.folder ?? recorderFolder(process.env));
if (settings) relay(settings);
else startServer("inherit", exit);

/** `onExit` gets an exit code, or a signal's name. */
function startServer(stdio: StdioOptions, onExit: (status: string) => void): ChildProcess {
  const server = spawn(command[0]!, command.slice(1), { env, stdio });
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => server.kill(name));
  server.on("error", ({ code, message }: NodeJS.ErrnoException) => {
    const reason = code === "ENOENT" ? "there is no such program. Check its name and the PATH" : message;
    console.error(`error: the MCP server ${command[0]} cannot be started: ${reason}.`);
  });
  return server.on("close", (code, signal) => onExit(signal ?? String(code! < 0 ? CANNOT_START : code)));
}

function exit(status: string): void {
  const signal = constants.signals[status as NodeJS.Signals];
  process.exitCode = signal ? 128 + signal : Number(status);
  if (signal) process.removeAllListeners(status).kill(process.pid, status);
}

function relay(settings: RelaySettings): void {
  let server: ChildProcess | undefined;
  let status = "0";
  const launch = { command, cwd: process.cwd(), env, variables: substitution?.variables ?? [] };
  const link = openLink(settings, launch, (type, data) => {
    if (type === FRAME.agent) process.stdout.write(data);
    else if (type === FRAME.stderr) process.stderr.write(data);
    else if (type === FRAME.server) server?.stdin?.write(data);
    else if (type === FRAME.endOfInput) server?.stdin?.end();
    else if (type === FRAME.start) {
      server = startServer(["pipe", "pipe", "inherit"], (status) => link.send(FRAME.exit, status));
      server.stdin!.on("error", () => {});
      server.stdout!.on("data", (chunk: Buffer) => link.send(FRAME.server, chunk));
    } else {
      status = data.toString();
      link.socket.destroy();
    }
  });
  process.stdin.on("data", (chunk: Buffer) => link.send(FRAME.agent, chunk));
  process.stdin.on("end", () => link.send(FRAME.endOfInput));
  process.stdout.on("error", () => link.socket.destroy());
  link.socket.on("close", () => {
    server?.kill();
    process.stdin.destroy();
    process.stdout.write("", () => exit(status));
  });
}
