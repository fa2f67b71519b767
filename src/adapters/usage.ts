import { isObject, type JsonObject } from "../core/json.js";
import type { TokenUsage } from "../core/schemas/trace.js";
import { knownUsage } from "../core/usage.js";
import { amountOf, type Field, objectOf } from "./fields.js";

export interface Counts {
  input: Field;
  output: Field;
  cached?: Field;
  cacheWrite?: Field;
  total?: Field;
  cost?: Field;
}

/**
 * Builds a usage record whose input includes the cached tokens. If those exceed the given input, the producer has
 * clearly left them out of it, and they are added.
 */
export function tokensFrom(counts: Counts, isInputUncached = false): TokenUsage | undefined {
  const input = amountOf(counts.input, "input_tokens") ?? 0;
  const cached = amountOf(counts.cached, "cached_tokens") ?? 0;
  const written = amountOf(counts.cacheWrite, "cache_write_tokens") ?? 0;
  const output = amountOf(counts.output, "output_tokens");
  const prompt = isInputUncached || cached + written > input ? input + cached + written : input;
  return knownUsage({
    prompt_tokens: prompt,
    completion_tokens: output,
    total_tokens: prompt || output ? undefined : amountOf(counts.total, "total_tokens"),
    cached_tokens: cached,
    cache_write_tokens: written,
    estimated_cost_usd: amountOf(counts.cost, "cost"),
  });
}

/** Reads a usage object in any provider's or framework's spelling. */
export function tokensOf(usage: Field): TokenUsage | undefined {
  if (!isObject(usage)) return undefined;
  if ("promptTokenCount" in usage || "prompt_token_count" in usage) return geminiTokens(usage);
  if ("total_input_tokens" in usage) return interactionTokens(usage);
  const details = objectOf(
    usage.prompt_tokens_details ?? usage.input_tokens_details ?? usage.input_token_details ?? usage.inputTokenDetails,
  );
  // Anthropic's usage leaves cached tokens out of the input. It is recognised as the only kind that has no total.
  const isAnthropic =
    "input_tokens" in usage &&
    !("total_tokens" in usage) &&
    ("cache_read_input_tokens" in usage || "cache_creation_input_tokens" in usage);
  // Bedrock leaves them out too. Nova's own body has other names than Converse.
  const bedrockRead = usage.cacheReadInputTokens ?? usage.cacheReadInputTokenCount;
  const bedrockWritten = usage.cacheWriteInputTokens ?? usage.cacheWriteInputTokenCount;
  const counts: Counts = {
    input: usage.prompt_tokens ?? usage.input_tokens ?? usage.inputTokens ?? usage.promptTokens ?? usage.request_tokens,
    output:
      usage.completion_tokens ??
      usage.output_tokens ??
      usage.outputTokens ??
      usage.completionTokens ??
      usage.response_tokens,
    cached:
      details.cached_tokens ??
      details.cache_read ??
      details.cacheReadTokens ??
      usage.cache_read_input_tokens ??
      usage.cache_read_tokens ??
      usage.cached_input_tokens ??
      usage.cached_prompt_tokens ??
      usage.cached_tokens ??
      usage.cachedInputTokens ??
      bedrockRead,
    cacheWrite:
      details.cache_write_tokens ??
      details.cache_creation ??
      details.cacheWriteTokens ??
      usage.cache_creation_input_tokens ??
      usage.cache_write_tokens ??
      usage.cache_write_input_tokens ??
      bedrockWritten,
    total: usage.total_tokens ?? usage.totalTokens,
    cost: isObject(usage.cost) ? usage.cost.total_cost : (usage.cost ?? usage.cost_usd ?? usage.total_cost),
  };
  return tokensFrom(counts, isAnthropic || Boolean(bedrockRead || bedrockWritten));
}

function interactionTokens(usage: JsonObject): TokenUsage | undefined {
  const count = (kind: string): number => amountOf(usage[`total_${kind}_tokens`], `total_${kind}_tokens`) ?? 0;
  const [input, output] = [count("input") + count("tool_use"), count("output") + count("thought")];
  return tokensFrom({ input, output, cached: count("cached") });
}

/** Gemini counts thinking, and what its own tools read, separately from the rest, and bills for both. */
function geminiTokens(usage: JsonObject): TokenUsage | undefined {
  const count = (camel: string, snake: string): number => amountOf(usage[camel] ?? usage[snake], camel) ?? 0;
  return tokensFrom({
    input:
      count("promptTokenCount", "prompt_token_count") + count("toolUsePromptTokenCount", "tool_use_prompt_token_count"),
    output:
      count("candidatesTokenCount", "candidates_token_count") + count("thoughtsTokenCount", "thoughts_token_count"),
    cached: count("cachedContentTokenCount", "cached_content_token_count"),
  });
}
