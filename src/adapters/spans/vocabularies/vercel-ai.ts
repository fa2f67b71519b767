import type { Json } from "../../../core/json.js";
import { decodeIfStructured } from "../../../core/python-literal.js";
import { idOf, listOf, objectOf, textOf } from "../../fields.js";
import { namespaceIn } from "../../tool-facts.js";
import { tokensFrom } from "../../usage.js";
import { fromJsonText } from "../../values.js";
import { chatCall, type Vocabulary } from "../span.js";

export const vercelAi: Vocabulary = ({ attributes }) => {
  const operation = textOf(attributes["ai.operationId"]) ?? textOf(attributes["operation.name"])?.split(" ")[0];
  if (!operation?.startsWith("ai.")) return undefined;
  if (operation === "ai.toolCall") {
    return {
      kind: "tool",
      name: textOf(attributes["ai.toolCall.name"]),
      callId: idOf(attributes["ai.toolCall.id"]),
      input: attributes["ai.toolCall.args"] ?? attributes["ai.toolCall.input"],
      output: fromJsonText(attributes["ai.toolCall.result"] ?? attributes["ai.toolCall.output"]),
    };
  }
  // The span around a whole loop has the total usage in some versions and the last call's in others, so it is not read.
  if (!/\.do(?:Generate|Stream)$/.test(operation))
    return { kind: "other", agent: textOf(attributes["ai.telemetry.functionId"]) };
  const tool_calls = listOf(decodeIfStructured(attributes["ai.response.toolCalls"]))
    .map(objectOf)
    .flatMap(
      (call): Json => chatCall(call.toolCallId, call.toolName, call.input ?? call.args, namespaceIn(call)) ?? [],
    );
  const content = attributes["ai.response.text"] ?? attributes["ai.response.object"];
  return {
    kind: "model",
    input: attributes["ai.prompt.messages"],
    output:
      content === undefined && !tool_calls.length
        ? undefined
        : { role: "assistant", content: content ?? "", tool_calls },
    model: textOf(attributes["ai.response.model"] ?? attributes["ai.model.id"]),
    finishReason: attributes["ai.response.finishReason"] ?? attributes["ai.finishReason"],
    responseId: textOf(attributes["ai.response.id"]),
    tokens: tokensFrom({
      input: attributes["ai.usage.inputTokens"] ?? attributes["ai.usage.promptTokens"],
      output: attributes["ai.usage.outputTokens"] ?? attributes["ai.usage.completionTokens"],
      cached: attributes["ai.usage.inputTokenDetails.cacheReadTokens"] ?? attributes["ai.usage.cachedInputTokens"],
      cacheWrite: attributes["ai.usage.inputTokenDetails.cacheWriteTokens"],
    }),
  };
};
