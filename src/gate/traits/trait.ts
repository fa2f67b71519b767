import type { FindingCode } from "../../model/codes.js";
import type { LearnedBand } from "../../model/report.js";
import { showNumber } from "../../model/wording.js";
import type { Feature } from "../../stats/family.js";
import type { Observation } from "../judgement.js";

/** Positions in `Evidence.runs`. */
export type Group = readonly number[];

/**
 * One aspect of an agent's behaviour, measured on every run of a scenario. Habits, tests, `check`'s screen and `show`
 * are all views of the same traits.
 */
export interface Trait {
  code: FindingCode;
  tool?: string;
  argument?: string;
  /** What the permutation test looks at. No value may depend on which side a run is on. */
  features: Feature[];
  /** Whether the `usual` runs share a habit here, and `run` breaks it. */
  breaks(run: number, usual: Group): boolean;
  /** How bad a break is, to compare with others of its code. An ordinary break is 1, which is the default. */
  gravity?(run: number, usual: Group): number;
  /** Whether `run` is odd enough to mention, though it breaks no habit. */
  isOdd?(run: number, usual: Group): boolean;
  /** The features by which `run` deserves more runs, though it may break no habit. By default, all or none. */
  suspicions?(run: number, usual: Group): Feature[];
  /** Whether the difference is one that this trait's code stands for, and in the harmful direction. */
  matters(usual: Group, fresh: Group): boolean;
  /** Whether a confirmed difference is large enough to block. By default it is. */
  isLarge?(usual: Group, fresh: Group): boolean;
  /** The difference in words, without a full stop, and as data. */
  describe(usual: Group, fresh: Group): Omit<Observation, "code">;
  /** What the `usual` runs teach, for `show`. `renamedIds` are those that stand for another id in each run. */
  learned(usual: Group, renamedIds: ReadonlySet<string>): Lesson | undefined;
  /** For an amount, its band as data. */
  band?(usual: Group): LearnedBand;
}

export interface Lesson {
  kind: "habit" | "varies" | "band";
  text: string;
}

export function valuesOf(values: readonly number[], group: Group): number[] {
  return group.map((run) => values[run]!).filter((value) => !Number.isNaN(value));
}

export function countOf(values: readonly number[], group: Group): number {
  return group.filter((run) => values[run]! > 0).length;
}

export function shareOf(values: readonly number[], group: Group): number {
  return countOf(values, group) / valuesOf(values, group).length;
}

export function inBaseline(count: number, total: number): string {
  return `in ${showNumber(count)} of ${showNumber(total)} baseline runs`;
}

export function inNew(count: number, total: number): string {
  return `in ${showNumber(count)} of ${showNumber(total)} now`;
}

/** `in 0 of 5 baseline runs, in 8 of 8 now`, and the two counts. */
export function tally(
  values: readonly number[],
  usual: Group,
  fresh: Group,
): { text: string; old_value: number; new_value: number } {
  const [old_value, new_value] = [countOf(values, usual), countOf(values, fresh)];
  const text = `${inBaseline(old_value, valuesOf(values, usual).length)}, ${inNew(new_value, valuesOf(values, fresh).length)}`;
  return { text, old_value, new_value };
}
