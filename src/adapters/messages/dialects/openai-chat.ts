import { isObject, type JsonObject, stringifyJson } from "../../../core/json.js";
import { validate, wordSchema } from "../../../core/validate.js";
import {
  atPath,
  eachOf,
  FieldError,
  idOf,
  listOf,
  objectOf,
  requireObject,
  requireText,
  textOf,
} from "../../fields.js";
import { endsAtLimit } from "../../length-limit.js";
import type { ToolRequest } from "../../step-list.js";
import { tokensOf } from "../../usage.js";
import { contentText } from "../../values.js";
import { argumentsIn, type Dialect, refuseIfAction, type Turn, unknownShape } from "../turns.js";
import { refuseCallsIn } from "../unread-calls.js";

// mini-swe-agent closes its log with an "exit" message.
const ROLES = ["system", "developer", "user", "assistant", "tool", "function", "exit"] as const;
type Role = (typeof ROLES)[number];
const USUAL_KEYS = new Set(["role", "content", "tool_calls", "tool_call_id", "function_call", "name"]);
/** Formats that resemble this one keep their tool calls under these keys. */
const FOREIGN_KEY = /^(?:parts|tool[-_ ]?(?:calls?|invocations?|uses?|requests?)|function[-_ ]?calls?)$/i;

/** This dialect also reads any message that has a role and that no other dialect claims. */
export const openaiChat: Dialect = {
  name: "openai_chat",
  description: "OpenAI Chat Completions messages, requests and responses",
  claims: (item) => "role" in item || Array.isArray(item.choices),
  read(item, turns) {
    if (!Array.isArray(item.choices)) return readMessage(item, turns);
    const path = ["choices", 0, "message"];
    const message = requireObject(objectOf(item.choices[0]).message, ...path);
    const { usage = null, model = null } = item;
    const { finish_reason = null } = objectOf(item.choices[0]);
    atPath(path, () => readMessage({ role: "assistant", finish_reason, ...message, usage, model }, turns));
  },
};

function readMessage(message: JsonObject, turns: Turn[]): void {
  const { content, extra } = message;
  const role = roleOf(message);
  refuseOtherFormats(message, role === "tool" || role === "function");
  if (role === "assistant") {
    if (!("content" in message || "tool_calls" in message || "function_call" in message || "refusal" in message))
      throw unknownShape();
    const response = objectOf(objectOf(extra).response);
    turns.push({
      kind: "model",
      text: isObject(content) ? stringifyJson(content) : contentText(content) || (textOf(message.refusal) ?? ""),
      calls: chatRequests(message),
      tokens: tokensOf(message.usage ?? response.usage),
      model: textOf(message.model ?? response.model),
      isCutOff: endsAtLimit(message) || endsAtLimit(listOf(response.choices)[0]),
      agent: textOf(message.name ?? message.sender),
    });
  } else if (role === "tool" || role === "function") {
    turns.push({
      kind: "result",
      callId: idOf(message.tool_call_id ?? listOf(message.tool_call_ids)[0]),
      name: textOf(message.name ?? message.tool_name),
      content: content ?? "",
      failed: Boolean(message.is_error === true || message.status === "error" || objectOf(extra).returncode),
    });
  } else if (listOf(message.tool_calls).length && role === "user") throw unknownShape(undefined, "tool_calls");
  else if (role !== "exit") turns.push({ kind: role === "user" ? "user" : "system", text: contentText(content) });
}

function roleOf({ role }: JsonObject): Role {
  if (ROLES.includes(role as Role)) return role as Role;
  try {
    return validate(wordSchema(ROLES), role, ["role"]);
  } catch (error) {
    throw new FieldError(["role"], (error as Error).message.replace(/^role /, ""));
  }
}

/**
 * Many formats have `role` and `content`. Reading another one as chat would drop its tool calls, and two runs with
 * different calls would then pass as equal.
 */
function refuseOtherFormats(message: JsonObject, isResult: boolean): void {
  for (const key in message)
    if (!USUAL_KEYS.has(key) && message[key] && FOREIGN_KEY.test(key)) throw unknownShape(undefined, key);
  if (isObject(message.content) && !isResult && "type" in message.content)
    refuseIfAction(message.content.type, undefined);
  if (isObject(message.content) && message.role === "assistant")
    atPath(["content"], () => refuseCallsIn(message.content as JsonObject));
  if (isResult || !Array.isArray(message.content)) return;
  eachOf(message.content, ["content"], (part) => {
    const { type, text } = objectOf(part);
    if (typeof part !== "string" && (type !== undefined || typeof text !== "string")) refuseIfAction(type, part);
  });
}

/** Reads the calls under `tool_calls`, or under the older `function_call`. */
export function chatRequests({ tool_calls, function_call }: JsonObject): ToolRequest[] {
  const requests: ToolRequest[] = [];
  eachOf(tool_calls, ["tool_calls"], (item) => {
    const call = requireObject(item);
    const id = idOf(call.id);
    if (isObject(call.custom)) {
      const input = argumentsIn(call.custom, "input") ?? "";
      requests.push({ id, name: requireText(call.custom.name, "custom", "name"), arguments: { input } });
    } else requests.push(functionRequest(id, requireObject(call.function, "function"), "function"));
  });
  if (function_call && !requests.length)
    requests.push(functionRequest(undefined, requireObject(function_call, "function_call"), "function_call"));
  return requests;
}

function functionRequest(id: string | undefined, call: JsonObject, key: string): ToolRequest {
  if (call.arguments === undefined && Object.keys(call).length > 1)
    throw new FieldError([key, "arguments"], "is missing. Put the call's arguments there.");
  return {
    id,
    name: requireText(call.name, key, "name"),
    namespace: textOf(call.namespace),
    arguments: argumentsIn(call, "arguments"),
  };
}
