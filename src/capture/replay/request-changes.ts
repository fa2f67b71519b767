// Says in the user's terms how a request differs from a recorded one.
import { objectOf, textOf, wordOf } from "../../adapters/fields.js";
import { showName } from "../../core/display.js";
import { formatPath, isObject, type Json, type JsonObject, mapEntries, valueAt } from "../../core/json.js";
import type { RecordedRequest } from "../../core/schemas/cassette.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import type { Change } from "../../engine/changes.js";
import { CONVERSATION_KEYS, INSTRUCTION_KEYS, isPromptKey, mapPrompts } from "../protocols/conversation.js";
import { MODEL_IN_PATH, protocolOf } from "../protocols/model-calls.js";
import { RESULT_KEY, TOOL_KEYS } from "./comparable.js";
import { isHashedPrompt } from "./hashed-prompts.js";

export function describeRequest(request: RecordedRequest): string {
  if (request.kind !== "http")
    return `the ${request.kind === "wrapped" ? request.wrapper : "tool"} ${showName(request.name)}`;
  const { upstream, method, path, body } = request;
  const model = protocolOf(request) && (textOf(objectOf(body).model) ?? MODEL_IN_PATH.exec(path)?.[0]);
  return model ? `a call of ${showName(model)}` : `${method} ${path || "/"} at ${upstream}`;
}

/** `sides` are the recorded request and the new one, in comparable form. */
export function causeOf(change: Change, request: RecordedRequest, sides: JsonObject[], hidesPrompts: boolean): Cause {
  const [kind, subject] = classify(change, request, sides);
  const isHidden = hidesPrompts && kind === "prompt";
  const shown = (value: Json): Json => withPlainKeys(isHidden ? hidden(value, change) : value);
  return {
    kind,
    subject,
    path: formatPath(change.path.map((key) => (key === RESULT_KEY ? "tool_result" : key))),
    ...(change.before !== undefined && { old_value: shown(change.before) }),
    ...(change.after !== undefined && { new_value: shown(change.after) }),
  };
}

function classify({ path }: Change, request: RecordedRequest, sides: JsonObject[]): [string, string] {
  const [part, key = "", ...rest] = path as [string, string?, ...(string | number)[]];
  if (part === "endpoint") return ["endpoint", "what is called"];
  if (part !== "body") return ["parameter", `the ${part === "query" ? "query parameter" : "header"} ${showName(key)}`];
  const field = formatPath([key, ...rest]);
  if (request.kind !== "http") return ["argument", `the argument ${field}`];
  if (!protocolOf(request)) return ["argument", `the field ${field}`];
  if (key === "model") return ["model", "the model"];
  if (TOOL_KEYS.includes(key)) {
    const at = rest.findIndex((step) => typeof step === "string" && !/^function_?declarations$/i.test(step));
    return ["tool_schema", at === -1 ? "the list of tools" : `the tool ${formatPath(rest.slice(at))}`];
  }
  if (!isPromptKey(key)) return ["parameter", `the parameter ${field}`];
  if (INSTRUCTION_KEYS.includes(key)) return ["prompt", "the system prompt"];

  for (let depth = path.length; depth > 2; depth--) {
    const result = sides.map((side) => valueAt(side, [...path.slice(0, depth), RESULT_KEY])).find(isObject);
    if (!result) continue;
    const inner = formatPath(path.slice(path[depth] === RESULT_KEY ? depth + 3 : depth));
    return ["tool_result", `the result of ${showName(Object.keys(result)[0]!)}${inner && `, at ${inner}`}`];
  }
  if (!CONVERSATION_KEYS.includes(key) || typeof rest[0] !== "number") return ["prompt", "the prompt"];
  const role = wordOf(sides.map((side) => objectOf(valueAt(side, path.slice(0, 3))).role).findLast(Boolean));
  const isSystem = role === "system" || role === "developer";
  return ["prompt", isSystem ? "the system prompt" : `message ${rest[0] + 1}${role && ` (${showName(role)})`}`];
}

/** Two texts have been brought to line numbers already. A message that only one side has is still as it was. */
function hidden(value: Json, { before, after }: Change): Json {
  const areTexts = typeof before === "string" && typeof after === "string" && !isHashedPrompt(before);
  return areTexts ? value : mapPrompts(value, () => "(hashed)");
}

function withPlainKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(withPlainKeys);
  if (!isObject(value)) return value;
  const { [RESULT_KEY]: result, ...rest } = value;
  return result === undefined ? mapEntries(value, withPlainKeys) : { tool_result: result, ...rest };
}
