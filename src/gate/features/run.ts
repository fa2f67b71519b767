// The features of a run as a whole: its failures, loops, route, cost, latency and length.

import { minBy } from "../../core/collections.js";
import { followOnePriceList } from "../../core/pricing/costs.js";
import type { FeatureKind } from "../../core/rules.js";
import { HIGH_GRAVITY } from "../../core/thresholds.js";
import type { MeasuredRun } from "../runs/measure.js";
import { COST, LATENCY, LENGTH, type Resource, TOKENS } from "../runs/resources.js";
import { amountsOf, type Feature, keysIn, type Sides } from "./feature.js";
import { haveSameWriteCounts } from "./tools.js";

export function runFeatures(sides: Sides, countsJudgeScores: boolean): Feature[] {
  const runs = [...sides.baseline, ...sides.candidates];
  const perTool = <T>(
    kind: FeatureKind,
    mapOf: (run: MeasuredRun) => ReadonlyMap<string, T>,
    read: (item: T) => [amount: number, step: number],
    gravity?: (amount: number) => number,
  ): Feature[] =>
    keysIn(runs.map(mapOf)).map((tool) => {
      const found = (run: MeasuredRun): [number, number?] => (mapOf(run).has(tool) ? read(mapOf(run).get(tool)!) : [0]);
      return {
        kind,
        tool,
        of: (run) => found(run)[0],
        stepIn: (run) => found(run)[1],
        gravity: (run) => gravity?.(found(run)[0]) ?? 1,
      };
    });
  // If the baseline repeats a call, it is nothing new that the repeats become consecutive and so count as a sequence.
  const loopsIn = (kind: FeatureKind, mapOf: (run: MeasuredRun) => MeasuredRun["loops"]): Feature[] =>
    perTool(
      kind,
      mapOf,
      (loop) => [loop.iterations, loop.start_index],
      (times) => times - 1,
    ).map((feature) => ({
      ...feature,
      inBaseline: (run) =>
        Math.max(...[run.loops, run.sequences].map((loops) => loops.get(feature.tool!)?.iterations ?? 0)),
    }));
  const failed = failureFeature(countsJudgeScores);
  // A coding agent's commands fail and its route varies as a matter of course. What it ran and wrote is compared
  // instead.
  const codingWeight = sides.baseline.some(({ run }) => run.isCoding()) ? "harmless" : undefined;
  return [
    ...perTool(
      "ends_failed",
      (run) => run.failures,
      ({ step, final }) => [Number(final), step],
      () => HIGH_GRAVITY,
    ),
    ...perTool(
      "fails",
      (run) => run.failures,
      ({ step }) => [1, step],
    ),
    ...perTool(
      "lost_result",
      (run) => run.lostResults,
      (step) => [1, step],
    ),
    ...loopsIn("loop", (run) => run.loops),
    ...loopsIn("sequence", (run) => run.sequences),
    // Where no baseline run says whether it did its task, an agent that throws is still worse than one that does not.
    sides.baseline.some((run) => run.success.unscored !== undefined)
      ? failed
      : { kind: "threw", of: (run) => Number(run.threw) },
    { kind: "recovery_ratio", of: (run) => run.recoveryRatio, role: "relative", weight: codingWeight },
    { kind: "steps_while_failing", of: (run) => run.stepsWhileFailing, role: "indirect", weight: codingWeight },
    {
      kind: "distance",
      of: (run) => run.distance,
      role: "relative",
      weight: haveSameWriteCounts(sides) ? "harmless" : codingWeight,
    },
    { kind: "route", of: (run) => Math.sign(run.distanceFromFirst), role: "relative" },
    { kind: "order", of: ({ order }) => Number(order !== undefined), role: "relative" },
    { kind: "answer", of: ({ hasOtherAnswer }) => Number(hasOtherAnswer), role: "relative" },
    { kind: "turn_reply", of: (run) => Number(firstChangedTurn(run) !== undefined), role: "relative" },
    { kind: "reply", of: ({ reply }) => Number(reply !== undefined), role: "relative" },
    ...costFeatures(sides),
    amount("latency", LATENCY),
    amount("length", LENGTH),
  ];
}

/** Finds the first turn, counted from 0, whose reply differs from the one in the baseline's first run. */
export function firstChangedTurn({ first }: MeasuredRun): number | undefined {
  const before = first?.a.turnReplies() ?? [];
  const at = first?.b.turnReplies().findIndex((reply, i) => i < before.length && reply !== before[i]) ?? -1;
  return at === -1 ? undefined : at;
}

export function failureFeature(countsJudgeScores: boolean): Feature {
  const of = ({ success, threw }: MeasuredRun): number => {
    const didTask = countsJudgeScores ? success.scored : success.unscored;
    return didTask === undefined && !threw ? Number.NaN : Number(!didTask);
  };
  return { kind: "failed", of };
}

/**
 * Returns the total first: the cost, or the tokens if more runs record those. With several baseline runs, secondary
 * measures follow. Cost per step shows a dearer model that a varying route would hide, and tokens show a rise that
 * varying caching would hide.
 */
function costFeatures({ baseline, candidates }: Sides): Feature[] {
  const list = followOnePriceList([...baseline, ...candidates].map(({ costs }) => costs)) ? "own" : "table";
  const tokens = amount("cost", TOKENS);
  const cost: Feature = { kind: "cost", resource: COST, of: ({ costs }) => costs[list] ?? Number.NaN };
  const known = (feature: Feature): number =>
    amountsOf(feature, baseline).length * (candidates.length ? amountsOf(feature, candidates).length : 1);
  const total = minBy([cost, tokens], (feature) => -known(feature))!;
  if (!known(total) || baseline.length === 1) return known(total) ? [total] : [];
  const perStep: Feature = {
    ...total,
    resource: { ...total.resource!, label: `${total.resource!.label} a step` },
    // One is added for the closing answer, which a trace of tool calls alone leaves out.
    of: (run) => total.of(run) / (run.run.steps.length + 1),
  };
  return [total, ...[perStep, ...(total === cost ? [tokens] : [])].map((view) => ({ ...view, total }))];
}

function amount(kind: FeatureKind, resource: Resource): Feature {
  return { kind, resource, of: ({ run }) => resource.of(run) ?? Number.NaN };
}
