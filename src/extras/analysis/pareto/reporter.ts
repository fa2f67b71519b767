import { clipMiddle, counted, listed, showDollars, showName, showPercent } from "../../../core/display.js";
import { showEstimate } from "../../../reporters/figures.js";
import type { RenderOptions } from "../../../reporters/options.js";
import { TerminalPage } from "../../../reporters/terminal-page.js";
import type { ParetoReport } from "../schema.js";

const ROWS = 11;
const COLUMNS = 56;
/** If every agent is free, the cost axis is drawn around this amount. */
const FREE_PLOT_USD = 0.01;
const MARKS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

type Point = ParetoReport["points"][number];

export function renderPareto({ points, scenarios, best, cheapest }: ParetoReport, options: RenderOptions): string {
  const page = new TerminalPage(options);
  const markOf = (name: string | null): string => MARKS[points.findIndex((point) => point.name === name)] ?? "+";
  const conclusion =
    best === null
      ? "None has both a cost and a passing run."
      : best === cheapest
        ? `None passes more often than ${showName(best)}, or passes for less.`
        : `${showName(best)} passes most, and ${showName(cheapest!)} costs least of those that pass.`;
  page.heading(`On ${counted(scenarios.length, "scenario")}: ${conclusion}`);
  page.blank();
  const frontierLabelOf = ({ error, on_frontier, dominated_by, is_clear }: Point): string =>
    error
      ? "no result"
      : on_frontier
        ? "frontier"
        : dominated_by
          ? `${is_clear ? "" : "maybe "}under ${markOf(dominated_by)}`
          : "";
  page.table(
    [
      ["", "", "pass rate", "cost of a run", ""],
      ...points.map((point) => [
        markOf(point.name),
        clipMiddle(showName(point.name), 28),
        showEstimate(point.pass_rate, showPercent),
        showEstimate(point.cost_usd, showDollars),
        frontierLabelOf(point),
      ]),
    ],
    5,
  );
  const plotted = points.filter(({ on_frontier }) => on_frontier !== null);
  page.blank();
  if (plotted.length) for (const line of plotLines(plotted, markOf)) page.line(line, 2);
  page.heading('Ranges and bars are 95% intervals. "Under A": A passes as often, and costs no more.', page.chalk.dim);
  const namesWithout = (key: "cost_usd" | "pass_rate"): string =>
    listed(points.flatMap((point) => (point[key] || point.error ? [] : showName(point.name))));
  page.notes([
    ...points.flatMap(({ name, error }) => (error ? `${showName(name)}: ${error}` : [])),
    ...(namesWithout("cost_usd")
      ? [`Not plotted, since the cost of some run is unknown: ${namesWithout("cost_usd")}. Add the model to [pricing].`]
      : []),
    ...(namesWithout("pass_rate")
      ? [`Not plotted, since the runs record no success: ${namesWithout("pass_rate")}.`]
      : []),
  ]);
  return page.toString();
}

/** Cost is on a log scale, since models differ by factors. */
function plotLines(points: readonly Point[], markOf: (name: string) => string): string[] {
  const ends = points.flatMap(({ cost_usd }) => [cost_usd!.lower, cost_usd!.upper]);
  const paid = ends.some(Boolean) ? ends.filter(Boolean) : [FREE_PLOT_USD];
  // A cost of zero has no place on a log scale, so it is drawn at the left edge, apart from the rest.
  const [low, high] = [Math.min(...paid) / (ends.includes(0) ? 3 : 1.15), Math.max(...paid) * 1.15];
  const columnOf = (cost: number): number =>
    cost && Math.round(((COLUMNS - 1) * Math.log(cost / low)) / Math.log(high / low));
  const rowOf = (rate: number): number => Math.round((ROWS - 1) * (1 - rate));
  const grid = Array.from({ length: ROWS }, () => Array<string>(COLUMNS).fill(" "));
  for (const { pass_rate: rate, cost_usd: cost } of points) {
    for (let row = rowOf(rate!.upper); row <= rowOf(rate!.lower); row++) grid[row]![columnOf(cost!.value)] = "│";
    grid[rowOf(rate!.value)]!.fill("─", columnOf(cost!.lower), columnOf(cost!.upper) + 1);
  }
  for (const { name, pass_rate, cost_usd } of points) {
    const row = grid[rowOf(pass_rate!.value)]!;
    // A mark whose cell holds another mark moves to the right.
    row[[...row, " "].findIndex((cell, i) => i >= columnOf(cost_usd!.value) && !MARKS.includes(cell))] = markOf(name);
  }
  const [from, to] = [ends.includes(0) ? 0 : low, high].map(showDollars) as [string, string];
  const title = "cost, log scale";
  const gap = COLUMNS - from.length - to.length - title.length;
  return [
    ...grid.map((row, i) => `${(i % 5 ? "" : showPercent(1 - i / (ROWS - 1))).padStart(4)} ┤${row.join("")}`.trimEnd()),
    `     └${"─".repeat(COLUMNS)}`,
    `      ${from}${" ".repeat(gap >> 1)}${title}${" ".repeat(gap - (gap >> 1))}${to}`,
  ];
}
