import { showValue } from "../../core/display.js";
import type { JsonObject } from "../../core/json.js";
import { type Field, FieldError, objectOf } from "../fields.js";
import type { Context, ModelCall, Outcome, ToolRequest } from "../step-list.js";

export interface ModelTurn extends ModelCall {
  kind: "model";
  calls: ToolRequest[];
  /** Whether it is only a piece of a reply, to be joined with the pieces beside it. */
  isPiece?: boolean;
  /** Whether the program made these calls itself, with no model call. */
  isScripted?: boolean;
}

export interface ResultTurn extends Outcome {
  kind: "result";
  callId: string | undefined;
  name?: string;
}

/** The definitions of tools that the model is offered. */
export interface ToolsTurn {
  kind: "tools";
  tools: Field;
  namespace?: string;
}

/** What every message format comes down to. */
export type Turn =
  | { kind: "system" | "user"; text: string }
  | ({ kind: "handoff"; to: string } & Context)
  | ModelTurn
  | ResultTurn
  | ToolsTurn;

/** One way to spell the items of a conversation. */
export interface Dialect {
  name: string;
  aliases?: readonly string[];
  description: string;
  /** Whether the item has something that only this dialect has. */
  claims(item: JsonObject): boolean;
  read(item: JsonObject, turns: Turn[]): void;
}

/** Adds a piece of a reply to the pieces before it. */
export function addPiece(turns: Turn[], text: string, call?: ToolRequest): ModelTurn {
  const last = turns.at(-1);
  const turn: ModelTurn =
    last?.kind === "model" && last.isPiece ? last : { kind: "model", text: "", calls: [], isPiece: true };
  if (turn !== last) turns.push(turn);
  turn.text += text;
  if (call) turn.calls.push(call);
  return turn;
}

/** A result this far from its call is left for the conversation to pair. */
const MOST_TO_SEARCH = 32;

/** A tool that the provider ran is answered within the reply that called it. Any other result is a turn of its own. */
export function addResult(result: ResultTurn, ownCalls: readonly ToolRequest[], turns: Turn[]): void {
  const isAnswered = ({ id, name, outcome }: ToolRequest): boolean =>
    !outcome && (result.callId ? id === result.callId : name === result.name);
  const call = ownCalls.slice(-MOST_TO_SEARCH).findLast(isAnswered);
  if (call) call.outcome = result;
  else turns.push(result);
}

const ARGUMENTS_KEY = /arg|input|param|payload/i;

/** A call's arguments, under the first of `keys` that it has. Under another name they would read as none, and no change in them would show. */
export function argumentsIn(call: JsonObject, ...keys: [string, ...string[]]): Field {
  for (const key of keys) if (call[key] !== undefined && call[key] !== null) return call[key];
  const stray = Object.keys(call).find((key) => call[key] && ARGUMENTS_KEY.test(key));
  if (stray)
    throw new FieldError([stray], `is not where this format has a call's arguments. Rename it to "${keys[0]}".`);
  return undefined;
}

const ACTION_KEYS = ["call_id", "callId", "arguments", "args", "input", "code", "action"];

/** Providers add kinds of content all the time. One that may be an action is refused; the rest is passed over. */
export function refuseIfAction(type: Field, item: Field): void {
  const isAction = typeof type !== "string" || /tool|call|function|exec/i.test(type);
  if (isAction || ACTION_KEYS.some((key) => objectOf(item)[key])) throw unknownShape(type);
}

export function unknownShape(type?: Field, ...path: (string | number)[]): FieldError {
  const kind = typeof type === "string" ? `(type ${showValue(type)}) ` : "";
  return new FieldError(
    path,
    `${kind}is in no known message format, and reading on could miss tool calls. Save the run in a format that "agentdiff adapters" lists.`,
  );
}
