// The lock is a committed file of reviewed tool definitions. It holds them in full, so that a pull request shows what
// changed.
import { dirname } from "node:path";
import { MergeConflict } from "../../adapters/conflicts.js";
import { parseDocument } from "../../adapters/document.js";
import { objectOf } from "../../adapters/fields.js";
import { canonical, canonicalText } from "../../core/canonical.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { type Json, parseJson, sortedJson, stringifyJson } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { checkVersion } from "../../core/read-trace.js";
import { validate } from "../../core/validate.js";
import { portablePath } from "../../project/store/paths.js";
import { readText } from "../../project/store/read.js";
import { writeWhole } from "../../project/store/write.js";
import { mcpLockSchema } from "./schema.js";
import type { Server, Tool, ToolListing } from "./server.js";
import { escapeInvisible } from "./text.js";

const KIND = "agentdiff_mcp_lock";
const MCP_LOCK_VERSION = "1.0.0";

interface ServerKey {
  name: string;
  file: string;
  project?: string;
}

export interface Lock {
  path: string;
  servers: (ServerKey & ToolListing)[];
}

export function readLock(path: string): Lock {
  const text = readText(path);
  return withErrorPlace(path, () => {
    const data = text.trim() ? parseLock(text) : null;
    const { kind, schema_version } = objectOf(data);
    if (kind !== KIND || jsonProblem(data))
      throw new UserError("it is not a lock of MCP tools. Restore it, or name another file with --lock.");
    checkVersion(schema_version, MCP_LOCK_VERSION, "lock");
    const servers = validate(mcpLockSchema, data).servers as Lock["servers"];
    return { path, servers: servers.map((server) => ({ ...server, ...canonicalListing(server) })) };
  });
}

/** Replaces the advice in the parser's errors, which is written for traces. */
function parseLock(text: string): Json {
  try {
    return parseDocument(text).data;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (error instanceof MergeConflict)
      throw new MergeConflict(error.line, "Delete it, run with --connect --update-lock, and review the new lock.");
    const place = /^line \d+(?:, column \d+)?: /.exec(error.message)?.[0] ?? "";
    throw new UserError(`${place}the lock is not valid JSON. Restore it, or delete it and run with --update-lock.`);
  }
}

/** Puts a listing in one form and order, so that it compares equal however the server spelt or sorted it. */
export function canonicalListing({ tools, instructions }: ToolListing): ToolListing {
  return {
    instructions: instructions ? canonicalText(instructions) : undefined,
    tools: tools.map((tool) => canonical(tool) as Tool).sort((a, b) => compareText(a.name, b.name)),
  };
}

/**
 * If no entry has the server's config file, it is matched by name alone, so that moving a config does not end the
 * comparison.
 */
export function lockedListing(lock: Lock, server: Server): ToolListing | undefined {
  const key = keyOf(lock, server);
  return lock.servers.find((one) => isSame(one, key)) ?? lock.servers.find(({ name }) => name === key.name);
}

/** Keeps the entries of servers that were not inspected this time, and those of other configs. */
export async function updateLock(lock: Lock, files: readonly string[], servers: readonly Server[]): Promise<void> {
  const scanned = files.map((file) => pathFromLock(lock, file));
  const unseen = servers.filter(({ listing }) => !listing).map((server) => keyOf(lock, server));
  const entries = [
    ...lock.servers.filter((one) => !scanned.includes(one.file) || unseen.some((key) => isSame(one, key))),
    ...servers.flatMap((server) =>
      server.listing ? { ...keyOf(lock, server), ...canonicalListing(server.listing) } : [],
    ),
  ]
    .sort((a, b) => compareText(`${a.file} ${a.name} ${a.project}`, `${b.file} ${b.name} ${b.project}`))
    .map(({ name, file, project, instructions, tools }) => ({
      name,
      file,
      project,
      instructions,
      tools: tools.map(withSortedKeys),
    }));
  const text = stringifyJson({ kind: KIND, schema_version: MCP_LOCK_VERSION, servers: entries }, 2);
  await writeWhole(lock.path, [escapeInvisible(text), "\n"]);
}

function withSortedKeys({ name, ...rest }: Tool): Tool {
  return { name, ...objectOf(parseJson(sortedJson(rest))) };
}

function pathFromLock({ path }: Lock, file: string): string {
  return portablePath(dirname(path), file);
}

function keyOf(lock: Lock, { name, file, project }: Server): ServerKey {
  return { name, file: pathFromLock(lock, file), project };
}

function isSame(a: ServerKey, b: ServerKey): boolean {
  return a.name === b.name && a.file === b.file && a.project === b.project;
}

/** Compares without a locale, since locales differ between machines. */
function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
