// This module plots each run's cost, tokens, latency and steps against the band that was learned from the baseline.

import { clip, counted } from "../../core/display.js";
import type { LearnedBand, Report, RunFigures, RunTotals } from "../../core/schemas/report.js";
import { type Content, type Html, html } from "./markup.js";
import { MEASURES } from "./measures.js";
import { collapsible, outcomeWord, percent, table, ticksTo } from "./parts.js";

const LANE = 46;
const KEYS = Object.keys(MEASURES) as (keyof RunTotals)[];
/** The axis covers at most this multiple of the highest run, since a band from few runs can be very wide. */
const MAX_HEADROOM = 2;
const USELESS_HEADROOM = 100;

type Side = readonly [name: string, runs: readonly RunFigures[]];

export function bands(report: Report): Content[] {
  const sides: Side[] = [
    ["baseline", report.baseline_runs],
    ["candidate", report.candidate_runs],
  ];
  const keys = KEYS.filter((key) => sides.some(([, runs]) => runs.some((run) => run[key] !== null)));
  const plots = keys.map((key) =>
    plot(
      key,
      sides,
      report.bands.find(({ measure }) => measure === key),
    ),
  );
  const key = (success: boolean | null): Html =>
    html`<span><svg width="14" height="14" aria-hidden="true"><svg class="mark" x="7" y="7">${shape(success)}</svg></svg>${outcomeWord(success)}</span>`;
  const rows = sides.flatMap(([side, runs]) =>
    runs.map((run) => [
      `${side} ${clip(run.id, 40)}`,
      outcomeWord(run.success),
      ...keys.map((key) => (run[key] === null ? "unknown" : MEASURES[key].show(run[key]))),
    ]),
  );
  return [
    html`<p class="legend">${[true, false, null].map(key)}
      ${report.bands.length > 0 && html`<span>The shaded band is what the baseline allows. The dashed line is its usual run. Cost is also compared step by step, which is not plotted.</span>`}</p>`,
    html`<div class="plots">${plots}</div>`,
    collapsible("As a table", table("Runs", [["run", "outcome", ...keys.map((key) => MEASURES[key].title)], ...rows])),
  ];
}

function shape(success: boolean | null): Html {
  return success === false
    ? html`<path class="failed" d="M-4-4l8 8m0-8l-8 8"/>`
    : html`<circle class="${outcomeWord(success)}" r="4"/>`;
}

function plot(key: keyof RunTotals, sides: readonly Side[], band: LearnedBand | undefined): Html {
  const { title, show, isWhole } = MEASURES[key];
  const all = sides.flatMap(([, runs]) => runs);
  const highest = all.reduce((most, run) => Math.max(most, run[key] ?? 0), 0);
  const ticks = ticksTo(1.03 * Math.min(Math.max(highest, band?.upper ?? 0), highest * MAX_HEADROOM), 4, isWhole);
  const x = (value: number): string => percent(Math.min(1, value / ticks.at(-1)!));
  const height = LANE * sides.length;
  const lanes = sides.map(([side, runs], lane) => {
    const marks = runs.map((run, i) => {
      // Steps of the golden ratio spread equal runs evenly over the lane.
      const y = Math.round(lane * LANE + 8 + ((0.5 + i * 0.618) % 1) * (LANE - 16));
      return (
        run[key] !== null &&
        html`<svg class="mark" x="${x(run[key])}" y="${y}"><title>${clip(run.id, 40)}: ${show(run[key])}</title>${shape(run.success)}</svg>`
      );
    });
    return html`<text class="end" x="-8" y="${lane * LANE + LANE / 2 + 4}">${side}</text>${marks}`;
  });
  const unknown = all.filter((run) => run[key] === null).length;
  const notes = [
    band &&
      `usually ${show(band.usual)}, ${band.upper > highest * USELESS_HEADROOM ? "too varied for a useful limit" : `at most ${show(band.upper)}`}`,
    unknown && `unknown in ${counted(unknown, "run")}`,
  ];
  return html`<figure><figcaption><b>${title}</b> ${notes.filter(Boolean).join("; ")}</figcaption>
    <svg class="plot" height="${height + 20}" role="img" aria-label="${title} of each run">
    ${band && html`<rect class="band" width="${x(band.upper)}" height="${height}"/>`}
    ${ticks.map((tick) => html`<line x1="${x(tick)}" x2="${x(tick)}" y2="${height}"/><text x="${x(tick)}" y="${height + 15}">${tick ? show(tick) : 0}</text>`)}
    <line x2="100%" y1="${LANE}" y2="${LANE}"/>
    ${band && html`<line class="usual" x1="${x(band.usual)}" x2="${x(band.usual)}" y2="${height}"/>`}
    ${lanes}
    </svg></figure>`;
}
