// The two stages of `check`: a replay of each scenario, and then live runs of those that the replay does not settle.

import pLimit from "p-limit";
import { UserError } from "../../core/errors.js";
import { awaitAll } from "../../core/promises.js";
import type { CheckRecord, ScenarioRecord } from "../../core/schemas/check-record.js";
import { DEFAULT_SAMPLE_RUNS } from "../../core/thresholds.js";
import { type ScenarioError, toScenarioError } from "../../gate/scenario-error.js";
import { isOpenIncident, runUntilItRecurs } from "../baselines/incidents.js";
import { makeRuns } from "../loop.js";
import type { SuiteProgress } from "../running/progress.js";
import { launchDigestOf } from "../running/same-agent.js";
import { isLoaded, type Suite } from "../suite.js";
import { LiveStage } from "./live.js";
import type { StageOptions } from "./options.js";
import { ReplayStage } from "./replay.js";

/** A process may have as few as 256 files open, and a suite may have thousands of cassettes. */
const reading = pLimit(16);

/** Resolves to the record of each named scenario, and to notes on the whole suite. */
export async function runStages(
  suite: Suite,
  names: readonly string[],
  options: StageOptions,
): Promise<Pick<CheckRecord, "scenarios" | "notes">> {
  const { mode, runner, shard, paid } = options;
  const entries = names.map((name) => suite.baselines.get(name)!);
  const replays = entries.filter(isLoaded).map((loaded) => {
    const record = { ...emptyRecord(loaded.name, loaded.digest), launch: launchDigestOf(loaded.scenario) };
    return new ReplayStage(loaded, record, options);
  });
  runner.progress.expect(names.length);
  if (mode !== "live") await replayAll(replays, runner.progress);

  const missed = mode === "offline" ? [] : replays.filter(({ record }) => record.outcome === "missed");
  const live = missed.map((replay) => new LiveStage(replay, options));
  const sources = await awaitAll(live.map((stage) => reading(() => stage.source())));
  const { concurrency, environment, progress } = runner;
  const made = await makeRuns(sources, suite.policy, { shard, concurrency, warn: environment.warn, progress });
  for (const [i, stage] of live.entries())
    await recordingErrors(missed[i]!.record, async () => stage.conclude(made.scenarios[i]!));

  const unloaded = await awaitAll(entries.flatMap((one) => (isLoaded(one) ? [] : recordWithoutBaseline(one, options))));

  const cutShort = missed.flatMap(({ record }) =>
    record.outcome === "error" || record.sampling?.out_of_budget ? record.name : [],
  );
  // --live asks how the provider behaves now, so a scenario that it has finished is never answered from old runs.
  paid.end((name) => (mode === "live" ? cutShort.includes(name) : cutShort.length > 0));

  return { scenarios: [...unloaded, ...replays.map(({ record }) => record)], notes: made.notes };
}

/** Only an incident can be run with no baseline. Any other such scenario is an error. */
async function recordWithoutBaseline(entry: ScenarioError, { mode, runner }: StageOptions): Promise<ScenarioRecord> {
  const record = emptyRecord(entry.name, "");
  if (mode === "offline" || !isOpenIncident(entry)) return { ...record, ...errorFields(entry) };
  await recordingErrors(record, async () => {
    const { scenario } = entry.incident;
    const wanted = scenario.settings.sample_runs ?? DEFAULT_SAMPLE_RUNS;
    const runs = await runUntilItRecurs(entry, wanted, () => runner.live(scenario, 1, { total: 0 }));
    if (!runs.length) throw new UserError("the budget ran out before its first live run. Raise --budget.");
    Object.assign(record, { outcome: "incident", runs });
  });
  return record;
}

function emptyRecord(name: string, baseline: string): ScenarioRecord {
  return { name, baseline, outcome: "missed", explanation: null, causes: [], notes: [], runs: [] };
}

function errorFields({ problem, details = [] }: ScenarioError): Partial<ScenarioRecord> {
  return { outcome: "error", problem: [problem, ...details], runs: [] };
}

/** All cassettes are loaded before the first replay, so that a service can start with what each of them needs. */
async function replayAll(stages: readonly ReplayStage[], progress: SuiteProgress): Promise<void> {
  await awaitAll(stages.map((stage) => reading(() => recordingErrors(stage.record, () => stage.load()))));
  const sound = stages.filter(({ record }) => record.outcome !== "error");
  progress.begin("scenarios replayed", sound.length);
  await awaitAll(sound.map((stage) => recordingErrors(stage.record, () => stage.run()).then(() => progress.advance())));
}

/** A `UserError` in one scenario goes into its record, and does not stop the others. */
async function recordingErrors(record: ScenarioRecord, work: () => Promise<void>): Promise<void> {
  await work().catch((error) => Object.assign(record, errorFields(toScenarioError(record.name, error))));
}
