// Records and replays MCP. A server on stdio is reached through a relay, which connects to this transport's port. A
// server on HTTP is reached through the proxies, which hand its requests to http/intercept.ts.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import * as z from "zod";
import type { Environment } from "../../../core/environment.js";
import { fileError } from "../../../core/errors.js";
import { parseJsonText } from "../../../core/json.js";
import { packageFile } from "../../../project/store/package.js";
import {
  FOLDER_PREFIX,
  FOLDER_VARIABLE,
  Link,
  type RelaySettings,
  SETTINGS_FILE,
  type ServerLaunch,
} from "../../hooks/node/mcp-link.js";
import type { Transport, TransportContext, TransportEndpoint } from "../transport.js";
import { McpServers } from "./servers.js";
import { recordedCommands } from "./stdio/commands.js";
import { type SessionHost, StdioSession } from "./stdio/session.js";

const launchSchema = z.object({
  token: z.string(),
  command: z.array(z.string()).min(1),
  cwd: z.string(),
  env: z.record(z.string(), z.string()),
  variables: z.array(z.string()),
  pids: z.array(z.int()).min(1),
  running: z.object({ pid: z.int(), age_ms: z.number(), bytes_written: z.int() }).optional(),
});

export const mcpTransport: Transport = {
  async *start(context) {
    if (context.capturesAll) yield await new McpEndpoint(context).start();
  },
};

class McpEndpoint implements SessionHost {
  servers?: McpServers;
  readonly serverPids = new Set<number>();
  private readonly token = randomUUID();
  private readonly sockets = new Map<Socket, StdioSession | undefined>();
  private readonly pending: Promise<unknown>[] = [];

  constructor(readonly context: TransportContext) {}

  async start(): Promise<TransportEndpoint> {
    const { env, cassettes, settings } = this.context;
    const listener = createServer((socket) => this.accept(socket));
    await once(listener.listen(0, "127.0.0.1"), "listening");
    const { port } = listener.address() as AddressInfo;
    const relay = [process.execPath, packageFile("dist", "hooks", "mcp-relay.cjs"), "--"];
    let folder: string;
    try {
      folder = folderWith({ port, token: this.token, relay, recorded: cassettes.flatMap(recordedCommands) });
    } catch (error) {
      listener.close();
      throw fileError(tmpdir(), error);
    }
    return {
      host: `127.0.0.1:${port}`,
      variables: { [FOLDER_VARIABLE]: folder, ...pathWith(folder, env) },
      placeholders: [["mcp-files", folder]],
      beginRun: (run) => {
        this.servers = new McpServers(run, settings);
      },
      endRun: () => this.endRun(),
      stop: async () => {
        listener.close();
        for (const socket of this.sockets.keys()) socket.destroy();
        await Promise.all(this.pending);
        rmSync(folder, { recursive: true, force: true });
      },
    };
  }

  isCaptured(env: ServerLaunch["env"]): boolean {
    return Object.values(env).some((value) => this.context.hosts.some((host) => value.includes(host)));
  }

  waitFor(work: Promise<unknown>): void {
    const run = this.servers?.run;
    this.pending.push(work.catch((problem) => run?.abandon(problem)));
  }

  private accept(socket: Socket): void {
    let session: StdioSession | undefined;
    const link = new Link(socket, (type, data) => {
      try {
        if (session) return session.onFrame(type, data);
        const launch = launchSchema.safeParse(parseJsonText(data.toString())).data;
        if (launch?.token !== this.token) return void socket.destroy();
        session = new StdioSession(link, launch, this);
        this.sockets.set(socket, session);
      } catch (problem) {
        this.servers?.run.abandon(problem);
        socket.destroy();
      }
    });
    this.sockets.set(socket, undefined);
    socket.on("close", () => {
      this.sockets.delete(socket);
      session?.onClose();
    });
  }

  private async endRun(): Promise<void> {
    // What a relay sent just before the agent exited may still wait in the system's buffers.
    for (let turns = 0; turns < 2; turns++) await setImmediate();
    for (const session of this.sockets.values()) session?.endRun();
    const { servers } = this;
    this.servers = undefined;
    servers?.finish();
    await Promise.all(this.pending.splice(0));
  }
}

/** Only this user can read the folder. */
function folderWith(settings: RelaySettings): string {
  const folder = mkdtempSync(join(tmpdir(), FOLDER_PREFIX));
  writeFileSync(join(folder, SETTINGS_FILE), JSON.stringify(settings));
  return folder;
}

/** Windows spells the variable `Path`. One that is unset stays so, since a value would replace the system's default. */
function pathWith(folder: string, env: Environment): Environment {
  const name = "PATH" in env ? "PATH" : Object.keys(env).find((one) => one.toUpperCase() === "PATH");
  return name && env[name] ? { [name]: env[name] + delimiter + folder } : {};
}
