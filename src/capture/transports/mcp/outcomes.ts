// Converts all that a server said in answer to one request to the text that a cassette holds, and back.
import { objectOf } from "../../../adapters/fields.js";
import { type Json, type JsonObject, parseJsonText, stringifyJson } from "../../../core/json.js";
import { keyOf } from "./messages.js";

/** A notification or a request from the server. */
export interface ServerEvent {
  method: string;
  params?: JsonObject;
  /** This is set on a request. A replay waits for the agent's answer only if the recorded call did. */
  request?: "answered" | "unanswered";
}

export interface Outcome {
  /** These came before the reply. */
  before?: ServerEvent[];
  result?: Json;
  error?: Json;
  /** These notifications came after the reply, while no call was under way. */
  after?: ServerEvent[];
  /** In place of a reply the server exited, with this code or signal, or its connection broke. */
  exit?: string;
  /** Over HTTP, the reply had a status other than 200. If it was no JSON-RPC message, its body is here too. */
  http?: { status: number; headers?: Record<string, string>; body?: string };
}

/** A longer text could hold a string that exhausts the regular expression's stack. */
const LONGEST_TO_SCAN = 5_000_000;
const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const STRING_OR_SPACE = new RegExp(String.raw`(${STRING})|\s+`, "g");
const STRING_OR_MARK = new RegExp(String.raw`${STRING}|[{}[\],]`, "g");

export function outcomeIn(text: string | undefined): Outcome {
  return objectOf(parseJsonText(text ?? ""));
}

/** `reply` is what `replyIn` returned. A request that got nothing at all has no outcome. */
export function outcomeText(rest: Outcome, reply: string | undefined): string | undefined {
  const members = [stringifyJson(rest).slice(1, -1), reply].filter(Boolean);
  return members.length ? `{${members.join()}}` : undefined;
}

export function replyText(id: Json, reply: string): string {
  return `{"jsonrpc":"2.0","id":${keyOf(id)},${reply}}`;
}

/** Returns the member `"result":...` or `"error":...` of a message or an outcome, with its numbers' spelling. */
export function replyIn(given: string): string | undefined {
  if (given.length > LONGEST_TO_SCAN) {
    const { result, error } = outcomeIn(given);
    return stringifyJson({ result, error }).slice(1, -1) || undefined;
  }
  const text = given.replace(STRING_OR_SPACE, "$1");
  const members: string[] = [];
  let [depth, start] = [0, 1];
  for (const { 0: mark, index } of text.matchAll(STRING_OR_MARK)) {
    if (depth === 1 && (mark === "," || mark === "}")) {
      members.push(text.slice(start, index));
      start = index + 1;
    }
    if (mark === "{" || mark === "[") depth++;
    else if (mark === "}" || mark === "]") depth--;
  }
  return (
    members.find((member) => /^"error":(?!null)/.test(member)) ??
    members.find((member) => member.startsWith('"result":'))
  );
}
