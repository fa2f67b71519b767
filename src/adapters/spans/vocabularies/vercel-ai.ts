import type { Json } from "../../../core/json.js";
import { decoded } from "../../../core/python-literal.js";
import { idOf, listOf, objectOf, textOf } from "../../fields.js";
import { namespaceIn } from "../../tool-facts.js";
import { tokensFrom } from "../../usage.js";
import { fromJsonText } from "../../values.js";
import { chatCall, type Vocabulary } from "../span.js";

export const vercelAi: Vocabulary = ({ attributes: has }) => {
  const operation = textOf(has["ai.operationId"]) ?? textOf(has["operation.name"])?.split(" ")[0];
  if (!operation?.startsWith("ai.")) return undefined;
  if (operation === "ai.toolCall") {
    return {
      kind: "tool",
      name: textOf(has["ai.toolCall.name"]),
      callId: idOf(has["ai.toolCall.id"]),
      input: has["ai.toolCall.args"] ?? has["ai.toolCall.input"],
      output: fromJsonText(has["ai.toolCall.result"] ?? has["ai.toolCall.output"]),
    };
  }
  // The span around a whole loop has the total usage in some versions and the last call's in others, so it is not read.
  if (!/\.do(?:Generate|Stream)$/.test(operation))
    return { kind: "other", agent: textOf(has["ai.telemetry.functionId"]) };
  const tool_calls = listOf(decoded(has["ai.response.toolCalls"]))
    .map(objectOf)
    .flatMap(
      (call): Json => chatCall(call.toolCallId, call.toolName, call.input ?? call.args, namespaceIn(call)) ?? [],
    );
  const content = has["ai.response.text"] ?? has["ai.response.object"];
  return {
    kind: "model",
    input: has["ai.prompt.messages"],
    output:
      content === undefined && !tool_calls.length
        ? undefined
        : { role: "assistant", content: content ?? "", tool_calls },
    model: textOf(has["ai.response.model"] ?? has["ai.model.id"]),
    finishReason: has["ai.response.finishReason"] ?? has["ai.finishReason"],
    responseId: textOf(has["ai.response.id"]),
    tokens: tokensFrom({
      input: has["ai.usage.inputTokens"] ?? has["ai.usage.promptTokens"],
      output: has["ai.usage.outputTokens"] ?? has["ai.usage.completionTokens"],
      cached: has["ai.usage.inputTokenDetails.cacheReadTokens"] ?? has["ai.usage.cachedInputTokens"],
      cacheWrite: has["ai.usage.inputTokenDetails.cacheWriteTokens"],
    }),
  };
};
