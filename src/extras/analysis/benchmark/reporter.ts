import { clip, counted, listed, showDuration, showName, showNumber, showPercent } from "../../../core/display.js";
import type { RenderOptions } from "../../../reporters/options.js";
import { TerminalPage } from "../../../reporters/terminal-page.js";
import type { BenchmarkReport, MetricComparison } from "../schema.js";

/** With fewer runs than this on each side, chance alone puts one side ahead in every run more than 1 time in 20. */
const FEW_RUNS = 4;
const MAX_REASONS = 10;
const COLUMNS = [
  ["passes", "pass_rate", showPercent],
  ["steps", "steps", (count: number) => showNumber(count, 1)],
  ["wasted", "wasted_effort", showPercent],
  ["tokens", "tokens", (count: number) => showNumber(count, 0)],
  ["latency", "latency_ms", showDuration],
] as const;

export function renderBenchmark(
  { a, b, winner, tally, cases, unmatched }: BenchmarkReport,
  options: RenderOptions,
): string {
  const page = new TerminalPage(options);
  const outcome = winner === "tie" ? "It is a tie" : `${winner.toUpperCase()} wins`;
  page.heading(
    `${outcome}. Of ${counted(cases.length, "case")}, A won ${tally.a}, B won ${tally.b}, and ${tally.tie} tied.`,
  );
  page.paragraph(`A: ${a}`, 2);
  page.paragraph(`B: ${b}`, 2);
  page.blank();
  const columns = COLUMNS.filter(([, key]) => cases.some((one) => (one[key].a ?? one[key].b) !== null));
  const cell = (comparison: MetricComparison, side: "a" | "b", show: (value: number) => string): string =>
    (comparison[side] === null ? "unknown" : show(comparison[side])) + (comparison.winner === side ? "*" : " ");
  const rows = cases.flatMap((one) =>
    (["a", "b"] as const).map((side) => [
      side === "a" ? clip(showName(one.name), 26) : "",
      side.toUpperCase() + (one.winner === side ? " wins" : ""),
      ...columns.map(([, key, show]) => cell(one[key], side, show)),
    ]),
  );
  page.table([["case", "", ...columns.map(([label]) => `${label} `)], ...rows], 2);
  page.heading("Figures are means. * is better in every run, or by more than chance.", page.chalk.dim);
  const few = cases.filter(({ runs }) => Math.min(runs.a, runs.b) < FEW_RUNS).length;
  const withheld = cases.flatMap(({ name, withheld }) => (withheld ? `${showName(name)} is a tie. ${withheld}` : []));
  const blind = cases.filter((one) => one.winner !== "tie" && one.pass_rate[one.winner] === null).length;
  page.notes([
    ...withheld.slice(0, MAX_REASONS),
    ...(withheld.length > MAX_REASONS
      ? [`The JSON report has ${counted(withheld.length - MAX_REASONS, "more such tie")}.`]
      : []),
    ...(blind
      ? [`In ${counted(blind, "case")} the winner's success is unknown, so it is leaner and may not be right.`]
      : []),
    ...(few ? [`In ${counted(few, "case")} a side has under ${FEW_RUNS} runs, so a win may be luck.`] : []),
    ...(["a", "b"] as const)
      .filter((side) => unmatched[side].length)
      .map((side) => `Left out, since only ${side.toUpperCase()} has them: ${listed(unmatched[side].map(showName))}.`),
  ]);
  return page.toString();
}
