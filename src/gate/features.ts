// The features of a scenario: each is one number that can be read off any of its measured runs.

import type { JsonPath } from "../core/json.js";
import type { FeatureKind, Weight } from "../core/rules.js";
import type { Stated } from "../engine/statements.js";
import type { MeasuredRun } from "./measure.js";
import type { Spend } from "./spend.js";
import type { Argument, ToolUse } from "./tool-use.js";

export interface Feature {
  kind: FeatureKind;
  tool?: string;
  path?: JsonPath;
  /** What tells it from others of its kind that deserve a finding of their own, such as the command that is run. */
  detail?: string;
  /** By default, the rule table says how much it weighs. */
  weight?: Weight;
  /** Whether it is about a write. */
  isWrite?: boolean;
  /** For one value of an argument, its key in `Argument.values`. For a fact, its key. */
  value?: unknown;
  /** NaN if the run does not say, as for the argument of a tool that it does not call. */
  of(run: MeasuredRun): number;
  /** What a baseline run counts for when the bound is set, if that is more than `of`. */
  inBaseline?(run: MeasuredRun): number;
  /** The step at which a run has it. */
  stepIn?(run: MeasuredRun): number | undefined;
  /** How bad it is for a run to break its habit, beside other breaks of the same code. By default 1. */
  gravity?(run: MeasuredRun): number;
  /**
   * A "relative" feature is defined by the baseline, so it would bias a test that permutes runs between the sides. An
   * "indirect" one is evidence in such a test, but a rise in it breaks no habit.
   */
  role?: "relative" | "indirect";
  /** For a tool's feature: the calls that it is about. */
  useIn?(run: MeasuredRun): ToolUse | undefined;
  /** For an argument's feature: the argument in a run. */
  argumentIn?(run: MeasuredRun): Argument | undefined;
  /** For a fact's feature: the fact, and what a run states in the same place that no baseline run does. */
  fact?: Stated;
  replacementIn?(run: MeasuredRun): Stated | undefined;
  /** For a command's targets: one that a run has lost, and one that it has gained. */
  targetChangeIn?(run: MeasuredRun): [string | undefined, string] | undefined;
  /** For an amount: what is spent. A side view of cost names the total, which must be up too. */
  spend?: Spend;
  total?: Feature;
}

export interface Sides {
  baseline: readonly MeasuredRun[];
  candidates: readonly MeasuredRun[];
}

/** With "all", each value that several runs pass is a feature. Otherwise only those whose share moved the most are. */
export type Values = "all" | "most changed";

/** The feature in each run that says. */
export function amountsOf({ of }: Pick<Feature, "of">, runs: readonly MeasuredRun[]): number[] {
  const amounts: number[] = [];
  for (const run of runs) {
    const value = of(run);
    if (!Number.isNaN(value)) amounts.push(value);
  }
  return amounts;
}

export function keysIn(maps: readonly ReadonlyMap<string, unknown>[]): string[] {
  return [...new Set(maps.flatMap((map) => [...map.keys()]))];
}
