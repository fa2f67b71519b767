// Makes the runs and replays of scenarios: between their hooks, a few at a time, within a budget, and into the store.

import { setImmediate } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { type Rerun, refuseUnreplayable, rerunOf } from "../../capture/replay/rerun.js";
import { asEarlierSibling } from "../../capture/replay/volatile.js";
import type { Capture } from "../../capture/result/capture.js";
import { finishedCassette, type RecordedRun } from "../../capture/result/finished-cassette.js";
import { refuseEmptyRun, refuseOutage, stderrExcerptOf } from "../../capture/result/refusals.js";
import type { RunEnvironment } from "../../capture/run-environment.js";
import type { Replaying } from "../../capture/run-recording.js";
import { ensure } from "../../core/collections.js";
import { showName } from "../../core/display.js";
import { Interruption, UserError } from "../../core/errors.js";
import { costOfRun, Ledger } from "../../core/pricing/ledger.js";
import { awaitAll } from "../../core/promises.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { RunSummary } from "../../core/schemas/stored-run.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { failuresOf } from "../../gate/runs/failure-reasons.js";
import { judgeScoresOf } from "../../gate/runs/judge-scores.js";
import type { Launch } from "../../project/config/launch.js";
import type { Scenario } from "../../project/config/project.js";
import type { Packs } from "../../project/packs.js";
import { storeRun, summaryOf } from "../../project/store/recordings.js";
import { newRunId } from "../../project/store/runs.js";
import { runInBrief } from "../../reporters/runs.js";
import { Grader } from "../grading/grader.js";
import { Launcher } from "./launcher.js";
import { SuiteProgress } from "./progress.js";
import { watchedFiles, watchedVariables } from "./watch.js";

/** A new run is compared with at most this many earlier ones to learn what varies, which keeps the work linear. */
const MAX_SIBLINGS = 9;

export interface RunnerOptions {
  store: string;
  concurrency?: number;
  /** The budget is in US dollars. */
  budget?: number;
  /** If this is true, a run in which a model call failed still counts, as long as the agent itself did not fail. */
  acceptsOutages?: boolean;
  /** It is called with each run, once that is stored. */
  onRun?(trace: AgentTrace): Promise<void>;
  tell(line: string): void;
  loadPacks(): Promise<Packs>;
}

interface Series {
  count: number;
  recent: RecordedRun[];
  /** The newest of the runs that did best. A run that did its task beats one that only did not crash. */
  best?: RecordedRun;
}

interface LiveOptions {
  /** The expected cost of one run, in US dollars. */
  estimate?: number;
  /** The total that progress lines show, or 0 if it is not known yet. */
  total?: number;
  /** It is called with each stored run that no outage has spoiled. */
  onRun?(run: RecordedRun): Promise<void>;
}

export class Runner {
  readonly ledger: Ledger;
  readonly grader: Grader;
  readonly concurrency: number;
  readonly progress: SuiteProgress;
  /** A command has one runner, so this marks its stored runs as made together. */
  private readonly batch = newRunId();
  private readonly limit: LimitFunction;
  private readonly launcher: Launcher;
  private readonly series = new Map<Scenario, Series>();
  /** What each control run has cost, by the name of its scenario. */
  private readonly controlCosts = new Map<string, number[]>();

  /** What each scenario's simulated user has cost so far, by the scenario's name. */
  private readonly userCosts = new Map<string, number>();

  constructor(
    readonly environment: RunEnvironment,
    private readonly options: RunnerOptions,
  ) {
    this.ledger = new Ledger(options.budget, environment.settings.pricing);
    this.grader = new Grader(environment, { ...options, ledger: this.ledger });
    this.concurrency = options.concurrency ?? 1;
    this.progress = new SuiteProgress(options.tell);
    this.limit = pLimit(this.concurrency);
    const onUserCall = ({ name }: Launch, cost: number | undefined): void => {
      this.ledger.addCall("user", cost);
      this.userCosts.set(name, (this.userCosts.get(name) ?? 0) + (cost ?? 0));
    };
    this.launcher = new Launcher({ ...environment, onUserCall }, ({ trace }) => this.ledger.pay(costOfRun(trace)));
  }

  /** Stops the services that its runs have started. A later run would start them again. */
  readonly stopServices = (): Promise<void> => this.launcher.stop();

  /** Makes `count` live runs, or fewer if the budget runs out. */
  async live(
    scenario: Scenario,
    count: number,
    { estimate = 0, total = count, onRun }: LiveOptions = {},
  ): Promise<AgentTrace[]> {
    await this.grader.prepare(scenario);
    const runs: AgentTrace[] = [];
    let left = count;
    const runOne = async (): Promise<void> => {
      const latest = this.series.get(scenario)?.recent.map(({ trace }) => costOfRun(trace)) ?? [];
      const cost = Math.max(estimate, ...latest) + this.extraCostOf(scenario);
      const run = await this.ledger.withReserved(cost, () => this.runLive(scenario, total, onRun));
      if (run) runs.push(run);
      else left = 0;
    };
    const work = async (): Promise<void> => {
      try {
        while (left-- > 0) await this.limit(runOne);
      } catch (error) {
        left = 0;
        throw error;
      }
    };
    await awaitAll(Array.from({ length: scenario.settings.parallel ? Math.min(count, this.concurrency) : 1 }, work));
    return runs;
  }

  /**
   * Makes one run of `control`, which may be a trial of `why`, or none if the budget has no room, and grades it by `scenario`. It is not a run of
   * today's agent, so it is neither stored nor made into a cassette.
   */
  async runAside(
    control: Scenario,
    scenario: Scenario,
    estimate: number,
    role = "control run",
  ): Promise<AgentTrace | undefined> {
    const { grader, ledger } = this;
    await grader.prepare(scenario);
    const costs = ensure(this.controlCosts, scenario.name, (): number[] => []);
    const run = async (): Promise<AgentTrace> => {
      const raw = await this.launcher.live(control);
      refuseEmptyRun(raw);
      ledger.addControlRun(raw.trace);
      const label = `${showName(scenario.name)}: ${role} ${costs.push(costOfRun(raw.trace))}`;
      const trace = raw.outage
        ? raw.trace
        : await grader.grade(raw, { ...scenario, input: control.input, turns: control.turns });
      this.reportRun(label, { ...raw, trace }, summaryOf(trace, undefined, null));
      this.reportOutage(raw);
      return trace;
    };
    return this.limit(() => ledger.withReserved(Math.max(estimate, ...costs) + this.extraCostOf(scenario), run));
  }

  async replay(scenario: Scenario, replaying: Replaying): Promise<Rerun> {
    refuseUnreplayable(replaying.cassette);
    const conclude = (capture: Capture): Promise<Rerun> => rerunOf(capture, replaying.cassette, scenario.cwd);
    const result = await this.launcher.replay(scenario, replaying, this.limit, conclude);
    this.ledger.spent.replays++;
    return result;
  }

  /** Throws after Ctrl-C. It first lets the event loop turn, since Node holds a signal back during synchronous work. */
  async stopIfInterrupted(): Promise<void> {
    await setImmediate();
    await setImmediate();
    const { interrupted } = this.environment;
    if (interrupted.aborted) throw new Interruption(interrupted.reason);
  }

  /** Adds a new or resumed run to the scenario's series, and returns how many runs that has now. */
  addToSeries(scenario: Scenario, run: RecordedRun): number {
    const series = ensure(this.series, scenario, (): Series => ({ count: 0, recent: [] }));
    series.recent = [...series.recent.slice(-MAX_SIBLINGS), run];
    if (!series.best || rankOf(run) >= rankOf(series.best)) series.best = run;
    return ++series.count;
  }

  /** Gives the cassette of the scenario's best run. If there is no other run, `earlier` shows which values vary. */
  cassetteOf(scenario: Scenario, earlier?: Cassette): Cassette {
    const { best, recent } = this.series.get(scenario)!;
    const siblings = recent.filter((capture) => capture !== best).map(({ cassette }) => cassette);
    // A few new runs may share a duration by chance, so what the earlier cassette knows of those is always kept.
    const known = earlier && {
      ...asEarlierSibling(earlier),
      ...(siblings.length > 0 && { exchanges: [], output: "", turns: [] }),
    };
    return finishedCassette(best!, known ? [...siblings, known] : siblings, this.environment.settings);
  }

  /** Estimates what a run costs beside the agent's own calls: its judge, and its simulated user. */
  private extraCostOf(scenario: Scenario): number {
    const runs = (this.series.get(scenario)?.count ?? 0) + (this.controlCosts.get(scenario.name)?.length ?? 0);
    return this.grader.estimate(scenario) + (this.userCosts.get(scenario.name) ?? 0) / Math.max(1, runs);
  }

  private async runLive(scenario: Scenario, total: number, onRun: LiveOptions["onRun"]): Promise<AgentTrace> {
    const { environment, options } = this;
    const watched = watchedFiles(scenario);
    const raw = await this.launcher.live(scenario);
    refuseEmptyRun(raw, scenario.wasRecorded);
    this.ledger.addLiveRun(raw.trace);
    const trace = raw.outage ? raw.trace : await this.graded(raw, scenario);
    const [judge_scores, watched_variables] = [judgeScoresOf(trace), watchedVariables(raw.cassette, scenario)];
    const capture = {
      ...raw,
      trace,
      cassette: {
        ...raw.cassette,
        did_task: trace.success!,
        ...(watched && { watched }),
        ...(watched_variables && { watched_variables }),
        ...(judge_scores && { judge_scores }),
      },
    };

    const siblings = (this.series.get(scenario)?.recent ?? []).slice(-2).map(({ cassette }) => cassette);
    const summary = await storeRun(options.store, trace, finishedCassette(capture, siblings, environment.settings), {
      batch: this.batch,
      outage: this.isSpoiledByOutage(capture) || undefined,
      swapped_model: scenario.edits?.find((edit) => edit.kind === "model_swap")?.model,
    });
    const count = this.addToSeries(scenario, capture);
    if (!this.isSpoiledByOutage(capture)) await onRun?.(capture);
    const label = `${showName(scenario.name)}: run ${count}${total ? ` of ${total}` : ""} (${summary.id})`;
    this.reportRun(label, capture, summary);
    await options.onRun?.(trace);
    this.reportOutage(capture);
    return trace;
  }

  private reportRun(label: string, { trace, failure, stderr }: Capture, summary: RunSummary): void {
    if (trace.success) this.progress.routine(`${label}: ${runInBrief(summary)}`);
    else
      this.progress.setback(`${label} failed. ${failuresOf(trace)[0]}.`, ...(failure ? stderrExcerptOf(stderr) : []));
  }

  private isSpoiledByOutage({ outage, failure }: Capture): boolean {
    return Boolean(outage) && (Boolean(failure) || !this.options.acceptsOutages);
  }

  private reportOutage(capture: Capture): void {
    if (this.isSpoiledByOutage(capture)) refuseOutage(capture);
    else if (capture.outage)
      this.environment.warn(`A model call failed, and the agent went on without it. ${capture.outage}`);
  }

  /** A run that cannot be graded is still stored, since it is paid for. Marking it as an outage keeps it uncounted. */
  private async graded(raw: Capture, scenario: Scenario): Promise<AgentTrace> {
    try {
      return await this.grader.grade(raw, scenario);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const metadata = { ...raw.trace.metadata, failure: "could not be graded" };
      const cassette = finishedCassette(raw, [], this.environment.settings);
      await storeRun(this.options.store, { ...raw.trace, success: false, metadata }, cassette, { outage: true });
      throw error;
    }
  }
}

function rankOf({ cassette }: RecordedRun): number {
  return Number(cassette.succeeded) + Number(cassette.did_task);
}

/** If the recording took its answer from what the agent printed, so must the runs that are compared with it. */
export function withAnswerAsRecorded(scenario: Scenario, cassette: Cassette | undefined): Scenario {
  return { ...scenario, printsAnswer: Boolean(cassette?.output) };
}
