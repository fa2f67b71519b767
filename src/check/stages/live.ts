// The second stage of `check`. It gives the loop ways to run one scenario and its control, and records the results.

import { missingKeys } from "../../capture/environment.js";
import { asEarlierSibling } from "../../capture/replay/volatile.js";
import { EmptyRunError } from "../../capture/result/refusals.js";
import { listed, showName } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import { costOfRun } from "../../core/pricing/ledger.js";
import { awaitAll } from "../../core/promises.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import { type Cassette, canReplay } from "../../core/schemas/cassette.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import { type AgentTrace, isAnsweredModelCall } from "../../core/schemas/trace.js";
import { mean } from "../../core/statistics/summary.js";
import { hasCrashed } from "../../core/unmet.js";
import type { ScenarioRuns } from "../../gate/findings/measured-scenario.js";
import { failuresOf } from "../../gate/runs/failure-reasons.js";
import { judgeSummaryOf } from "../../gate/runs/judge-scores.js";
import type { ScenarioError } from "../../gate/scenario-error.js";
import type { Scenario } from "../../project/config/project.js";
import { cassetteBeside } from "../../project/store/recordings.js";
import { lowestScoreLine } from "../../reporters/judge.js";
import type { MakeRuns, RunSource } from "../loop.js";
import type { ResumedRuns } from "../running/resume.js";
import { withAnswerAsRecorded } from "../running/runner.js";
import { changesOutsideReplay } from "../running/watch.js";
import type { StageOptions } from "./options.js";
import { type ReplayStage, whyNoReplay } from "./replay.js";
import { uncomparedApis } from "./uncompared-apis.js";

export class LiveStage {
  /** The baseline's cassette. */
  private cassette?: Cassette;
  /** The scenario as it is run live. The runner groups runs by this object's identity, so it must not be copied. */
  private scenario?: Scenario;

  constructor(
    private readonly replay: ReplayStage,
    private readonly options: StageOptions,
  ) {}

  async source(): Promise<RunSource> {
    const [{ loaded, record, cassetteWritesDiffer }, { runner, paid, mode }] = [this.replay, this.options];
    const { name, baseline, policy, ageInDays } = loaded;
    const cassette =
      this.replay.cassette ?? (await cassetteBeside(loaded.scenario.baselinePath).catch(() => undefined));
    const env = { ...dotenvIn(loaded.scenario.cwd), ...runner.environment.env, ...loaded.scenario.env };
    // With `wasRecorded`, an early crash counts as the agent's failure. That would be wrong if it only lacks its key.
    const wasRecorded = cassette && canReplay(cassette) && !missingKeys(cassette, env).length;
    const scenario = { ...withAnswerAsRecorded(loaded.scenario, cassette), wasRecorded };
    [this.cassette, this.scenario] = [cassette, scenario];
    // Hashed prompts do not show where their ids stood, so a new cassette must learn that from a second run.
    const needsSibling = cassette?.hashed_prompts && asEarlierSibling(cassette).varied!.size > 0;
    const estimate = mean(baseline.map(costOfRun));
    // The baseline's runs show whether a budget can be kept, unless the change is to another model.
    const refusal = record.causes.some(({ kind }) => kind === "model")
      ? undefined
      : runner.ledger.budgetErrorFor(baseline);
    let opened: Promise<ResumedRuns> | undefined;
    const runs = (): Promise<ResumedRuns> => {
      opened ??= refusal ? Promise.reject(refusal) : paid.resume(scenario, [loaded.digest, mode]);
      return opened;
    };
    return {
      name,
      baseline,
      ageInDays,
      policy: { ...policy, minTrials: Math.max(policy.minTrials, needsSibling ? 2 : 1) },
      replayFailure: record.replay_failure,
      run: async (count) => blamingMissingKeys(cassette, env, (await runs()).live(count, { estimate, total: 0 })),
      batch: scenario.settings.parallel ? runner.concurrency : 1,
      findControl:
        cassetteWritesDiffer || whyNoReplay(cassette, baseline)
          ? undefined
          : async () => this.findControl(scenario, cassette!, estimate, await runs()),
    };
  }

  private async findControl(
    scenario: Scenario,
    cassette: Cassette,
    estimate: number,
    runs: ResumedRuns,
  ): ReturnType<NonNullable<RunSource["findControl"]>> {
    const { mode, controls, runner } = this.options;
    const found =
      mode === "live" && (await this.isUnchanged(scenario, cassette))
        ? { reason: "The agent is unchanged, and drift is what --live looks for." }
        : await controls.find(scenario, cassette);
    runner.progress.routine(
      `${showName(scenario.name)}: ${"kind" in found ? `the control is ${found.description}` : "it has no control, so its baseline decides"}`,
    );
    if (!("kind" in found)) return found;
    const run: MakeRuns = async (count) =>
      (
        await awaitAll(Array.from({ length: count }, () => runs.control(found.description, () => found.run(estimate))))
      ).filter((trace) => trace !== undefined);
    return { ...found, run };
  }

  private async isUnchanged(scenario: Scenario, cassette: Cassette): Promise<boolean> {
    if (changesOutsideReplay(cassette, scenario).length) return false;
    const { report, codeChanges } = await this.options.runner.replay(scenario, { cassette, liveOnMiss: false });
    return !codeChanges.length && report.passed && !report.changed_order && !report.changed_output;
  }

  /** Puts the runs that the loop made into the scenario's record, with a new cassette of them. */
  conclude(made: ScenarioRuns | ScenarioError): void {
    const { loaded, record } = this.replay;
    if ("problem" in made) throw new UserError(made.problem, made.details);
    const { baseline, candidates, controls, sampling, policy } = made;
    if (baseline.every(hasCrashed) && candidates.some(({ success }) => !success))
      record.notes.push(`No baseline run does the task, so a failure cannot block. ${failuresOf(baseline[0]!)[0]}.`);
    const judge = judgeSummaryOf(candidates);
    if (judge && judge.lowest.score < judge.min_score) record.notes.push(lowestScoreLine(judge));
    if (sampling!.out_of_budget) record.notes.push("The budget ran out before it had all its runs. Raise --budget.");
    if (!record.causes.some(({ kind }) => kind === "model"))
      record.causes.push(...changedSnapshot(baseline, candidates));
    const cassette = this.options.runner.cassetteOf(this.scenario!, this.cassette);
    const apis = this.cassette ? uncomparedApis(loaded, candidates, [this.cassette, cassette]) : [];
    if (apis.length) {
      record.unjudged_apis = apis;
      record.notes.push(
        `Its writes to ${listed(apis.map(showName))} differ from the cassette's, and the baseline holds none to compare them with. Review them, and record it again.`,
      );
    }
    Object.assign(record, {
      outcome: "live",
      runs: candidates,
      controls,
      sampling,
      min_trials: policy.minTrials,
      cassette,
    });
  }
}

/** An agent that lacks its key may crash at any point. That says nothing of its behaviour, so it becomes an error. */
async function blamingMissingKeys(
  recorded: Cassette | undefined,
  env: Environment,
  work: Promise<AgentTrace[]>,
): Promise<AgentTrace[]> {
  const missing = recorded ? missingKeys(recorded, env) : [];
  if (!missing.length) return work;
  const problem = `It needs a live run, and ${listed(missing)} is not set.`;
  const runs = await work.catch((error) => {
    throw error instanceof EmptyRunError ? new UserError(`${problem} ${error.message}`, error.stderrExcerpt) : error;
  });
  // A model that answered without the key needs none.
  const wasSent = recorded!.key_variables.some((name) => missing.includes(name));
  const crashed = runs.find((run) => hasCrashed(run) && (wasSent || !run.steps.some(isAnsweredModelCall)));
  if (crashed) throw new UserError(`${problem} ${failuresOf(crashed)[0]}.`);
  return runs;
}

/** A provider's reply names the snapshot behind a model's alias, and that may change with no change to the agent. */
function changedSnapshot(baseline: readonly AgentTrace[], candidates: readonly AgentTrace[]): Cause[] {
  const [before, after] = [baseline, candidates].map((side) => {
    const calls = side.flatMap(({ steps }) => steps.filter(isAnsweredModelCall));
    return [...new Set(calls.flatMap(({ metadata }) => (metadata?.model ? String(metadata.model) : [])))].sort();
  }) as [string[], string[]];
  if (!before.length || after.every((model) => before.includes(model))) return [];
  const [old_value, new_value] = [before.join(", "), after.join(", ")];
  return [{ kind: "model_snapshot", subject: "the model that answers", path: "model", old_value, new_value }];
}
