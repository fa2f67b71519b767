import { showNumber } from "../display.js";
import type { Settings } from "../schemas/settings.js";
import type { AgentTrace, TokenUsage, TraceStep } from "../schemas/trace.js";
import { knownUsage } from "../usage.js";
import { costOf } from "./prices.js";

type Overrides = Settings["pricing"];

/** This metadata key marks a model call that agentdiff priced, so that a later reading prices it again. */
const PRICED_KEY = "priced_by_agentdiff";
/** Runs count as priced from one list if the ratios of their costs to the price table's agree within this factor. */
const SAME_LIST_FACTOR = 1.02;

/** Adds a cost to each model call that has none of its own, if its model has a price. */
export function withCosts(trace: AgentTrace, overrides: Overrides): AgentTrace {
  return repriced(trace, overrides, (step) => !hasOwnCost(step));
}

/** A run's cost as its trace states it (`own`), and as today's price table gives it (`table`). */
export interface Costs {
  own?: number;
  table?: number;
}

export function costsOf(given: AgentTrace, overrides: Overrides): Costs {
  const trace = withCosts(given, overrides);
  return {
    own: totalCost(trace),
    table: isAllModelCalls(trace) ? totalCost(pricedByTable(trace, overrides)) : undefined,
  };
}

/**
 * Tells whether the runs were priced alike. A trace's own cost comes from the prices of the day when it was made, and
 * those may have changed between runs.
 */
export function followOnePriceList(costs: readonly Costs[]): boolean {
  const [low, high] = rangeOfRatios(costs);
  return !(high > low * SAME_LIST_FACTOR);
}

/**
 * Prices runs for comparison. If their own costs come from different price lists, all are priced from today's table, so
 * that a change of prices does not look like a change in the agent.
 */
export function withComparableCosts(
  given: readonly AgentTrace[],
  overrides: Overrides,
): { traces: AgentTrace[]; note?: string } {
  const traces = given.map((trace) => withCosts(trace, overrides));
  const hasOwn = traces.some((trace) => trace.steps.some(hasOwnCost) || !isSumOfSteps(trace));
  const costs = hasOwn ? traces.map((trace) => costsOf(trace, overrides)) : [];
  if (followOnePriceList(costs)) return { traces };
  const [low, high] = rangeOfRatios(costs);
  return {
    traces: traces.map((trace) => pricedByTable(trace, overrides)),
    note: `The runs' own costs do not follow one price list: they are ${showNumber(low)} to ${showNumber(high)} times the table's. So all are priced from their tokens.`,
  };
}

function rangeOfRatios(costs: readonly Costs[]): [number, number] {
  const ratios = costs.map(({ own = Number.NaN, table = Number.NaN }) => own / table);
  return [
    ratios.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY),
    ratios.reduce((a, b) => Math.max(a, b), 0),
  ];
}

function pricedByTable(trace: AgentTrace, overrides: Overrides): AgentTrace {
  return repriced(withoutTotalCost(trace), overrides, () => true);
}

/**
 * Tells whether all of a run's model calls have a price of 0. A stored cost of 0 cannot show that: it means unknown.
 */
export function isFree({ steps }: AgentTrace, overrides: Overrides): boolean {
  return steps.some(modelOf) && !steps.some((step) => isPaidCall(step, overrides));
}

function isPaidCall(step: TraceStep, overrides: Overrides): boolean {
  if (!step.tokens || step.step_type !== "llm_call") return false;
  const model = modelOf(step);
  return Boolean(step.tokens.estimated_cost_usd) || !model || costOf(model, step.tokens, overrides) !== 0;
}

function totalCost(trace: AgentTrace): number | undefined {
  return trace.total_tokens?.estimated_cost_usd;
}

function hasOwnCost({ tokens, metadata }: TraceStep): boolean {
  return Boolean(tokens?.estimated_cost_usd) && !metadata?.[PRICED_KEY];
}

function modelOf({ step_type, tokens, metadata }: TraceStep): string | undefined {
  return step_type === "llm_call" && tokens && typeof metadata?.model === "string" ? metadata.model : undefined;
}

function sumOf(steps: readonly TraceStep[], key: keyof TokenUsage): number {
  return steps.reduce((total, { tokens }) => total + (tokens?.[key] ?? 0), 0);
}

function isSumOfSteps(trace: AgentTrace): boolean {
  const total = totalCost(trace);
  return total !== undefined && Math.abs(total - sumOf(trace.steps, "estimated_cost_usd")) <= total * 1e-6;
}

/** Tells whether the run has a cost, and all its tokens belong to model calls that name their model. */
function isAllModelCalls(trace: AgentTrace): boolean {
  const { steps, total_tokens } = trace;
  return (
    totalCost(trace) !== undefined &&
    sumOf(steps, "total_tokens") === total_tokens?.total_tokens &&
    steps.every((step) => !step.tokens || modelOf(step))
  );
}

function withoutTotalCost(trace: AgentTrace): AgentTrace {
  return { ...trace, total_tokens: withCost(trace.total_tokens!, undefined) };
}

function repriced(trace: AgentTrace, overrides: Overrides, shouldPrice: (step: TraceStep) => boolean): AgentTrace {
  if (!trace.total_tokens || !trace.steps.some(modelOf)) return trace;
  let isChanged = false;
  const steps = trace.steps.map((step) => {
    const model = modelOf(step);
    if (!model || !shouldPrice(step)) return step;
    const cost = costOf(model, step.tokens!, overrides) || undefined;
    if (cost === step.tokens!.estimated_cost_usd) return step;
    isChanged = true;
    const metadata = Object.assign({ [PRICED_KEY]: true }, step.metadata);
    return Object.assign({}, step, { tokens: withCost(step.tokens!, cost), metadata });
  });
  if (!isChanged && totalCost(trace) !== undefined) return trace;
  if (totalCost(trace) !== undefined && !isSumOfSteps(trace)) return trace;
  // A sum that leaves out a call, or tokens that only the run's total counts, would look like a saving.
  const isComplete =
    steps.every((step) => !isPaidCall(step, overrides) || step.tokens!.estimated_cost_usd) &&
    sumOf(steps, "total_tokens") >= (trace.total_tokens?.total_tokens ?? 0);
  const total_tokens = withCost(trace.total_tokens ?? {}, isComplete ? sumOf(steps, "estimated_cost_usd") : undefined);
  return { ...trace, steps, total_tokens };
}

function withCost(tokens: TokenUsage, estimated_cost_usd: number | undefined): TokenUsage | undefined {
  return knownUsage(Object.assign({}, tokens, { estimated_cost_usd }));
}
