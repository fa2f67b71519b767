// Where a change of cost came from. Each model call is set against its counterpart, since an extra call late in a
// conversation has a long prompt, and comparing mean prompts would blame that on the prompts.
import type { Run } from "../engine/run.js";
import { ensure } from "../model/collections.js";
import type { CostSplit } from "../model/insights.js";
import type { TokenUsage } from "../model/trace.js";
import { costOf } from "../pricing/prices.js";
import { mean, sum } from "../stats/summary.js";
import type { Evidence } from "./evidence.js";
import { amounts, COST, chooseSpend, type Spend, TOKENS } from "./spend.js";

const FACTORS = ["prompts", "outputs", "caching", "model"] as const;
/** Shapley's weights for four factors, by how many of the other three have changed already. */
const ORDER_WEIGHTS = [1 / 4, 1 / 12, 1 / 12, 1 / 4];
const PARTS = ["calls", ...FACTORS, "other"] as const;
const NOTHING = 1e-9;

/** The mean n-th call of one model on one side. */
interface Call {
  prompts: number;
  outputs: number;
  /** The shares of the prompt that were read from a cache, and written to one. */
  caching: [number, number];
  model: string;
  /** The share of runs that make it, and that is still to be matched. */
  weight: number;
  position: number;
}

/** Undefined if the two sides share no measure of cost. */
export function costSplitOf(evidence: Evidence, spend = chooseSpend(evidence)): CostSplit | undefined {
  if (!spend) return undefined;
  const sides = [evidence.baseline, evidence.candidates].map((runs) => runs.filter(spend.of));
  const [before, after] = sides.map(meanCalls) as [Map<string, Call>, Map<string, Call>];
  const price = (call: Call): number => priceOf(call, spend, evidence);
  const calls = [...before.values(), ...after.values()];
  const isSplittable = before.size > 0 && after.size > 0;
  // With no price for a model, its tokens still show what grew.
  if (isSplittable && spend === COST && calls.some((call) => Number.isNaN(price(call))))
    return costSplitOf(evidence, TOKENS);

  const split = { calls: 0, prompts: 0, outputs: 0, caching: 0, model: 0 };
  if (isSplittable) {
    const match = (old: Call, fresh: Call): void => {
      const weight = Math.min(old.weight, fresh.weight);
      for (const factor of FACTORS) split[factor] += weight * contribution(factor, old, fresh, price);
      old.weight -= weight;
      fresh.weight -= weight;
    };
    for (const [key, old] of before) if (after.has(key)) match(old, after.get(key)!);
    const [gone, come] = [before, after].map((side) => unmatched(side.values())) as [Call[], Call[]];
    for (let [i, j] = [0, 0]; gone[i] && come[j]; gone[i]!.weight < NOTHING ? i++ : j++) match(gone[i]!, come[j]!);
    const worth = (rest: Call[]): number => sum(rest.map((call) => call.weight * price(call)));
    split.calls = worth(come) - worth(gone);
  }
  const [old, fresh] = sides.map((runs) => mean(amounts(spend, runs))) as [number, number];
  return rounded({ unit: spend === COST ? "usd" : "tokens", ...split, other: fresh - old - sum(Object.values(split)) });
}

/** The mean over scenarios, in tokens unless all have a cost. */
export function pooledCostSplit(all: readonly Evidence[]): CostSplit | undefined {
  const own = all.flatMap((evidence) => costSplitOf(evidence) ?? []);
  const hasTokens = ({ baseline, candidates }: Evidence): boolean =>
    baseline.some(TOKENS.of) && candidates.some(TOKENS.of);
  const splits = own.every(({ unit }) => unit === "usd")
    ? own
    : all.filter(hasTokens).map((evidence) => costSplitOf(evidence, TOKENS)!);
  const means = Object.fromEntries(PARTS.map((part) => [part, mean(splits.map((split) => split[part]))]));
  return splits[0] && rounded({ ...splits[0], ...means });
}

function meanCalls(runs: readonly Run[]): Map<string, Call> {
  const totals = new Map<string, { model: string; calls: { tokens: TokenUsage; position: number }[] }>();
  for (const { steps } of runs) {
    const counts = new Map<string, number>();
    const calls = steps.filter(({ step_type, tokens }) => step_type === "llm_call" && tokens?.prompt_tokens);
    calls.forEach(({ tokens, metadata }, position) => {
      const model = typeof metadata?.model === "string" ? metadata.model : "";
      counts.set(model, (counts.get(model) ?? 0) + 1);
      ensure(totals, `${counts.get(model)} ${model}`, () => ({ model, calls: [] })).calls.push({
        tokens: tokens!,
        position,
      });
    });
  }
  const entries = [...totals].map(([key, { model, calls }]): [string, Call] => {
    const average = (kind: keyof TokenUsage): number => mean(calls.map(({ tokens }) => tokens[kind] ?? 0));
    const prompts = average("prompt_tokens");
    const caching: Call["caching"] = [average("cached_tokens") / prompts, average("cache_write_tokens") / prompts];
    const [weight, position] = [calls.length / runs.length, mean(calls.map((call) => call.position))];
    return [key, { prompts, outputs: average("completion_tokens"), caching, model, weight, position }];
  });
  return new Map(entries);
}

function unmatched(calls: Iterable<Call>): Call[] {
  return [...calls].filter(({ weight }) => weight > NOTHING).sort((a, b) => a.position - b.position);
}

function priceOf(
  { prompts, outputs, caching: [read, written], model }: Call,
  spend: Spend,
  { policy }: Evidence,
): number {
  if (spend !== COST) return prompts + outputs;
  const tokens = {
    prompt_tokens: prompts,
    completion_tokens: outputs,
    cached_tokens: prompts * read,
    cache_write_tokens: prompts * written,
  };
  return (model ? costOf(model, tokens, policy.pricing) : undefined) ?? Number.NaN;
}

/** What changing this factor costs, averaged over every order in which the four could have changed. */
function contribution(factor: (typeof FACTORS)[number], old: Call, fresh: Call, price: (call: Call) => number): number {
  if (String(old[factor]) === String(fresh[factor])) return 0;
  const others = FACTORS.filter((other) => other !== factor);
  let total = 0;
  for (let choice = 0; choice < 2 ** others.length; choice++) {
    const changed = others.filter((_, i) => choice & (1 << i));
    const start = { ...old, ...Object.fromEntries(changed.map((other) => [other, fresh[other]])) };
    total += ORDER_WEIGHTS[changed.length]! * (price({ ...start, [factor]: fresh[factor] }) - price(start));
  }
  return total;
}

function rounded(split: CostSplit): CostSplit {
  return { ...split, ...Object.fromEntries(PARTS.map((part) => [part, Number(split[part].toFixed(10)) || 0])) };
}
