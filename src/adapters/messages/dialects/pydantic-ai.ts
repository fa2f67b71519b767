import type { JsonObject } from "../../../core/json.js";
import { eachOf, idOf, requireObject, requireText, textOf, textOrEmpty } from "../../fields.js";
import { endsAtLimit } from "../../length-limit.js";
import { namespaceIn } from "../../tool-facts.js";
import { tokensOf } from "../../usage.js";
import { contentText } from "../../values.js";
import {
  addResult,
  argumentsIn,
  type Dialect,
  type ModelTurn,
  type ResultTurn,
  refuseIfAction,
  type Turn,
} from "../turns.js";

export const pydanticAi: Dialect = {
  name: "pydantic_ai",
  description: "Pydantic AI message histories",
  claims: ({ kind, parts }) => (kind === "request" || kind === "response") && Array.isArray(parts),
  read(message, turns) {
    const reply: ModelTurn = {
      kind: "model",
      text: "",
      calls: [],
      isCutOff: endsAtLimit(message) || endsAtLimit(message.provider_details ?? message.vendor_details),
    };
    if (message.kind === "response")
      turns.push(Object.assign(reply, { tokens: tokensOf(message.usage), model: textOf(message.model_name) }));
    eachOf(message.parts, ["parts"], (part) => readPart(requireObject(part), reply, turns));
  },
};

function readPart(part: JsonObject, reply: ModelTurn, turns: Turn[]): void {
  const { part_kind, tool_name, content, outcome } = part;
  const [kind, id] = [textOrEmpty(part_kind), idOf(part.tool_call_id)];
  if (kind === "text") reply.text += contentText(content);
  else if (kind.endsWith("tool-call")) {
    const { args_dict, args_json } = (part.args ?? {}) as JsonObject;
    reply.calls.push({
      id,
      name: requireText(tool_name, "tool_name"),
      namespace: namespaceIn(part),
      arguments: args_dict ?? args_json ?? argumentsIn(part, "args"),
    });
  } else if (kind.endsWith("tool-return") || (kind === "retry-prompt" && tool_name)) {
    const failed = kind === "retry-prompt" || (outcome ?? "success") !== "success";
    const result: ResultTurn = {
      kind: "result",
      callId: id,
      name: textOf(tool_name),
      content: content ?? null,
      failed,
    };
    addResult(result, reply.calls, turns);
  } else if (kind.endsWith("-prompt"))
    turns.push({ kind: kind === "user-prompt" ? "user" : "system", text: contentText(content) });
  else refuseIfAction(part_kind, part);
}
