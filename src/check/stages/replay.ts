// The first stage of `check`. A scenario whose cassette replays exactly is unchanged, and needs no paid run.

import type { Rerun } from "../../capture/replay/rerun.js";
import { refuseEmptyRun } from "../../capture/result/refusals.js";
import { changedUnseenServers } from "../../capture/sources/watched-code.js";
import { dialogueOf } from "../../core/dialogue.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { ScenarioRecord } from "../../core/schemas/check-record.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { hasCrashed } from "../../core/unmet.js";
import { writeFindingOn } from "../../gate/check-report.js";
import { forbiddenCallsIn } from "../../gate/incident.js";
import { failuresOf } from "../../gate/runs/failure-reasons.js";
import { judgeSummaryOf, withJudgeScores } from "../../gate/runs/judge-scores.js";
import { cassetteBeside, isStale } from "../../project/store/recordings.js";
import { withAnswerAsRecorded } from "../running/runner.js";
import { canAllReplay } from "../running/same-agent.js";
import { changesOutsideReplay } from "../running/watch.js";
import type { LoadedBaseline } from "../suite.js";
import type { StageOptions } from "./options.js";

export class ReplayStage {
  /** The baseline's cassette, once the stage has loaded it. */
  cassette?: Cassette;
  /** If the cassette's writes differ from the baseline's, code that replays it is not the agent as it was. */
  cassetteWritesDiffer = false;

  /** The stage fills in `record`, whose outcome stays "missed" unless the replay settles the scenario. */
  constructor(
    readonly loaded: LoadedBaseline,
    readonly record: ScenarioRecord,
    private readonly options: StageOptions,
  ) {}

  async load(): Promise<void> {
    this.cassette = await cassetteBeside(this.loaded.scenario.baselinePath);
  }

  async run(): Promise<void> {
    const [{ scenario, baseline, name }, { mode, runner }, { cassette }] = [this.loaded, this.options, this];
    const obstacle = whyNoReplay(cassette, baseline);
    if (obstacle && mode === "offline") throw new UserError(`${obstacle} So it cannot be checked offline.`);
    if (obstacle) return this.miss(obstacle);
    const changes = changesOutsideReplay(cassette!, scenario);
    if (changes[0]) return this.miss(`A ${changes[0].kind.replace("_", " ")} differs from the recording's.`, changes);

    const replayed = await runner.replay(withAnswerAsRecorded(scenario, cassette), {
      cassette: cassette!,
      liveOnMiss: false,
    });
    const { miss, never_made, passed, summary, changed_order } = replayed.report;
    const { codeChanges } = replayed;
    const unseen = changedUnseenServers(codeChanges, replayed.capture.codeSeen);
    if (unseen.length) this.record.unseen_servers = unseen;
    if (miss) return this.miss(miss.explanation, [...miss.causes, ...codeChanges]);
    // The recorded results are those of other code, so a failure on them says nothing of today's agent.
    if (codeChanges.length) return this.miss("Code that a replay does not run has changed.", codeChanges);
    if (!passed && replayed.capture.failure) refuseEmptyRun(replayed.capture, true);
    const [failure] = failuresOf(replayed.capture.trace);
    if (!passed && failure && (replayed.capture.failure ? cassette!.succeeded : cassette!.did_task))
      this.record.replay_failure = `${failure}.`;
    if (!passed) return this.miss(never_made[0] ? `${summary} The first is ${never_made[0].description}.` : summary);
    if (changed_order) return this.miss(changed_order);
    await this.settle(replayed, cassette!);
    if (this.record.outcome === "replayed") runner.progress.routine(`${showName(name)}: replayed`);
  }

  /** Decides a replay whose requests all matched. Its expectations, or the code after the last request, may be new. */
  private async settle(replayed: Rerun, cassette: Cassette): Promise<void> {
    const [{ report }, { run_id, did_task, output }] = [replayed, cassette];
    const trace = await this.grade(replayed, cassette);
    const recordedRun = this.loaded.baseline.find(({ trace_id }) => trace_id === run_id);
    // A failure that the recorded run had too is excused, but a new one that comes with a changed output is not.
    const known = report.changed_output && recordedRun ? failuresOf(recordedRun) : failuresOf(trace);
    const added = failuresOf(trace).find((reason) => !known.includes(reason));
    const failure = added ?? failuresOf(trace)[0];
    if (failure && (added || (recordedRun?.success ?? did_task))) {
      this.record.replay_failure = `${failure}.`;
      this.miss(`The replay does not do the task. ${failure}.`);
      return;
    }
    const unseen = this.forbiddenOnlyInRecording(trace, cassette);
    if (unseen) return this.miss(`Its recording makes a forbidden call in code that a replay does not run. ${unseen}`);
    // A replay lacks the calls made inside wrapped functions, which would all look gone.
    const hasAllCalls = !cassette.exchanges.some(({ kind, nested }) => nested && kind !== "http");
    // A renewed cassette's run is not in the baseline, and may have passed under other settings, so it is compared.
    const write = cassette.baseline_run_id && hasAllCalls && writeFindingOn(trace, this.loaded);
    if (write) {
      this.cassetteWritesDiffer = true;
      return this.miss(`Its cassette was renewed from a run that writes otherwise than the baseline. ${write.message}`);
    }
    if (hasCrashed(trace))
      this.record.notes.push(`It replays, but the recorded run did not do the task either. ${failure}.`);
    // One run cannot show whether the judge is reliable, so its scores must not cast doubt on an unchanged agent.
    const run = withJudgeScores(trace, undefined);
    const dialogue = dialogueOf(run).map((turn, i) => ({ ...turn, reply: cassette.turns?.[i]?.reply ?? "" }));
    const metadata = dialogue.length ? { metadata: { ...run.metadata, dialogue } } : {};
    const recorded = report.changed_output ? { ...run, final_output: { result: output }, ...metadata } : run;
    Object.assign(this.record, { outcome: "replayed", runs: [recorded, run] });
  }

  /** A replay runs neither wrapped functions nor MCP tools, so it does not show the requests that they make. */
  private forbiddenOnlyInRecording(replay: AgentTrace, cassette: Cassette): string | undefined {
    const { name, baseline, policy } = this.loaded;
    const firstIn = (runs: AgentTrace[]): string | undefined =>
      forbiddenCallsIn({ name, baseline: runs, candidates: runs, policy })[0]?.message;
    const found = firstIn(baseline.filter((run) => run.success === false && !isStale(cassette, [run])));
    return found && !firstIn([replay]) ? found : undefined;
  }

  /** The recording's scores stand for its replay, unless the rubric or the output has changed. */
  private async grade({ capture, report }: Rerun, { judge_scores }: Cassette): Promise<AgentTrace> {
    const [{ scenario, baseline }, { grader, ledger }] = [this.loaded, this.options.runner];
    const rubric = grader.rubricOf(scenario);
    const isScored = !report.changed_output && (await grader.areCurrent(judge_scores, scenario));
    if (!rubric || isScored) {
      const trace = await grader.grade(capture, scenario, judge_scores);
      const judge = judgeSummaryOf(baseline);
      if (judge?.reliable !== false) return trace;
      this.record.notes.push(judge.explanation);
      return withJudgeScores(trace, undefined);
    }
    const why = report.changed_output
      ? "Its output has changed"
      : "Its recording has no scores by this rubric, model and labelled set";
    if (this.options.mode === "offline") throw new UserError(`${why}, and the judge cannot be asked offline.`);
    const trace = await ledger.withReserved(grader.estimate(scenario), () => grader.grade(capture, scenario));
    if (!trace) throw new UserError("The budget ran out before the judge could score the replay. Raise --budget.");
    this.record.notes.push(`${why}, so the judge scored the replay. Record it again to make the check free.`);
    return trace;
  }

  private miss(explanation: string, causes: Cause[] = []): void {
    Object.assign(this.record, { explanation, causes });
    const subjects = causes.map(({ subject }) => subject);
    const what = subjects.length ? listed(subjects, 2) : explanation;
    this.options.runner.progress.setback(`${showName(this.loaded.name)}: the replay does not settle it (${what})`);
  }
}

/** Says why a replay cannot show that the agent is unchanged, or gives nothing if it can. */
export function whyNoReplay(cassette: Cassette | undefined, baseline: readonly AgentTrace[]): string | undefined {
  if (!cassette) return "It has no cassette.";
  if (isStale(cassette, baseline)) return "Its cassette is of another baseline.";
  const [unrecorded] = cassette.all_traffic?.unrecorded ?? [];
  if (unrecorded)
    return `${unrecorded} cannot be recorded. To let it go out in a replay, add its host to [capture] pass_through and record again.`;
  return canAllReplay([cassette]) ? undefined : "Its model calls do not come through the proxy.";
}
