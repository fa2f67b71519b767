import { isObject, type Json, type JsonObject } from "../../../core/json.js";
import { eachOf, idOf, objectOf, requireText, textOf, textOrEmpty } from "../../fields.js";
import { endsAtLimit } from "../../length-limit.js";
import type { ToolRequest } from "../../step-list.js";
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
  unknownShape,
} from "../turns.js";

export const anthropic: Dialect = {
  name: "anthropic",
  description: "Anthropic Messages: lists, requests and responses",
  claims: (item) =>
    "role" in item && ("stop_reason" in item || (Array.isArray(item.content) && item.content.some(isToolBlock))),
  read: readAnthropicMessage,
};

export function isToolBlock(block: Json): boolean {
  const { type } = objectOf(block);
  return typeof type === "string" && (type.endsWith("tool_use") || type.endsWith("tool_result"));
}

export function readAnthropicMessage(message: JsonObject, turns: Turn[]): void {
  const text = contentText(message.content);
  const isReply = message.role === "assistant";
  const reply: ModelTurn = { kind: "model", text, calls: [], isCutOff: endsAtLimit(message) };
  if (isReply) turns.push(Object.assign(reply, { tokens: tokensOf(message.usage), model: textOf(message.model) }));
  if (Array.isArray(message.content)) {
    eachOf(message.content, ["content"], (block) => {
      if (isToolBlock(block)) readToolBlock(block as JsonObject, reply.calls, turns);
      else if (isObject(block)) refuseIfAction(block.type, block);
    });
  }
  if (!isReply && reply.calls.length) throw unknownShape("tool_use");
  if (!isReply && text) turns.push({ kind: message.role === "system" ? "system" : "user", text });
}

export function readToolBlock(block: JsonObject, calls: ToolRequest[], turns: Turn[]): void {
  if (textOrEmpty(block.type).endsWith("tool_use")) {
    calls.push({
      id: idOf(block.id),
      name: requireText(block.name, "name"),
      namespace: namespaceIn(block),
      arguments: argumentsIn(block, "input"),
    });
    return;
  }
  const result: ResultTurn = {
    kind: "result",
    callId: idOf(block.tool_use_id),
    content: block.content ?? "",
    failed: block.is_error === true || (textOf(objectOf(block.content).type)?.endsWith("_error") ?? false),
  };
  addResult(result, calls, turns);
}
