// Finds what sets failing runs apart from passing ones, as in "5 of 5 failing runs call `search`, against 0 of 7".

import { mapPair, minBy } from "../../core/collections.js";
import { counted, showName, showNumber, showP, showValue } from "../../core/display.js";
import { formatPath, valueAt } from "../../core/json.js";
import type { Attribution } from "../../core/schemas/report.js";
import { type Column, TestFamily } from "../../core/statistics/family.js";
import { sum } from "../../core/statistics/summary.js";
import { MAX_HELD_OUT_RUNS, NOTABLE_P } from "../../core/thresholds.js";
import { UNPAIRED } from "../../engine/align/align.js";
import { endsInError } from "../../engine/failures.js";
import { pairSteps } from "../../engine/pairing.js";
import type { Feature } from "../features/feature.js";
import { runFeatures } from "../features/run.js";
import { toolFeatures } from "../features/tools.js";
import { FREE_TEXT } from "../runs/free-text.js";
import { type MeasuredRun, measureRuns } from "../runs/measure.js";
import type { PreparedRuns } from "../runs/prepared-runs.js";
import { argumentLabelOf } from "../wording/phrases.js";

/** Something that a run may do, and that could explain its failure. */
interface Suspect {
  /** This has one entry for each run: 1 if the run does it, and otherwise 0. */
  values: number[];
  label: string;
  tool?: string;
  argument?: string;
  step?: number;
}

/**
 * Finds the step, tool or argument that best separates the failing runs from the passing ones. It returns null unless
 * there are runs of both kinds. The result only explains, and never blocks.
 */
export function attributeFailures(prepared: PreparedRuns): Attribution | null {
  const traces = prepared.runs.map(({ trace }) => trace);
  const noneRecordsSuccess = traces.every(({ success }) => success === undefined);
  const failed = traces.map((trace) =>
    trace.success === undefined ? endsInError(trace) || (noneRecordsSuccess ? false : undefined) : !trace.success,
  );
  const [failing, passing] = mapPair([true, false], (value) =>
    [...failed.keys()].filter((run) => failed[run] === value),
  );
  if (!failing.length || !passing.length) return null;

  const known = [...failing, ...passing].sort((a, b) => a - b);
  const suspects = [...featureSuspects(prepared), ...stepSuspects(prepared, known)];
  const columns = suspects.map(
    ({ values }): Column => ({ values: known.map((run) => values[run]!), side: "two-sided" }),
  );
  const family = new TestFamily(
    columns,
    known.map((run) => failed[run]!),
    NOTABLE_P,
  );
  const countIn = (group: number[], k: number): number => sum(group.map((run) => suspects[k]!.values[run]!));
  // Of two equally good suspects, an argument that the failing runs pass is more useful than one that they leave out.
  const isAbsence = (k: number): boolean => countIn(failing, k) / failing.length < countIn(passing, k) / passing.length;
  const rank = (k: number): number =>
    Number(family.pOf(columns[k]!).toPrecision(6)) * (isAbsence(k) && suspects[k]!.argument ? 1.001 : 1);
  const best = minBy([...suspects.keys()], rank);
  const p_value = best === undefined ? 1 : family.adjust(family.pOf(columns[best]!));

  if (best === undefined || p_value > NOTABLE_P) {
    const explanation = `No step, tool or argument separates the ${counted(failing.length, "failing run")} from the ${counted(passing.length, "passing run")} beyond chance.`;
    return { found: false, p_value, explanation };
  }
  const { values, label, ...subject } = suspects[best]!;
  const share = (group: number[], kind: string): string =>
    `${showNumber(countIn(group, best))} of ${counted(group.length, `${kind} run`)}`;
  const explanation = `${share(failing, "failing")} ${label}, against ${share(passing, "passing")} (${showP(p_value)}).`;
  return { found: true, p_value, explanation, ...subject };
}

function featureSuspects(prepared: PreparedRuns): Suspect[] {
  const runs = measureRuns(prepared);
  const sides = { baseline: runs, candidates: [] };
  return [...toolFeatures(sides, "all"), ...runFeatures(sides, true)].flatMap((feature) => {
    const values = runs.map((run) => feature.of(run) || 0);
    const label = values.includes(0) && values.includes(1) && actionLabel(feature, runs[values.indexOf(1)]!);
    return label ? { values, label, tool: feature.tool, argument: feature.path && formatPath(feature.path) } : [];
  });
}

/**
 * Words what a run with the feature does, as in "call search". A feature that cannot explain a failure gets no label.
 */
function actionLabel(feature: Feature, run: MeasuredRun): string | undefined {
  const { kind, tool = "", path, stepIn } = feature;
  if (feature.value === FREE_TEXT) return undefined;
  if (kind === "value")
    return `have ${argumentLabelOf(feature)} = ${showValue(valueAt(run.run.inputs[stepIn!(run)!], path!))}`;
  if (kind === "passed") return `pass ${argumentLabelOf(feature)}`;
  const name = showName(tool);
  return { called: `call ${name}`, fails: `have ${name} fail`, ends_failed: `end with ${name} failed` }[kind as string];
}

/**
 * Makes a suspect of each tool call in the most typical run that some other run lacks. The typical run is chosen
 * without looking at success, so that the choice does not bias the test.
 */
function stepSuspects(prepared: PreparedRuns, group: readonly number[]): Suspect[] {
  const some = group.slice(0, MAX_HELD_OUT_RUNS);
  const typical =
    prepared.runs[
      minBy(some, (run) => sum(some.map((other) => (other === run ? 0 : prepared.distance(run, other)))))!
    ]!;
  const partners = prepared.runs.map((run) => pairSteps(typical, run).aToB);
  return typical.steps.flatMap(({ name }, step) => {
    const values = partners.map((aToB) => Number(aToB[step] !== UNPAIRED));
    if (!typical.isTool(step) || values.every(Boolean)) return [];
    const label = `take step ${step} of the typical route (${showName(name)})`;
    return [{ values, label, tool: name, step }];
  });
}
