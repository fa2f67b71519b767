// This module finds the dates and times in a run, and the evidence of when the run took place.

import { ensure } from "../../core/collections.js";
import { repliesAsAnswers } from "../../core/dialogue.js";
import { forEachLeaf, type Json, type JsonLeaf, type JsonObject, mapLeaves } from "../../core/json.js";
import { type ComparedPart, mapCompared, placeOf } from "../../core/map-trace.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { momentsOf } from "./moments.js";
import { type Clock, clockFrom, isClockReading, mayKeepPace, stampOf } from "./pace.js";
import { EPOCH, isTime, TIME } from "./spelling.js";

/** Longer results are documents, whose dates are data. Skipping them keeps large runs quick. */
const LONGEST_RESULT = 1000;
/** Every date or time with a digit matches this, which is many times faster to test than `TIMES`. */
const MAY_BE_TIME = /\d(?:[-/.]\d\d?[-/.]\d|:\d\d|[年년])|\b(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)/;
const BARE_NUMBER = /^[\d.]{8,30}$/;
const TIMES = new RegExp(`(?<!\\d)(?:${TIME})`, "g");
/** A bare number is a time only under such a key. */
const TIME_KEY =
  /time|date|stamp|due|deadline|expir|since|until|(?:^|_)(?:now|at|ts|exp|start|end|created|updated)$|[a-z]At$/i;
const NOW_KEY = /^(?:now|today|current_?(?:date|time|datetime))$/i;
/** In an argument, these keys say when the call was made. In a result they may be about any record. */
const STAMP_KEY = /^(?:created|updated|modified|sent|requested|generated|logged|submitted)_?(?:at|on)$/i;
/** Slack uses the time at which a message was sent as its id. */
const MESSAGE_ID = /^\d{10}\.\d{6}$/;
const CLOCK_TOOL = /(?:^|[_.])(?:now|today|clock|(?:get_?|current_?){1,2}(?:date|time|datetime))$/i;
const TODAY_IS = new RegExp(`(?:[Tt]oday(?:'s date)?|[Cc]urrent (?:date|time|date and time))(?: is|:) (${TIME})`);

export interface Occurrence {
  token: string;
  /** This is true if the token is a whole value, and not part of a text. */
  isWhole: boolean;
  /** This is true if the token's key or tool says that it is the time of the call. */
  isNow: boolean;
  isResult: boolean;
}

/** Rewrites each date and time in a run's tool calls and answer. The times of one place are visited in run order. */
export function mapTimes(trace: AgentTrace, rewrite: (occurrence: Occurrence, place: string) => string): AgentTrace {
  return mapCompared(trace, (value, part, step) =>
    step?.step_type === "llm_call" ? value : mapTimesOf(value, part, step, rewrite),
  );
}

function mapTimesOf(
  value: Json,
  part: ComparedPart,
  step: TraceStep | undefined,
  rewrite: (occurrence: Occurrence, place: string) => string,
): Json {
  const isResult = part === "output" || part === "error";
  return mapLeaves(value, (leaf, key) => {
    const isWhole = isBareTime(leaf, key);
    if (!isWhole && (typeof leaf !== "string" || (isResult && leaf.length > LONGEST_RESULT))) return leaf;
    const text = String(leaf);
    if (!isWhole && !MAY_BE_TIME.test(text)) return leaf;
    const place = placeOf(key, part, step);
    const saysNow = NOW_KEY.test(key) || (isResult ? CLOCK_TOOL.test(step!.name) : STAMP_KEY.test(key));
    // A `timestamp` on the minute was more likely chosen than read from the clock.
    const isNow = (token: string): boolean =>
      saysNow || (key === "timestamp" && !isResult && momentsOf(token, 0).some((one) => one && isClockReading(one)));
    const visit = (token: string): string =>
      /\d/.test(token) ? rewrite({ token, isWhole: token === text, isNow: isNow(token), isResult }, place) : token;
    const rewritten = isWhole ? visit(text) : text.replace(TIMES, visit);
    return rewritten === text ? leaf : typeof leaf === "number" ? Number(rewritten) : rewritten;
  });
}

/** Recognises seconds since 1970, or a date such as 20260131. */
function isBareTime(leaf: JsonLeaf, key: string): boolean {
  if (typeof leaf === "number") return leaf >= 1e9 && TIME_KEY.test(key) && EPOCH.test(String(leaf));
  if (typeof leaf !== "string" || !BARE_NUMBER.test(leaf)) return false;
  return TIME_KEY.test(key) && isTime(leaf) && !MESSAGE_ID.test(leaf);
}

export function timesByPlace(trace: AgentTrace): Map<string, Occurrence[]> {
  const places = new Map<string, Occurrence[]>();
  const inStep = (step: TraceStep): boolean =>
    mayHoldTime(step.input_payload) || mayHoldTime(step.output_payload) || mayHoldTime(step.error_message);
  if (![trace.final_output, ...repliesAsAnswers(trace)].some(mayHoldTime) && !trace.steps.some(inStep)) return places;
  mapTimes(trace, (occurrence, place) => {
    ensure(places, place, () => []).push(occurrence);
    return occurrence.token;
  });
  return places;
}

/** Many runs have no time in them, and this test finds that out at a third of the cost of `mapTimes`. */
function mayHoldTime(value: Json): boolean {
  if (typeof value === "string") return MAY_BE_TIME.test(value) || (value.length <= 30 && BARE_NUMBER.test(value));
  if (typeof value !== "object") return typeof value === "number" && value >= 1e9;
  for (const key in value) if (mayHoldTime((value as JsonObject)[key]!)) return true;
  return false;
}

export function timesInTask({ task_input }: AgentTrace): string[] {
  const tokens: string[] = [];
  forEachLeaf(task_input, (leaf) => {
    if (typeof leaf === "string") for (const [token] of leaf.matchAll(TIMES)) tokens.push(token);
  });
  return tokens;
}

/** These are the sources for when a run took place, from the most reliable to the least. */
export interface Clocks {
  started?: Clock;
  /** This is what the run itself calls now or today. It may be made up, or be about something else. */
  stated?: Clock;
  /** This is when the baseline was written, which is some time after the run. */
  recorded?: Clock;
}

export function clocksOf(trace: AgentTrace, places: ReadonlyMap<string, Occurrence[]>): Clocks {
  const duration = trace.total_latency_ms ?? 0;
  const [started, recorded] = [trace.metadata?.started_at, trace.metadata?.recorded_at].map((stamp) =>
    typeof stamp === "string" && isTime(stamp) ? clockFrom(stamp, duration) : undefined,
  );
  const now = [...places.values()].find(([first]) => first!.isNow)?.[0]?.token ?? todayInPrompts(trace);
  const stated = now === undefined ? undefined : clockFrom(now, duration);
  return { started, stated, recorded };
}

function todayInPrompts({ task_input, steps }: AgentTrace): string | undefined {
  let today: string | undefined;
  const prompts = steps.find(({ metadata }) => metadata?.prompts)?.metadata?.prompts ?? null;
  forEachLeaf([task_input, prompts], (leaf) => {
    if (typeof leaf === "string") today ??= TODAY_IS.exec(leaf)?.[1];
  });
  return today;
}

/** Records when a run began, if it has a time that may depend on that. Other traces stay the same from day to day. */
export function withStartTime(trace: AgentTrace, clock: Clock): AgentTrace {
  const namesTime = [...timesByPlace(trace).values()].some((all) => all.some(({ token }) => mayKeepPace(token, clock)));
  return namesTime
    ? { ...trace, metadata: { ...trace.metadata, started_at: stampOf(clock.start, clock.zone) } }
    : trace;
}
