import type { JsonObject } from "../../../core/json.js";
import { eachOf, idOf, objectOf, requireObject, requireText, textOf } from "../../fields.js";
import { endsAtLimit } from "../../length-limit.js";
import { namespaceIn } from "../../tool-facts.js";
import { contentText } from "../../values.js";
import {
  addResult,
  argumentsIn,
  type Dialect,
  type ModelTurn,
  refuseIfAction,
  type Turn,
  unknownShape,
} from "../turns.js";

export const genaiMessages: Dialect = {
  name: "genai_messages",
  description: "Messages in the OpenTelemetry GenAI format",
  claims: (item) => "role" in item && Array.isArray(item.parts),
  read(message, turns) {
    const { role, parts } = message;
    const reply: ModelTurn = { kind: "model", text: "", calls: [], isCutOff: endsAtLimit(message) };
    const isReply = role === "assistant" || role === "model";
    if (isReply) turns.push(reply);
    eachOf(parts, ["parts"], (part) => readPart(requireObject(part), reply, turns));
    if (!isReply && reply.calls.length) throw unknownShape("tool_call");
    if (!isReply && reply.text) turns.push({ kind: role === "user" ? "user" : "system", text: reply.text });
  },
};

function readPart(part: JsonObject, reply: ModelTurn, turns: Turn[]): void {
  const { type, name } = part;
  const id = idOf(part.id);
  if (type === "text") reply.text += contentText(part.content);
  else if (type === "tool_call" || type === "server_tool_call")
    reply.calls.push({
      id,
      name: requireText(name, "name"),
      namespace: namespaceIn(part) ?? namespaceIn(objectOf(part.server_tool_call)),
      arguments: argumentsIn(part, "arguments", "server_tool_call"),
    });
  else if (type === "tool_call_response" || type === "server_tool_call_response") {
    const outcome = { content: part.response ?? part.result ?? part.server_tool_call_response ?? null, failed: false };
    addResult({ kind: "result", callId: id, name: textOf(name), ...outcome }, reply.calls, turns);
  } else refuseIfAction(type, part);
}
