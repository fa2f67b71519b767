// Words a rise in cost, latency or length.

import { mapPair } from "../../core/collections.js";
import { counted, showNumber, showPercentChange } from "../../core/display.js";
import { geometricMean } from "../../core/statistics/summary.js";
import { COST_BAND } from "../../core/thresholds.js";
import { percentChange } from "../../engine/metrics.js";
import { amountsOf, type Feature } from "../features/feature.js";
import { describeRise } from "./limits.js";
import type { Describer } from "./phrases.js";

export const describeAmountAgainstOne: Describer = ({ code, feature, sides, bound }, run) => {
  const before = feature.of(sides.baseline[0]!);
  return describeRise(code, feature.resource!, before, feature.of(run), {
    value: Math.round(percentChange(before, bound)!),
    source: "default",
  });
};

export const describeAmountAgainstSeveral: Describer = ({ feature, sides, bound, candidates }) => {
  const centres = (view: Feature): [number, number] =>
    mapPair([sides.baseline, sides.candidates], (runs) => Number(geometricMean(amountsOf(view, runs)).toPrecision(6)));
  const changes = [...new Set([feature.total ?? feature, feature])].map((view) => {
    const [{ label, show }, [before, after]] = [view.resource!, centres(view)];
    return `${label}: ${show(before)} -> ${show(after)} (${showPercentChange(percentChange(before, after)!)})`;
  });
  const [old_value, actual] = centres(feature.total ?? feature);
  const limit = Number((feature.total ? old_value * COST_BAND.minRise : bound).toPrecision(6));
  // The typical run may be under the bound that some runs went over, and would then seem to contradict it.
  const [typical, { show }] = [centres(feature)[1], feature.resource!];
  const which = typical < bound ? " in the typical run" : "";
  const band = show(bound) === show(typical) ? "the baseline's band" : show(bound);
  return {
    message: `${changes.join(". ")}${which}; ${showNumber(candidates.shown)} of ${counted(candidates.known, "new run")} went over ${band}`,
    old_value,
    new_value: actual,
    limit,
    actual,
  };
};
