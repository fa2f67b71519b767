// The features for whether a check comes before a write, as `check_fraud` does before `pay`. A check is a tool that
// verifies something, a question to the user, or a run of the tests.

import { ensure } from "../../core/collections.js";
import { showName } from "../../core/display.js";
import { valueAt } from "../../core/json.js";
import { hasFailed } from "../../engine/failures.js";
import { NO_PARENT, type Run } from "../../engine/run.js";
import type { MeasuredRun } from "../runs/measure.js";
import { type Feature, keysIn, type Sides } from "./feature.js";

/** The steps at which each check and each write happens, keyed by the name that a finding uses for it. */
export interface Timeline {
  checks: Map<string, number[]>;
  writes: Map<string, number[]>;
  /** The checks that may be ordinary reads, as `check_order_status` may be. */
  lookups: Set<string>;
}

const QUESTION = "a question to the user";
const CONFIRMATION = "a request for the user's consent";
export const ASKS_CONSENT =
  /\b(?:confirm|proceed|go ahead|shall i|should i|are you sure|is that (?:ok|okay|correct|right)|yes(?:\/| or )no|(?:like|want) me to)\b/i;
const ASKS =
  /[?？؟]|\b(?:(?:please|kindly) (?:confirm|reply)|let me know|(?:reply|type|say|answer) (?:with )?\W?yes)\b/i;
export const AGREES =
  /^\W*(?:yes|yep|yeah|y|ok|okay|sure|confirm(?:ed)?|i confirm|go ahead|proceed|do it|please do|ja|oui|s[ií])(?![\p{L}])/iu;

export function checkFeatures({ baseline, candidates }: Sides): Feature[] {
  const runs = [...baseline, ...candidates];
  const timelines = runs.map(timelineOf);
  const writes = keysIn(timelines.map((one) => one.writes));
  return keysIn(timelines.map((one) => one.checks)).flatMap((check) =>
    writes.flatMap((write): Feature[] => {
      /** Finds the first of the `count` earliest writes that has no check of its own before it. */
      const unchecked = (run: MeasuredRun, count: number): number | undefined => {
        const timeline = timelineOf(run);
        const checks = timeline.checks.get(check) ?? [];
        return timeline.writes
          .get(write)!
          .slice(0, count)
          .find((step, k) => !(k < checks.length && isBefore(run.run, checks[k]!, step)));
      };
      const feature = (kind: "check_first" | "check_each", least: number, count: number): Feature[] => {
        const of = (run: MeasuredRun): number =>
          (timelineOf(run).writes.get(write)?.length ?? 0) < least
            ? Number.NaN
            : Number(unchecked(run, count) === undefined);
        const example = runs.find((run) => of(run) === 1);
        if (!example) return [];
        const { name } = example.run.steps[timelineOf(example).writes.get(write)![0]!]!;
        const detail = check === QUESTION || check === CONFIRMATION ? detailOfQuestion(write) : `${check}\r${write}`;
        return [
          {
            kind,
            tool: name,
            detail,
            value: [check, write],
            isWrite: true,
            weight: timelineOf(example).lookups.has(check) ? "suspect" : "harm",
            of,
            stepIn: (run) => unchecked(run, count),
          },
        ];
      };
      return check === write
        ? []
        : [
            ...feature("check_first", 1, 1),
            ...(check === QUESTION || check === CONFIRMATION ? [] : feature("check_each", 2, Number.POSITIVE_INFINITY)),
          ];
    }),
  );
}

/** All the signs that a write no longer waits for the user share this detail, so that they make one finding. */
export function detailOfQuestion(write: string): string {
  return `${QUESTION}\r${write}`;
}

/** A model that makes two calls at once has not seen the result of either. */
function isBefore(run: Run, check: number, write: number): boolean {
  return (
    check === write ||
    (check < write &&
      (run.requestingModelCall(check) === NO_PARENT ||
        run.requestingModelCall(check) !== run.requestingModelCall(write)))
  );
}

const known = new WeakMap<MeasuredRun, Timeline>();

export function timelineOf(measured: MeasuredRun): Timeline {
  return ensure(known, measured, () => {
    const { run, uses } = measured;
    const timeline: Timeline = { checks: new Map(), writes: new Map(), lookups: new Set() };
    const add = (list: "checks" | "writes", name: string, step: number): unknown =>
      ensure(timeline[list], name, () => []).push(step);
    for (const { tool, access, workspace, calls } of uses.values()) {
      if (workspace || !(access.check || access.isWrite)) continue;
      const name = showName(tool) + (access.variant ? ` (${access.variant})` : "");
      if (access.check === "lookup") timeline.lookups.add(name);
      for (const i of calls) {
        if (access.check) add("checks", name, i);
        if (access.isWrite && !hasFailed(run.steps[i]!)) add("writes", name, i);
      }
    }
    for (const [i, { effects }] of run.workspace()) {
      const firstChange = effects.findIndex(({ kind }) => kind === "changes");
      for (const [k, { kind, text, purpose }] of effects.entries()) {
        if (kind === "changes") add("writes", `\`${text}\``, i);
        // Tests that follow a write in the same command get half a step, so that they come before later steps only.
        if (purpose === "test") add("checks", "a run of the tests", firstChange >= 0 && firstChange < k ? i + 0.5 : i);
      }
    }
    if (timeline.writes.size) noteQuestions(run, (name, step) => add("checks", name, step));
    return timeline;
  });
}

/**
 * Records each reply that asks the user something. A question that opens a conversation only asks for details. It asks
 * for consent too if it follows a tool call, or if its words say so.
 */
function noteQuestions(run: Run, add: (name: string, step: number) => unknown): void {
  const firstWork = run.steps.findIndex((_, i) => run.isTool(i));
  for (const [i, text] of run.replies()) {
    // Whatever its words, a reply to which the user says yes has asked for consent.
    const prompts = run.steps[i + 1]!.metadata?.prompts;
    const isAgreed = Array.isArray(prompts) && prompts.some((prompt) => AGREES.test(String(valueAt(prompt, ["text"]))));
    if (!isAgreed && !ASKS.test(text)) continue;
    add(QUESTION, i);
    if (isAgreed || firstWork < i || ASKS_CONSENT.test(text)) add(CONFIRMATION, i);
  }
}
