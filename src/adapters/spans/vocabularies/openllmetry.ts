import type { JsonObject } from "../../../core/json.js";
import { textOf } from "../../fields.js";
import { chatCall, indexed, type Kind, type Meaning, type Vocabulary } from "../span.js";

const KINDS: Record<string, Kind> = { tool: "tool", agent: "agent", handoff: "handoff" };

/**
 * Reads OpenLLMetry's attributes from before the GenAI conventions. `genai` reads its newer spans and its token counts.
 */
export const openLlmetry: Vocabulary = ({ attributes: has }) => {
  const [written, request] = [textOf(has["traceloop.span.kind"]), textOf(has["llm.request.type"])];
  if (request || has["gen_ai.completion.0.role"] || has["gen_ai.prompt.0.role"]) return modelMeaning(has, request);
  if (!written) return undefined;
  const kind = KINDS[written.toLowerCase()] ?? "other";
  const name = textOf(has["traceloop.entity.name"]);
  return {
    kind,
    name: kind === "tool" ? name : undefined,
    agent: kind === "agent" ? name : undefined,
    input: has["traceloop.entity.input"],
    output: has["traceloop.entity.output"],
  };
};

function modelMeaning(has: JsonObject, request: string | undefined): Meaning {
  const reply = messagesOf(has, "gen_ai.completion");
  return {
    kind: request === "embedding" || request === "rerank" ? "other" : "model",
    output: reply.length ? reply : undefined,
    finishReason: has["gen_ai.completion.0.finish_reason"] ?? has["llm.response.finish_reason"],
    history: has["gen_ai.prompt.0.role"] ? () => messagesOf(has, "gen_ai.prompt") : undefined,
  };
}

function messagesOf(has: JsonObject, prefix: string): JsonObject[] {
  return indexed(prefix, (key) => {
    const tool_calls = indexed(`${key}.tool_calls`, (call) =>
      chatCall(has[`${call}.id`], has[`${call}.name`], has[`${call}.arguments`]),
    );
    const older = chatCall(undefined, has[`${key}.function_call.name`], has[`${key}.function_call.arguments`]);
    if (older && !tool_calls.length) tool_calls.push(older);
    const [role, content] = [has[`${key}.role`], has[`${key}.content`]];
    if (role === undefined && content === undefined && !tool_calls.length) return undefined;
    const tool_call_id = has[`${key}.tool_call_id`] ?? null;
    return {
      role: prefix === "gen_ai.completion" ? "assistant" : (role ?? "user"),
      content: content ?? "",
      tool_calls,
      tool_call_id,
    };
  });
}
