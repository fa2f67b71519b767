import { showAgainstLimit, showDollars, showName, showNumber } from "../core/display.js";
import type { Results, ScenarioResult } from "../core/schemas/results.js";
import { failureLine, spentLine } from "./check-details.js";
import { statisticsRows } from "./figures.js";
import { judgeRows, lowestScoreLine } from "./judge.js";
import type { RenderOptions } from "./options.js";
import { TerminalPage } from "./terminal-page.js";

export function renderResults(results: Results, options: RenderOptions): string {
  const page = new TerminalPage(options);
  page.heading(`${results.status.toUpperCase()}  ${results.summary}`, page.statusPaint(results.status));
  for (const scenario of results.scenarios) {
    const { name, status, error, statistics, cost_per_correct_usd: cost, failures, attribution, judge } = scenario;
    page.blank();
    page.labelled(`${status.toUpperCase()} ${showName(name)}`, error ?? tally(scenario), 0, page.statusPaint(status));
    if (error) continue;
    const [, ...figures] = statisticsRows([statistics]);
    const rows = [
      ...figures,
      ...(cost ? [["cost per correct", showDollars(cost)]] : []),
      ...(judge ? judgeRows(judge) : []),
    ];
    const width = Math.max(16, ...rows.map(([label]) => label!.length)) + 2;
    for (const [label, value] of rows) page.line(`${label!.padEnd(width)}${value}`, 2);
    for (const failure of failures) page.paragraph(failureLine(failure, statistics.runs), 2, page.chalk.yellow, 2);
    if (judge && (judge.alpha !== null || !judge.reliable))
      page.paragraph(judge.explanation, 2, judge.reliable ? String : page.chalk.yellow, 2);
    if (judge && judge.lowest.score < judge.min_score) page.paragraph(lowestScoreLine(judge), 2, String, 2);
    if (attribution) page.paragraph(attribution.explanation, 2, String, 2);
  }
  page.heading("Ranges are 95% intervals. pass^k is the chance that k runs all pass.", page.chalk.dim);
  page.paragraph(spentLine(results.spent));
  return page.toString();
}

function tally({ runs, threshold, status }: ScenarioResult): string {
  const passes = runs.filter(({ success }) => success).length;
  const count = `${showNumber(passes)} of ${showNumber(runs.length)} runs did the task`;
  if (status !== "fail") return `${count}.`;
  return `${count}: ${showAgainstLimit((100 * passes) / runs.length, 100 * threshold, 0)}%, under the threshold of ${showNumber(100 * threshold)}%.`;
}
