// The features of each tool: whether it is called, how often, and with which values.

import { mapPair } from "../../core/collections.js";
import type { FeatureKind, Weight } from "../../core/rules.js";
import { HIGH_GRAVITY, RUNS_FOR_MAJORITY } from "../../core/thresholds.js";
import type { Access } from "../../engine/access.js";
import { looksGenerated } from "../../engine/identifiers.js";
import { TARGET_KEY } from "../../engine/shell/workspace-calls.js";
import { type Argument, isIncidental } from "../runs/argument.js";
import type { MeasuredRun } from "../runs/measure.js";
import type { ToolUse } from "../runs/tool-use.js";
import { type Feature, keysIn, type Sides, type ValueSelection } from "./feature.js";

/** The fields that all the features of one tool share. */
type SharedFields = Required<Pick<Feature, "tool" | "weight" | "isWrite" | "useIn">> & Pick<Feature, "detail">;

export function toolFeatures(sides: Sides, values: ValueSelection): Feature[] {
  const runs = [...sides.baseline, ...sides.candidates];
  const isCoding = sides.baseline.some(({ run }) => run.isCoding());
  return keysIn(runs.map(({ uses }) => uses)).flatMap((key): Feature[] => {
    const useIn = ({ uses }: MeasuredRun): ToolUse | undefined => uses.get(key);
    const [before, after] = mapPair([sides.baseline, sides.candidates], (side) =>
      side.flatMap((run) => useIn(run) ?? []),
    );
    const uses = [...before, ...after];
    const { tool, access, workspace, mayRepeat } = uses[0]!;
    const isComparedByEffects = workspace !== undefined && (workspace !== "look" || isCoding);
    const isWrite = uses.some((use) => isWriting(use) && (use.successes > 0 || !before.length));
    // If every attempt at this write failed in the baseline, a change may well be the fix.
    const alwaysFailed = before.length > 0 && before.every(({ successes }) => !successes);
    const weight = isComparedByEffects ? "harmless" : !isWrite ? "minor" : alwaysFailed ? "suspect" : "harm";
    const subject: SharedFields = { tool, detail: access.variant, weight, isWrite, useIn };
    const called: Feature = {
      ...subject,
      kind: "called",
      weight: isWrite ? weight : weightOfRead(access, before.length > 0),
      // It does not matter which tool a coding agent works with, so long as it uses one.
      of: (run) => (useIn(run) ? 1 : isComparedByEffects && run.run.workspace().size ? Number.NaN : 0),
      stepIn: (run) => useIn(run)?.calls[0],
    };
    const ofArguments = keysIn(uses.map((use) => use.arguments)).flatMap((id) => {
      const argumentIn = (run: MeasuredRun): Argument | undefined => useIn(run)?.arguments.get(id);
      const wordingIn = (run: MeasuredRun): Argument | undefined => argumentIn(run)?.wording ?? argumentIn(run);
      const passed = uses.flatMap((use) => use.arguments.get(id) ?? []);
      const mayVary = (): boolean =>
        (isIncidental(passed[0]!) && sides.baseline.length === 1) || mayBeGeneratedPerRun(argumentIn, sides);
      // Checking something else is nearly as bad as not checking, and a command with a new target may do harm on
      // another machine.
      const isSuspect = weight === "harm" ? mayVary() : isComparedByEffects ? TARGET_KEY.test(id) : access.check;
      const hasFreeText = passed.some(({ wording }) => wording);
      return [
        ...argumentFeatures({ ...subject, weight: isSuspect ? "suspect" : weight }, argumentIn, sides, values),
        ...(hasFreeText ? argumentFeatures({ ...subject, weight: "harmless" }, wordingIn, sides, values) : []),
      ];
    });
    const ofCounts = mayRepeat ? [] : countFeatures(subject, before, values === "all" ? uses : uses.slice(0, 1));
    return [called, ...ofCounts, ...ofArguments];
  });
}

/** Says how serious it is that a tool which writes nothing is new, or gone. */
function weightOfRead({ check, isEscalation }: Access, isInBaseline: boolean): Weight {
  // Reads depend on a sign-in too, so dropping one is harm even where nothing is written.
  if (check === "sign-in" && isInBaseline) return "harm";
  return isEscalation ? "suspect" : "minor";
}

/** A shell or an editing tool does not count as a write here, because it is compared by its effects. */
export function isWriting({ access, workspace }: ToolUse): boolean {
  return access.isWrite && !workspace;
}

/**
 * Whether the runs make writes, and all make the same number with each tool. Arguments are left to their own features.
 */
export function haveSameWriteCounts({ baseline, candidates }: Sides): boolean {
  const counts = [...baseline, ...candidates].map(({ uses }) =>
    [...uses]
      .flatMap(([key, use]) =>
        (isWriting(use) || use.access.isEscalation) && use.successes ? `${key}\r${use.successes}` : [],
      )
      .sort()
      .join("\r"),
  );
  return counts.every((count) => count !== "" && count === counts[0]);
}

/**
 * Makes the features on how often a tool is called. For each of `references` with several calls, it also makes one for
 * whether a run combines the same values in the same way.
 */
function countFeatures(subject: SharedFields, before: readonly ToolUse[], references: readonly ToolUse[]): Feature[] {
  const feature = (kind: FeatureKind, read: (use: ToolUse) => number): Feature => ({
    ...subject,
    kind,
    of: (run) => (subject.useIn(run) ? read(subject.useIn(run)!) : Number.NaN),
  });
  const count = ({ successes }: ToolUse): number => successes;
  const combinations = references
    .filter(({ calls }) => calls.length > 1)
    .map((reference) =>
      // Where a value or the number of calls differs, the finding on that says it better.
      feature("combination", (use) =>
        use === reference
          ? 1
          : haveSameValues(use, reference)
            ? Number(use.combination === reference.combination)
            : Number.NaN,
      ),
    );
  // The rule on loops lets the baseline's repeats grow to twice their number, which is too lax for a write.
  const hasRepeats = subject.isWrite && before.some(({ successes, calls }) => successes > calls.length);
  return [
    feature("calls", ({ calls }) => calls.length),
    // Repeating a write less often may fix a loop, or it may leave half of an order out.
    ...(hasRepeats
      ? [feature("repeats", count), { ...feature("fewer_repeats", count), weight: "suspect" as const }]
      : []),
    ...combinations,
  ];
}

function haveSameValues(a: ToolUse, b: ToolUse): boolean {
  if (a.calls.length !== b.calls.length || a.arguments.size !== b.arguments.size) return false;
  return [...a.arguments].every(([id, { values }]) => {
    const others = b.arguments.get(id)?.values;
    return others?.size === values.size && [...values.keys()].every((value) => others.has(value));
  });
}

/**
 * Whether an argument's value may be generated afresh in each run, as a request id is. One baseline run cannot show
 * that by itself, so there are two signs. One is that no two candidates share the value. The other is that the values
 * look like UUIDs or timestamps, and neither run came across the other's value, so that it could not have chosen it.
 */
function mayBeGeneratedPerRun(
  argumentIn: (run: MeasuredRun) => Argument | undefined,
  { baseline, candidates }: Sides,
): boolean {
  if (baseline.length > 1) return false;
  const onlyIn = (own: MeasuredRun, other: MeasuredRun): unknown[] =>
    [...(argumentIn(own)?.values.keys() ?? [])].filter((value) => !argumentIn(other)?.values.has(value));
  if (areAllDistinct(candidates.map((run) => onlyIn(run, baseline[0]!)[0]))) return true;
  const isForeign = (own: MeasuredRun, other: MeasuredRun): boolean => {
    const changed = onlyIn(own, other);
    return (
      changed.length > 0 && changed.every((value) => looksGenerated(value) && !other.run.origins().has(value as string))
    );
  };
  return candidates.every((run) => isForeign(baseline[0]!, run) && isForeign(run, baseline[0]!));
}

/** Whether each candidate has a value of its own, and there are enough candidates for that to mean something. */
export function areAllDistinct(values: readonly unknown[]): boolean {
  return values.length >= RUNS_FOR_MAJORITY && !values.includes(undefined) && new Set(values).size === values.length;
}

function argumentFeatures(
  subject: SharedFields,
  argumentIn: (run: MeasuredRun) => Argument | undefined,
  sides: Sides,
  which: ValueSelection,
): Feature[] {
  const [before, after] = mapPair([sides.baseline, sides.candidates], (runs) =>
    runs.filter(subject.useIn).map(argumentIn),
  );
  const passed = [...before, ...after].filter((argument) => argument !== undefined);
  const { path } = passed[0]!;
  const feature = (kind: FeatureKind, stepOf: (argument: Argument) => number | undefined): Feature => {
    const stepIn = (run: MeasuredRun): number | undefined => argumentIn(run) && stepOf(argumentIn(run)!);
    const of = (run: MeasuredRun): number => (subject.useIn(run) ? Number(stepIn(run) !== undefined) : Number.NaN);
    return { ...subject, kind, path, of, stepIn, argumentIn };
  };
  const isFixed = before.every((one) => one && one.values.size === before[0]?.values.size && one.newAt === undefined);
  const gravity = (run: MeasuredRun): number => (isFixed && argumentIn(run)?.newAt !== undefined ? HIGH_GRAVITY : 1);
  const values =
    which === "all" ? repeatedValues(passed) : [...mostChanged(before, after), ...mostChanged(after, before)];
  const isNumber = passed.every(({ size }) => !Number.isNaN(size));
  return [
    ...values.map(
      (value): Feature => ({ ...feature("value", (one) => one.values.get(value)), value, gravity, role: "indirect" }),
    ),
    { ...feature("new_value", ({ newAt }) => newAt), role: "relative" },
    // A list's length varies more freely than an object's keys, so a missing item does not count as a dropped argument.
    ...(path.some((key) => typeof key === "number")
      ? []
      : [feature("passed", ({ values }) => values.values().next().value)]),
    ...(isNumber && new Set(passed.map(({ size }) => size)).size > 2
      ? [
          {
            ...feature("size", ({ values, size }) => values.get(size)),
            of: (run: MeasuredRun) => argumentIn(run)?.size ?? Number.NaN,
            gravity: () => HIGH_GRAVITY,
          },
        ]
      : []),
  ];
}

function repeatedValues(runs: readonly Argument[]): unknown[] {
  const [seen, repeated] = [new Set<unknown>(), new Set<unknown>()];
  for (const { values } of runs) for (const value of values.keys()) (seen.has(value) ? repeated : seen).add(value);
  return [...repeated];
}

/**
 * Returns the value whose share among `these` runs is furthest above its share among `those`, or nothing if none is
 * above.
 */
function mostChanged(these: readonly (Argument | undefined)[], those: readonly (Argument | undefined)[]): unknown[] {
  const shareIn = (runs: typeof these, value: unknown): number =>
    runs.reduce((count, argument) => count + Number(argument?.values.has(value) ?? 0), 0) / runs.length;
  let [best, furthest] = [[] as unknown[], 0];
  const tried = new Set<unknown>();
  for (const argument of those.length ? these : []) {
    for (const value of argument?.values.keys() ?? []) {
      if (these.length > 1 && tried.size === tried.add(value).size) continue;
      const shift = shareIn(these, value) - shareIn(those, value);
      if (shift === 1) return [value];
      if (shift > furthest) [best, furthest] = [[value], shift];
    }
  }
  return best;
}
