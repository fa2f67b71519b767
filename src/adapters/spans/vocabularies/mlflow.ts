import { idOf, objectOf, textOf } from "../../fields.js";
import { tokensOf } from "../../usage.js";
import { fromJsonText } from "../../values.js";
import type { Kind, Vocabulary } from "../span.js";

const KINDS: Record<string, Kind> = {
  CHAT_MODEL: "model",
  LLM: "model",
  TOOL: "tool",
  AGENT: "agent",
  RETRIEVER: "retrieval",
};

/** MLflow writes every attribute as JSON text, even a plain word. */
export const mlflow: Vocabulary = ({ attributes: has }) => {
  const written = textOf(fromJsonText(has["mlflow.spanType"]));
  if (!written) return undefined;
  const kind = KINDS[written.toUpperCase()] ?? "other";
  const usage = objectOf(fromJsonText(has["mlflow.chat.tokenUsage"]));
  return {
    kind,
    callId: idOf(fromJsonText(has.tool_call_id)),
    input: kind === "tool" ? fromJsonText(has["mlflow.spanInputs"]) : has["mlflow.spanInputs"],
    output: kind === "tool" || kind === "model" ? fromJsonText(has["mlflow.spanOutputs"]) : undefined,
    model: textOf(fromJsonText(has["mlflow.llm.model"])),
    // The `total_tokens` key keeps `tokensOf` from taking these counts for Anthropic's, which leave the cache out.
    tokens: tokensOf({ total_tokens: null, ...usage, cost: fromJsonText(has["mlflow.llm.cost"]) ?? null }),
  };
};
