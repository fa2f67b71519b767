import type { Json } from "../core/json.js";
import { UNPAIRED } from "./align/align.js";
import { forEachDistinctive } from "./identifiers.js";
import type { Origin } from "./origins.js";
import { NO_PARENT, type Run } from "./run.js";

/**
 * Returns the steps of `run` whose order, relative to a step that they depend on or that depends on them, is reversed
 * in the other run. `partners` gives each step's position in the other run. Every reversal must involve one of `moved`.
 */
export function crossedDependencies(run: Run, partners: Int32Array, moved: readonly number[]): number[] {
  const crossing = stepsThatCross(partners);
  if (!crossing.length) return [];
  const values = mayShareValues(run, crossing, moved) ? crossedValues(run.origins(), partners) : [];
  return [...crossedParents(run, partners), ...values];
}

/** This cheap test saves most comparisons from tracing every value in the run. */
function mayShareValues(run: Run, crossing: readonly number[], moved: readonly number[]): boolean {
  const lastUse = new Map<string, number>();
  const produced = new Set<string>();
  for (const i of moved.toSorted((x, y) => x - y)) {
    forEachDistinctive(run.shownInput(i), (text) => lastUse.set(text, i));
    forEachDistinctive(run.shownOutput(i), (text) => lastUse.has(text) || produced.add(text));
  }
  const usesProduced = (i: number): boolean =>
    distinctiveIn(run.shownInput(i), (text) => produced.has(text)).length > 0;
  const producesUsed = (i: number): boolean => {
    const wanted = distinctiveIn(run.shownOutput(i), (text) => (lastUse.get(text) ?? i) > i);
    const echoed = new Set(wanted.length ? distinctiveIn(run.shownInput(i), () => true) : []);
    return wanted.some((text) => !echoed.has(text));
  };
  return (produced.size > 0 && crossing.some(usesProduced)) || (lastUse.size > 0 && crossing.some(producesUsed));
}

function distinctiveIn(value: Json, test: (text: string) => boolean): string[] {
  const found: string[] = [];
  forEachDistinctive(value, (text) => test(text) && found.push(text));
  return found;
}

function stepsThatCross(partners: Int32Array): number[] {
  const crosses = new Uint8Array(partners.length);
  for (let i = 0, latest = UNPAIRED; i < partners.length; i++) {
    if (partners[i] === UNPAIRED) continue;
    if (partners[i]! < latest) crosses[i] = 1;
    else latest = partners[i]!;
  }
  const steps: number[] = [];
  for (let i = partners.length - 1, earliest = Number.MAX_SAFE_INTEGER; i >= 0; i--) {
    if (partners[i] === UNPAIRED) continue;
    if (crosses[i] || partners[i]! > earliest) steps.push(i);
    earliest = Math.min(earliest, partners[i]!);
  }
  return steps.reverse();
}

function crossedValues(origins: Map<string, Origin>, partners: Int32Array): number[] {
  const crossed: number[] = [];
  for (const { step, uses } of origins.values()) {
    for (const { step: usedAt } of uses) {
      if (partners[usedAt] !== UNPAIRED && partners[usedAt]! < partners[step]!) crossed.push(step, usedAt);
    }
  }
  return crossed;
}

/**
 * Returns the steps whose order relative to an ancestor or a descendant is reversed, in one pass down the tree and one
 * up. A parent that starts after its child is left to the check of the other run.
 */
function crossedParents(run: Run, partners: Int32Array): number[] {
  const parents = run.parents();
  const crossed: number[] = [];
  if (parents.every((parent) => parent === NO_PARENT)) return crossed;
  const hasParent = (i: number): boolean => parents[i] !== NO_PARENT && parents[i]! < i;
  const dependsOnParent = (i: number): boolean => run.requestingModelCall(i) === NO_PARENT;

  const latestAncestor = new Int32Array(parents.length).fill(UNPAIRED);
  for (let i = 0; i < parents.length; i++) {
    if (!hasParent(i)) continue;
    const above = latestAncestor[parents[i]!]!;
    latestAncestor[i] = Math.max(above, partners[parents[i]!]!);
    if (partners[i] !== UNPAIRED && partners[i]! < (dependsOnParent(i) ? latestAncestor[i]! : above)) crossed.push(i);
  }

  const earliestDescendant = new Float64Array(parents.length).fill(Number.POSITIVE_INFINITY);
  for (let i = parents.length - 1; i >= 0; i--) {
    if (!hasParent(i)) continue;
    const parent = parents[i]!;
    const below = earliestDescendant[i]!;
    const withOwn = partners[i] === UNPAIRED ? below : Math.min(below, partners[i]!);
    earliestDescendant[parent] = Math.min(earliestDescendant[parent]!, withOwn);
    if ((dependsOnParent(i) ? withOwn : below) < partners[parent]!) crossed.push(parent);
  }
  return crossed;
}
