import { clip, counted, showName, showNumber } from "../../../core/display.js";
import type { FlameGraph } from "../../../core/schemas/figures.js";
import { flameGraph, flameLegend, tallyText } from "../../../reporters/html/flame.js";
import { type Content, html } from "../../../reporters/html/markup.js";
import { card, collapsible } from "../../../reporters/html/parts.js";
import type { History, ListedRun } from "../schema.js";
import { link, type Query, renderPage } from "./frame.js";
import { periodTable, runTable } from "./tables.js";
import { trendPlots } from "./trends.js";

const MAX_UNFOLDED_PERIODS = 8;

/** The page lists the runs of one scenario (`history`), those of one period (`period`), or all runs. */
interface RunsView {
  history: History | undefined;
  period: { key: string; label: string; scenario: string; runs: number; routes: FlameGraph } | undefined;
  /** The user has already chosen this run as the baseline of a comparison. */
  baseline: ListedRun | undefined;
  runs: readonly ListedRun[];
  total: number;
  onlyFailed: boolean;
  page: number;
  pages: number;
}

export function renderRunsPage(view: RunsView): string {
  const { history, period } = view;
  const title = period
    ? `${showName(period.scenario)}, ${period.label}`
    : history
      ? showName(history.name)
      : "All runs";
  const showsCharts = view.page === 1 && !view.baseline && !view.onlyFailed;
  return renderPage(title, [
    html`<h1>${title}</h1>`,
    history && html`<p class="muted">${tallyText(history)}</p>`,
    period && html`<p>${link("/runs", { scenario: period.scenario }, "All periods of this scenario")}</p>`,
    showsCharts && history && overTime(history),
    showsCharts &&
      period &&
      card(`Routes of ${period.routes.runs < period.runs ? "the newest " : ""}${tallyText(period.routes)}`, 2, [
        flameLegend(),
        flameGraph(period.routes),
      ]),
    runList(view),
  ]);
}

function overTime(history: History): Content {
  const { periods } = history;
  const summary = `${counted(periods.length, "period")}: open one for its routes, or compare two`;
  return card("Over time", 2, [
    trendPlots(periods),
    collapsible(summary, periodTable(history), periods.length <= MAX_UNFOLDED_PERIODS),
  ]);
}

function runList({ history, period, baseline, runs, total, onlyFailed, page, pages }: RunsView): Content {
  const here: Query = {
    scenario: history?.name,
    period: period?.key,
    a: baseline?.key,
    failed: onlyFailed ? 1 : undefined,
  };
  const to = (change: Query, text: string): Content => link("/runs", { ...here, ...change }, text);
  return card(counted(total, onlyFailed ? "failed run" : "run"), 2, [
    baseline &&
      html`<p class="callout">The baseline is <code>${clip(baseline.id, 40)}</code>. Mark a candidate, or ${to({ a: undefined }, "choose another baseline")}.</p>`,
    html`<p class="actions">
      ${onlyFailed ? to({ failed: undefined }, "Show all") : to({ failed: 1 }, "Show only the failed")}
      ${pages > 1 && html`<span class="muted">Page ${showNumber(page)} of ${showNumber(pages)}</span>`}
      ${page > 1 && to({ page: page - 1 }, "Newer")}
      ${page < pages && [to({ page: page + 1 }, "Older"), to({ page: pages }, "Oldest")]}
      </p>`,
    runs.length > 0 && runTable(runs, !history && !period, baseline),
  ]);
}
