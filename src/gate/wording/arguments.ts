// Words a changed argument.

import { groupBy, mapPair, minBy } from "../../core/collections.js";
import { counted, showChange, showChangeParts, showNumber, showValue } from "../../core/display.js";
import { formatPath, valueAt } from "../../core/json.js";
import { median } from "../../core/statistics/summary.js";
import type { Tally } from "../../core/statistics/two-shares.js";
import { type Change, inputChanges } from "../../engine/changes.js";
import { amountsOf } from "../features/feature.js";
import { tallyOf } from "../findings/differences.js";
import { FREE_TEXT, isFreeText } from "../runs/free-text.js";
import { argumentLabel, argumentLabelOf, type Describer, inBaseline, inCandidates, withCounts } from "./phrases.js";

export const describeArgumentAgainstOne: Describer = ({ feature, sides: { baseline } }, run) => {
  const runs = [baseline[0]!, run] as const;
  const values = mapPair(runs, (one) => feature.argumentIn!(one)?.values ?? new Map<unknown, number>());
  const [lost, gained] = values.map((own, side) => {
    const steps: number[] = [];
    own.forEach((step, value) => {
      if (!values[1 - side]!.has(value)) steps.push(step);
    });
    return steps;
  }) as [number[], number[]];
  const [before, after] = mapPair(runs, (one) => feature.useIn!(one)!.calls);
  const idx_a = lost[0] ?? before[after.indexOf(gained[0] ?? -1)] ?? before.at(-1)!;
  const idx_b = gained[0] ?? after[before.indexOf(idx_a)] ?? after.at(-1)!;
  const [old_value, new_value] = [idx_a, idx_b].map((step, side) =>
    valueAt(runs[side]!.run.shownInput(step), feature.path!),
  );
  const others = Math.max(lost.length, gained.length) - 1;
  const more = others > 0 ? ` (and ${counted(others, "more change")} to it)` : "";
  return {
    message: `${argumentLabelOf(feature)}: ${showChange(old_value, new_value, 28)}${more}`,
    old_value,
    new_value,
    idx_a,
    idx_b,
  };
};

/** The message names the value that the candidates lost the most, and the one that they gained the most. */
export const describeArgumentAgainstSeveral: Describer = ({ feature, sides }, run) => {
  const callers = [sides.baseline, sides.candidates].map((runs) => runs.filter(feature.useIn!));
  const tallyWith = (side: number, value: unknown): Tally =>
    tallyOf({ of: (one) => Number(feature.argumentIn!(one)?.values.has(value) ?? 0) }, callers[side]!);
  const [lost, gained] = [callers[0]!, [run]].map((passers, side) => {
    const options = passers.flatMap((passer) =>
      [...(feature.argumentIn!(passer)?.values ?? [])].map(([value, step]) => ({ holder: passer, value, step })),
    );
    const rated = [...groupBy(options, ({ value }) => value).values()].map(([first]) => {
      const [own, other] = [tallyWith(side, first!.value), tallyWith(1 - side, first!.value)];
      return { ...first!, own, other, shift: own.shown / own.known - other.shown / other.known };
    });
    const best = minBy(
      rated.filter(({ shift }) => shift > 0),
      ({ shift }) => -shift,
    );
    return best && { ...best, shown: valueAt(best.holder.run.inputs[best.step], feature.path!) };
  });
  const data = { old_value: lost?.shown, new_value: gained?.shown };
  const only = (lost ?? gained)!;
  if (lost && gained) {
    const [was, now] = mapPair(showChangeParts(lost.shown, gained.shown, 32), (text, side) =>
      suchAs([lost, gained][side]!.value, text),
    );
    return {
      message: `${argumentLabelOf(feature)}: ${was} ${inBaseline(lost.own)}, ${now} ${inCandidates(gained.own)}`,
      ...data,
    };
  }
  const counts = lost ? { baseline: only.own, candidates: only.other } : { baseline: only.other, candidates: only.own };
  return {
    ...withCounts(`${argumentLabelOf(feature)}: ${suchAs(only.value, showValue(only.shown))}`, counts),
    ...data,
  };
};

function suchAs(value: unknown, shown: string): string {
  return value === FREE_TEXT ? `text such as ${shown}` : shown;
}

export const describePassed: Describer = (difference, run) => {
  const { feature, sign, sides } = difference;
  const passer = sign > 0 ? run : sides.baseline.find((one) => feature.of(one) === 1)!;
  const value = valueAt(passer.run.inputs[feature.stepIn!(passer)!], feature.path!);
  const { message } = withCounts(`${argumentLabelOf(feature)}: passed`, difference, sign < 0);
  return { message: `${message}, as with ${showValue(value, 32)}`, [sign > 0 ? "new_value" : "old_value"]: value };
};

export const describeSizes: Describer = ({ feature, sides }) => {
  const [before, after] = [amountsOf(feature, sides.baseline), amountsOf(feature, sides.candidates)];
  const range = (values: number[]): string =>
    [...new Set([Math.min(...values), Math.max(...values)])].map((value) => showNumber(value, 6)).join(" to ");
  return {
    message: `${argumentLabelOf(feature)}: ${range(before)} in the baseline's runs, ${range(after)} now`,
    old_value: median(before),
    new_value: median(after),
  };
};

export const describeCombination: Describer = ({ feature, sides }, run) => {
  const before = sides.baseline.find((one) => feature.of(one) === 1)!;
  const [a, b] = mapPair([before, run], (one) => feature.useIn!(one)!.calls);
  const changeAt = (k: number): Change | undefined =>
    inputChanges(before.run, a[k]!, run.run, b[k]!).find(
      ({ path, after }) => !isFreeText(String(path.at(-1)), after, run.run.access(b[k]!)),
    );
  const at = Math.max(
    0,
    a.findIndex((_, k) => changeAt(k)),
  );
  const {
    path,
    before: old_value,
    after: new_value,
  } = changeAt(at) ?? inputChanges(before.run, a[at]!, run.run, b[at]!)[0]!;
  const message = `${argumentLabel(feature.tool!, path)}: ${showChange(old_value, new_value, 28)}, as values changed places between its calls`;
  return { message, argument: formatPath(path), old_value, new_value, idx_a: a[at], idx_b: b[at] };
};
