// Describes, as data, how a request differs from a recorded one. wording.ts turns that into the causes of a report.
import { objectOf, textOrEmpty } from "../../adapters/fields.js";
import { isObject, type JsonObject, type JsonPath, valueAt } from "../../core/json.js";
import type { RecordedRequest } from "../../core/schemas/cassette.js";
import type { Change } from "../../engine/changes.js";
import { CONVERSATION_KEYS, INSTRUCTION_KEYS, isPromptKey } from "../protocols/conversation.js";
import { isModelRequest } from "../protocols/model-calls.js";
import { RESULT_KEY, TOOL_KEYS } from "./comparable.js";

/** Names the part of a request that changed. A `field` is a path inside that part. */
export type RequestPart =
  | { kind: "endpoint" | "model" | "tool_list" | "system_prompt" | "prompt" }
  | { kind: "query" | "header"; name: string }
  /** An argument belongs to a call, a body field to a request to an API, and a parameter to a model call. */
  | { kind: "argument" | "body_field" | "parameter"; field: JsonPath }
  /** The field starts with the tool's name. */
  | { kind: "tool_schema"; field: JsonPath }
  | { kind: "tool_result"; tool: string; field: JsonPath }
  | { kind: "message"; index: number; role: string };

/**
 * One cause of a miss. Its path leads into the request's comparable form, except that a tool in a list is reached by
 * its name. `before` is the recorded value and `after` is the new one.
 */
export interface RequestChange extends Change {
  part: RequestPart;
}

/** `forms` are the recorded request and the new one, both in comparable form. */
export function partAt(path: JsonPath, request: RecordedRequest, forms: readonly JsonObject[]): RequestPart {
  const [section, key = "", ...rest] = path as [string, string?, ...(string | number)[]];
  if (section === "endpoint") return { kind: "endpoint" };
  if (section !== "body") return { kind: section === "query" ? "query" : "header", name: key };
  const field = [key, ...rest];
  if (request.kind !== "http") return { kind: "argument", field };
  if (!isModelRequest(request)) return { kind: "body_field", field };
  if (key === "model") return { kind: "model" };
  if (TOOL_KEYS.includes(key)) return toolPart(rest);
  if (key === "toolConfig" && forms.some((form) => valueAt(form, ["body", key, "tools"])) && rest[0] !== "toolChoice")
    return toolPart(rest.slice(1));
  if (forms.some((form) => valueAt(form, [...path.slice(0, 3), "type"]) === "additional_tools"))
    return toolPart(rest.slice(2));
  if (!isPromptKey(key)) return { kind: "parameter", field };
  if (INSTRUCTION_KEYS.includes(key)) return { kind: "system_prompt" };

  for (let depth = path.length; depth > 2; depth--) {
    const result = forms.map((form) => valueAt(form, [...path.slice(0, depth), RESULT_KEY])).find(isObject);
    if (!result) continue;
    // A result's value stands three keys down: under RESULT_KEY, the tool's name, and "result".
    const inner = path.slice(path[depth] === RESULT_KEY ? depth + 3 : depth);
    return { kind: "tool_result", tool: Object.keys(result)[0]!, field: inner };
  }
  if (!CONVERSATION_KEYS.includes(key) || typeof rest[0] !== "number") return { kind: "prompt" };
  const role = textOrEmpty(forms.map((form) => objectOf(valueAt(form, path.slice(0, 3))).role).findLast(Boolean));
  const isSystem = role === "system" || role === "developer";
  return isSystem ? { kind: "system_prompt" } : { kind: "message", index: rest[0], role };
}

/** `path` leads into a list of tools. */
function toolPart(path: JsonPath): RequestPart {
  const at = path.findIndex((step) => typeof step === "string" && !/^function_?declarations$/i.test(step));
  return at === -1 ? { kind: "tool_list" } : { kind: "tool_schema", field: path.slice(at) };
}

/** A redacted request with its position in a run, counted from 0. */
export interface IndexedRequest {
  index: number;
  request: RecordedRequest;
}

/** A request that the cassette has no answer for. */
export interface MissedRequest extends IndexedRequest {
  /**
   * - `repeated`: it equals a recorded request that has been answered already.
   * - `changed`: it differs from a recorded request that is still to come.
   * - `extra`: all recorded requests of its kind have been answered.
   * - `new`: the cassette has no request of its kind.
   */
  reason: "repeated" | "changed" | "extra" | "new";
  /** The most similar recorded request is given unless the reason is `new`. */
  nearest?: IndexedRequest;
  changes: RequestChange[];
}
