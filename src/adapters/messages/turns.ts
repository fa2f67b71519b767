import { showValue } from "../../core/display.js";
import type { JsonObject } from "../../core/json.js";
import { type Field, FieldError, objectOf } from "../fields.js";
import type { ModelCall, Outcome, StepContext, ToolRequest } from "../step-list.js";

export interface ModelTurn extends ModelCall {
  kind: "model";
  calls: ToolRequest[];
  /** Whether the turn is only a piece of a reply, to be joined with the pieces beside it. */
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

/** One part of a conversation. Every message format is read into turns. */
export type Turn =
  | { kind: "system" | "user"; text: string }
  | ({ kind: "handoff"; to: string } & StepContext)
  | ModelTurn
  | ResultTurn
  | ToolsTurn;

/** One provider's or framework's format for the items of a conversation. */
export interface Dialect {
  name: string;
  aliases?: readonly string[];
  description: string;
  /** Tells whether the item has something that only this dialect has. */
  claims(item: JsonObject): boolean;
  read(item: JsonObject, turns: Turn[]): void;
}

/** Adds text, and perhaps a call, to the reply that is being read in pieces. It starts a reply if none is open. */
export function addPiece(turns: Turn[], text: string, call?: ToolRequest): ModelTurn {
  const last = turns.at(-1);
  const turn: ModelTurn =
    last?.kind === "model" && last.isPiece ? last : { kind: "model", text: "", calls: [], isPiece: true };
  if (turn !== last) turns.push(turn);
  turn.text += text;
  if (call) turn.calls.push(call);
  return turn;
}

/** Only this many of a reply's last calls are searched. `Conversation` pairs a result whose call is further back. */
const MAX_CALLS_TO_SEARCH = 32;

/**
 * Attaches a result to its call if that is in `ownCalls`, as it is for a tool that the provider ran within a reply. Any
 * other result becomes a turn of its own.
 */
export function addResult(result: ResultTurn, ownCalls: readonly ToolRequest[], turns: Turn[]): void {
  const isAnswered = ({ id, name, outcome }: ToolRequest): boolean =>
    !outcome && (result.callId ? id === result.callId : name === result.name);
  const call = ownCalls.slice(-MAX_CALLS_TO_SEARCH).findLast(isAnswered);
  if (call) call.outcome = result;
  else turns.push(result);
}

const ARGUMENTS_KEY = /arg|input|param|payload/i;

/**
 * Returns a call's arguments from the first of `keys` that it has. It refuses a call that seems to have them under
 * another key, because they would be read as empty and no change in them would show.
 */
export function argumentsIn(call: JsonObject, ...keys: [string, ...string[]]): Field {
  for (const key of keys) if (call[key] !== undefined && call[key] !== null) return call[key];
  const stray = Object.keys(call).find((key) => call[key] && ARGUMENTS_KEY.test(key));
  if (stray)
    throw new FieldError([stray], `is not where this format has a call's arguments. Rename it to "${keys[0]}".`);
  return undefined;
}

const ACTION_KEYS = ["call_id", "callId", "arguments", "args", "input", "code", "action", "command", "operation"];
const ACTION_TYPE = /tool|call|function|exec|_(?:use|action|command|invocation)$/i;
/** Content of these kinds only says which tools the model may call. */
const TOOL_LIST_TYPE = /^(?:mcp_tool_listing|additional_tools|tool_?(?:addition|removal))$/i;

/**
 * Refuses unknown content that may be a tool call. Providers often add kinds of content, so other kinds are skipped.
 */
export function refuseIfAction(type: Field, item: Field): void {
  const isAction = typeof type !== "string" || (ACTION_TYPE.test(type) && !TOOL_LIST_TYPE.test(type));
  if (isAction || ACTION_KEYS.some((key) => objectOf(item)[key])) throw unknownShape(type);
}

export function unknownShape(type?: Field, ...path: (string | number)[]): FieldError {
  const kind = typeof type === "string" ? `(type ${showValue(type)}) ` : "";
  return new FieldError(
    path,
    `${kind}is in no known message format, and reading on could miss tool calls. Save the run in a format that "agentdiff adapters" lists.`,
  );
}
