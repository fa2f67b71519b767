// Splits a change of cost into its sources: the number of calls, prompt size, output size, caching and the model.
//
// Each model call is compared with its counterpart on the other side. Comparing mean prompt sizes would mislead: an
// extra call late in a conversation has a long prompt, so its cost would be blamed on the prompts.

import { ensure, groupBy } from "../../core/collections.js";
import { costOf } from "../../core/pricing/prices.js";
import type { CostSplit } from "../../core/schemas/figures.js";
import type { TokenUsage } from "../../core/schemas/trace.js";
import { mean, sum } from "../../core/statistics/summary.js";
import type { Run } from "../../engine/run.js";
import type { PreparedRuns } from "../runs/prepared-runs.js";
import { amountsUsed, COST, chooseCostResource, type Resource, TOKENS } from "../runs/resources.js";

const FACTORS = ["prompts", "outputs", "caching", "model"] as const;
/** These are Shapley's weights for four factors, indexed by how many of the other three have changed already. */
const ORDER_WEIGHTS = [1 / 4, 1 / 12, 1 / 12, 1 / 4];
const PARTS = ["calls", ...FACTORS, "other"] as const;
const NEGLIGIBLE = 1e-9;

/** The average of one side's n-th calls to one model. */
interface MeanCall {
  prompts: number;
  outputs: number;
  /** The share of the prompt that was read from a cache, and the share that was written to one. */
  caching: [number, number];
  model: string;
  /** The share of runs that make this call. It goes down as the call is matched with calls of the other side. */
  weight: number;
  position: number;
}

/** Returns undefined if the two sides have no measure of cost in common. */
export function costSplitOf(prepared: PreparedRuns, resource = chooseCostResource(prepared)): CostSplit | undefined {
  if (!resource) return undefined;
  const sides = [prepared.baseline, prepared.candidates].map((runs) => runs.filter(resource.of));
  const [before, after] = sides.map(meanCalls) as [Map<string, MeanCall[]>, Map<string, MeanCall[]>];
  const price = pricer(resource, prepared);
  const isSplittable = before.size > 0 && after.size > 0;
  const split = { calls: 0, prompts: 0, outputs: 0, caching: 0, model: 0 };
  if (isSplittable) {
    const match = (was: MeanCall, now: MeanCall): void => {
      const weight = Math.min(was.weight, now.weight);
      for (const factor of FACTORS) split[factor] += weight * contribution(factor, was, now, price);
      was.weight -= weight;
      now.weight -= weight;
    };
    for (const [model, calls] of before) for (const pair of counterparts(calls, after.get(model) ?? [])) match(...pair);
    const [removed, added] = [before, after].map((side) => unmatched([...side.values()].flat())) as [
      MeanCall[],
      MeanCall[],
    ];
    for (let [i, j] = [0, 0]; removed[i] && added[j]; removed[i]!.weight < NEGLIGIBLE ? i++ : j++)
      match(removed[i]!, added[j]!);
    const priceOfAll = (rest: MeanCall[]): number => sum(rest.map((call) => call.weight * price(call)));
    split.calls = priceOfAll(added) - priceOfAll(removed);
  }
  const [was, now] = sides.map((runs) => mean(amountsUsed(resource, runs))) as [number, number];
  return rounded({
    unit: resource === COST ? "usd" : "tokens",
    ...split,
    other: now - was - sum(Object.values(split)),
  });
}

/** Averages the splits of several scenarios. The result is in tokens, unless every split is in dollars. */
export function pooledCostSplit(all: readonly PreparedRuns[]): CostSplit | undefined {
  const own = all.flatMap((prepared) => costSplitOf(prepared) ?? []);
  const hasTokens = ({ baseline, candidates }: PreparedRuns): boolean =>
    baseline.some(TOKENS.of) && candidates.some(TOKENS.of);
  const splits = own.every(({ unit }) => unit === "usd")
    ? own
    : all.filter(hasTokens).map((prepared) => costSplitOf(prepared, TOKENS)!);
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

/** Lists, for each model, the average first call, the average second call, and so on. */
function meanCalls(runs: readonly Run[]): Map<string, MeanCall[]> {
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
  const entries = [...byModel].map(([model, nth]): [string, MeanCall[]] => [
    model,
    nth.map((calls) => {
      const average = (kind: keyof TokenUsage): number => mean(calls.map(({ tokens }) => tokens[kind] ?? 0));
      const prompts = average("prompt_tokens");
      const caching: MeanCall["caching"] = [
        average("cached_tokens") / prompts,
        average("cache_write_tokens") / prompts,
      ];
      const [weight, position] = [calls.length / runs.length, mean(calls.map((call) => call.position))];
      return { prompts, outputs: average("completion_tokens"), caching, model, weight, position };
    }),
  ]);
  return new Map(entries);
}

/**
 * Pairs the calls of the two sides in order. If one side has extra calls, they are taken to be its last ones, unless
 * they fit far better elsewhere.
 */
function counterparts(before: readonly MeanCall[], after: readonly MeanCall[]): [MeanCall, MeanCall][] {
  const extra = Math.round(sum(after.map(({ weight }) => weight)) - sum(before.map(({ weight }) => weight)));
  if (extra < 0) return counterparts(after, before).map(([now, was]) => [was, now]);
  const gap = (was: MeanCall, now: MeanCall | undefined): number =>
    was.weight * (Math.abs(was.prompts - (now?.prompts ?? 0)) + Math.abs(was.outputs - (now?.outputs ?? 0)));
  let misfit = sum(before.map((was, i) => gap(was, after[i])));
  let best = { from: before.length, misfit: misfit / 2 };
  for (let i = before.length - 1; i >= 0; i--) {
    misfit += gap(before[i]!, after[i + extra]) - gap(before[i]!, after[i]);
    if (misfit < best.misfit) best = { from: i, misfit };
  }
  return before.flatMap((was, i): [MeanCall, MeanCall][] => {
    const now = after[i < best.from ? i : i + extra];
    return now ? [[was, now]] : [];
  });
}

function unmatched(calls: Iterable<MeanCall>): MeanCall[] {
  return [...calls].filter(({ weight }) => weight > NEGLIGIBLE).sort((a, b) => a.position - b.position);
}

function pricer(resource: Resource, { runs, policy }: PreparedRuns): (call: MeanCall) => number {
  if (resource !== COST) return ({ prompts, outputs }) => prompts + outputs;
  const rates = ratesInTraces(runs.filter(COST.of));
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

/**
 * Works out each model's price per token from the traces' own costs. It serves for models that the price table lacks.
 */
function ratesInTraces(runs: readonly Run[]): Map<string, number> {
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

/**
 * Returns what the change of one factor costs, averaged over every order in which the four factors could have changed.
 */
function contribution(
  factor: (typeof FACTORS)[number],
  was: MeanCall,
  now: MeanCall,
  price: (call: MeanCall) => number,
): number {
  if (String(was[factor]) === String(now[factor])) return 0;
  const others = FACTORS.filter((other) => other !== factor);
  let total = 0;
  for (let choice = 0; choice < 2 ** others.length; choice++) {
    const changed = others.filter((_, i) => choice & (1 << i));
    const start = { ...was, ...Object.fromEntries(changed.map((other) => [other, now[other]])) };
    total += ORDER_WEIGHTS[changed.length]! * (price({ ...start, [factor]: now[factor] }) - price(start));
  }
  return total;
}

function rounded(split: CostSplit): CostSplit {
  return { ...split, ...Object.fromEntries(PARTS.map((part) => [part, Number(split[part].toFixed(10)) || 0])) };
}
