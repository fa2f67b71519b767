// A feature is one number that can be read off any run of a scenario, such as "calls `refund`" (1 or 0) or the cost.

import type { JsonPath } from "../../core/json.js";
import type { FeatureKind, Weight } from "../../core/rules.js";
import type { StatedFact } from "../../engine/statements.js";
import type { Argument } from "../runs/argument.js";
import type { MeasuredRun } from "../runs/measure.js";
import type { Resource } from "../runs/resources.js";
import type { ToolUse } from "../runs/tool-use.js";

export interface Feature {
  kind: FeatureKind;
  tool?: string;
  path?: JsonPath;
  /** This separates features of one kind that each deserve their own finding, such as different commands. */
  detail?: string;
  /** This replaces the severity that the rule table gives to the feature's kind. */
  weight?: Weight;
  /** Whether the feature is about a write. */
  isWrite?: boolean;
  /**
   * What the feature looks for in a run: a key of `Argument.values`, a fact's key, a command, or a check with its
   * write.
   */
  value?: unknown;
  /** Reads the feature off a run. It is NaN if unknown, as for an argument of a tool that the run never calls. */
  of(run: MeasuredRun): number;
  /** If this is set, it replaces `of` when the bound is worked out from the baseline's runs. */
  inBaseline?(run: MeasuredRun): number;
  /** Returns the step at which a run has the feature. */
  stepIn?(run: MeasuredRun): number | undefined;
  /** Rates how bad it is that a run breaks the habit, compared with other breaks of the same code. The default is 1. */
  gravity?(run: MeasuredRun): number;
  /**
   * A "relative" feature, such as the distance from the baseline, is defined by the baseline. It would bias a test that
   * permutes runs between the sides, so it is left out of that test. An "indirect" feature takes part in the test, but
   * a rise in it breaks no habit.
   */
  role?: "relative" | "indirect";
  /** A tool's feature has this, which returns the run's use of that tool. */
  useIn?(run: MeasuredRun): ToolUse | undefined;
  /** An argument's feature has this, which returns that argument in the run. */
  argumentIn?(run: MeasuredRun): Argument | undefined;
  /** A fact's feature has this fact. */
  fact?: StatedFact;
  /** Returns what the run states in the fact's place, if no baseline run states that. */
  replacementIn?(run: MeasuredRun): StatedFact | undefined;
  /** A feature on a command's targets has this, which returns a target that the run lost and one that it gained. */
  targetChangeIn?(run: MeasuredRun): [string | undefined, string] | undefined;
  /** A feature that is an amount, such as cost or latency, says here what it is an amount of. */
  resource?: Resource;
  /** A secondary measure of cost, such as cost per step, points here to the total, which must have risen too. */
  total?: Feature;
}

export interface Sides {
  baseline: readonly MeasuredRun[];
  candidates: readonly MeasuredRun[];
}

/**
 * Chooses which values of an argument, and which facts, become features. With "all", every one that several runs have
 * does, as a permutation test needs. With "most changed", only the values whose share of runs moved the most do, and
 * the facts that a candidate lost.
 */
export type ValueSelection = "all" | "most changed";

/** Reads a feature off each run, and leaves out the runs in which it is unknown. */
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
