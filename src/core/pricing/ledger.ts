import { showName } from "../display.js";
import { UserError } from "../errors.js";
import type { Spent } from "../schemas/report.js";
import type { Settings } from "../schemas/settings.js";
import { type AgentTrace, isAnsweredModelCall } from "../schemas/trace.js";
import { isFree, withCosts } from "./costs.js";

/** Counts what is spent, and says whether there is money for another run. */
export class Ledger {
  readonly spent: Spent = { replays: 0, live_runs: 0, cost_usd: 0, unpriced_runs: 0 };
  private reserved = 0;

  /** The reason why the amount spent is not known. It is unset while every cost is known. */
  private unknownCostReason?: string;

  constructor(
    private readonly budget = Number.POSITIVE_INFINITY,
    private readonly pricing?: Settings["pricing"],
  ) {}

  /** The money that is neither spent nor reserved for work in progress. */
  get remaining(): number {
    return this.budget - this.spent.cost_usd - this.reserved;
  }

  /** Returns the error to raise if there is a budget and runs like these have no known cost to count toward it. */
  budgetErrorFor(runs: readonly AgentTrace[]): UserError | undefined {
    const reason = runs.map((run) => whyUnpriced(run, this.pricing)).find(Boolean);
    return this.refusal(reason);
  }

  /** Reserves `estimate` while `work` runs. If that would exceed the budget, it skips `work` and returns undefined. */
  async withReserved<T>(estimate: number, work: () => Promise<T>): Promise<T | undefined> {
    const refusal = this.refusal(this.unknownCostReason);
    if (refusal) throw refusal;
    const committed = this.spent.cost_usd + this.reserved;
    if (committed >= this.budget || committed + estimate > this.budget * (1 + 1e-9)) return undefined;
    this.reserved += estimate;
    try {
      return await work();
    } finally {
      this.reserved -= estimate;
    }
  }

  spentSince(earlier: Spent): Spent {
    const entries = Object.entries(this.spent).map(([key, total]) => [
      key,
      Number((total - (earlier[key as keyof Spent] ?? 0)).toFixed(12)),
    ]);
    return Object.fromEntries(entries) as Spent;
  }

  addLiveRun(trace: AgentTrace): void {
    this.spent.live_runs++;
    this.pay(costOfRun(trace));
    const reason = whyUnpriced(trace, this.pricing);
    if (reason) this.spent.unpriced_runs++;
    this.unknownCostReason ??= reason;
  }

  addControlRun(trace: AgentTrace): void {
    this.addLiveRun(trace);
    this.spent.control_runs = (this.spent.control_runs ?? 0) + 1;
  }

  /** Counts a model call that agentdiff made itself, for the judge or for a simulated user. */
  addCall(role: "judge" | "user", cost: number | undefined): void {
    this.spent[`${role}_calls`] = (this.spent[`${role}_calls`] ?? 0) + 1;
    this.pay(cost ?? 0);
    if (cost !== undefined) return;
    this.spent[`unpriced_${role}_calls`] = (this.spent[`unpriced_${role}_calls`] ?? 0) + 1;
    this.unknownCostReason ??= `the ${role === "user" ? "simulated user" : role}'s cost is unknown. Add its model to [pricing]`;
  }

  /** Counts a cost that belongs to no run, in US dollars. */
  pay(cost: number): void {
    this.spent.cost_usd = Number((this.spent.cost_usd + cost).toFixed(12));
  }

  private refusal(reason: string | undefined): UserError | undefined {
    const isEnforceable = !reason || this.budget === Number.POSITIVE_INFINITY;
    return isEnforceable
      ? undefined
      : new UserError(`--budget cannot be kept, since ${reason}, or leave out --budget.`);
  }
}

/** Returns the known part of a run's cost: its total, or else the sum of the steps that have a cost. */
export function costOfRun({ total_tokens, steps }: AgentTrace): number {
  return (
    total_tokens?.estimated_cost_usd ?? steps.reduce((sum, { tokens }) => sum + (tokens?.estimated_cost_usd ?? 0), 0)
  );
}

function whyUnpriced(run: AgentTrace, pricing: Settings["pricing"]): string | undefined {
  const trace = withCosts(run, pricing);
  const calls = trace.steps.filter(isAnsweredModelCall);
  if (!calls.length || trace.total_tokens?.estimated_cost_usd !== undefined || isFree(trace, pricing)) return undefined;
  const model = calls.find(({ tokens }) => tokens && !tokens.estimated_cost_usd)?.metadata?.model;
  return typeof model === "string"
    ? `${showName(model)} has no price. Add it to [pricing], with 0 if it is free`
    : "the agent's model calls do not say what they used. Have the client ask for usage";
}
