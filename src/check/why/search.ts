// Runs the experiment of `why`: it tries subsets of a change's parts until one explanation stands out.

import { minBy } from "../../core/collections.js";
import { GroupTest, type Hypothesis, MAX_PARTS } from "../../core/statistics/group-testing.js";
import { randomSource } from "../../core/statistics/random.js";
import { shareOf, type Tally } from "../../core/statistics/two-shares.js";
import { CULPRIT_CHANCE, NO_CULPRIT_CHANCE, NOTABLE_RISE, TRIALS_TO_REPRODUCE } from "../../core/thresholds.js";

/** A mix of old and new parts may be one that the provider refuses. Such a trial says nothing of the fault. */
export type TrialResult = "fault" | "no fault" | "refused" | "out of budget";

export interface Experiment {
  /** Makes one trial in which only these parts of the change are kept. */
  attempt(kept: ReadonlySet<number>): Promise<TrialResult>;
  /** The result is stated from at least this many trials of each arm. */
  armSize: number;
  maxTrials: number;
}

interface Arms {
  /** There is one tally for the culprits together or, if each does the harm by itself, one for each. */
  with: Tally[];
  /** These trials kept no part of the change. */
  without: Tally;
  /** These kept every part but the culprits. It is unset if there is no other. */
  others?: Tally;
  /** Of culprits that act together, these kept all but one: the choice that showed the fault most often. */
  fewer?: Tally;
}

export interface SearchResult extends Hypothesis {
  status: "found" | "no part" | "not reproduced" | "old refused" | "undecided" | "out of budget";
  chance: number;
  /** This is true if the provider refuses one of the parts by itself. */
  areTied: boolean;
  arms: Arms;
  /** These trials kept the whole change. */
  whole: Tally;
  trials: number;
}

/** Estimates how many trials it takes to find one harmful part that shows in half of the runs. */
export function usualTrials(parts: number, { armSize }: Pick<Experiment, "armSize">): number {
  return Math.round(6 * Math.log2(parts) + armSize * Math.min(3, parts + 1));
}

export async function searchParts(count: number, experiment: Experiment, seed = 1): Promise<SearchResult> {
  const trials = new Trials(experiment);
  const all = Array.from({ length: count }, (_, i) => i);
  const result = (status: SearchResult["status"], { parts, needs, chance }: Finding): SearchResult => {
    const subsets = armsOf({ parts, needs }, all);
    const others = subsets.others && trials.tallyOf(subsets.others);
    const worst = trials.worstOf(subsets.fewer);
    const fewer = worst && trials.tallyOf(worst);
    const arms = { with: subsets.with.map((one) => trials.tallyOf(one)), without: trials.tallyOf([]), others, fewer };
    const reason = trials.isOutOfBudget && status !== "found" && status !== "no part" ? "out of budget" : status;
    const areTied = parts.some((part) => trials.isImpossible([part]));
    return { status: reason, parts, needs, chance, areTied, arms, whole: trials.tallyOf(all), trials: trials.count };
  };

  while (!trials.tallyOf(all).shown && trials.count < TRIALS_TO_REPRODUCE && trials.mayTry(all)) await trials.make(all);
  if (!trials.tallyOf(all).shown) return result("not reproduced", { parts: [], needs: "all", chance: 0 });

  const random = randomSource(seed);
  for (let suspects = all; ; ) {
    // A large change is searched in groups of neighbouring parts, and then within the groups that were found.
    const size = Math.ceil(suspects.length / MAX_PARTS);
    const groups = Array.from({ length: Math.ceil(suspects.length / size) }, (_, i) =>
      suspects.slice(i * size, (i + 1) * size),
    );
    const { isSettled, ...found } = await searchGroups(groups, size === 1 ? all : undefined, trials, random);
    if (!isSettled) return result(trials.isImpossible([]) ? "old refused" : "undecided", found);
    if (!found.parts.length) return result("no part", found);
    if (size === 1) return result("found", await smallestIn(found, all, trials, random));
    suspects = [...found.parts];
  }
}

type Finding = Hypothesis & { chance: number };

/** Tells if a subset shows the fault so much more often than no edit does that it may bring the fault by itself. */
export function mayBringFault(tally: Tally, without: Tally): boolean {
  return shareOf(tally) > shareOf(without) + NOTABLE_RISE;
}

/**
 * An edit that only makes another's fault more frequent looks like its partner, but to take it out would not end the
 * fault. So where the culprits do harm with one of them left out, the search goes on without that one.
 */
async function smallestIn(
  first: Finding,
  all: readonly number[],
  trials: Trials,
  random: () => number,
): Promise<Finding> {
  for (let found = first; ; ) {
    const fewer = trials.worstOf(armsOf(found, all).fewer);
    if (!fewer || !mayBringFault(trials.tallyOf(fewer), trials.tallyOf([]))) return found;
    const leftOut = first.parts.filter((part) => !fewer.includes(part));
    const groups = fewer.map((part) => [part]);
    const { isSettled, ...smaller } = await searchGroups(groups, all, trials, random, leftOut);
    if (!isSettled || !smaller.parts.length) return found;
    found = smaller;
  }
}

/**
 * With `all`, the finding is final, so it is settled only once each of its arms has its trials. A trial that kept a part
 * of `leftOut` does not count.
 */
async function searchGroups(
  groups: readonly number[][],
  all: readonly number[] | undefined,
  trials: Trials,
  random: () => number,
  leftOut: readonly number[] = [],
): Promise<Finding & { isSettled: boolean }> {
  const test = new GroupTest(groups.length, random);
  const partsIn = (subset: Iterable<number>): number[] => [...subset].flatMap((group) => groups[group]!);
  const learn = ([kept, hasFault]: Outcome): void => {
    if (leftOut.some((part) => kept.has(part))) return;
    test.add(new Set([...groups.keys()].filter((group) => groups[group]!.every((part) => kept.has(part)))), hasFault);
  };
  for (const outcome of trials.outcomes) learn(outcome);
  for (;;) {
    const { likeliest } = test;
    const found = { ...likeliest, parts: partsIn(likeliest.parts) };
    if (trials.isImpossible([])) return { ...found, isSettled: false };
    const isLikely = found.chance >= (found.parts.length ? CULPRIT_CHANCE : NO_CULPRIT_CHANCE);
    const short = isLikely && all ? trials.shortArm(armsOf(found, all)) : undefined;
    if (isLikely && (!short || !trials.mayTry(short))) return { ...found, isSettled: true };
    const next = short ?? test.next((subset) => trials.mayTry(partsIn(subset)));
    if (!next) return { ...found, isSettled: false };
    const outcome = await trials.make(short ?? partsIn(next));
    if (outcome) learn(outcome);
    // A model that is refused without its new parameter cannot be told from the two together, so both are named.
    else test.drop(({ parts, needs }) => armsOf({ parts: partsIn(parts), needs }, []).with.some(trials.isImpossible));
  }
}

interface ArmSubsets {
  with: (readonly number[])[];
  fewer: (readonly number[])[];
  others?: readonly number[];
}

function armsOf({ parts, needs }: Hypothesis, all: readonly number[]): ArmSubsets {
  const others = all.filter((part) => !parts.includes(part));
  if (!parts.length) return { with: [], fewer: [] };
  const areTogether = needs === "all" && parts.length > 1;
  return {
    with: areTogether ? [parts] : parts.map((part) => [part]),
    fewer: areTogether ? parts.map((out) => parts.filter((part) => part !== out)) : [],
    ...(others.length > 0 && { others }),
  };
}

type Outcome = [kept: ReadonlySet<number>, hasFault: boolean];

/** Makes the trials, and keeps their outcomes. */
class Trials {
  count = 0;
  isOutOfBudget = false;
  readonly outcomes: Outcome[] = [];
  private readonly tallies = new Map<string, Tally>();
  private readonly refused = new Set<string>();

  constructor(private readonly experiment: Experiment) {}

  mayTry(kept: readonly number[]): boolean {
    return !this.isOutOfBudget && this.count < this.experiment.maxTrials && !this.refused.has(keyOf(kept));
  }

  readonly isImpossible = (kept: readonly number[]): boolean =>
    this.refused.has(keyOf(kept)) && !this.tallyOf(kept).known;

  tallyOf(kept: readonly number[]): Tally {
    return this.tallies.get(keyOf(kept)) ?? { shown: 0, known: 0 };
  }

  /** Returns the subset that showed the fault most often, of those that were tried. */
  worstOf(subsets: readonly (readonly number[])[]): readonly number[] | undefined {
    const tried = subsets.filter((kept) => this.tallyOf(kept).known);
    return minBy(tried, (kept) => -shareOf(this.tallyOf(kept)));
  }

  /** Returns an arm that needs another trial. The culprits must have shown the fault by themselves at least once. */
  shortArm(arms: ArmSubsets): readonly number[] | undefined {
    const isShort = (kept: readonly number[]): boolean =>
      !this.refused.has(keyOf(kept)) &&
      (this.tallyOf(kept).known < this.experiment.armSize || (arms.with.includes(kept) && !this.tallyOf(kept).shown));
    return [...arms.with, [], ...arms.fewer, ...(arms.others ? [arms.others] : [])].find(isShort);
  }

  async make(parts: readonly number[]): Promise<Outcome | undefined> {
    const [kept, key] = [new Set(parts), keyOf(parts)];
    const result = await this.experiment.attempt(kept);
    this.isOutOfBudget = result === "out of budget";
    if (this.isOutOfBudget) return undefined;
    this.count++;
    if (result === "refused") return void this.refused.add(key);
    const [{ shown, known }, hasFault] = [this.tallyOf(parts), result === "fault"];
    this.tallies.set(key, { shown: shown + Number(hasFault), known: known + 1 });
    this.outcomes.push([kept, hasFault]);
    return [kept, hasFault];
  }
}

function keyOf(parts: readonly number[]): string {
  return parts.toSorted((a, b) => a - b).join();
}
