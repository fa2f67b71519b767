// Each stored run is one file, named by its time and id. There is no index, so writers do not wait for each other.
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import { objectOf } from "../../adapters/fields.js";
import { counted, listed } from "../../core/display.js";
import { fileError, UserError, type Warn, withErrorPlace } from "../../core/errors.js";
import { parseJsonText } from "../../core/json.js";
import { checkVersion } from "../../core/read-trace.js";
import { type RunSummary, runSummarySchema } from "../../core/schemas/stored-run.js";
import { validate } from "../../core/validate.js";
import { RUN_VERSION } from "../../core/versions.js";

const RUN_FILE = /^\d{8}T\d{9}Z-([\da-f]{12})\.json$/;
const REFERENCE = /^(?:latest(?:~(\d+))?|([\da-f]{1,12}))$/i;
const HEAD_BYTES = 4096;

export function newRunId(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(6))).toString("hex");
}

export function isRunId(id: string): boolean {
  return /^[\da-f]{12}$/.test(id);
}

export function newRunPath(store: string, id: string, time: Date): string {
  return join(store, "runs", `${time.toISOString().replace(/[-:.]/g, "")}-${id}.json`);
}

/** Reads from a run's file name when it was stored, in milliseconds since the epoch. */
export function storedTimeOf(path: string): number {
  return Date.parse(basename(path).replace(/^(.{4})(..)(..)T(..)(..)(..)(...)Z.*/, "$1-$2-$3T$4:$5:$6.$7Z"));
}

/** Lists the names of the run files, newest first. */
function runFiles(store: string): string[] {
  const folder = join(store, "runs");
  try {
    return readdirSync(folder)
      .filter((name) => RUN_FILE.test(name))
      .sort()
      .reverse();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return [];
    throw code === "ENOTDIR"
      ? new UserError(`${store}: a store is a folder, and this is a file.`)
      : fileError(folder, error);
  }
}

/**
 * Whether `word` refers to a stored run: `latest`, `latest~1`, an id or its start. A file of that name takes
 * precedence.
 */
export function isRunReference(word: string): boolean {
  return REFERENCE.test(word) && !existsSync(word);
}

export function findRun(store: string, reference: string): string {
  const [, back = 0, prefix] = REFERENCE.exec(reference)!;
  const files = runFiles(store);
  const idOf = (name: string): string => RUN_FILE.exec(name)![1]!;
  const found = prefix
    ? files.filter((name) => idOf(name).startsWith(prefix.toLowerCase()))
    : files.slice(Number(back), Number(back) + 1);
  if (found.length > 1)
    throw new UserError(`${reference} is the start of several runs: ${listed(found.map(idOf))}. Give more of the id.`);
  if (found[0]) return join(store, "runs", found[0]);
  const fix = files.length ? '"agentdiff list" shows them.' : 'Make one with "agentdiff run -- COMMAND".';
  throw new UserError(
    `${reference}: there is no such file, and no such run in ${store}, which has ${counted(files.length, "run")}. ${fix}`,
  );
}

/** Maps each run's id to its file. */
export function storedRunPaths(store: string): Map<string, string> {
  return new Map(runFiles(store).map((name) => [RUN_FILE.exec(name)![1]!, join(store, "runs", name)]));
}

export function listRuns(store: string, limit: number, warn: Warn): { total: number; runs: RunSummary[] } {
  const { total, runs } = storedRuns(store, limit, warn);
  return { total, runs: runs.map(({ summary }) => summary) };
}

/** Lists the newest runs first. Only the first line of each file is read. */
export function storedRuns(
  store: string,
  limit: number,
  warn: Warn,
): { total: number; runs: { path: string; summary: RunSummary }[] } {
  const files = runFiles(store);
  const head = Buffer.allocUnsafe(HEAD_BYTES);
  const runs = files.slice(0, limit).flatMap((name) => {
    const path = join(store, "runs", name);
    try {
      return { path, summary: withErrorPlace(path, () => summaryIn(path, head)) };
    } catch (error) {
      const problem = fileError(path, error);
      if (!(problem instanceof UserError)) throw error;
      warn(problem.message);
      return [];
    }
  });
  return { total: files.length, runs };
}

function summaryIn(path: string, head: Buffer): RunSummary {
  const file = openSync(path, "r");
  try {
    const size = readSync(file, head);
    const firstLine = head.toString("utf8", 0, Math.min(size, head.indexOf("\n")));
    // If a formatter has rewritten the file, the summary is no longer on the first line, and the whole file is read.
    const stored = parseJsonText(firstLine.replace(/,\s*$/, "}")) ?? parseJsonText(readFileSync(path, "utf8").trim());
    if (!stored) throw new UserError("it is damaged, and so is left out. Delete it.");
    checkVersion(objectOf(stored).schema_version, RUN_VERSION, "run");
    return validate(runSummarySchema, objectOf(stored).summary, ["summary"]);
  } finally {
    closeSync(file);
  }
}
