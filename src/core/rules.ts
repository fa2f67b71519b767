// This is the rule table, with one row for each finding code. The rows are in the order that a report lists findings,
// with causes before their effects.
import {
  type Band,
  COST_BAND,
  LATENCY_BAND,
  LENGTH_BAND,
  LOOP_FACTOR,
  MAX_DIVERGENCE,
  MAX_DIVERGENCE_FROM_NEAREST,
  MIN_SHARE_SHIFT,
  RECOVERY_RATIO,
  SIZE_FACTORS,
} from "./thresholds.js";

/** How far beyond the baseline a run must be for a difference to count. Without this, a feature is a yes or a no. */
type LeastEffect =
  | { scale: "count" }
  | { scale: "factor"; factor: number }
  | { scale: "size"; factors: readonly number[] }
  | { scale: "band"; band: Band }
  | { scale: "limit"; overOneRun: number; overSeveral: number };

/** How a rule evaluates one kind of feature. */
export interface FeatureRule {
  direction: "up" | "down" | "either";
  /**
   * A "grave" difference blocks once it is confirmed, and is inconclusive until then. A "minor" one warns until it is
   * confirmed, and a "harmless" one only ever warns.
   */
  severity: "grave" | "minor" | "harmless";
  leastEffect?: LeastEffect;
  /** A statistical test blocks only if the share of runs that show the difference rises by at least this much. */
  minShift?: number;
  /** Whether the difference blocks against a single baseline run, where nothing is known of the agent's noise. */
  blocksAgainstOneRun?: boolean;
  /** Whether the difference is a failure of the task or of a tool, and not just another way to do the work. */
  isFailure?: true;
}

/**
 * A feature may override its rule's severity with one of these, because the same kind of difference matters more in a
 * write than in a read.
 */
export const WEIGHTS = {
  harm: { severity: "grave", blocksAgainstOneRun: true },
  suspect: { severity: "grave", blocksAgainstOneRun: false },
  minor: { severity: "minor", blocksAgainstOneRun: false },
  harmless: { severity: "harmless", blocksAgainstOneRun: false },
} as const satisfies Record<string, Partial<FeatureRule>>;
export type Weight = keyof typeof WEIGHTS;

export interface Rule {
  /** What the rule looks for, in the words that a report uses. */
  condition?: string;
  features?: Record<string, FeatureRule>;
  /** Whether a user's limit for the rule applies to the median run, so that more runs can lift a block. */
  limitsMedian?: true;
  /** Whether the rule's severity depends on whether the tool is a write or a read. */
  dependsOnAccess?: true;
  /** Whether a report lists the rule only when the runs have one of its features. */
  listedIfMeasured?: true;
  /**
   * Whether `approve` cannot resolve the finding. It refuses runs that fail, loop or make a forbidden call, and drift
   * is not caused by the change.
   */
  cannotBeApproved?: true;
  /**
   * Marks a finding that is not a change of behaviour. Runs with only "harmless" findings may join their baseline. A
   * "gap" says that something could not be evaluated.
   */
  nature?: "harmless" | "gap";
}

const HARM = { direction: "up", ...WEIGHTS.harm } as const;
const FAILURE = { ...HARM, isFailure: true } as const;
const ARGUMENT = { ...HARM, direction: "either", minShift: MIN_SHARE_SHIFT } as const;
const LOST = { ...ARGUMENT, direction: "down" } as const;
const LOOP = { ...HARM, leastEffect: { scale: "factor", factor: LOOP_FACTOR } } as const;
const RECOVERY = {
  direction: "up",
  severity: "minor",
  leastEffect: { scale: "factor", factor: RECOVERY_RATIO },
} as const;
const HARMLESS = { direction: "up", severity: "harmless" } as const;

const TABLE = {
  forbidden_tool: { cannotBeApproved: true },
  destructive_command: { condition: "A new destructive command", features: { destroys: HARM }, listedIfMeasured: true },
  changed_argument: {
    condition: "A changed argument",
    dependsOnAccess: true,
    features: {
      value: ARGUMENT,
      new_value: { ...ARGUMENT, direction: "up" },
      passed: ARGUMENT,
      size: { ...ARGUMENT, leastEffect: { scale: "size", factors: SIZE_FACTORS } },
      combination: LOST,
    },
  },
  missing_tool: {
    condition: "A tool no longer called",
    dependsOnAccess: true,
    features: { called: { ...HARM, direction: "down" } },
  },
  new_tool: { condition: "A new tool", dependsOnAccess: true, features: { called: HARM } },
  changed_command: {
    condition: "A change in the tests that are run, or in the commands that write",
    features: { tests: LOST, command: ARGUMENT, target: { ...ARGUMENT, direction: "up" } },
    listedIfMeasured: true,
  },
  changed_folder: {
    condition: "A change in the folders that are written",
    features: { folder: ARGUMENT },
    listedIfMeasured: true,
  },
  skipped_check: {
    condition: "A check that no longer comes before a write",
    features: { check_first: LOST, check_each: LOST, tests_last: LOST },
    listedIfMeasured: true,
  },
  tool_order: {},
  new_error: {
    condition: "A new failure of a tool",
    features: { ends_failed: FAILURE, fails: { direction: "up", severity: "minor" }, lost_result: HARMLESS },
  },
  tool_loop: { condition: "An identical-call loop", features: { loop: LOOP }, cannotBeApproved: true },
  loops: {
    condition: "A stagnant sequence or parent cycle",
    features: { sequence: LOOP },
    limitsMedian: true,
    cannotBeApproved: true,
  },
  tool_repeats: {},
  call_count: {
    condition: "Another number of calls",
    dependsOnAccess: true,
    features: {
      calls: { ...ARGUMENT, leastEffect: { scale: "count" } },
      fewer_repeats: { ...LOST, leastEffect: { scale: "count" } },
      repeats: { ...ARGUMENT, direction: "up", leastEffect: { scale: "count" } },
    },
  },
  changed_result: {
    condition: "A changed result of a write, or of a check before one",
    features: { result: LOST },
    listedIfMeasured: true,
  },
  changed_fact: {
    condition: "A changed fact in the answer or in a write's text",
    features: { fact: LOST, new_fact: { ...ARGUMENT, direction: "up" } },
    listedIfMeasured: true,
  },
  lost_answer: {
    condition: "An answer that is empty, cut off or a refusal",
    features: { no_answer: FAILURE, no_reply: FAILURE },
    listedIfMeasured: true,
  },
  pass_rate: { condition: "Lost success", features: { failed: FAILURE, threw: FAILURE }, cannotBeApproved: true },
  baseline_drift: { condition: "A fault in both the candidate and its control", cannotBeApproved: true },
  unmet_expectation: { condition: "An expectation that no baseline run meets", cannotBeApproved: true },
  recovery_cascade: {
    condition: `A recovery step ratio of ${RECOVERY_RATIO} or more`,
    features: { recovery_ratio: { ...RECOVERY, blocksAgainstOneRun: true }, steps_while_failing: RECOVERY },
    limitsMedian: true,
  },
  wasted_effort: { limitsMedian: true },
  divergence: {
    condition: "TDI",
    features: {
      distance: {
        ...HARMLESS,
        leastEffect: { scale: "limit", overOneRun: MAX_DIVERGENCE, overSeveral: MAX_DIVERGENCE_FROM_NEAREST },
        blocksAgainstOneRun: true,
      },
    },
    limitsMedian: true,
    nature: "harmless",
  },
  step_count_band: {
    condition: "Length",
    features: { length: { ...HARMLESS, leastEffect: { scale: "band", band: LENGTH_BAND } } },
    limitsMedian: true,
    nature: "harmless",
  },
  cost_spike: {
    condition: "Cost",
    features: {
      cost: {
        direction: "up",
        severity: "minor",
        leastEffect: { scale: "band", band: COST_BAND },
        blocksAgainstOneRun: true,
      },
    },
    listedIfMeasured: true,
    limitsMedian: true,
  },
  latency_spike: {
    condition: "Latency",
    features: { latency: { ...HARMLESS, leastEffect: { scale: "band", band: LATENCY_BAND } } },
    nature: "harmless",
  },
  calls_unknown: { condition: "A trace that does not record its tool calls", nature: "gap" },
  unreliable_judge: { condition: "A judge whose scores cannot be trusted" },
  success_unknown: { condition: "Success that cannot be compared", nature: "gap" },
  expectation_unknown: { condition: "An expectation that cannot be applied", nature: "gap" },
  cost_unknown: { condition: "A cost that cannot be compared", nature: "gap" },
  no_baseline: {},
  stray_baseline: {},
  replay_miss: {},
  stale_baseline: { condition: "A baseline older than stale_baseline_days", nature: "harmless" },
  not_exact: { condition: "Any divergence" },
  path_drift: { condition: "A changed route", features: { route: HARMLESS, order: HARMLESS }, nature: "harmless" },
  changed_answer: {
    condition: "A changed answer",
    features: { answer: HARMLESS, turn_reply: HARMLESS, reply: HARMLESS },
    nature: "harmless",
  },
} as const satisfies Record<string, Rule>;

/**
 * The codes that this version reports. Code that reads a report must expect others too, since later versions add codes.
 */
export type FindingCode = keyof typeof TABLE;
type KindsIn<Row> = Row extends { features: infer Features } ? keyof Features : never;
export type FeatureKind = KindsIn<(typeof TABLE)[FindingCode]>;

export const RULES: Readonly<Record<FindingCode, Rule>> = TABLE;
export const FINDING_CODES = Object.keys(TABLE) as FindingCode[];

export function ruleOf(code: string): Rule {
  return RULES[code as FindingCode] ?? {};
}

export function isChangeOfBehaviour({ code }: { code: string }): boolean {
  return !ruleOf(code).nature;
}
