// The one loop of `check`, for the library and the command line: it makes the runs that the gate asks for.

import pLimit from "p-limit";
import { counted, listed, showName } from "../core/display.js";
import { UserError, type Warn } from "../core/errors.js";
import { awaitAll } from "../core/promises.js";
import type { ControlKind, Sampling } from "../core/schemas/check-record.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { comparedBaseline, MeasuredScenario, type ScenarioRuns } from "../gate/findings/measured-scenario.js";
import type { Policy } from "../gate/policy.js";
import { type ScenarioError, toScenarioError } from "../gate/scenario-error.js";
import { pairOutcomeOf } from "../gate/verdict/control-test.js";
import { decide } from "../gate/verdict/decide.js";
import type { RunRequest } from "../gate/verdict/next-runs.js";
import { baselineRunsFor, pairsToConfirm, planOf, type Shard, targetP, WHOLE_SUITE } from "../gate/verdict/plan.js";
import type { SuiteProgress } from "./running/progress.js";

/** Makes live runs. It gives fewer than `count` only when the budget has run out. */
export type MakeRuns = (count: number) => Promise<AgentTrace[]>;

interface ControlSource {
  kind: Exclude<ControlKind, "none" | "untried">;
  description?: string;
  run: MakeRuns;
}

/** One scenario as the loop sees it: a baseline, and ways to make more runs. */
export interface RunSource extends Omit<ScenarioRuns, "candidates" | "sampling" | "controls"> {
  run: MakeRuns;
  /** This many of its runs may be made at once. The default is one. */
  batch?: number;
  /** The loop calls this at most once, when the gate asks for a control. Without it, the scenario has none. */
  findControl?(): Promise<ControlSource | { reason: string }>;
}

export interface LoopOptions {
  shard?: Shard;
  /** This many scenarios may run at once. */
  concurrency?: number;
  warn: Warn;
  progress?: Pick<SuiteProgress, "begin" | "advance">;
}

/** Resolves to each scenario's runs, in the order given, and to notes on them all. */
export async function makeRuns(
  sources: readonly RunSource[],
  policy: Policy,
  { shard = WHOLE_SUITE, concurrency = 1, warn, progress }: LoopOptions,
): Promise<{ scenarios: (ScenarioRuns | ScenarioError)[]; notes: string[] }> {
  const sizeOf = (one: RunSource): number => comparedBaseline(one.baseline, one.policy).length;
  const mayHaveControl = ({ findControl, policy: own }: RunSource): boolean =>
    Boolean(findControl) &&
    own.usesControls &&
    own.maxTrials - own.minTrials >= pairsToConfirm(policy.alpha, shard.count);
  const shape = {
    scenarios: sources.length,
    testable: sources.filter((one) => sizeOf(one) > 1).length,
    shard,
    hasControls: sources.some(mayHaveControl),
  };
  const series = sources.map(
    (one, index) =>
      new ScenarioSampler(one, {
        ...planOf(index, sizeOf(one), one.policy, shape),
        control: mayHaveControl(one) ? "untried" : "none",
        pairs: [],
      }),
  );
  const warnings = untestableWarnings(series, policy);
  for (const warning of warnings) warn(warning);

  const limit = pLimit(concurrency);
  const inTurn = (work: () => Promise<void>): Promise<void> => limit(work).then(() => progress?.advance());
  progress?.begin("scenarios run live", series.length);
  await awaitAll(series.map((one) => inTurn(() => one.start())));
  progress?.begin("further steps taken to confirm or clear what was seen");
  for (;;) {
    const running = new Map(series.flatMap((one) => (one.scenario ? [[one.scenario, one] as const] : [])));
    const requests = decide([...running.keys()], policy, shard.count > 1).next(concurrency);
    if (!requests.length) break;
    await awaitAll(requests.map((request) => inTurn(() => running.get(request.scenario)!.fulfil(request))));
  }
  return {
    scenarios: series.map(({ scenario, problem }) => problem ?? scenario!.input),
    notes: untestableWarnings(series, policy),
  };
}

/** Warns of scenarios that have no control, and too low a `max_trials` for a test against the baseline. */
function untestableWarnings(series: readonly ScenarioSampler[], { maxTrials, alpha }: Policy): string[] {
  const short = series.filter(
    ({ sampling, source }) => sampling.control === "none" && !sampling.looks.length && !source.policy.strict,
  );
  if (!short.length) return [];
  const enough = baselineRunsFor(maxTrials, targetP(alpha, short[0]!.sampling.share));
  const fix = enough ? `Record ${enough} baseline runs, or raise max_trials.` : "Raise max_trials.";
  const names = listed(short.map(({ source }) => showName(source.name)));
  return [
    `${counted(maxTrials, "run")} cannot reach alpha ${alpha} for ${names}, so no test stands behind a block there. ${fix}`,
  ];
}

/** One scenario's runs so far. */
class ScenarioSampler {
  /** This is unset before the first run, and after an error. */
  scenario?: MeasuredScenario;
  problem?: ScenarioError;
  private control?: ControlSource;
  private readonly candidates: AgentTrace[] = [];
  private readonly controls: AgentTrace[] = [];

  constructor(
    readonly source: RunSource,
    readonly sampling: Sampling,
  ) {}

  start(): Promise<void> {
    return this.guarded(async () => {
      const { baseline, policy, run } = this.source;
      if (!baseline.length) throw new UserError("there is no baseline run to compare. Record one.");
      await this.draw(run, policy.minTrials, this.candidates);
      if (!this.candidates.length) throw new UserError("the budget ran out before its first live run. Raise --budget.");
    });
  }

  fulfil(request: RunRequest): Promise<void> {
    return this.guarded(async () => {
      if (request.kind === "find control") return this.findControl();
      const count = Math.min(request.most, this.source.batch ?? 1);
      if (request.kind === "candidates") return this.draw(this.source.run, count, this.candidates);

      const [candidates, controls] = [this.candidates.length, this.controls.length];
      const sides = [
        () => this.draw(this.source.run, count, this.candidates),
        () => this.draw(this.control!.run, count, this.controls).catch((error) => this.loseControl(error)),
      ];
      // The two sides take turns to go first, so that neither gains from a provider's cache or from leftover state.
      for (const side of (controls / count) % 2 ? sides.reverse() : sides)
        if (!this.sampling.out_of_budget) await side();
      const measured = this.measure();
      for (const [k, control] of measured.controls.slice(controls).entries()) {
        const [candidate, { difference, stake }] = [measured.candidates[candidates + k], request.suspicion];
        if (candidate) this.sampling.pairs.push({ stake, outcome: pairOutcomeOf(difference, candidate, control) });
      }
    });
  }

  private async guarded(work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.measure();
    } catch (error) {
      [this.problem, this.scenario] = [toScenarioError(this.source.name, error), undefined];
    }
  }

  private measure(): MeasuredScenario {
    const { run, batch, findControl, ...input } = this.source;
    const runs = { candidates: [...this.candidates], controls: [...this.controls], sampling: this.sampling };
    this.scenario = new MeasuredScenario({ ...input, ...runs }, this.scenario);
    return this.scenario;
  }

  private async draw(source: MakeRuns, count: number, runs: AgentTrace[]): Promise<void> {
    const made = await source(count);
    runs.push(...made);
    if (made.length < count) this.sampling.out_of_budget = true;
  }

  private async findControl(): Promise<void> {
    const found = await this.source.findControl!();
    if ("kind" in found) this.control = found;
    this.sampling.control = this.control?.kind ?? "none";
    this.sampling.control_note = "kind" in found ? found.description : found.reason;
  }

  /** A control may fail, as when its model has been retired. The check then goes on without one. */
  private loseControl(error: unknown): void {
    const { problem } = toScenarioError(this.source.name, error);
    Object.assign(this.sampling, { control: "none", control_note: `A control run could not be made: ${problem}` });
  }
}
