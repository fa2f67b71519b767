import { isObject, type Json } from "../../../core/json.js";
import { eachOf, type Field, idOf, listOf, objectOf, requireText, textOf } from "../../fields.js";
import { isLengthLimit } from "../../length-limit.js";
import { tokensOf } from "../../usage.js";
import { contentText, withoutWrapper } from "../../values.js";
import { addResult, argumentsIn, type Dialect, type ModelTurn, refuseIfAction, unknownShape } from "../turns.js";

export const bedrock: Dialect = {
  name: "bedrock",
  aliases: ["strands"],
  description: "Amazon Bedrock Converse messages, as Strands keeps them",
  claims: ({ role, content, tool_calls, tracking_id }) =>
    (role === "user" || role === "assistant") &&
    !tool_calls &&
    (Boolean(tracking_id) ||
      listOf(content).some((block) => isObject(block) && ("toolUse" in block || "toolResult" in block))),
  read({ role, content, metadata, stopReason }, turns) {
    // Text that cites a source is inside a block of its own.
    const blocks = listOf(content).flatMap((block) => objectOf(objectOf(block).citationsContent).content ?? [block]);
    const text = contentText(Array.isArray(content) ? blocks : content);
    const reply: ModelTurn = { kind: "model", text, calls: [], tokens: tokensOf(objectOf(metadata).usage) };
    if (stopReason) reply.isCutOff = isLengthLimit(stopReason);
    if (textOf(stopReason)?.startsWith("malformed_")) reply.error = textOf(stopReason);
    if (role === "assistant") turns.push(reply);
    eachOf(content, ["content"], (block) => {
      const { toolUse, toolResult, ...rest } = objectOf(block);
      if (isObject(toolUse) && role === "assistant") {
        reply.calls.push({
          id: idOf(toolUse.toolUseId),
          name: requireText(toolUse.name, "toolUse", "name"),
          arguments: argumentsIn(toolUse, "input"),
        });
      } else if (isObject(toolResult)) {
        const [callId, failed] = [idOf(toolResult.toolUseId), toolResult.status === "error"];
        addResult({ kind: "result", callId, content: blocksAsValue(toolResult.content), failed }, reply.calls, turns);
      } else if (toolUse) throw unknownShape();
      else refuseIfAction(textOf(rest.type) ?? Object.keys(rest).join(), rest);
    });
    if (role !== "assistant" && text) turns.push({ kind: role === "system" ? "system" : "user", text });
  },
};

export function blocksAsValue(blocks: Field): Json | undefined {
  if (!Array.isArray(blocks)) return blocks;
  if (blocks.every((block) => typeof objectOf(block).text === "string")) return contentText(blocks);
  return blocks.length === 1 ? withoutWrapper(blocks[0], "json") : blocks;
}
