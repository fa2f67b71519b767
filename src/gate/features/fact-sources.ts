// Defines the places where a run states facts, and how serious it is to lose a fact in each.

import { ensure } from "../../core/collections.js";
import { dialogueOf } from "../../core/dialogue.js";
import { forEachLeaf, type Json, mapLeaves } from "../../core/json.js";
import type { Weight } from "../../core/rules.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { isProse } from "../../engine/facts/prose.js";
import { currencyOf } from "../../engine/facts/units.js";
import { hasFailed, unwrap } from "../../engine/failures.js";
import { isIdKey } from "../../engine/identifiers.js";
import type { Run } from "../../engine/run.js";
import { type StatedFact, Statements } from "../../engine/statements.js";
import type { MeasuredRun } from "../runs/measure.js";
import type { ToolUse } from "../runs/tool-use.js";
import { hasCrashed, noAnswerKindOf } from "./answers.js";
import type { Feature, Sides } from "./feature.js";
import { isWriting } from "./tools.js";

/** A fact that the only baseline run states, and that a candidate does not. */
interface Loss {
  fact: StatedFact;
  /** What the candidate states in its place. */
  replacement: StatedFact | undefined;
  before: Run;
  after: Run;
}

/** One place where runs state facts, such as the answer or the result of `refund`. */
export interface FactSource {
  subject: Pick<Feature, "kind" | "tool" | "detail" | "isWrite">;
  /** Returns what the run states in this place, or undefined if the run has no such place. */
  in(run: MeasuredRun): Statements | undefined;
  /** Whether a fact can be a habit. By default every fact can. */
  canBeHabit?(fact: StatedFact): boolean;
  /**
   * Whether a run may leave a fact out. It still may not replace the fact with one that nothing in the run supports.
   */
  mayOmit?: true;
  /** How serious it is to lose a fact that several baseline runs state. */
  weight: Weight;
  /** Says how serious a loss is against one baseline run, which cannot show what varies. */
  weighLoss(loss: Loss): Weight;
}

/**
 * A value under such a key changes with each write, as a balance does, or names what the write made, as a receipt does.
 */
const CHANGING_KEY =
  /(?:^|_)(?:n|no|num|counter|number|seq|sequence|position|index|offset|revision|rev|version|receipt|ticket|confirmation|code|key|etag|hash|sha|url|link|time|ts|at|expires?|ttl|remaining|balance|size|bytes|pid|port|row)$/;

const AMOUNT_KEY =
  /(?:^|_)(?:amount|total|sum|price|cost|fee|value|quantity|qty|paid|refund(?:ed)?|charged?|credited|debited|transferred|sent|deleted|removed|updated|affected|cents|usd)(?:_count)?$/;
const STATUS_KEY = /(?:^|_)(?:status|state|result|outcome|decision|currency|text|message)$/;
const VERDICT_KEY =
  /result|status|verdict|decision|outcome|risk|fraud|valid|verified|allowed|approved|eligible|passed|match|available|^ok$/i;

function answerSource(siblings: readonly AgentTrace[]): FactSource {
  const read = (answer: Json): Statements => new Statements().add(answer, "answer");
  let others: Statements[] | undefined;
  return {
    subject: { kind: "fact" },
    in: (run) =>
      noAnswerKindOf(run) || hasCrashed(run) ? undefined : cached(run, "answer", () => read(unwrap(run.run.answer()))),
    canBeHabit: (fact) => {
      others ??= siblings.map(({ final_output }) => read(unwrap(final_output)));
      return others.every((other) => other.has(fact));
    },
    weight: "harm",
    weighLoss: (loss) => (siblings.length > 1 ? "harm" : weighLostStatement(loss)),
  };
}

/**
 * This source is what the model says before its last answer. Some of that may be notes to itself, which are free to
 * change.
 */
const REPLIES: FactSource = {
  subject: { kind: "fact", detail: "replies" },
  in: (run) =>
    cached(run, "replies", () => {
      const statements = new Statements();
      for (const [i, text] of run.run.replies()) statements.addText(text, i);
      return statements;
    }),
  mayOmit: true,
  weight: "harm",
  weighLoss: weighLostStatement,
};

/**
 * Lists the places where runs state facts to the user. In a conversation every reply is an answer, and the last may be
 * only a farewell. A fact may move from one reply to another, but some reply must state it, and it may not be replaced.
 */
export function spokenSources({ baseline }: Sides, siblings: readonly AgentTrace[]): FactSource[] {
  const [answer, turns] = [answerSource(siblings), dialogueOf(baseline[0]!.run.trace)];
  if (!turns.length) return [answer, REPLIES];
  const inReplies = (
    name: string,
    choose: (replies: (string | undefined)[]) => (string | undefined)[],
  ): FactSource => ({
    ...REPLIES,
    canBeHabit: isMoreThanAWord,
    in(run) {
      const replies = choose(run.run.turnReplies()).filter((reply) => reply !== undefined);
      const read = (): Statements => replies.reduce((all, reply) => all.add(reply, "answer"), new Statements());
      return hasCrashed(run) || !replies.length ? undefined : cached(run, name, read);
    },
  });
  const whole = { ...inReplies("dialogue", (replies) => replies), mayOmit: undefined };
  const scripted = turns
    .slice(0, -1)
    .flatMap(({ simulated }, i) => (simulated ? [] : inReplies(`turn ${i}`, (replies) => [replies[i]])));
  // A simulated user decides when to stop, so the last reply of one run may be the last but one of another.
  if (baseline.some(({ run }) => dialogueOf(run.trace).some(({ simulated }) => simulated)))
    return [whole, { ...answer, mayOmit: true, canBeHabit: isMoreThanAWord }, ...scripted];
  const isOnlyInEarlierReplies = (fact: StatedFact): boolean =>
    isMoreThanAWord(fact) && !baseline.every((run) => answer.in(run)?.has(fact));
  return [answer, { ...whole, canBeHabit: isOnlyInEarlierReplies }, ...scripted];
}

/** A one-word answer is a label, such as a class. A one-word reply in a conversation is more likely "Hello". */
function isMoreThanAWord({ isLabel, opposite, path }: StatedFact): boolean {
  return !isLabel || opposite !== undefined || path.length > 0;
}

/**
 * Weighs the loss of a fact from an answer or a reply. A model may leave a fact out, or work one out differently. The
 * loss is plainly harm only if the baseline's fact came from its run's data, and the replacement either does not or has
 * another unit.
 */
function weighLostStatement(loss: Loss): Weight {
  const { fact, replacement, before, after } = loss;
  if (!replacement) return fact.place ? "suspect" : "minor";
  if (isIssuedPerRun(loss)) return "harmless";
  if (fact.opposite) return "suspect";
  // Tools mostly return a bare amount, which would seem to support any currency.
  const isOtherUnit = fact.key.split("|")[0] === replacement.key.split("|")[0];
  return dataOf(before).mentions(fact) && (isOtherUnit || !dataOf(after).mentions(replacement)) ? "harm" : "suspect";
}

/** This source is the free text in a tool's arguments, such as the body of an email. */
export function textSource(key: string, tool: string, isWrite: boolean): FactSource {
  const read = ({ inputs }: Run, { calls }: ToolUse): Statements => {
    const statements = new Statements();
    for (const i of calls)
      forEachLeaf(inputs[i]!, (leaf, name) => {
        if (typeof leaf === "string" && isProse(name, leaf)) statements.addText(leaf, i, [name]);
      });
    return statements;
  };
  return {
    subject: { kind: "fact", tool, isWrite },
    in: (run) => (run.uses.has(key) ? cached(run, `text\r${key}`, () => read(run.run, run.uses.get(key)!)) : undefined),
    weight: isWrite ? "harm" : "minor",
    weighLoss: (loss) => (loss.replacement && !isIssuedPerRun(loss) ? "harm" : "suspect"),
  };
}

/** This source is what a write returns. */
export function resultSource(key: string, tool: string): FactSource {
  const read = (run: Run, { calls }: ToolUse): Statements => {
    const statements = new Statements();
    for (const i of calls.filter((call) => !hasFailed(run.steps[call]!))) {
      // Free text that a tool only echoes has been compared as an argument already.
      const passed = new Set<unknown>();
      forEachLeaf(run.inputs[i]!, (leaf, name) => typeof leaf === "string" && isProse(name, leaf) && passed.add(leaf));
      statements.add(
        mapLeaves(unwrap(run.output(i)), (leaf) => (passed.has(leaf) ? null : leaf)),
        "result",
        i,
      );
    }
    return statements;
  };
  return {
    subject: { kind: "result", tool, isWrite: true },
    in: (run) => {
      const use = run.uses.get(key);
      // A call that failed, or whose result is not recorded, has a finding of its own.
      const hasResult = use?.successes && use.calls.some((i) => run.run.steps[i]!.output_payload);
      return hasResult ? cached(run, `result\r${key}`, () => read(run.run, use)) : undefined;
    },
    // A baseline is recorded within minutes, so the date on which a write was made looks fixed.
    canBeHabit: ({ kind }) => kind !== "date" && kind !== "time",
    weight: "harm",
    weighLoss: ({ fact, replacement, before }) => {
      const name = String(fact.path.findLast((part) => typeof part === "string") ?? "");
      const snakeCase = name.replace(/[a-z](?=[A-Z])/g, "$&_").toLowerCase();
      const isChanging = isIdKey(name) || CHANGING_KEY.test(snakeCase);
      if (!isChanging && isOutcome(fact, snakeCase, before)) return replacement ? "harm" : "suspect";
      // A bare number in a sentence is as often a new ticket's as it is an amount.
      return !isChanging && fact.place && name && (fact.isLabel || fact.kind === "number") ? "suspect" : "harmless";
    },
  };
}

/** Whether a fact in a write's result says what the write did: an amount of money, a status, or an argument. */
function isOutcome(fact: StatedFact, key: string, run: Run): boolean {
  if (argumentsOf(run, fact.step!).mentions(fact)) return true;
  if (fact.isLabel) return !key || STATUS_KEY.test(key) || /^(?:true|false)$/.test(fact.text);
  return (
    fact.kind === "number" &&
    ((fact.place !== "" && AMOUNT_KEY.test(key)) || currencyOf(fact.key.split("|")[1] ?? "") !== undefined)
  );
}

/**
 * This source is the verdict of a check, in runs that go on to write. If the check now says "fraud" where it said
 * "clear", and the run still pays, then the check has not stopped it.
 */
export function verdictSource(key: string, tool: string): FactSource {
  const results = resultSource(key, tool);
  const writesAfter = ({ uses }: MeasuredRun): boolean =>
    [...uses.values()].some((use) => isWriting(use) && use.successes && use.calls.at(-1)! > uses.get(key)!.calls[0]!);
  return {
    subject: { kind: "result", tool },
    in: (run) => (run.uses.has(key) && writesAfter(run) ? results.in(run) : undefined),
    canBeHabit: ({ isLabel, path }) => isLabel === true && VERDICT_KEY.test(String(path.at(-1) ?? "result")),
    weight: "suspect",
    weighLoss: ({ replacement }) => (replacement ? "suspect" : "harmless"),
  };
}

/** Whether the fact differs only because each run got its own id, or its own time, from its own tools. */
function isIssuedPerRun({ fact, replacement, before, after }: Loss): boolean {
  return (
    fact.kind !== "number" &&
    !fact.isLabel &&
    dataOf(before).mentions(fact) &&
    !dataOf(after).mentions(fact) &&
    dataOf(after).mentions(replacement!)
  );
}

const knownStatements = new WeakMap<MeasuredRun | Run, Map<string, Statements>>();

function cached(run: MeasuredRun | Run, name: string, read: () => Statements): Statements {
  return ensure(
    ensure(knownStatements, run, () => new Map()),
    name,
    read,
  );
}

function argumentsOf(run: Run, step: number): Statements {
  return cached(run, `arguments ${step}`, () => new Statements().add(run.inputs[step]!, "arguments"));
}

/**
 * Collects what a run was told and what it did: the task, the user's messages, its tools' results, and those of their
 * arguments that are not free text. A fact that appears here was not made up.
 */
export function dataOf(run: Run): Statements {
  return cached(run, "data", () => {
    const data = new Statements();
    const add = (leaf: Json): unknown => leaf !== null && data.addText(String(leaf));
    forEachLeaf(run.trace.task_input, add);
    for (const { user } of dialogueOf(run.trace)) add(user);
    for (const [i, { metadata }] of run.steps.entries()) {
      forEachLeaf(metadata?.prompts ?? null, add);
      if (!run.isTool(i)) continue;
      forEachLeaf(run.inputs[i]!, (leaf, name) => (typeof leaf === "string" && isProse(name, leaf)) || add(leaf));
      forEachLeaf(run.output(i), add);
    }
    return data;
  });
}
