import type { JsonObject } from "../../../core/json.js";
import { textOf } from "../../fields.js";
import { chatCall, indexed, type SpanFacts, type SpanKind, type Vocabulary } from "../span.js";

const KINDS: Record<string, SpanKind> = { tool: "tool", agent: "agent", handoff: "handoff" };

/**
 * Reads OpenLLMetry's attributes from before the GenAI conventions. `genai` reads its newer spans and its token counts.
 */
export const openLlmetry: Vocabulary = ({ attributes }) => {
  const [kindName, request] = [textOf(attributes["traceloop.span.kind"]), textOf(attributes["llm.request.type"])];
  if (request || attributes["gen_ai.completion.0.role"] || attributes["gen_ai.prompt.0.role"])
    return modelFacts(attributes, request);
  if (!kindName) return undefined;
  const kind = KINDS[kindName.toLowerCase()] ?? "other";
  const name = textOf(attributes["traceloop.entity.name"]);
  return {
    kind,
    name: kind === "tool" ? name : undefined,
    agent: kind === "agent" ? name : undefined,
    input: attributes["traceloop.entity.input"],
    output: attributes["traceloop.entity.output"],
  };
};

function modelFacts(attributes: JsonObject, request: string | undefined): SpanFacts {
  const reply = messagesOf(attributes, "gen_ai.completion");
  return {
    kind: request === "embedding" || request === "rerank" ? "other" : "model",
    output: reply.length ? reply : undefined,
    finishReason: attributes["gen_ai.completion.0.finish_reason"] ?? attributes["llm.response.finish_reason"],
    history: attributes["gen_ai.prompt.0.role"] ? () => messagesOf(attributes, "gen_ai.prompt") : undefined,
  };
}

function messagesOf(attributes: JsonObject, prefix: string): JsonObject[] {
  return indexed(prefix, (key) => {
    const tool_calls = indexed(`${key}.tool_calls`, (call) =>
      chatCall(attributes[`${call}.id`], attributes[`${call}.name`], attributes[`${call}.arguments`]),
    );
    const older = chatCall(
      undefined,
      attributes[`${key}.function_call.name`],
      attributes[`${key}.function_call.arguments`],
    );
    if (older && !tool_calls.length) tool_calls.push(older);
    const [role, content] = [attributes[`${key}.role`], attributes[`${key}.content`]];
    if (role === undefined && content === undefined && !tool_calls.length) return undefined;
    const tool_call_id = attributes[`${key}.tool_call_id`] ?? null;
    return {
      role: prefix === "gen_ai.completion" ? "assistant" : (role ?? "user"),
      content: content ?? "",
      tool_calls,
      tool_call_id,
    };
  });
}
