import { isObject, type JsonObject } from "../../../core/json.js";
import { decodeIfStructured } from "../../../core/python-literal.js";
import { type Field, idOf, objectOf, textOf } from "../../fields.js";
import { readOnlyIn } from "../../tool-facts.js";
import { tokensFrom } from "../../usage.js";
import { chatCall, indexed, type SpanKind, type Vocabulary } from "../span.js";

const KINDS: Record<string, SpanKind> = { LLM: "model", TOOL: "tool", AGENT: "agent", RETRIEVER: "retrieval" };
/** The instrumentation of the OpenAI Agents SDK records a hand-off as a tool with a name of this form. */
const HANDOFF = /^handoff(?: to (.+))?$/;

export const openInference: Vocabulary = ({ name, attributes }) => {
  const kindName = textOf(attributes["openinference.span.kind"]);
  if (!kindName) return undefined;
  const tool = textOf(attributes["tool.name"]);
  const handoff = tool ? null : HANDOFF.exec(name);
  const kind = handoff ? "handoff" : (KINDS[kindName.toUpperCase()] ?? "other");
  const reply = kind === "model" ? messagesOf(attributes, "llm.output_messages") : [];
  return {
    kind,
    name: handoff ? handoff[1] : tool,
    agent: kind === "agent" ? textOf(attributes["agent.name"] ?? attributes["graph.node.id"]) : undefined,
    callId: idOf(attributes["tool.id"] ?? attributes["tool_call.id"]),
    input:
      unlessRedacted(attributes["input.value"]) ??
      (kind === "tool" ? argumentsIn(attributes["tool.parameters"]) : undefined),
    output: reply.length ? reply : unlessRedacted(attributes["output.value"]),
    history: attributes["llm.input_messages.0.message.role"]
      ? () => messagesOf(attributes, "llm.input_messages")
      : undefined,
    finishReason: attributes["llm.finish_reason"],
    response: reply.length ? unlessRedacted(attributes["output.value"]) : undefined,
    tools:
      attributes["llm.tools.0.tool.json_schema"] &&
      indexed("llm.tools", (key) => attributes[`${key}.tool.json_schema`]),
    // LangChain's MCP adapters keep a tool's annotations as its metadata.
    readOnly: kind === "tool" ? readOnlyIn(decodeIfStructured(attributes.metadata)) : undefined,
    model: textOf(attributes["llm.model_name"]),
    tokens: tokensFrom({
      input: attributes["llm.token_count.prompt"],
      output: attributes["llm.token_count.completion"],
      total: attributes["llm.token_count.total"],
      cached: attributes["llm.token_count.prompt_details.cache_read"],
      cacheWrite: attributes["llm.token_count.prompt_details.cache_write"],
      cost: attributes["llm.cost.total"],
    }),
  };
};

function unlessRedacted(value: Field): Field {
  return value === "__REDACTED__" ? undefined : value;
}

/** Reads `tool.parameters` as arguments. One producer keeps a call's arguments there, and others the tool's schema. */
function argumentsIn(parameters: Field): Field {
  const value = decodeIfStructured(parameters);
  const isSchema = (node: Field): boolean => isObject(node) && "type" in node;
  return objectOf(value).properties || Object.values(objectOf(value)).some(isSchema) ? undefined : value;
}

function messagesOf(attributes: JsonObject, prefix: string): JsonObject[] {
  return indexed(prefix, (item) => {
    const key = `${item}.message`;
    const role = attributes[`${key}.role`];
    if (role === undefined) return undefined;
    const texts = indexed(`${key}.contents`, (part) =>
      attributes[`${part}.message_content.type`] === "text"
        ? attributes[`${part}.message_content.text`]
        : attributes[`${part}.message_content.type`] && "",
    );
    const tool_calls = indexed(`${key}.tool_calls`, (call) =>
      chatCall(
        attributes[`${call}.tool_call.id`],
        attributes[`${call}.tool_call.function.name`],
        attributes[`${call}.tool_call.function.arguments`],
      ),
    );
    const older = chatCall(
      undefined,
      attributes[`${key}.function_call_name`],
      attributes[`${key}.function_call_arguments_json`],
    );
    if (older && !tool_calls.length) tool_calls.push(older);
    const tool_call_id = attributes[`${key}.tool_call_id`] ?? null;
    const content = attributes[`${key}.content`] ?? texts.join("");
    return { role: tool_call_id ? "tool" : role === "model" ? "assistant" : role, content, tool_calls, tool_call_id };
  });
}
