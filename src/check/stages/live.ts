// The work of `check`: a replay of each scenario, then live runs of those that it does not settle.

import { standInKeys } from "../../capture/environment.js";
import { canReplay, type Rerun } from "../../capture/replay/rerun.js";
import { asEarlierSibling } from "../../capture/replay/volatile.js";
import { BlankRun, refuseBlank } from "../../capture/result/refusals.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { costOfRun } from "../../core/pricing/ledger.js";
import { allDone } from "../../core/promises.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { Environment } from "../../core/redaction/redactor.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import { type AgentTrace, isAnsweredModelCall } from "../../core/schemas/trace.js";
import { mean } from "../../core/statistics/summary.js";
import { hasCrashed } from "../../core/unmet.js";
import { type ScenarioError, toScenarioError } from "../../gate/evaluate.js";
import { dropUnreliableScores, withJudgeScores } from "../../gate/judge-scores.js";
import type { ScenarioRuns } from "../../gate/measured-scenario.js";
import type { Shard } from "../../gate/plan.js";
import type { Scenario } from "../../project/config/project.js";
import type { Examination } from "../../project/store/checks.js";
import { cassetteBeside, isStale } from "../../project/store/recordings.js";
import { lowestScoreLine } from "../../reporters/judge.js";
import type { Controls } from "../controls/controls.js";
import { failuresOf } from "../grading/expectations.js";
import { type LiveCase, makeRuns, type Source } from "../loop.js";
import type { PaidRuns, ResumedRuns } from "../running/resume.js";
import type { Runner } from "../running/runner.js";
import { launchOf } from "../running/same-agent.js";
import { changedFiles, watchedFiles } from "../running/watch.js";
import { isMember, type Member, type Suite } from "../suite.js";
import { unjudgedApis, writeFindingOn } from "./api-writes.js";

export interface ExamineOptions {
  mode: "replay first" | "live" | "offline";
  paid: PaidRuns;
  shard: Shard;
  controls: Controls;
  tell(line: string): void;
}

/** Resolves to what was seen of each named scenario, and to notes on them all. */
export async function examine(
  suite: Suite,
  names: readonly string[],
  runner: Runner,
  options: ExamineOptions,
): Promise<{ scenarios: Examination[]; notes: string[] }> {
  const entries = names.map((name) => suite.members.get(name)!);
  const exams = entries.filter(isMember).map((member) => new Exam(member, runner, options));
  if (options.mode !== "live") await allDone(exams.map((exam) => exam.guarded(() => exam.replay())));

  const open = options.mode === "offline" ? [] : exams.filter(({ found }) => found.outcome === "missed");
  const { concurrency, environment } = runner;
  const live = await allDone(open.map((exam) => exam.liveCase()));
  const made = await makeRuns(live, suite.policy, { shard: options.shard, concurrency, warn: environment.warn });
  for (const [i, exam] of open.entries()) await exam.guarded(async () => exam.conclude(made.cases[i]!));

  const cutShort = open.flatMap(({ found }) =>
    found.outcome === "error" || found.sampling?.out_of_budget ? found.name : [],
  );
  // --live asks how the provider behaves now, so a scenario that it has finished is never answered from old runs.
  options.paid.end((name) => (options.mode === "live" ? cutShort.includes(name) : cutShort.length > 0));

  const broken = entries.flatMap((entry) => (isMember(entry) ? [] : { ...blank(entry.name, ""), ...asProblem(entry) }));
  return { scenarios: [...broken, ...exams.map(({ found }) => found)], notes: made.notes };
}

function blank(name: string, baseline: string): Examination {
  return { name, baseline, outcome: "missed", explanation: null, causes: [], notes: [], runs: [] };
}

function asProblem({ problem, details = [] }: ScenarioError): Partial<Examination> {
  return { outcome: "error", problem: [problem, ...details], runs: [] };
}

class Exam {
  readonly found: Examination;
  private cassette?: Cassette;
  /** The scenario as its live runs are made. */
  private live?: Scenario;
  /** Whether its cassette writes otherwise than the baseline, so that what replays it is not the agent as it was. */
  private hasOddCassette = false;

  constructor(
    readonly member: Member,
    private readonly runner: Runner,
    private readonly options: ExamineOptions,
  ) {
    this.found = { ...blank(member.name, member.digest), launch: launchOf(member.scenario) };
  }

  async guarded(work: () => Promise<void>): Promise<void> {
    await work().catch((error) => Object.assign(this.found, asProblem(toScenarioError(this.member.name, error))));
  }

  async replay(): Promise<void> {
    const { scenario, baseline, name } = this.member;
    const cassette = await cassetteBeside(scenario.baselinePath);
    this.cassette = cassette;
    const obstacle = obstacleTo(cassette, baseline);
    if (obstacle && this.options.mode === "offline")
      throw new UserError(`${obstacle} So it cannot be checked offline.`);
    if (obstacle) return this.miss(obstacle);
    const files = changedFiles(cassette!.watched, watchedFiles(scenario));
    if (files.length) return this.miss("A watched file differs from the recording's.", files);

    const replayed = await this.runner.replay(knowing(scenario, cassette), { cassette: cassette!, liveOnMiss: false });
    const { miss, never_made, passed, summary, changed_order } = replayed.report;
    if (miss) return this.miss(miss.explanation, miss.causes);
    if (!passed && replayed.capture.failure) refuseBlank(replayed.capture, true);
    const [failure] = failuresOf(replayed.capture.trace);
    if (!passed && failure && (replayed.capture.failure ? cassette!.succeeded : cassette!.did_task))
      this.found.replay_failure = `${failure}.`;
    if (!passed) return this.miss(never_made[0] ? `${summary} The first is ${never_made[0].description}.` : summary);
    if (changed_order) return this.miss(changed_order);
    await this.settle(replayed, cassette!);
    if (this.found.outcome === "replayed") this.options.tell(`${showName(name)}: replayed`);
  }

  /** The expectations may be new, and the code after the last request may have changed. */
  private async settle(replayed: Rerun, cassette: Cassette): Promise<void> {
    const [{ report }, { run_id, did_task, output }] = [replayed, cassette];
    const trace = await this.graded(replayed, cassette);
    const earlier = this.member.baseline.find(({ trace_id }) => trace_id === run_id);
    // That the recorded run missed one expectation does not excuse a changed output for missing another.
    const known = report.changed_output && earlier ? failuresOf(earlier) : failuresOf(trace);
    const added = failuresOf(trace).find((reason) => !known.includes(reason));
    const failure = added ?? failuresOf(trace)[0];
    if (failure && (added || (earlier?.success ?? did_task))) {
      this.found.replay_failure = `${failure}.`;
      this.miss(`The replay does not do the task. ${failure}.`);
      return;
    }
    // A renewed cassette is of no baseline run, and the settings under which it passed may have changed since.
    // A replay lacks the calls made inside wrapped functions, which would all look gone.
    const isWhole = !cassette.exchanges.some(({ kind, nested }) => nested && kind !== "http");
    const write = cassette.baseline_run_id && isWhole && writeFindingOn(trace, this.member);
    if (write) {
      this.hasOddCassette = true;
      return this.miss(`Its cassette was renewed from a run that writes otherwise than the baseline. ${write.message}`);
    }
    if (hasCrashed(trace))
      this.found.notes.push(`It replays, but the recorded run did not do the task either. ${failure}.`);
    // One run says too little of the judge to cast doubt on an agent that has not changed.
    const run = withJudgeScores(trace, undefined);
    const recorded = report.changed_output ? { ...run, final_output: { result: output } } : run;
    Object.assign(this.found, { outcome: "replayed", runs: [recorded, run] });
  }

  /** The recording's scores stand for its replay, unless the rubric or the output has changed. */
  private async graded({ capture, report }: Rerun, { judge_scores }: Cassette): Promise<AgentTrace> {
    const [{ scenario, baseline }, { grader, ledger }] = [this.member, this.runner];
    const rubric = grader.rubricOf(scenario);
    const isScored = !report.changed_output && (await grader.areCurrent(judge_scores, scenario));
    if (!rubric || isScored) {
      const trace = await grader.grade(capture, scenario, judge_scores);
      const judge = dropUnreliableScores(baseline).summary;
      if (judge?.reliable !== false) return trace;
      this.found.notes.push(judge.explanation);
      return withJudgeScores(trace, undefined);
    }
    const why = report.changed_output
      ? "Its output has changed"
      : "Its recording has no scores by this rubric, model and labelled set";
    if (this.options.mode === "offline") throw new UserError(`${why}, and the judge cannot be asked offline.`);
    const trace = await ledger.within(grader.estimate(scenario), () => grader.grade(capture, scenario));
    if (!trace) throw new UserError("The budget ran out before the judge could score the replay. Raise --budget.");
    this.found.notes.push(`${why}, so the judge scored the replay. Record it again to make the check free.`);
    return trace;
  }

  private miss(explanation: string, causes: Cause[] = []): void {
    Object.assign(this.found, { explanation, causes });
    const what = causes.length
      ? listed(
          causes.map(({ subject }) => subject),
          2,
        )
      : explanation;
    this.options.tell(`${showName(this.member.name)}: the replay does not settle it (${what})`);
  }

  async liveCase(): Promise<LiveCase> {
    const { member, runner, found } = this;
    const { name, baseline, policy, ageInDays } = member;
    this.cassette ??= await cassetteBeside(member.scenario.baselinePath).catch(() => undefined);
    const earlier = this.cassette;
    const env = { ...dotenvIn(member.scenario.cwd), ...runner.environment.env, ...member.scenario.env };
    // Without its key, an agent that crashes at once may be as sound as ever.
    const wasRecorded = earlier && canReplay(earlier) && !Object.keys(standInKeys(earlier, env)).length;
    const scenario = { ...knowing(member.scenario, earlier), wasRecorded };
    this.live = scenario;
    // Hashed prompts do not show where their ids stood, so a new cassette must learn that from a second run.
    const needsSibling = earlier?.hashed_prompts && asEarlierSibling(earlier).varied!.size > 0;
    const estimate = mean(baseline.map(costOfRun));
    // The baseline's runs show whether a budget can be kept, unless the change is to another model.
    const refusal = found.causes.some(({ kind }) => kind === "model") ? undefined : runner.ledger.refusalFor(baseline);
    let opened: Promise<ResumedRuns> | undefined;
    const runs = (): Promise<ResumedRuns> => {
      opened ??= refusal ? Promise.reject(refusal) : this.options.paid.of(scenario, [member.digest, this.options.mode]);
      return opened;
    };
    return {
      name,
      baseline,
      ageInDays,
      policy: { ...policy, minTrials: Math.max(policy.minTrials, needsSibling ? 2 : 1) },
      replayFailure: found.replay_failure,
      run: async (count) => withKeys(earlier, env, (await runs()).live(count, { estimate, total: 0 })),
      batch: scenario.settings.parallel ? runner.concurrency : 1,
      findControl:
        this.hasOddCassette || obstacleTo(earlier, baseline)
          ? undefined
          : async () => this.findControl(scenario, earlier!, estimate, await runs()),
    };
  }

  private async findControl(
    scenario: Scenario,
    cassette: Cassette,
    estimate: number,
    runs: ResumedRuns,
  ): ReturnType<NonNullable<LiveCase["findControl"]>> {
    const { mode, controls, tell } = this.options;
    const found =
      mode === "live" && (await this.isUnchanged(scenario, cassette))
        ? { reason: "The agent is unchanged, and drift is what --live looks for." }
        : await controls.find(scenario, cassette);
    tell(
      `${showName(scenario.name)}: ${"kind" in found ? `the control is ${found.description}` : "it has no control, so its baseline decides"}`,
    );
    if (!("kind" in found)) return found;
    const run: Source = async (count) =>
      (
        await allDone(Array.from({ length: count }, () => runs.control(found.description, () => found.run(estimate))))
      ).filter((trace) => trace !== undefined);
    return { ...found, run };
  }

  private async isUnchanged(scenario: Scenario, cassette: Cassette): Promise<boolean> {
    if (changedFiles(cassette.watched, watchedFiles(scenario)).length) return false;
    const { passed, changed_order, changed_output } = (
      await this.runner.replay(scenario, { cassette, liveOnMiss: false })
    ).report;
    return passed && !changed_order && !changed_output;
  }

  conclude(made: ScenarioRuns | ScenarioError): void {
    const { found, runner } = this;
    if ("problem" in made) throw new UserError(made.problem, made.details);
    const { baseline, candidates, controls, sampling, policy } = made;
    if (baseline.every(hasCrashed) && candidates.some(({ success }) => !success))
      found.notes.push(`No baseline run does the task, so a failure cannot block. ${failuresOf(baseline[0]!)[0]}.`);
    const judged = dropUnreliableScores(candidates).summary;
    if (judged && judged.lowest.score < judged.min_score) found.notes.push(lowestScoreLine(judged));
    if (sampling!.out_of_budget) found.notes.push("The budget ran out before it had all its runs. Raise --budget.");
    if (!found.causes.some(({ kind }) => kind === "model")) found.causes.push(...changedSnapshot(baseline, candidates));
    const cassette = runner.cassetteOf(this.live!, this.cassette);
    const unjudged = this.cassette ? unjudgedApis(this.member, candidates, [this.cassette, cassette]) : [];
    if (unjudged.length) {
      found.unjudged_apis = unjudged;
      found.notes.push(
        `Its writes to ${listed(unjudged.map(showName))} differ from the cassette's, and the baseline holds none to judge them by. Review them, and record it again.`,
      );
    }
    Object.assign(found, {
      outcome: "live",
      runs: candidates,
      controls,
      sampling,
      min_trials: policy.minTrials,
      cassette,
    });
  }
}

/** An agent that lacks its key may crash at any point, and that says nothing of how it behaves. */
async function withKeys(
  recorded: Cassette | undefined,
  env: Environment,
  work: Promise<AgentTrace[]>,
): Promise<AgentTrace[]> {
  const missing = Object.keys(recorded ? standInKeys(recorded, env) : {});
  if (!missing.length) return work;
  const lack = `It needs a live run, and ${listed(missing)} is not set.`;
  const runs = await work.catch((error) => {
    throw error instanceof BlankRun ? new UserError(`${lack} ${error.message}`, error.lastWords) : error;
  });
  // A model that answered without the key needs none.
  const wasSent = recorded!.key_variables.some((name) => missing.includes(name));
  const crashed = runs.find((run) => hasCrashed(run) && (wasSent || !run.steps.some(isAnsweredModelCall)));
  if (crashed) throw new UserError(`${lack} ${failuresOf(crashed)[0]}.`);
  return runs;
}

function knowing(scenario: Scenario, cassette: Cassette | undefined): Scenario {
  return { ...scenario, printsAnswer: Boolean(cassette?.output) };
}

/** Why a replay cannot show that the agent is unchanged, if it cannot. */
export function obstacleTo(cassette: Cassette | undefined, baseline: readonly AgentTrace[]): string | undefined {
  if (!cassette) return "It has no cassette.";
  if (isStale(cassette, baseline)) return "Its cassette is of another baseline.";
  return canReplay(cassette) && !cassette.bypassed ? undefined : "Its model calls do not come through the proxy.";
}

/** A provider's answer names the snapshot behind an alias, which may change with no change of ours. */
function changedSnapshot(baseline: readonly AgentTrace[], runs: readonly AgentTrace[]): Cause[] {
  const [before, after] = [baseline, runs].map((side) => {
    const calls = side.flatMap(({ steps }) => steps.filter(isAnsweredModelCall));
    return [...new Set(calls.flatMap(({ metadata }) => (metadata?.model ? String(metadata.model) : [])))].sort();
  }) as [string[], string[]];
  if (!before.length || after.every((model) => before.includes(model))) return [];
  const [old_value, new_value] = [before.join(", "), after.join(", ")];
  return [{ kind: "model_snapshot", subject: "the model that answers", path: "model", old_value, new_value }];
}
