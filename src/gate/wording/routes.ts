// Words a changed route.

import { showChange, showName, showNumber } from "../../core/display.js";
import { inputChanges } from "../../engine/changes.js";
import { amountsOf } from "../features/feature.js";
import { describeOverLimit } from "./limits.js";
import { argumentLabel, type Describer } from "./phrases.js";

export const describeDistance: Describer = ({ code, feature, bound, sides }, run) => {
  const limit = Number(bound.toPrecision(6));
  if (sides.baseline.length === 1)
    return describeOverLimit(code, "TDI", feature.of(run), { value: limit, source: "default" });
  const actual = Math.max(...amountsOf(feature, sides.candidates));
  return { message: `TDI from the nearest baseline run is up to ${showNumber(actual)}, over ${limit}`, limit, actual };
};

export const describeOrder: Describer = (_, { first, order: [i, j] = [0, 0] }) => {
  const { a, b } = first!;
  const [change] = inputChanges(a, i, b, j);
  const { name } = a.steps[i]!;
  const message = change
    ? `The routing differs: ${argumentLabel(name, change.path)}: ${showChange(change.before, change.after, 28)}`
    : `The calls of ${showName(name)} come in another order, which may matter to their results.`;
  return { message, actual: 0 };
};
