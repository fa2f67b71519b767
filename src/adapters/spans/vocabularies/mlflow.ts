import { idOf, objectOf, textOf } from "../../fields.js";
import { tokensOf } from "../../usage.js";
import { fromJsonText } from "../../values.js";
import type { SpanKind, Vocabulary } from "../span.js";

const KINDS: Record<string, SpanKind> = {
  CHAT_MODEL: "model",
  LLM: "model",
  TOOL: "tool",
  AGENT: "agent",
  RETRIEVER: "retrieval",
};

/** MLflow writes every attribute as JSON text, even a plain word. */
export const mlflow: Vocabulary = ({ attributes }) => {
  const kindName = textOf(fromJsonText(attributes["mlflow.spanType"]));
  if (!kindName) return undefined;
  const kind = KINDS[kindName.toUpperCase()] ?? "other";
  const usage = objectOf(fromJsonText(attributes["mlflow.chat.tokenUsage"]));
  return {
    kind,
    callId: idOf(fromJsonText(attributes.tool_call_id)),
    input: kind === "tool" ? fromJsonText(attributes["mlflow.spanInputs"]) : attributes["mlflow.spanInputs"],
    output: kind === "tool" || kind === "model" ? fromJsonText(attributes["mlflow.spanOutputs"]) : undefined,
    model: textOf(fromJsonText(attributes["mlflow.llm.model"])),
    // The `total_tokens` key keeps `tokensOf` from taking these counts for Anthropic's, which leave the cache out.
    tokens: tokensOf({ total_tokens: null, ...usage, cost: fromJsonText(attributes["mlflow.llm.cost"]) ?? null }),
  };
};
