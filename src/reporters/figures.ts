import { showDollars, showDuration, showNumber, showPercent, showPercentChange } from "../core/display.js";
import type { MultiAgentFigures } from "../core/schemas/figures.js";
import type { Report, RunStatistics } from "../core/schemas/report.js";
import type { Estimate } from "../core/statistics/intervals.js";

const SHOWN_K = 3;

/** Returns a header row, then a row for each figure that either side has. */
export function figureRows(report: Report): string[][] {
  const {
    baseline_totals: before,
    candidate_totals: after,
    baseline_statistics: baseline,
    candidate_statistics: candidate,
  } = report;
  if (baseline.runs + candidate.runs > 2)
    return [["mean (95% interval)", "baseline", "candidate"], ...statisticsRows([baseline, candidate])];
  const row = (
    label: string,
    a: number | null,
    b: number | null,
    show: (value: number) => string,
    change: string,
  ): string[][] =>
    a || b ? [[label, ...[a, b].map((value) => (value === null ? "unknown" : show(value))), change]] : [];
  const percent = (change: number | null): string => (change === null ? "" : showPercentChange(change));
  return [
    ["", "baseline", "candidate", "change"],
    ...row("steps", before.steps, after.steps, showNumber, `TDI ${showNumber(report.trajectory_divergence_index, 3)}`),
    ...row("wasted effort", report.baseline_wei, report.candidate_wei, showNumber, ""),
    ...row(
      "recovery steps",
      report.baseline_recovery_steps,
      report.candidate_recovery_steps,
      showNumber,
      `ratio ${showNumber(report.recovery_step_ratio)}`,
    ),
    ...row("tokens", before.tokens, after.tokens, showNumber, percent(report.token_delta_percentage)),
    ...row("cost", before.cost_usd, after.cost_usd, showDollars, percent(report.cost_delta_percentage)),
    ...row("latency", before.latency_ms, after.latency_ms, showDuration, percent(report.latency_delta_percentage)),
    ...multiAgentRows([baseline, candidate]).map((cells) => [...cells, ""]),
  ];
}

/** Returns a row for each figure that any side has, with a column for each side. */
export function statisticsRows(sides: readonly RunStatistics[]): string[][] {
  const row = (
    label: string,
    key: "pass_rate" | "tokens" | "cost_usd" | "latency_ms",
    show: (value: number) => string,
  ): string[][] => {
    return sides.some((side) => side[key]) ? [[label, ...sides.map((side) => showEstimate(side[key], show))]] : [];
  };
  const k = Math.min(SHOWN_K, ...sides.map((side) => side.pass_hat_k.length));
  return [
    ["runs", ...sides.map((side) => showNumber(side.runs))],
    ...row("pass rate", "pass_rate", showPercent),
    ...(k > 1 ? [[`pass^${k}`, ...sides.map((side) => showPercent(side.pass_hat_k[k - 1]!))]] : []),
    ...row("tokens", "tokens", (count) => showNumber(count, 0)),
    ...row("cost", "cost_usd", showDollars),
    ...row("latency", "latency_ms", showDuration),
    ...multiAgentRows(sides),
  ];
}

function multiAgentRows(sides: readonly RunStatistics[]): string[][] {
  const teams = sides.map((side) => side.multi_agent);
  const row = (label: string, of: (team: MultiAgentFigures) => number | null, show = showPercent): string[][] => {
    const values = teams.map((team) => (team ? of(team) : null));
    return values.some((value) => value !== null)
      ? [[label, ...values.map((value) => (value === null ? "unknown" : show(value)))]]
      : [];
  };
  return [
    ...row("agents", (team) => team.agents.length, showNumber),
    ...row("delegation accuracy", (team) => team.delegation_accuracy),
    ...row("hand-off fidelity", (team) => team.handoff_fidelity),
    ...row("redundancy rate", (team) => team.redundancy_rate),
    ...row("cascade failure depth", (team) => team.cascade_failure_depth, showNumber),
    ...row("communication efficiency", (team) => team.communication_efficiency),
  ];
}

export function showEstimate(estimate: Estimate | null, show: (value: number) => string): string {
  if (!estimate) return "unknown";
  const [value, lower, upper] = [estimate.value, estimate.lower, estimate.upper].map((end) => show(end));
  return lower === upper ? value! : `${value} (${lower}-${upper})`;
}
