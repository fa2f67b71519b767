// Works out, once a conversation has ended, in which turn each step and each request took place.

import { recordedApiRequestsOf } from "../../core/api-requests.js";
import { groupBy } from "../../core/collections.js";
import { hasUserPrompt } from "../../core/dialogue.js";
import type { Warn } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import type { RecordedTurn } from "../../core/schemas/cassette.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { unwrap } from "../../engine/failures.js";
import type { ModelCallInDialogue } from "../steps/from-exchanges.js";
import { startOf } from "../steps/merge.js";
import type { HeldTurn } from "./conversation.js";

type Trace = Omit<AgentTrace, "trace_id" | "agent_name">;

const NO_TURN_SEEN =
  "None of the scenario's turns reached the model. A command gets them on stdin, one on each line, and must read them there.";

/** Redacts the turns, and gives each a start. */
export function finishedTurns(
  held: readonly HeldTurn[],
  calls: readonly ModelCallInDialogue[],
  redactor: Redactor,
  warn: Warn,
): HeldTurn[] {
  const turns = held.map(({ user, reply, ...others }) => ({
    user: redactor.text(user),
    ...(reply !== undefined && { reply: redactor.text(reply) }),
    ...others,
  }));
  return turns.every(({ start }) => start !== undefined) ? turns : withTimesFromCalls(turns, calls, warn);
}

/** `requests` are those that a replay expects. */
export function recordedTurns(turns: readonly HeldTurn[], requests: readonly { start: number }[]): RecordedTurn[] {
  const byTurn = groupBy(requests, ({ start }) => turnAt(start, turns));
  return turns.map(({ start, ...turn }, i) => ({ ...turn, requests: byTurn.get(i + 1)?.length ?? 0 }));
}

/**
 * Gives a start and a reply to turns that a command got all at once. A turn shows as the first model call that ends with
 * its words, and it began when the model's reply before that call ended.
 */
function withTimesFromCalls(turns: readonly HeldTurn[], calls: readonly ModelCallInDialogue[], warn: Warn): HeldTurn[] {
  const plain = (text: string): string => text.replace(/\s+/g, " ").trim();
  const openings = calls.map(({ opening }) => plain(opening ?? ""));
  let next = 0;
  const firstCalls = turns.map(({ user }) => {
    const words = plain(user);
    const same = openings.indexOf(words, next);
    const found = same === -1 ? openings.findIndex((text, i) => i >= next && text.includes(words)) : same;
    if (found !== -1) next = found + 1;
    return found;
  });
  if (calls.length && !next) warn(NO_TURN_SEEN);
  let answered = 0;
  return turns.map((turn, k) => {
    const before = calls[answered - 1];
    const start = before?.end ?? 0;
    // The first turn has the calls before any other's, even if the agent reworded it.
    if (k > 0 && firstCalls[k] === -1) return { ...turn, start: before ? start : Number.POSITIVE_INFINITY };
    answered = firstCalls.slice(k + 1).find((first) => first !== -1) ?? calls.length;
    const reply = unwrap(calls[answered - 1]?.step.output_payload ?? null);
    const first = k > 0 ? calls[firstCalls[k]!]!.start : 0;
    return { ...turn, start: Math.min(start, first), ...(typeof reply === "string" && { reply }) };
  });
}

/** Returns the turn, counted from 1, that was under way at a time. */
function turnAt(time: number, turns: readonly HeldTurn[]): number {
  return Math.max(1, turns.findLastIndex(({ start }) => start! <= time) + 1);
}

/** Adds the dialogue to a trace, and each step's turn if the steps have times to tell it by. */
export function withTurns(trace: Trace, turns: readonly HeldTurn[]): Trace {
  const marked = <T extends Pick<TraceStep, "metadata">>(step: T, time: number): T => ({
    ...step,
    metadata: { ...step.metadata, turn: turnAt(time, turns) },
  });
  const times = timesOf(trace.steps);
  const requests = recordedApiRequestsOf(trace as AgentTrace).map((request) => marked(request, startOf(request) ?? 0));
  const metadata = {
    ...trace.metadata,
    ...(requests.length > 0 && { recorded_requests: requests as unknown as Json }),
    dialogue: turns.map(({ start, ...turn }) => turn),
  };
  return { ...trace, metadata, steps: times ? trace.steps.map((step, i) => marked(step, times[i]!)) : trace.steps };
}

/**
 * A tool call that only the model's reply shows has no time. It ran just before the request that has its result, unless
 * the user spoke in between. So a call that waits for the user's approval counts in the turn that gave it.
 */
function timesOf(steps: readonly TraceStep[]): number[] | undefined {
  if (!steps.some((step) => startOf(step) !== undefined)) return undefined;
  const resumedAt: (number | undefined)[] = [];
  for (let i = steps.length - 1; i >= 0; i--) {
    const step = steps[i]!;
    resumedAt[i] = step.step_type !== "llm_call" ? resumedAt[i + 1] : hasUserPrompt(step) ? undefined : startOf(step);
  }
  let latest = 0;
  return steps.map((step, i) => {
    latest = startOf(step) ?? latest;
    return startOf(step) ?? (step.output_payload ? resumedAt[i] : undefined) ?? latest;
  });
}
