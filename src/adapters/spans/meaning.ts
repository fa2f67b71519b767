import { mergeUsage } from "../../core/usage.js";
import type { Meaning, Span, Vocabulary } from "./span.js";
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
export function meaningOf(span: Span): Meaning {
  let meaning: Meaning | undefined;
  for (const vocabulary of VOCABULARIES) {
    const found = vocabulary(span);
    if (found) meaning = meaning ? completed(meaning, found) : found;
  }
  return meaning && span.own ? completed(meaning, span.own) : (meaning ?? span.own ?? {});
}

/** Fills the gaps in `facts` from `other`, in place. */
export function completed(meaning: Meaning, other: Meaning): Meaning {
  const isVague = meaning.kind === "other" && other.kind !== "model";
  meaning.kind = isVague ? (other.kind ?? "other") : (meaning.kind ?? other.kind);
  meaning.name ??= other.name;
  meaning.namespace ??= other.namespace;
  meaning.readOnly ??= other.readOnly;
  meaning.tools ??= other.tools;
  meaning.finishReason ??= other.finishReason;
  meaning.agent ??= other.agent;
  meaning.callId ??= other.callId;
  meaning.input ??= other.input;
  meaning.output ??= other.output;
  meaning.response ??= other.response;
  meaning.history ??= other.history;
  meaning.model ??= other.model;
  meaning.responseId ??= other.responseId;
  meaning.session ??= other.session;
  meaning.error ??= other.error;
  meaning.tokens = mergeUsage(meaning.tokens, other.tokens);
  return meaning;
}
