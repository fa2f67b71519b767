import { counted, listed, showName, showNumber } from "../../../core/display.js";
import { type Content, html } from "../../../reporters/html/markup.js";
import { card, table } from "../../../reporters/html/parts.js";
import type { Dashboard, History } from "../schema.js";
import { link, renderPage } from "./frame.js";
import { runTable, showOrUnknown } from "./tables.js";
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
  const row = ({ name, runs, periods }: History): Content[] => [
    link("/runs", { scenario: name }, showName(name)),
    showNumber(runs),
    ...trends.map((trend) => [showOrUnknown(periods.at(-1)![trend.key]?.value, trend.show), sparkline(periods, trend)]),
  ];
  const header = ["scenario", "runs in all", ...trends.map(({ title }) => title.toLowerCase())];
  return renderPage("Overview", [
    heading,
    card("Scenarios", 2, [
      html`<p class="muted">Each figure is that of the newest period. The line beside it is its history.</p>`,
      table("Scenarios", [header, ...scenarios.map(row)], "list"),
    ]),
    scenarios.length === 1 && card("Over time", 2, [trendPlots(scenarios[0]!.periods)]),
    card("Newest runs", 2, [runTable(newest_runs, true)]),
  ]);
}
