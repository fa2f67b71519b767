// A recording is a run with its cassette: a file in the store, or a baseline with the cassette beside it.
import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { objectOf } from "../adapters/fields.js";
import { loadDocument, oneScenario, parseRuns } from "../adapters/load.js";
import type { ReadOptions } from "../adapters/registry.js";
import type { Agent, Cassette } from "../model/cassette.js";
import { fileError, within } from "../model/errors.js";
import { stringifyJson } from "../model/json.js";
import { RUN_KIND, type RunSummary, runSummarySchema } from "../model/stored-run.js";
import type { AgentTrace } from "../model/trace.js";
import { validate } from "../model/validate.js";
import { RUN_VERSION } from "../model/versions.js";
import { clip } from "../model/wording.js";
import { shellWord } from "../reporters/safe-text.js";
import { type Baseline, tracePieces, writeEnvelope, writeReadable } from "./baselines.js";
import { cassetteText, parseCassette } from "./cassette/format.js";
import { cassettePathOf, kindOf } from "./folders.js";
import { newRunId, newRunPath, storedRunPath } from "./runs.js";
import { writeWhole } from "./write.js";

export interface Recording {
  trace: AgentTrace;
  summary: RunSummary;
  /** Undefined for a trace that was saved by other means. */
  cassette?: Cassette;
  /** Whether the cassette is of a run that the baseline no longer has. */
  isStale?: boolean;
  scenario?: string | null;
}

function showAgent(agent: Agent): string {
  if ("function" in agent) return agent.function;
  return typeof agent.command === "string" ? agent.command : agent.command.map(shellWord).join(" ");
}

function summaryOf(trace: AgentTrace, cassette: Cassette | undefined, recordedAt: string | null): RunSummary {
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

export async function openStore(store: string): Promise<void> {
  if (!existsSync(store)) await writeWhole(join(store, ".gitignore"), ["*\n"]);
}

/** The summary has the first line to itself, so that a listing need read no further. */
export async function storeRun(
  store: string,
  trace: AgentTrace,
  cassette: Cassette,
  remarks: Pick<RunSummary, "outage" | "swapped_model"> = {},
): Promise<RunSummary> {
  await openStore(store);
  const time = new Date();
  const path = newRunPath(store, trace.trace_id, time);
  const summary = { ...summaryOf(trace, cassette, time.toISOString()), ...remarks };
  const head = stringifyJson({ kind: RUN_KIND, schema_version: RUN_VERSION, summary }).slice(0, -1);
  await writeReadable(path, [
    `${head},\n"trace": `,
    ...tracePieces(trace),
    ',\n"cassette": ',
    cassetteText(cassette, path),
    "}\n",
  ]);
  return summary;
}

/** Both are on the disk before the cassette takes the old one's place, so a failure leaves the old pair. */
export async function writeBaseline(path: string, baseline: Baseline, cassette: Cassette | undefined): Promise<void> {
  if (!cassette || kindOf(path) === "other") return writeEnvelope(path, baseline);
  const target = cassettePathOf(path);
  const staged = `${target}.${newRunId()}.tmp`;
  await writeCassette(staged, cassette, baseline.runs);
  try {
    await writeEnvelope(path, baseline);
    renameSync(staged, target);
  } catch (error) {
    rmSync(staged, { force: true });
    throw fileError(target, error);
  }
}

/** `runs` are its baseline's. Once the one that it names has left the baseline, the cassette is stale. */
export function writeCassette(path: string, cassette: Cassette, runs: readonly AgentTrace[]): Promise<void> {
  const { run_id, baseline_run_id: _, ...rest } = cassette;
  const isAmong = runs.some(({ trace_id }) => trace_id === run_id);
  const tied = { run_id, ...(!isAmong && { baseline_run_id: runs.at(-1)!.trace_id }), ...rest };
  return writeReadable(path, [cassetteText(tied, path), "\n"]);
}

export function isStale({ run_id, baseline_run_id = run_id }: Cassette, runs: readonly AgentTrace[]): boolean {
  return !runs.some(({ trace_id }) => trace_id === baseline_run_id);
}

export async function readRecording(path: string, options: ReadOptions): Promise<Recording> {
  const { data } = await loadDocument(path);
  const { runs, envelope } = within(path, () => oneScenario(parseRuns(data, options)));
  const stored = objectOf(data);
  if (stored.kind === RUN_KIND) {
    return within(path, () => ({
      trace: runs[0]!,
      summary: validate(runSummarySchema, stored.summary, ["summary"]),
      cassette: within("cassette", () => parseCassette(stored.cassette, path)),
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
  const { data } = await loadDocument(path);
  return within(path, () => parseCassette(data, path));
}

/** Undefined if the store no longer has the run. */
export async function storedCassetteOf(store: string, id: string): Promise<Cassette | undefined> {
  const path = storedRunPath(store, id);
  return path === undefined ? undefined : (await readRecording(path, {})).cassette;
}
