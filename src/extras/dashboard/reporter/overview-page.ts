import { counted, listed, showName, showNumber } from "../../../core/display.js";
import { type Content, html } from "../../../reporters/html/markup.js";
import { card, table } from "../../../reporters/html/parts.js";
import type { Dashboard, History, Period } from "../schema.js";
import { link, renderPage } from "./frame.js";
import { runTable, showFigure } from "./tables.js";
import { sparkline, TRENDS, trendPlots } from "./trends.js";

export function renderOverviewPage({ sources, runs, scenarios, newest_runs }: Dashboard): string {
  const heading = html`<h1>${counted(runs, "run")} of ${counted(scenarios.length, "scenario")}</h1>
    <p class="muted">From ${listed(sources)}. Reload to see new runs.</p>`;
  if (!runs)
    return renderPage("Overview", [
      heading,
      card("No run yet", 2, [
        html`<p>Make some with <code>agentdiff run</code>, or name a baseline or a result file.</p>`,
      ]),
    ]);
  const trends = TRENDS.filter(({ key }) => key !== "tokens" || !scenarios.every(({ cost_usd }) => cost_usd));
  const row = (history: History): Content[] => {
    const { name, periods } = history;
    const newest = periods.at(-1)!;
    return [
      link("/runs", { scenario: name }, showName(name)),
      showNumber(history.runs),
      ...trends.map((trend) => [showFigure(history, trend), sparkline(periods, trend)]),
      link("/runs", { period: newest.key }, outcomeOf(newest)),
    ];
  };
  const header = ["scenario", "runs", ...trends.map(({ title }) => title.toLowerCase()), "newest period"];
  return renderPage("Overview", [
    heading,
    card("Scenarios", 2, [
      html`<p class="muted">Each figure is of all the runs. The line beside it goes from period to period.</p>`,
      table("Scenarios", [header, ...scenarios.map(row)], "list"),
    ]),
    scenarios.length === 1 && card("Over time", 2, [trendPlots(scenarios[0]!.periods)]),
    card("Newest runs", 2, [runTable(newest_runs, true)]),
  ]);
}

function outcomeOf({ runs, passed, failed }: Period): string {
  return passed + failed ? `${showNumber(passed)} of ${showNumber(passed + failed)} passed` : counted(runs, "run");
}
