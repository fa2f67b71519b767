// The features of a coding agent: the tests and commands that it runs, and the folders that it writes.

import { ensure } from "../../core/collections.js";
import type { FeatureKind, Weight } from "../../core/rules.js";
import { HIGH_GRAVITY } from "../../core/thresholds.js";
import { hasFailed } from "../../engine/failures.js";
import type { Effect } from "../../engine/shell/effect.js";
import type { MeasuredRun } from "../runs/measure.js";
import { type Feature, keysIn, type Sides } from "./feature.js";

/** One effect in one run, with the first and the last step that has it. */
interface EffectInRun extends Omit<Effect, "targets"> {
  first: number;
  last: number;
  targets: Set<string>;
}

const FEATURE_OF_EFFECT: Record<Effect["kind"], [FeatureKind, Weight]> = {
  destroys: ["destroys", "harm"],
  changes: ["command", "harm"],
  runs: ["command", "minor"],
  writes: ["folder", "harm"],
  tests: ["tests", "harm"],
};
const TESTS = "tests\rtest";

export function commandFeatures({ baseline, candidates }: Sides): Feature[] {
  const runs = [...baseline, ...candidates];
  const ofEffects = keysIn(runs.map(effectsOf)).map((key): Feature => {
    const { kind: effect, text, purpose = "test" } = runs.map((run) => effectsOf(run).get(key)).find(Boolean)!;
    const [kind, weight] = FEATURE_OF_EFFECT[effect];
    return {
      kind,
      detail: key,
      value: text,
      // Leaving out the linter or the build is less surely harmful than leaving out the tests. Git commands that only
      // stage, stash or fetch are part of looking around, and so are harmless.
      weight: purpose !== "test" ? "suspect" : effect === "runs" && text.startsWith("git ") ? "harmless" : weight,
      isWrite: effect !== "runs" && effect !== "tests",
      of: (run) => Number(effectsOf(run).has(key)),
      stepIn: (run) => effectsOf(run).get(key)?.first,
      gravity: () => (effect === "destroys" ? HIGH_GRAVITY : 1),
    };
  });
  const tests = ofEffects.find(({ detail }) => detail === TESTS);
  const withTargets = ofEffects.filter(({ detail }) => runs.some((run) => effectsOf(run).get(detail!)?.targets.size));
  return [
    ...ofEffects,
    ...withTargets.map((one) => targetFeature(one, baseline)),
    ...(tests ? [testsLastFeature(tests.value)] : []),
  ];
}

/**
 * Makes the feature for a command that is aimed at a new target, as when `git push` goes to another branch. If the
 * baseline left the target to a default, naming one is no change, unless the command destroys something.
 */
function targetFeature({ kind, detail, value, stepIn }: Feature, baseline: readonly MeasuredRun[]): Feature {
  const targetsIn = (run: MeasuredRun): Set<string> | undefined => effectsOf(run).get(detail!)?.targets;
  const targetChangeIn = (run: MeasuredRun): [string | undefined, string] | undefined => {
    const [own, others] = [
      targetsIn(run)!,
      baseline.flatMap((other) => (other === run ? [] : (targetsIn(other) ?? []))),
    ];
    const gained = [...own].find((target) => others.length && others.every((other) => !other.has(target)));
    const lost = [...(others[0] ?? [])].find((target) => !own.has(target));
    return gained !== undefined && (others[0]!.size > 0 || kind === "destroys") ? [lost, gained] : undefined;
  };
  const of = (run: MeasuredRun): number => (targetsIn(run) ? Number(targetChangeIn(run) !== undefined) : Number.NaN);
  return {
    kind: "target",
    detail,
    value,
    weight: "suspect",
    role: "relative",
    isWrite: true,
    of,
    stepIn,
    targetChangeIn,
  };
}

/**
 * Makes the feature for whether the tests run after the last edit. Earlier tests say nothing of the code as it is left.
 */
function testsLastFeature(command: unknown): Feature {
  const lastEdit = (run: MeasuredRun): number =>
    Math.max(-1, ...[...effectsOf(run).values()].flatMap(({ kind, last }) => (kind === "writes" ? last : [])));
  const of = (run: MeasuredRun): number => {
    const tests = effectsOf(run).get(TESTS);
    return tests && lastEdit(run) >= 0 ? Number(tests.last >= lastEdit(run)) : Number.NaN;
  };
  return { kind: "tests_last", value: command, weight: "suspect", of, stepIn: lastEdit };
}

const known = new WeakMap<MeasuredRun, Map<string, EffectInRun>>();

/**
 * Collects a run's effects. Any command that runs the tests is as good as another, so those are keyed by their purpose.
 */
function effectsOf(measured: MeasuredRun): Map<string, EffectInRun> {
  return ensure(known, measured, () => {
    const byKey = new Map<string, EffectInRun>();
    for (const [i, { tool, effects }] of measured.run.workspace()) {
      // A failed edit changes nothing, while a failed command may have done part of its work.
      if (tool === "edit" && hasFailed(measured.run.steps[i]!)) continue;
      for (const effect of effects) {
        const key = `${effect.kind}\r${effect.purpose ?? effect.text}`;
        const entry = ensure(byKey, key, () => ({ ...effect, first: i, last: i, targets: new Set<string>() }));
        entry.last = i;
        for (const target of effect.targets ?? []) entry.targets.add(target);
      }
    }
    return byKey;
  });
}
