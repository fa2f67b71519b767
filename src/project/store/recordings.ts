// A recording is a run with its cassette: a file in the store, or a baseline with the cassette beside it.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { MergeConflict } from "../../adapters/conflicts.js";
import { objectOf } from "../../adapters/fields.js";
import { loadDocument, oneScenario, parseRuns, type RunFile } from "../../adapters/load.js";
import type { ReadOptions } from "../../adapters/registry.js";
import { digestOf } from "../../core/digest.js";
import { clip } from "../../core/display.js";
import { causeOf, UserError, withErrorPlace } from "../../core/errors.js";
import { type Json, stringifyJson } from "../../core/json.js";
import type { Agent, Cassette } from "../../core/schemas/cassette.js";
import { RUN_KIND, type RunSummary, runSummarySchema } from "../../core/schemas/stored-run.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { validate } from "../../core/validate.js";
import { RUN_VERSION } from "../../core/versions.js";
import { localShellWord, shellWord } from "../../reporters/safe-text.js";
import {
  type Baseline,
  refuseIfReplaced,
  tracePieces,
  withinSizeLimit,
  writeEnvelope,
  writeWithinSizeLimit,
} from "./baselines.js";
import { cassetteText, parseCassette, parseLaunch, type RecordedLaunch } from "./cassette/format.js";
import { agreedLaunch, withConflictAdvice } from "./conflicts.js";
import { cassettePathOf, kindOf, scenarioNameOf } from "./folders.js";
import { isRunId, newRunPath, storedRunPaths } from "./runs.js";
import { isStagingName } from "./staging.js";
import { writeWhole, writeWholeSync } from "./write.js";

export interface Recording {
  trace: AgentTrace;
  summary: RunSummary;
  /** A trace that agentdiff did not record has no cassette. */
  cassette?: Cassette;
  /** Whether the cassette is of a run that the baseline no longer has. */
  isStale?: boolean;
  scenario?: string | null;
}

function showAgent(agent: Agent): string {
  if ("function" in agent) return agent.function;
  const { command } = "service" in agent ? agent.service : agent;
  return typeof command === "string" ? command : command.map(shellWord).join(" ");
}

export function summaryOf(trace: AgentTrace, cassette: Cassette | undefined, recordedAt: string | null): RunSummary {
  const count = (type: string): number => trace.steps.filter(({ step_type }) => step_type === type).length;
  const agent = cassette?.agent;
  return {
    id: trace.trace_id,
    name: clip(trace.agent_name, 100),
    command: agent ? clip(showAgent(agent), 300) : null,
    recorded_at: recordedAt,
    success: trace.success ?? null,
    failure: typeof trace.metadata?.failure === "string" ? clip(trace.metadata.failure, 100) : null,
    model_calls: count("llm_call"),
    tool_calls: count("tool_call"),
    tokens: trace.total_tokens?.total_tokens ?? null,
    cost_usd: trace.total_tokens?.estimated_cost_usd ?? null,
    latency_ms: trace.total_latency_ms ?? null,
  };
}

/**
 * Gives a new store a .gitignore. A folder with files in it may be the user's own, and is left alone. One that is
 * empty, or has only staging folders, counts as new, since a kill may have left it.
 */
export async function openStore(store: string): Promise<void> {
  const kind = kindOf(store);
  const isNew = kind === "missing" || (kind === "folder" && readdirSync(store).every(isStagingName));
  if (isNew) await writeWhole(join(store, ".gitignore"), ["*\n"]);
}

/** The summary has the first line to itself, so that a listing need read no further. */
export async function storeRun(
  store: string,
  trace: AgentTrace,
  cassette: Cassette,
  remarks: Pick<RunSummary, "batch" | "outage" | "swapped_model"> = {},
): Promise<RunSummary> {
  await openStore(store);
  const time = new Date();
  const path = newRunPath(store, trace.trace_id, time);
  const summary = { ...summaryOf(trace, cassette, time.toISOString()), batch: trace.trace_id, ...remarks };
  const head = stringifyJson({ kind: RUN_KIND, schema_version: RUN_VERSION, summary }).slice(0, -1);
  await writeWithinSizeLimit(path, [
    `${head},\n"trace": `,
    ...tracePieces(trace),
    ',\n"cassette": ',
    cassetteText(cassette, path),
    "}\n",
  ]);
  return summary;
}

/**
 * Writes a baseline and its cassette. Both are on disk before either replaces its old file, so a failure leaves the old
 * pair. A kill between the two renames leaves the old baseline with a stale cassette, and the same command can then be
 * run again.
 */
export function writeBaseline(path: string, baseline: Baseline, cassette: Cassette | undefined): void {
  writeEnvelope(path, baseline, cassette && (() => writeCassette(path, cassette, baseline)));
}

/**
 * The cassette is tied to one run of its baseline by id. Once that run has left the baseline, the cassette is stale.
 */
export function writeCassette(
  baselinePath: string,
  cassette: Cassette,
  { runs, stamp }: Pick<RunFile | Baseline, "runs" | "stamp">,
): void {
  const path = cassettePathOf(baselinePath);
  const { run_id, baseline_run_id: _, ...rest } = cassette;
  const isAmong = runs.some(({ trace_id }) => trace_id === run_id);
  const tied = { run_id, ...(!isAmong && { baseline_run_id: uniqueIdOf(runs.at(-1)!) }), ...rest };
  writeWholeSync(path, withinSizeLimit(path, [cassetteText(tied, path), "\n"]), () =>
    refuseIfReplaced(baselinePath, stamp),
  );
}

export function isStale({ run_id, baseline_run_id = run_id }: Cassette, runs: readonly AgentTrace[]): boolean {
  return !runs.some((run) => uniqueIdOf(run) === baseline_run_id);
}

/**
 * Another program may give every run the same id, so an id that is not agentdiff's gets a digest of the steps added.
 */
function uniqueIdOf({ trace_id, steps }: AgentTrace): string {
  if (isRunId(trace_id)) return trace_id;
  return `${trace_id} ${digestOf(steps.map(({ name, input_payload }) => [name, input_payload]))}`;
}

export async function readRecording(path: string, options: ReadOptions): Promise<Recording> {
  const data = await dataIn(path, path);
  const { runs, envelope } = withErrorPlace(path, () => oneScenario(parseRuns(data, options)));
  const stored = objectOf(data);
  if (stored.kind === RUN_KIND) {
    return withErrorPlace(path, () => ({
      trace: runs[0]!,
      summary: validate(runSummarySchema, stored.summary, ["summary"]),
      cassette: withErrorPlace("cassette", () => parseCassette(stored.cassette, path)),
    }));
  }
  const cassette = await cassetteBeside(path);
  const own = runs.find(({ trace_id }) => trace_id === cassette?.run_id);
  const trace = own ?? runs.at(-1)!;
  return {
    trace,
    summary: summaryOf(trace, cassette, envelope?.recorded_at ?? null),
    cassette,
    isStale: cassette && isStale(cassette, runs),
    scenario: envelope?.scenario,
  };
}

export async function cassetteBeside(baseline: string): Promise<Cassette | undefined> {
  const path = cassettePathOf(baseline);
  if (!existsSync(path)) return undefined;
  const data = await dataIn(path, baseline);
  return withErrorPlace(path, () => parseCassette(data, path));
}

/**
 * Reads from a baseline's cassette how its agent was run. This works on a cassette with a merge conflict too, so that
 * `record` can replace it.
 */
export async function recordedLaunch(baseline: string): Promise<RecordedLaunch | undefined> {
  const path = cassettePathOf(baseline);
  try {
    return await cassetteBeside(baseline);
  } catch (error) {
    if (!(causeOf(error) instanceof MergeConflict)) throw error;
    const agreed = agreedLaunch(path);
    if (agreed) return withErrorPlace(path, () => parseLaunch(agreed, path));
    const command = `agentdiff record ${localShellWord(scenarioNameOf(baseline))} -- COMMAND`;
    throw new UserError(
      `${path}: it has an unresolved git merge conflict, whose sides run the agent differently. Record it with "${command}".`,
    );
  }
}

async function dataIn(path: string, baseline: string): Promise<Json> {
  try {
    return (await loadDocument(path)).data;
  } catch (error) {
    throw withConflictAdvice(error, baseline);
  }
}

/** Returns undefined if the store no longer has the run. */
export async function storedCassetteOf(store: string, id: string): Promise<Cassette | undefined> {
  const path = storedRunPaths(store).get(id);
  return path === undefined ? undefined : (await readRecording(path, {})).cassette;
}
