import { isObject, type JsonObject } from "../../../core/json.js";
import { decoded } from "../../../core/python-literal.js";
import { type Field, idOf, objectOf, textOf } from "../../fields.js";
import { readOnlyIn } from "../../tool-facts.js";
import { tokensFrom } from "../../usage.js";
import { chatCall, indexed, type Kind, type Vocabulary } from "../span.js";

const KINDS: Record<string, Kind> = { LLM: "model", TOOL: "tool", AGENT: "agent", RETRIEVER: "retrieval" };
/** The instrumentation of the OpenAI Agents SDK records a hand-off as a tool with a name of this form. */
const HANDOFF = /^handoff(?: to (.+))?$/;

export const openInference: Vocabulary = ({ name, attributes: has }) => {
  const written = textOf(has["openinference.span.kind"]);
  if (!written) return undefined;
  const tool = textOf(has["tool.name"]);
  const handoff = tool ? null : HANDOFF.exec(name);
  const kind = handoff ? "handoff" : (KINDS[written.toUpperCase()] ?? "other");
  const reply = kind === "model" ? messagesOf(has, "llm.output_messages") : [];
  return {
    kind,
    name: handoff ? handoff[1] : tool,
    agent: kind === "agent" ? textOf(has["agent.name"] ?? has["graph.node.id"]) : undefined,
    callId: idOf(has["tool.id"] ?? has["tool_call.id"]),
    input: shown(has["input.value"]) ?? (kind === "tool" ? argumentsIn(has["tool.parameters"]) : undefined),
    output: reply.length ? reply : shown(has["output.value"]),
    history: has["llm.input_messages.0.message.role"] ? () => messagesOf(has, "llm.input_messages") : undefined,
    finishReason: has["llm.finish_reason"],
    response: reply.length ? shown(has["output.value"]) : undefined,
    tools: has["llm.tools.0.tool.json_schema"] && indexed("llm.tools", (key) => has[`${key}.tool.json_schema`]),
    // LangChain's MCP adapters keep a tool's annotations as its metadata.
    readOnly: kind === "tool" ? readOnlyIn(decoded(has.metadata)) : undefined,
    model: textOf(has["llm.model_name"]),
    tokens: tokensFrom({
      input: has["llm.token_count.prompt"],
      output: has["llm.token_count.completion"],
      total: has["llm.token_count.total"],
      cached: has["llm.token_count.prompt_details.cache_read"],
      cacheWrite: has["llm.token_count.prompt_details.cache_write"],
      cost: has["llm.cost.total"],
    }),
  };
};

function shown(value: Field): Field {
  return value === "__REDACTED__" ? undefined : value;
}

/** Reads `tool.parameters` as arguments. One producer keeps a call's arguments there, and others the tool's schema. */
function argumentsIn(parameters: Field): Field {
  const value = decoded(parameters);
  const isSchema = (node: Field): boolean => isObject(node) && "type" in node;
  return objectOf(value).properties || Object.values(objectOf(value)).some(isSchema) ? undefined : value;
}

function messagesOf(has: JsonObject, prefix: string): JsonObject[] {
  return indexed(prefix, (item) => {
    const key = `${item}.message`;
    const role = has[`${key}.role`];
    if (role === undefined) return undefined;
    const texts = indexed(`${key}.contents`, (part) =>
      has[`${part}.message_content.type`] === "text"
        ? has[`${part}.message_content.text`]
        : has[`${part}.message_content.type`] && "",
    );
    const tool_calls = indexed(`${key}.tool_calls`, (call) =>
      chatCall(
        has[`${call}.tool_call.id`],
        has[`${call}.tool_call.function.name`],
        has[`${call}.tool_call.function.arguments`],
      ),
    );
    const older = chatCall(undefined, has[`${key}.function_call_name`], has[`${key}.function_call_arguments_json`]);
    if (older && !tool_calls.length) tool_calls.push(older);
    const tool_call_id = has[`${key}.tool_call_id`] ?? null;
    const content = has[`${key}.content`] ?? texts.join("");
    return { role: tool_call_id ? "tool" : role === "model" ? "assistant" : role, content, tool_calls, tool_call_id };
  });
}
