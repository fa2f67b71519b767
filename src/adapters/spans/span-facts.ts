import { mergeUsage } from "../../core/usage.js";
import type { Span, SpanFacts, Vocabulary } from "./span.js";
import { genai } from "./vocabularies/genai.js";
import { langfuse } from "./vocabularies/langfuse.js";
import { mcp } from "./vocabularies/mcp.js";
import { mlflow } from "./vocabularies/mlflow.js";
import { openInference } from "./vocabularies/openinference.js";
import { openLlmetry } from "./vocabularies/openllmetry.js";
import { vercelAi } from "./vocabularies/vercel-ai.js";

/** The most specific vocabulary comes first, because several of them copy some of their attributes as GenAI ones. */
const VOCABULARIES: readonly Vocabulary[] = [vercelAi, openInference, openLlmetry, genai, mlflow, langfuse, mcp];

/** A span may use several vocabularies at once. Each fact comes from the first vocabulary that has it. */
export function factsOf(span: Span): SpanFacts {
  let facts: SpanFacts | undefined;
  for (const vocabulary of VOCABULARIES) {
    const found = vocabulary(span);
    if (found) facts = facts ? fillGaps(facts, found) : found;
  }
  return facts && span.containerFacts ? fillGaps(facts, span.containerFacts) : (facts ?? span.containerFacts ?? {});
}

/** Fills the gaps in `facts` from `other`, in place. */
export function fillGaps(facts: SpanFacts, other: SpanFacts): SpanFacts {
  const isVague = facts.kind === "other" && other.kind !== "model";
  facts.kind = isVague ? (other.kind ?? "other") : (facts.kind ?? other.kind);
  facts.name ??= other.name;
  facts.namespace ??= other.namespace;
  facts.readOnly ??= other.readOnly;
  facts.tools ??= other.tools;
  facts.finishReason ??= other.finishReason;
  facts.agent ??= other.agent;
  facts.callId ??= other.callId;
  facts.input ??= other.input;
  facts.output ??= other.output;
  facts.response ??= other.response;
  facts.history ??= other.history;
  facts.model ??= other.model;
  facts.responseId ??= other.responseId;
  facts.session ??= other.session;
  facts.error ??= other.error;
  facts.tokens = mergeUsage(facts.tokens, other.tokens);
  return facts;
}
