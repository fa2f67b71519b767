// Where a change of cost came from. Each model call is set against its counterpart, since an extra call late in a
// conversation has a long prompt, and comparing mean prompts would blame that on the prompts.

import { ensure, groupBy } from "../core/collections.js";
import { costOf } from "../core/pricing/prices.js";
import type { CostSplit } from "../core/schemas/insights.js";
import type { TokenUsage } from "../core/schemas/trace.js";
import { mean, sum } from "../core/statistics/summary.js";
import type { Run } from "../engine/run.js";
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
  const [before, after] = sides.map(meanCalls) as [Map<string, Call[]>, Map<string, Call[]>];
  const price = pricer(spend, evidence);
  const isSplittable = before.size > 0 && after.size > 0;
  const split = { calls: 0, prompts: 0, outputs: 0, caching: 0, model: 0 };
  if (isSplittable) {
    const match = (old: Call, fresh: Call): void => {
      const weight = Math.min(old.weight, fresh.weight);
      for (const factor of FACTORS) split[factor] += weight * contribution(factor, old, fresh, price);
      old.weight -= weight;
      fresh.weight -= weight;
    };
    for (const [model, calls] of before) for (const pair of counterparts(calls, after.get(model) ?? [])) match(...pair);
    const [gone, come] = [before, after].map((side) => unmatched([...side.values()].flat())) as [Call[], Call[]];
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

function modelCalls({ steps }: Run): { model: string; tokens: TokenUsage }[] {
  return steps.flatMap(({ step_type, tokens, metadata }) =>
    step_type === "llm_call" && tokens?.prompt_tokens
      ? { model: typeof metadata?.model === "string" ? metadata.model : "", tokens }
      : [],
  );
}

/** For each model, its first call, its second, and so on. */
function meanCalls(runs: readonly Run[]): Map<string, Call[]> {
  const byModel = new Map<string, { tokens: TokenUsage; position: number }[][]>();
  for (const run of runs) {
    const placed = modelCalls(run).map((call, position) => ({ ...call, position }));
    for (const [model, calls] of groupBy(placed, ({ model }) => model)) {
      const nth = ensure(byModel, model, () => []);
      calls.forEach((call, n) => {
        nth[n] ??= [];
        nth[n].push(call);
      });
    }
  }
  const entries = [...byModel].map(([model, nth]): [string, Call[]] => [
    model,
    nth.map((calls) => {
      const average = (kind: keyof TokenUsage): number => mean(calls.map(({ tokens }) => tokens[kind] ?? 0));
      const prompts = average("prompt_tokens");
      const caching: Call["caching"] = [average("cached_tokens") / prompts, average("cache_write_tokens") / prompts];
      const [weight, position] = [calls.length / runs.length, mean(calls.map((call) => call.position))];
      return { prompts, outputs: average("completion_tokens"), caching, model, weight, position };
    }),
  ]);
  return new Map(entries);
}

/** Pairs calls in order. One side's extra calls are taken to be its last, unless they fit far better elsewhere. */
function counterparts(before: readonly Call[], after: readonly Call[]): [Call, Call][] {
  const extra = Math.round(sum(after.map(({ weight }) => weight)) - sum(before.map(({ weight }) => weight)));
  if (extra < 0) return counterparts(after, before).map(([fresh, old]) => [old, fresh]);
  const gap = (old: Call, fresh: Call | undefined): number =>
    old.weight * (Math.abs(old.prompts - (fresh?.prompts ?? 0)) + Math.abs(old.outputs - (fresh?.outputs ?? 0)));
  let misfit = sum(before.map((old, i) => gap(old, after[i])));
  let best = { from: before.length, misfit: misfit / 2 };
  for (let i = before.length - 1; i >= 0; i--) {
    misfit += gap(before[i]!, after[i + extra]) - gap(before[i]!, after[i]);
    if (misfit < best.misfit) best = { from: i, misfit };
  }
  return before.flatMap((old, i): [Call, Call][] => {
    const fresh = after[i < best.from ? i : i + extra];
    return fresh ? [[old, fresh]] : [];
  });
}

function unmatched(calls: Iterable<Call>): Call[] {
  return [...calls].filter(({ weight }) => weight > NOTHING).sort((a, b) => a.position - b.position);
}

function pricer(spend: Spend, { runs, policy }: Evidence): (call: Call) => number {
  if (spend !== COST) return ({ prompts, outputs }) => prompts + outputs;
  const rates = ownRates(runs.filter(COST.of));
  return ({ prompts, outputs, caching: [read, written], model }) => {
    const tokens = {
      prompt_tokens: prompts,
      completion_tokens: outputs,
      cached_tokens: prompts * read,
      cache_write_tokens: prompts * written,
    };
    return (model ? costOf(model, tokens, policy.pricing) : undefined) ?? rates.get(model)! * (prompts + outputs);
  };
}

/** What a token of each model cost by the traces' own figures, for a model that the price table lacks. */
function ownRates(runs: readonly Run[]): Map<string, number> {
  const calls = runs.flatMap((run) => {
    const sized = modelCalls(run).map(({ model, tokens }) => ({
      model,
      size: tokens.prompt_tokens! + (tokens.completion_tokens ?? 0),
      cost: tokens.estimated_cost_usd,
    }));
    const rate = COST.of(run)! / sum(sized.map(({ size }) => size));
    return sized.map((call) => ({ ...call, cost: call.cost || rate * call.size }));
  });
  const rateOf = (own: typeof calls): number => sum(own.map(({ cost }) => cost)) / sum(own.map(({ size }) => size));
  return new Map([...groupBy(calls, ({ model }) => model)].map(([model, own]) => [model, rateOf(own)]));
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
