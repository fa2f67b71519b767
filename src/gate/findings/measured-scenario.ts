import { groupBy } from "../../core/collections.js";
import { UserError } from "../../core/errors.js";
import type { Sampling } from "../../core/schemas/check-record.js";
import type { JudgeSummary } from "../../core/schemas/judge.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { featuresOf } from "../features/all.js";
import type { Feature, Sides, ValueSelection } from "../features/feature.js";
import { isRuleEnabled, type Policy } from "../policy.js";
import { judgeSummaryOf } from "../runs/judge-scores.js";
import { type MeasuredRun, measureRuns } from "../runs/measure.js";
import { PreparedRuns } from "../runs/prepared-runs.js";
import { type BaselineNoise, baselineNoiseOf } from "./baseline-noise.js";
import { type Difference, differencesIn } from "./differences.js";
import { type UserRule, userRules } from "./user-rules.js";

/** What the gate is given for one scenario. */
export interface ScenarioRuns {
  name: string;
  baseline: readonly AgentTrace[];
  candidates: readonly AgentTrace[];
  policy: Policy;
  /** The baseline's age, if it is known. */
  ageInDays?: number;
  /** `check` sets this field and those below it. */
  sampling?: Sampling;
  controls?: readonly AgentTrace[];
  /** This says how the scenario's replay failed, if the recorded run had succeeded. */
  replayFailure?: string;
  /**
   * A replay is compared with the one run that it replays. These are then all the baseline's runs, which show which
   * facts of the answer are habits.
   */
  siblings?: readonly AgentTrace[];
  /** These MCP servers were edited, and no run shows the requests that they send. */
  unseenServers?: readonly string[];
}

/** Holds one scenario's measured runs, its features, and the differences between its sides. */
export class MeasuredScenario implements Sides {
  readonly baseline: readonly MeasuredRun[];
  readonly candidates: readonly MeasuredRun[];
  readonly controls: readonly MeasuredRun[];
  /** This is set if a judge has scored the runs. */
  readonly judge: JudgeSummary | undefined;
  readonly features: Feature[];
  /** The differences to which a built-in rule applies, grouped by subject. */
  readonly differences: Difference[][];
  readonly userRules: UserRule[];
  private readonly cache: { noise?: BaselineNoise };

  /** `earlier` is the same scenario when it had fewer runs. Those runs are not measured again. */
  constructor(
    readonly input: ScenarioRuns,
    earlier?: MeasuredScenario,
  ) {
    const { policy, candidates, controls = [] } = input;
    const baseline = comparedBaseline(input.baseline, policy);
    assertComparable(baseline, candidates);
    const measure = (traces: readonly AgentTrace[], known?: readonly MeasuredRun[]): MeasuredRun[] =>
      traces.length ? measureRuns(new PreparedRuns(baseline, traces, policy), known) : [];
    const added = measure(candidates.slice(earlier?.candidates.length), earlier?.baseline);
    this.baseline = earlier?.baseline ?? added.slice(0, baseline.length);
    this.candidates = [...(earlier?.candidates ?? []), ...added.slice(baseline.length)];
    const addedControls = measure(controls.slice(earlier?.controls.length), this.baseline).slice(baseline.length);
    this.controls = [...(earlier?.controls ?? []), ...addedControls];
    this.cache = earlier?.cache ?? {};
    this.judge = judgeSummaryOf([...baseline, ...candidates]);
    this.features = this.featuresOf(this);
    this.userRules = userRules(this);
    this.differences = this.differencesOf(this, this.features);
  }

  get policy(): Policy {
    return this.input.policy;
  }

  /** The differences that the baseline's own runs show against each other. */
  get noise(): BaselineNoise {
    this.cache.noise ??= baselineNoiseOf(this.baseline, (sides) =>
      this.differencesOf(sides)
        .flat()
        .filter((one) => this.canBlock(one)),
    );
    return this.cache.noise;
  }

  featuresOf(sides: Sides, values: ValueSelection = "most changed"): Feature[] {
    const { input, judge } = this;
    return featuresOf(sides, { values, countsJudgeScores: judge?.reliable !== false, siblings: input.siblings });
  }

  /**
   * Whether a difference would block if it were confirmed. Only such a difference is worth more runs, or a part of
   * `alpha`.
   */
  canBlock({ code, featureRule }: Pick<Difference, "code" | "featureRule">): boolean {
    const mayBlock =
      featureRule.severity !== "harmless" || (featureRule.blocksAgainstOneRun && this.baseline.length === 1);
    return Boolean(mayBlock) && this.usesBuiltInRule(code) && this.policy.severityOf(code)?.value !== "warn";
  }

  /**
   * Whether the built-in rule for a code applies. It does not if it is off, or if a limit that the user set takes its
   * place.
   */
  usesBuiltInRule(code: Difference["code"]): boolean {
    return isRuleEnabled(this.policy, code) && !this.userRules.some((rule) => rule.code === code);
  }

  private differencesOf(sides: Sides, features = this.featuresOf(sides)): Difference[][] {
    const applicable = differencesIn(sides, features).filter(({ code }) => this.usesBuiltInRule(code));
    return [...groupBy(applicable, ({ subject }) => subject).values()];
  }
}

function assertComparable(baseline: readonly AgentTrace[], candidates: readonly AgentTrace[]): void {
  if (!baseline.length || !candidates.length)
    throw new UserError(`there is no ${baseline.length ? "candidate" : "baseline"} run to compare. Give at least one.`);
  const traces = [...baseline, ...candidates];
  // An agent may answer with no tool at all. Several such runs can still be compared by what else they record.
  if (traces.every(({ steps }) => !steps.length) && (traces.length === 2 || !traces.some(isComparable)))
    throw new UserError(
      "steps is empty in every run, so there is nothing to compare. Check that the agent's steps are recorded.",
    );
}

export function comparedBaseline(baseline: readonly AgentTrace[], policy: Policy): readonly AgentTrace[] {
  return policy.strict ? baseline.slice(0, 1) : baseline;
}

/** Whether a run records anything that could be compared. */
export function isComparable({ steps, success, total_tokens, total_latency_ms, final_output }: AgentTrace): boolean {
  return steps.length > 0 || (success ?? total_tokens ?? total_latency_ms ?? final_output) !== null;
}
