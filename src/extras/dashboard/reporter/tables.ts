// Renders the tables in which the user marks two rows to compare.

import { clip, clipStart, counted, showName, showNumber } from "../../../core/display.js";
import { type Content, type Html, html } from "../../../reporters/html/markup.js";
import { MEASURES } from "../../../reporters/html/measures.js";
import { badge, outcomeWord, table } from "../../../reporters/html/parts.js";
import type { History, ListedRun, PeriodFigures } from "../schema.js";
import { link } from "./frame.js";
import { knownRuns, TRENDS, type Trend } from "./trends.js";

const AMOUNTS = ["tokens", "cost_usd", "latency_ms"] as const;

interface Choice {
  key: string;
  name: string;
  scenario?: string;
  cells: Content[];
}

function showOrUnknown(value: number | null | undefined, show: (value: number) => string): Content {
  return value === null || value === undefined ? html`<span class="muted">unknown</span>` : show(value);
}

/** Shows a figure with the runs that it is of, so that it is never read as one of other runs. */
export function showFigure(figures: PeriodFigures, { key, show }: Trend): Content {
  const [figure, known] = [figures[key], knownRuns(figures, key)];
  if (!figure) return showOrUnknown(null, show);
  if (key === "pass_rate")
    return html`${show(figure.value)} <span class="muted">(${showNumber(figures.passed)} of ${showNumber(known)})</span>`;
  return [show(figure.value), known < figures.runs && html` <span class="muted">(of ${counted(known, "run")})</span>`];
}

export function showTime(time: string | null): string {
  return time?.slice(0, 19).replace("T", " ") ?? "unknown";
}

/** If `baseline` is given, the user marks only a candidate. The baseline need not be among `runs`. */
export function runTable(runs: readonly ListedRun[], showsScenarios: boolean, baseline?: ListedRun): Html {
  const columns = new Map<string, (run: ListedRun) => Content>();
  columns.set("run", ({ key, id }) => link("/run", { id: key }, html`<code>${clip(id, 24)}</code>`));
  columns.set("outcome", ({ success }) => badge(outcomeWord(success)));
  if (showsScenarios)
    columns.set("scenario", ({ scenario }) =>
      wrapping(link("/runs", { scenario, a: baseline?.key }, clip(showName(scenario), 32))),
    );
  if (runs.some(({ file }) => file)) columns.set("file", ({ file }) => wrapping(clipStart(file ?? "", 28)));
  if (runs.some(({ recorded_at }) => recorded_at))
    columns.set("time (UTC)", ({ recorded_at }) => wrapping(showTime(recorded_at)));
  columns.set("tool calls", ({ tool_calls }) => showNumber(tool_calls));
  for (const key of AMOUNTS)
    columns.set(MEASURES[key].title.toLowerCase(), (run) => showOrUnknown(run[key], MEASURES[key].show));
  const choices = runs.map((run) => ({
    key: run.key,
    name: clip(run.id, 24),
    scenario: run.scenario,
    cells: [...columns.values()].map((cellOf) => cellOf(run)),
  }));
  return comparisonForm("runs", [...columns.keys()], choices, baseline?.key);
}

/** This content takes a second line if the table would otherwise be too wide. */
function wrapping(content: Content): Html {
  return html`<span class="wrapping">${content}</span>`;
}

export function periodTable({ periods }: History): Html {
  const choices = periods.toReversed().map((period) => ({
    key: period.key,
    name: period.label,
    cells: [
      link("/runs", { period: period.key }, period.label),
      showNumber(period.runs),
      ...TRENDS.map((trend) => showFigure(period, trend)),
    ],
  }));
  return comparisonForm("periods", ["period", "runs", ...TRENDS.map(({ title }) => title.toLowerCase())], choices);
}

/**
 * By default, the newest row is marked as the candidate, and the one before it of its scenario as the baseline. The
 * marks follow the row's name, so that they stay in sight however wide the table is.
 */
function comparisonForm(
  plural: string,
  [firstTitle, ...titles]: readonly string[],
  choices: readonly Choice[],
  baseline?: string,
): Html {
  const previous = choices.findIndex(({ scenario }, i) => i > 0 && scenario === choices[0]!.scenario);
  const sides = [
    { field: "a", role: "baseline", first: previous > 0 ? previous : Math.min(1, choices.length - 1) },
    { field: "b", role: "candidate", first: 0 },
  ].slice(baseline === undefined ? 0 : 1);
  const rows = choices.map(({ key, name, cells: [firstCell, ...cells] }, i) => [
    firstCell,
    ...sides.map(
      ({ field, role, first }) =>
        html`<input type="radio" name="${field}" value="${key}" aria-label="${name} as the ${role}"${i === first && html` checked`}>`,
    ),
    ...cells,
  ]);
  return html`<form action="/compare">
    ${baseline !== undefined && html`<input type="hidden" name="a" value="${baseline}">`}
    ${table(`The ${plural}`, [[firstTitle, ...sides.map(({ role }) => role), ...titles], ...rows], "list")}
    <p class="submit"><button>Compare the marked ${plural}</button></p>
    </form>`;
}
