import { showDollars, showDuration, showNumber } from "../../core/display.js";
import type { RunTotals } from "../../core/schemas/report.js";

export interface Measure {
  title: string;
  show(value: number): string;
  isWhole?: boolean;
}

export const MEASURES: Record<keyof RunTotals, Measure> = {
  cost_usd: { title: "Cost", show: showDollars },
  tokens: { title: "Tokens", show: (count) => showNumber(count, 0), isWhole: true },
  latency_ms: { title: "Latency", show: showDuration },
  steps: { title: "Steps", show: (count) => showNumber(count, 1), isWhole: true },
};
