import type { Spent } from "../model/report.js";
import { type AgentTrace, isAnsweredModelCall } from "../model/trace.js";

/** Counts what is spent, and says whether there is money for another run. */
export class Ledger {
  readonly spent: Spent = { replays: 0, live_runs: 0, cost_usd: 0, unpriced_runs: 0 };
  private reserved = 0;

  constructor(private readonly budget = Number.POSITIVE_INFINITY) {}

  /** Sets `estimate` aside while `work` runs. Undefined, with no work done, if that would go over the budget. */
  async within<T>(estimate: number, work: () => Promise<T>): Promise<T | undefined> {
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
    if (isUnpriced(trace)) this.spent.unpriced_runs++;
  }

  addControlRun(trace: AgentTrace): void {
    this.addLiveRun(trace);
    this.spent.control_runs = (this.spent.control_runs ?? 0) + 1;
  }

  addJudgeCall(cost: number | undefined): void {
    const { judge_calls = 0, unpriced_judge_calls = 0 } = this.spent;
    this.spent.judge_calls = judge_calls + 1;
    if (cost === undefined) this.spent.unpriced_judge_calls = unpriced_judge_calls + 1;
    else this.pay(cost);
  }

  private pay(cost: number): void {
    this.spent.cost_usd = Number((this.spent.cost_usd + cost).toFixed(12));
  }
}

/** As far as it is known. */
export function costOfRun({ total_tokens, steps }: AgentTrace): number {
  return (
    total_tokens?.estimated_cost_usd ?? steps.reduce((sum, { tokens }) => sum + (tokens?.estimated_cost_usd ?? 0), 0)
  );
}

export function isUnpriced({ total_tokens, steps }: AgentTrace): boolean {
  const callsModel = steps.some(isAnsweredModelCall);
  return callsModel && total_tokens?.estimated_cost_usd === undefined;
}
