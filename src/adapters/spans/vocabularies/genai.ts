// This module reads OpenTelemetry's GenAI conventions, and what Google ADK, Pydantic AI, Strands and any-agent add.
import type { Json, JsonObject } from "../../../core/json.js";
import { decodeIfStructured } from "../../../core/python-literal.js";
import type { TokenUsage } from "../../../core/schemas/trace.js";
import { amountOf, type Field, idOf, listOf, objectOf, textOf, textOrEmpty } from "../../fields.js";
import { blocksAsValue } from "../../messages/dialects/bedrock.js";
import { tokensFrom } from "../../usage.js";
import { contentText, withoutWrapper } from "../../values.js";
import { chatCall, type Span, type SpanFacts, type SpanKind, type Vocabulary } from "../span.js";

const KINDS = new Map<Field, SpanKind>([
  ["chat", "model"],
  ["text_completion", "model"],
  ["generate_content", "model"],
  ["call_llm", "model"],
  ["execute_tool", "tool"],
  ["invoke_agent", "agent"],
  ["agent_handoff", "handoff"],
  ["retrieval", "retrieval"],
]);
/** Google ADK adds one more span that summarises parallel calls. */
const MERGED_TOOLS = /\(merged/;

export const genai: Vocabulary = (span) => {
  const { attributes } = span;
  const kind = kindOf(span);
  const session = idOf(attributes["gen_ai.conversation.id"] ?? attributes["session.id"]);
  if (!kind) return session ? { session } : undefined;
  const facts: SpanFacts = kind === "tool" ? toolFacts(span) : modelFacts(span);
  facts.kind = kind;
  facts.session = session;
  facts.agent = textOf(attributes["gen_ai.agent.name"]);
  if (kind === "handoff") facts.name = textOf(attributes["gen_ai.handoff.to_agent"]);
  if (kind === "retrieval") facts.input = attributes["gen_ai.retrieval.query.text"];
  return facts;
};

function kindOf({ name, attributes }: Span): SpanKind | undefined {
  const operation = attributes["gen_ai.operation.name"];
  const tool = textOf(attributes["gen_ai.tool.name"]);
  if (MERGED_TOOLS.test(tool ?? name)) return "other";
  if (operation) return KINDS.get(operation) ?? KINDS.get(textOrEmpty(operation).toLowerCase()) ?? "other";
  if (tool) return "tool";
  const isModel =
    attributes["gen_ai.request.model"] ??
    attributes["gen_ai.usage.input_tokens"] ??
    attributes["gen_ai.usage.prompt_tokens"];
  return isModel === undefined ? undefined : attributes["gen_ai.agent.name"] ? "agent" : "model";
}

/** Returns the attribute `key` of the span, or else of one of its events. */
function contentOf({ attributes, events }: Span, key: string): Field {
  return attributes[key] ?? events.find((event) => key in event.attributes)?.attributes[key];
}

function eventOf({ events }: Span, name: string): JsonObject {
  return objectOf(events.findLast((event) => event.name === name)?.attributes);
}

/** Returns the first part of the first message under `key`. */
function partOf(span: Span, key: string): JsonObject {
  return objectOf(listOf(objectOf(listOf(decodeIfStructured(contentOf(span, key)))[0]).parts)[0]);
}

function toolFacts(span: Span): SpanFacts {
  const { attributes } = span;
  const adkResult = unlessBlank(attributes["gcp.vertex.agent.tool_response"]);
  return {
    name: textOf(attributes["gen_ai.tool.name"]),
    callId: idOf(attributes["gen_ai.tool.call.id"]),
    input:
      attributes["gen_ai.tool.call.arguments"] ??
      (adkResult
        ? attributes["gcp.vertex.agent.tool_call_args"]
        : unlessBlank(attributes["gcp.vertex.agent.tool_call_args"])) ??
      attributes.tool_arguments ??
      attributes["gen_ai.tool.args"] ??
      attributes["gen_ai.tool.arguments"] ??
      attributes["gen_ai.tool.input"] ??
      eventOf(span, "gen_ai.tool.message").content ??
      partOf(span, "gen_ai.input.messages").arguments,
    output:
      attributes["gen_ai.tool.call.result"] ??
      withoutWrapper(decodeIfStructured(adkResult), "result") ??
      attributes.tool_response ??
      attributes["gen_ai.output"] ??
      attributes["gen_ai.tool.output"] ??
      blocksAsValue(
        decodeIfStructured(eventOf(span, "gen_ai.choice").message ?? partOf(span, "gen_ai.output.messages").response),
      ),
    error: attributes["gen_ai.tool.status"] === "error" || attributes["error.type"] ? "" : undefined,
  };
}

/** With content capture off, Google ADK writes an empty object in place of the content. */
function unlessBlank(value: Field): Field {
  return value === "{}" ? undefined : value;
}

/** Strands has an event for each message, with Bedrock's blocks as its content. */
function eventMessages({ events }: Span): Json[] {
  return events.flatMap(({ name, attributes }) => {
    const role = /^gen_ai\.(user|assistant|tool)\.message$/.exec(name)?.[1];
    return role ? { role: role === "tool" ? "user" : role, content: decodeIfStructured(attributes.content ?? "") } : [];
  });
}

function modelFacts(span: Span): SpanFacts {
  const { attributes } = span;
  return {
    model: textOf(attributes["gen_ai.response.model"] ?? attributes["gen_ai.request.model"]),
    finishReason:
      attributes["gen_ai.response.finish_reasons"] ??
      attributes["gen_ai.response.finish_reason"] ??
      eventOf(span, "gen_ai.choice").finish_reason,
    tools: attributes["gen_ai.tool.definitions"],
    responseId: textOf(attributes["gen_ai.response.id"]),
    tokens: usageOf(attributes),
    history: span.events.some(({ name }) => name === "gen_ai.user.message") ? () => eventMessages(span) : undefined,
    input: contentOf(span, "gen_ai.input.messages") ?? unlessBlank(attributes["gcp.vertex.agent.llm_request"]),
    output:
      contentOf(span, "gen_ai.output.messages") ??
      unlessBlank(attributes["gcp.vertex.agent.llm_response"]) ??
      attributes.final_result ??
      replyFromBlocks(attributes["gen_ai.output"] ?? eventOf(span, "gen_ai.choice").message),
  };
}

/** any-agent and Strands write a reply as a bare list of its texts and calls. */
function replyFromBlocks(content: Field): Field {
  const blocks = decodeIfStructured(content);
  if (!Array.isArray(blocks)) return content;
  const tool_calls = blocks.map(objectOf).flatMap((block): Json => {
    const use = objectOf(block.toolUse);
    return chatCall(use.toolUseId, use.name ?? block["tool.name"], use.input ?? block["tool.args"]) ?? [];
  });
  const text = contentText(blocks);
  return text || tool_calls.length ? { role: "assistant", content: text, tool_calls } : content;
}

function usageOf(attributes: JsonObject): TokenUsage | undefined {
  const parts = ["gen_ai.usage.input_cost", "gen_ai.usage.output_cost"].map(
    (key) => amountOf(attributes[key], key) ?? 0,
  );
  return tokensFrom({
    input: attributes["gen_ai.usage.input_tokens"] ?? attributes["gen_ai.usage.prompt_tokens"],
    output: attributes["gen_ai.usage.output_tokens"] ?? attributes["gen_ai.usage.completion_tokens"],
    cached: attributes["gen_ai.usage.cache_read.input_tokens"] ?? attributes["gen_ai.usage.cache_read_input_tokens"],
    cacheWrite:
      attributes["gen_ai.usage.cache_creation.input_tokens"] ??
      attributes["gen_ai.usage.cache_creation_input_tokens"] ??
      attributes["gen_ai.usage.cache_write_input_tokens"],
    cost: attributes["operation.cost"] ?? attributes["gen_ai.usage.cost"] ?? parts[0]! + parts[1]!,
  });
}
