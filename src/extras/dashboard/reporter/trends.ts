// Plots a scenario's figures over time. Periods are evenly spaced, since runs come in bursts.

import { clip, counted, showPercent } from "../../../core/display.js";
import { showEstimate } from "../../../reporters/figures.js";
import { type Content, type Html, html } from "../../../reporters/html/markup.js";
import { MEASURES, type Measure } from "../../../reporters/html/measures.js";
import { percent, ticksTo } from "../../../reporters/html/parts.js";
import type { Period, PeriodFigures } from "../schema.js";

const HEIGHT = 130;
const LABEL_WIDTH = 19;

export interface Trend extends Measure {
  key: "pass_rate" | "cost_usd" | "tokens" | "latency_ms";
}

export const TRENDS: readonly Trend[] = [
  { key: "pass_rate", title: "Pass rate", show: showPercent },
  ...(["cost_usd", "latency_ms", "tokens"] as const).map((key) => ({ key, ...MEASURES[key] })),
];

/** Counts the runs that record a figure. */
export function knownRuns(figures: PeriodFigures, key: Trend["key"]): number {
  return key === "pass_rate" ? figures.passed + figures.failed : (figures[key]?.runs ?? 0);
}

export function trendPlots(periods: readonly Period[]): Html {
  const isKnown = ({ key }: Trend): boolean => periods.some((period) => period[key]);
  const unknown = TRENDS.filter((trend) => !isKnown(trend)).map(({ title }) => title.toLowerCase());
  return html`<div class="plots">${TRENDS.filter(isKnown).map((trend) => plot(periods, trend))}</div>
    ${unknown.length > 0 && html`<p class="muted">No run records these: ${unknown.join(", ")}.</p>`}`;
}

export function sparkline(periods: readonly Period[], { key }: Trend): Content {
  if (periods.length < 2) return undefined;
  const top = key === "pass_rate" ? 1 : highest(periods.map((period) => period[key]?.value));
  return html`<svg class="spark" viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">${curve(periods, key, top)}</svg>`;
}

function highest(values: readonly (number | undefined)[]): number {
  return values.reduce<number>((most, value) => Math.max(most, value ?? 0), 0);
}

const xFraction = (i: number, count: number): number => Number(((i + 0.5) / count).toFixed(4));
const yFraction = (value: number, top: number): number => Number((1 - value / top).toFixed(4));

/** The curve has a gap at each period whose figure is unknown. */
function curve(periods: readonly Period[], key: Trend["key"], top: number): Html {
  const moves = periods.map(({ [key]: figure }, i) =>
    figure
      ? `${periods[i - 1]?.[key] ? "L" : "M"}${xFraction(i, periods.length)} ${yFraction(figure.value, top)}h0`
      : "",
  );
  return html`<path class="curve" d="${moves}"/>`;
}

function plot(periods: readonly Period[], { key, title, show, isWhole }: Trend): Html {
  const top = highest(periods.flatMap(({ [key]: figure }) => [figure?.value, figure?.upper]));
  const ticks = key === "pass_rate" ? [0, 0.5, 1] : ticksTo(top, 4, isWhole);
  const y = (value: number): number => Number((HEIGHT * yFraction(value, ticks.at(-1)!)).toFixed(1));
  const points = periods.map((period, i): Content => {
    const { [key]: figure, label } = period;
    if (!figure) return undefined;
    const x = percent(xFraction(i, periods.length));
    return html`<g><title>${label}: ${showEstimate(figure, show)}, ${counted(knownRuns(period, key), "run")}</title>
      <line class="range" x1="${x}" x2="${x}" y1="${y(figure.lower)}" y2="${y(figure.upper)}"/>
      <circle class="point" cx="${x}" cy="${y(figure.value)}" r="3"/></g>`;
  });
  const [first, last] = endLabels(periods[0]!.label, periods.at(-1)!.label);
  const caption = key === "pass_rate" ? "with its 95% interval" : "of the mean run, with the middle 80% of runs";
  return html`<figure><figcaption><b>${title}</b> ${caption}</figcaption>
    <svg class="plot trend" height="${HEIGHT + 22}" role="img" aria-label="${title} over time">
    ${ticks.map((tick) => html`<line x2="100%" y1="${y(tick)}" y2="${y(tick)}"/><text class="end" x="-8" y="${y(tick) + 4}">${tick ? show(tick) : 0}</text>`)}
    <svg height="${HEIGHT}" viewBox="0 0 1 1" preserveAspectRatio="none">${curve(periods, key, ticks.at(-1)!)}</svg>
    ${points}
    ${periods.length > 1 && html`<text class="start" y="${HEIGHT + 17}">${first}</text>`}
    <text class="${periods.length > 1 && "end"}" x="${periods.length > 1 ? "100%" : "50%"}" y="${HEIGHT + 17}">${last}</text>
    </svg></figure>`;
}

/**
 * Returns the labels for the two ends of the time axis. If both are paths, the folders that they share are left out.
 */
function endLabels(first: string, last: string): string[] {
  let shared = 0;
  while (shared < first.length && first[shared] === last[shared]) shared++;
  const from = first.slice(0, shared).search(/[^/\\]*$/);
  return [first, last].map((label) => clip(label.slice(from), LABEL_WIDTH));
}
