// Words a change in how often a tool is called.

import { groupBy, mapPair, minBy } from "../../core/collections.js";
import { counted, showNumber } from "../../core/display.js";
import { amountsOf } from "../features/feature.js";
import { type Describer, inBaseline, inCandidates } from "./phrases.js";

export const describeCallsAgainstOne: Describer = ({ feature, sides }, run, name) => {
  const [a, b] = mapPair([sides.baseline[0]!, run], (one) => feature.useIn!(one)?.calls ?? []);
  const [unpairedA, unpairedB] = [a.find((i) => run.first!.aToB[i]! < 0), b.find((j) => run.first!.bToA[j]! < 0)];
  const data = {
    old_value: a.length,
    new_value: b.length,
    idx_a: a.length > b.length ? unpairedA : undefined,
    idx_b: b.length > a.length ? unpairedB : undefined,
  };
  if (!b.length) return { message: `${name} is no longer called (${showNumber(a.length)} -> 0 calls).`, ...data };
  if (!a.length) return { message: `${name} is new (0 -> ${counted(b.length, "call")}).`, ...data };
  return { message: `${name}: ${showNumber(a.length)} -> ${counted(b.length, "call")}.`, ...data };
};

export const describeRepeats: Describer = ({ feature, sides }, run, name) => {
  const [old_value, new_value] = mapPair([sides.baseline[0]!, run], feature.of);
  return { message: `${name}: ${showNumber(old_value)} -> ${counted(new_value, "call")}.`, old_value, new_value };
};

export const describeCallsAgainstSeveral: Describer = ({ feature, sides, of }, _, name) => {
  const [before, after] = mapPair([sides.baseline, sides.candidates], (runs, side) => {
    const counts = amountsOf(feature, side ? runs.filter((one) => of(one) === 1) : runs);
    const commonest = minBy([...groupBy(counts, Number).values()], ({ length }) => -length)!;
    return { calls: commonest[0]!, shown: commonest.length, known: runs.length };
  });
  const message = `${name}: ${counted(before.calls, "call")} ${inBaseline(before)}, ${counted(after.calls, "call")} ${inCandidates(after)}`;
  return { message, old_value: before.calls, new_value: after.calls };
};
