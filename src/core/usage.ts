import { UserError } from "./errors.js";
import type { StoredTokens, TokenUsage, TraceStep } from "./schemas/trace.js";

/** Drops the zeros that the stored format uses for "unknown". */
export function knownUsage(stored: StoredTokens | null | undefined): TokenUsage | undefined {
  if (!stored) return undefined;
  const usage: TokenUsage = {};
  const total = stored.total_tokens || (stored.prompt_tokens ?? 0) + (stored.completion_tokens ?? 0);
  if (stored.prompt_tokens) usage.prompt_tokens = stored.prompt_tokens;
  if (stored.completion_tokens) usage.completion_tokens = stored.completion_tokens;
  if (total) usage.total_tokens = total;
  if (stored.cached_tokens) usage.cached_tokens = stored.cached_tokens;
  if (stored.cache_write_tokens) usage.cache_write_tokens = stored.cache_write_tokens;
  if (stored.estimated_cost_usd) usage.estimated_cost_usd = stored.estimated_cost_usd;
  for (const key in usage) storable(usage[key as keyof TokenUsage]!, key);
  return total || stored.estimated_cost_usd ? usage : undefined;
}

/**
 * Returns `amount` if it can be stored. A figure beyond 2^53 comes from damaged input, and a baseline that held it
 * could not be read again.
 */
export function storable(amount: number, key: string): number {
  if (amount <= Number.MAX_SAFE_INTEGER) return amount;
  throw new UserError(`${key} comes to ${amount}, which cannot be right. Check the program that wrote it.`);
}

/** Returns a run's stored totals, with each absent one summed from its steps. */
export function totalUsage(stored: StoredTokens | null | undefined, steps: TraceStep[]): TokenUsage | undefined {
  const used: TokenUsage[] = [];
  for (const { tokens } of steps) if (tokens) used.push(tokens);
  const sum = (key: keyof TokenUsage): number => used.reduce((total, usage) => total + (usage[key] ?? 0), 0);
  // A sum that leaves out an unpriced model call would look like a saving.
  const fullyPriced = steps.every(
    ({ step_type, tokens }) => step_type !== "llm_call" || !tokens || tokens.estimated_cost_usd,
  );
  const prompt_tokens = stored?.prompt_tokens || sum("prompt_tokens");
  const completion_tokens = stored?.completion_tokens || sum("completion_tokens");
  return knownUsage({
    prompt_tokens,
    completion_tokens,
    total_tokens: stored?.total_tokens || Math.max(sum("total_tokens"), prompt_tokens + completion_tokens),
    cached_tokens: stored?.cached_tokens || sum("cached_tokens"),
    cache_write_tokens: stored?.cache_write_tokens || sum("cache_write_tokens"),
    estimated_cost_usd: stored?.estimated_cost_usd || (fullyPriced ? sum("estimated_cost_usd") : 0),
  });
}

export function addUsage(a: TokenUsage, b: TokenUsage): TokenUsage {
  const total = { ...a };
  for (const [key, amount] of Object.entries(b) as [keyof TokenUsage, number][])
    total[key] = (total[key] ?? 0) + amount;
  return total;
}

/** Merges two records of one model call's usage. The second fills the gaps in the first. */
export function mergeUsage(a: TokenUsage | undefined, b: TokenUsage | undefined): TokenUsage | undefined {
  if (!a || !b) return a ?? b;
  const counts = a.total_tokens ? a : b;
  return knownUsage({
    prompt_tokens: counts.prompt_tokens,
    completion_tokens: counts.completion_tokens,
    total_tokens: counts.total_tokens,
    cached_tokens: a.cached_tokens ?? b.cached_tokens,
    cache_write_tokens: a.cache_write_tokens ?? b.cache_write_tokens,
    estimated_cost_usd: a.estimated_cost_usd ?? b.estimated_cost_usd,
  });
}
