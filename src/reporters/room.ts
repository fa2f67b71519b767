// Says how much of each part of a suite's report a page has room for.

import type { FindingLimits } from "./findings.js";

export interface Room extends FindingLimits {
  /** A finding that scenarios share is told again for this many other values. */
  variants: number;
  gateChanges: number;
  errors: number;
  causes: number;
  /** This many scenarios are shown step by step. */
  examples: number;
  notes: number;
  /** A list of scenarios that passed names this many. */
  passed: number;
  /** A diff, a dialogue or an error's details may take this many lines. */
  block: number;
  /** A sentence may take this many lines of a terminal. */
  sentence: number;
}

const ALL = Number.POSITIVE_INFINITY;

export const FULL: Room = {
  serious: ALL,
  warnings: ALL,
  names: ALL,
  variants: ALL,
  gateChanges: ALL,
  errors: ALL,
  causes: ALL,
  examples: ALL,
  notes: ALL,
  passed: ALL,
  block: ALL,
  sentence: ALL,
};

export const AMPLE: Room = {
  ...FULL,
  serious: 12,
  warnings: 5,
  names: 24,
  variants: 2,
  gateChanges: 15,
  errors: 6,
  causes: 6,
  examples: 1,
  notes: 6,
  passed: 12,
  block: 24,
};

/** Each step takes room from what matters least. What blocks is the last to shrink, and is always counted by its code. */
const STEPS: Partial<Room>[] = [
  { warnings: 3, notes: 4, block: 14, sentence: 8 },
  { warnings: 2, variants: 1, notes: 2, passed: 6, causes: 4, block: 10, gateChanges: 6 },
  { warnings: 0, notes: 1, causes: 3, errors: 4, block: 7, sentence: 4 },
  { serious: 8, variants: 0, notes: 0, passed: 3, causes: 2, gateChanges: 3, block: 5 },
  { serious: 5, errors: 3, causes: 1, sentence: 3 },
  { serious: 3, errors: 2, gateChanges: 2, names: 12 },
  // The example goes before the cause is cut further, since a line left out of the cause may be the harmful one.
  { examples: 0 },
  { serious: 2, errors: 1, gateChanges: 1, block: 3, sentence: 2 },
  { serious: 1, causes: 0, passed: 0, names: 6, block: 0 },
];

/** These go from the most room to the least. */
export const SHRINKING_ROOMS = [
  AMPLE,
  ...STEPS.map((_, i): Room => Object.assign({}, AMPLE, ...STEPS.slice(0, i + 1))),
];
