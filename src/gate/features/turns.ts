// The features for how far a conversation has come when a write is made. A write that moves to an earlier turn is made
// before the user has said what the baseline waited for.

import { ensure } from "../../core/collections.js";
import { type DialogueTurn, dialogueOf, turnsOfSteps } from "../../core/dialogue.js";
import { showValue } from "../../core/display.js";
import { HIGH_GRAVITY } from "../../core/thresholds.js";
import type { MeasuredRun } from "../runs/measure.js";
import { AGREES, ASKS_CONSENT, detailOfQuestion, timelineOf } from "./checks.js";
import { type Feature, keysIn, type Sides } from "./feature.js";

/** Only this many calls of each write are followed. */
const MAX_CALLS = 10;
const QUOTE_WIDTH = 40;

/** A way to say how far a conversation has come. */
interface Measure {
  /** `turns` run up to the one in which the write is made. A write at the very start gives 0. */
  progressIn(turns: readonly DialogueTurn[]): number;
  describe(progress: number, turns: readonly DialogueTurn[]): { check: string; isConsent: boolean };
}

const MEASURES: Measure[] = [
  {
    progressIn: (turns) => turns.slice(1).filter(({ simulated }) => !simulated).length,
    describe: (at, turns) => ({
      check: `the user's turn ${at + 1} (${showValue(turns[at]!.user, QUOTE_WIDTH)})`,
      isConsent: givesConsent(turns[at]!, at, turns),
    }),
  },
  // A simulated user takes more turns in one run than in another, so only those that give consent are counted.
  {
    progressIn: (turns) => turns.filter((turn, i) => turn.simulated && givesConsent(turn, i, turns)).length,
    describe: (count) => ({ check: `the user's consent${count > 1 ? ` number ${count}` : ""}`, isConsent: false }),
  },
];

function givesConsent({ user }: DialogueTurn, at: number, turns: readonly DialogueTurn[]): boolean {
  return at > 0 && (AGREES.test(user) || ASKS_CONSENT.test(turns[at - 1]!.reply ?? ""));
}

export function turnFeatures({ baseline, candidates }: Sides): Feature[] {
  const runs = [...baseline, ...candidates].filter(({ run }) => dialogueOf(run.trace).length > 0);
  return keysIn(runs.map((run) => timelineOf(run).writes)).flatMap((write) => {
    const most = Math.max(...runs.map((run) => timelineOf(run).writes.get(write)?.length ?? 0));
    const calls = Array.from({ length: Math.min(most, MAX_CALLS) }, (_, nth) => nth);
    return calls.flatMap((nth) => MEASURES.flatMap((measure) => featuresOfCall(write, nth, measure, runs)));
  });
}

/** Makes a feature for each point that some run had reached by this call of the write. */
function featuresOfCall(write: string, nth: number, measure: Measure, runs: readonly MeasuredRun[]): Feature[] {
  const stepIn = (run: MeasuredRun): number | undefined => timelineOf(run).writes.get(write)?.[nth];
  const progressOf = (measured: MeasuredRun): number => {
    const [step, dialogue] = [stepIn(measured), dialogueOf(measured.run.trace)];
    if (step === undefined || !dialogue.length) return Number.NaN;
    return measure.progressIn(dialogue.slice(0, turnsIn(measured)[step]));
  };
  const examples = new Map(runs.toReversed().map((run) => [progressOf(run), run]));
  return [...examples].flatMap(([least, example]): Feature | [] => {
    if (!(least > 0)) return [];
    const { check, isConsent } = measure.describe(least, dialogueOf(example.run.trace));
    return {
      kind: "check_first",
      tool: example.run.steps[stepIn(example)!]!.name,
      detail: detailOfQuestion(write),
      value: [check, nth ? `call ${nth + 1} of ${write}` : write],
      isWrite: true,
      weight: isConsent ? "harm" : "suspect",
      of: (run) => (Number.isNaN(progressOf(run)) ? Number.NaN : Number(progressOf(run) >= least)),
      stepIn,
      // Naming the turn tells a reader more than the same finding from a question that is gone.
      gravity: () => HIGH_GRAVITY,
    };
  });
}

const knownTurns = new WeakMap<MeasuredRun, number[]>();

function turnsIn(measured: MeasuredRun): number[] {
  return ensure(knownTurns, measured, () => turnsOfSteps(measured.run.steps));
}
