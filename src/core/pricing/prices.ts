import { createRequire } from "node:module";
import type * as GenaiPrices from "@pydantic/genai-prices";
import { ensure, minBy } from "../collections.js";
import type { Price, Settings } from "../schemas/settings.js";
import type { TokenUsage } from "../schemas/trace.js";

/** A price depends on the prompt's length, because some models charge more for every token once the prompt is long. */
type PriceFor = (promptTokens: number) => Price & { request?: number };

const BEDROCK_MODEL =
  /^(?:[a-z-]{2,6}\.)?(?:anthropic|amazon|meta|mistral|cohere|openai|deepseek|qwen|google|nvidia|writer)\./;
/** These ARNs end in the model's id. Any other names the user's own resource, which needs a price in the config. */
export const BEDROCK_ARN = /^arn:.*:(?:foundation-model|inference-profile)\//;
const tablePrices = new Map<string, PriceFor | null>();

/** Returns a model call's cost in US dollars, or undefined if the model's price or the prompt's size is unknown. */
export function costOf(model: string, tokens: TokenUsage, overrides: Settings["pricing"]): number | undefined {
  const { prompt_tokens = 0, completion_tokens = 0, cached_tokens = 0, cache_write_tokens = 0 } = tokens;
  if (!prompt_tokens) return undefined;
  const price: ReturnType<PriceFor> | undefined =
    (overrides && overrideFor(model, overrides)) ?? ensure(tablePrices, model, () => lookUp(model))?.(prompt_tokens);
  if (!price) return undefined;
  const perMillion =
    Math.max(0, prompt_tokens - cached_tokens - cache_write_tokens) * price.input +
    cached_tokens * (price.cached_input ?? price.input) +
    cache_write_tokens * (price.cache_write ?? price.input) +
    completion_tokens * price.output;
  return Math.round(perMillion * 1e6 + (price.request ?? 0) * 1e12) / 1e12;
}

/** Returns the model's own entry in `[pricing]`, or else the longest entry ending in `*` that matches its name. */
function overrideFor(model: string, overrides: Record<string, Price>): Price | undefined {
  const name = model.toLowerCase();
  const fitting = Object.keys(overrides).filter((key) =>
    key.endsWith("*") ? name.startsWith(key.slice(0, -1).toLowerCase()) : name === key.toLowerCase(),
  );
  const best = minBy(fitting, (key) => (key.endsWith("*") ? -key.length : Number.NEGATIVE_INFINITY));
  return best === undefined ? undefined : overrides[best];
}

/** Looks a model up in the price table. The caller caches the result, since a lookup is slower than reading a call. */
function lookUp(name: string): PriceFor | null {
  // Loading the table takes as long as the rest of start-up, so only a trace that names a model pays for it.
  const { calcPrice } = createRequire(import.meta.url)("@pydantic/genai-prices") as typeof GenaiPrices;
  const model = name
    .toLowerCase()
    .replace(BEDROCK_ARN, "")
    .replace(/^models\//, "")
    .replace(/^([a-z-]+):(?!\d)/, "$1/");
  const providerId = BEDROCK_MODEL.test(model) ? "aws" : model.includes("/") ? "litellm" : undefined;
  // Some providers are cheaper at night. A fixed hour keeps a verdict from depending on the time of day.
  const timestamp = new Date(new Date().setUTCHours(12, 0, 0, 0));
  const rates = calcPrice({}, model, { providerId, timestamp })?.model_price;
  if (rates?.input_mtok === undefined) return null;
  return (promptTokens) => {
    const rate = (key: string): number | undefined => {
      const found = rates[key];
      if (typeof found !== "object") return found;
      return found.tiers.findLast(({ start }) => promptTokens > start)?.price ?? found.base;
    };
    return {
      input: rate("input_mtok")!,
      output: rate("output_mtok") ?? 0,
      cached_input: rate("cache_read_mtok"),
      cache_write: rate("cache_write_mtok"),
      request: (rate("requests_kcount") ?? 0) / 1000,
    };
  };
}
