// This replaces the MCP SDK's stdio transport, which ends only the process that it started. Behind `npx` or a shell,
// that process is not the server, which would live on and keep the scan from exiting.

import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { DEFAULT_INHERITED_ENV_VARS } from "@modelcontextprotocol/client/stdio";
import spawn from "cross-spawn";
import { endProcessTree, IN_OWN_GROUP } from "../../../capture/process/process-tree.js";
import { showName } from "../../../core/display.js";
import type { Environment } from "../../../core/environment.js";
import { UserError } from "../../../core/errors.js";
import { kindOf } from "../../../project/store/folders.js";
import type { Program } from "../server.js";

const GRACE_MS = 500;
const KEPT_STDERR = 16_000;
/** `npx` and `uvx` need these variables to fetch a package from behind a company's proxy. */
const FOR_FETCHING =
  /^(?:(?:https?|no)_proxy|node_extra_ca_certs|ssl_cert_file|npm_config_registry|uv_(?:default_index|index_url)|tmpdir)$/i;

export class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** If the server stopped before we closed it, this says why. */
  ending?: string;
  private child?: ChildProcess;
  private closing?: Promise<void>;

  constructor(
    private readonly program: Program,
    private readonly outerEnv: Environment,
  ) {}

  async start(): Promise<void> {
    const { words, cwd = "." } = this.program;
    if (kindOf(cwd) !== "folder") throw new UserError(`there is no folder ${cwd} to start it in. Check its cwd.`);
    // The server has not been audited yet, so it gets none of the user's other secrets.
    const inherited = Object.entries(this.outerEnv).filter(
      ([name]) => DEFAULT_INHERITED_ENV_VARS.includes(name.toUpperCase()) || FOR_FETCHING.test(name),
    );
    const env = { ...Object.fromEntries(inherited), ...this.program.env };
    try {
      this.child = spawn(words[0]!, words.slice(1), {
        cwd,
        env,
        ...IN_OWN_GROUP,
        windowsHide: true,
      });
      await once(this.child, "spawn");
    } catch (error) {
      const program = showName(words[0]!.split(" ")[0]!);
      throw new UserError(
        `${program} cannot be started (${(error as NodeJS.ErrnoException).code}). Check the command and the PATH, and put its arguments in args.`,
      );
    }
    this.listen(this.child);
  }

  private listen(child: ChildProcess): void {
    const buffer = new ReadBuffer();
    let stderr = "";
    // These errors are ignored: a write to a child that has ended fails, and the child's exit says why.
    child.on("error", () => {}).stdin!.on("error", () => {});
    child.stderr!.setEncoding("utf8").on("data", (text: string) => {
      if (stderr.length < KEPT_STDERR) stderr += text;
    });
    child.stdout!.on("data", (chunk: Buffer) => {
      try {
        buffer.append(chunk);
      } catch {
        this.ending ??= "it sent a message that is too long to read.";
        void this.close();
      }
      this.deliver(buffer);
    });
    child.on("close", (code, signal) => {
      const lines = stderr.split("\n").filter((line) => line.trim());
      const said = lines.find((line) => /^\s*[\w.]*error\b/i.test(line)) ?? lines.at(-1);
      if (!this.closing)
        this.ending = `it exited (${signal ?? `code ${code}`}) before it listed its tools${said ? `: ${said}` : "."}`;
      this.onclose?.();
    });
  }

  private deliver(buffer: ReadBuffer): void {
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Many servers log to stdout, and clients skip such lines.
      }
    }
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin?.write(serializeMessage(message));
  }

  close(): Promise<void> {
    this.closing ??= this.child?.pid ? endServer(this.child) : Promise.resolve();
    return this.closing;
  }
}

async function endServer(child: ChildProcess): Promise<void> {
  // The input is closed first, since nothing else stops a server that runs in a container.
  await endProcessTree(child, { graceMs: GRACE_MS, askToExit: () => child.stdin!.end(), terminatesEachProcess: true });
  for (const pipe of child.stdio) pipe?.destroy();
}
