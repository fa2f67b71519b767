// Renders the tables in which the user marks two rows to compare.

import { clip, showName, showNumber } from "../../../core/display.js";
import { type Content, type Html, html } from "../../../reporters/html/markup.js";
import { MEASURES } from "../../../reporters/html/measures.js";
import { badge, outcomeWord, table } from "../../../reporters/html/parts.js";
import type { History, ListedRun } from "../schema.js";
import { link } from "./frame.js";
import { TRENDS } from "./trends.js";

const AMOUNTS = ["tokens", "cost_usd", "latency_ms"] as const;

interface Choice {
  key: string;
  name: string;
  cells: Content[];
}

export function showOrUnknown(value: number | null | undefined, show: (value: number) => string): Content {
  return value === null || value === undefined ? html`<span class="muted">unknown</span>` : show(value);
}

export function showTime(time: string | null): string {
  return time?.slice(0, 19).replace("T", " ") ?? "unknown";
}

/** If `baseline` is given, the user marks only a candidate. The baseline need not be among `runs`. */
export function runTable(runs: readonly ListedRun[], showsScenarios: boolean, baseline?: ListedRun): Html {
  const columns = new Map<string, (run: ListedRun) => Content>();
  columns.set("run", ({ key, id }) => link("/run", { id: key }, html`<code>${clip(id, 24)}</code>`));
  if (showsScenarios)
    columns.set("scenario", ({ scenario }) =>
      link("/runs", { scenario, a: baseline?.key }, clip(showName(scenario), 32)),
    );
  if (runs.some(({ file }) => file)) columns.set("file", ({ file }) => clipStart(file ?? ""));
  if (runs.some(({ recorded_at }) => recorded_at))
    columns.set("time (UTC)", ({ recorded_at }) => showTime(recorded_at));
  columns.set("outcome", ({ success }) => badge(outcomeWord(success)));
  columns.set("tool calls", ({ tool_calls }) => showNumber(tool_calls));
  for (const key of AMOUNTS)
    columns.set(MEASURES[key].title.toLowerCase(), (run) => showOrUnknown(run[key], MEASURES[key].show));
  const choices = runs.map((run) => ({
    key: run.key,
    name: clip(run.id, 24),
    cells: [...columns.values()].map((cellOf) => cellOf(run)),
  }));
  return comparisonForm("runs", [...columns.keys()], choices, baseline?.key);
}

export function periodTable({ periods }: History): Html {
  const choices = periods.toReversed().map((period) => ({
    key: period.key,
    name: period.label,
    cells: [
      link("/runs", { period: period.key }, period.label),
      showNumber(period.runs),
      ...TRENDS.map(({ key, show }) => showOrUnknown(period[key]?.value, show)),
    ],
  }));
  return comparisonForm("periods", ["period", "runs", ...TRENDS.map(({ title }) => title.toLowerCase())], choices);
}

/** Cuts a path at its start, since its end says more. */
function clipStart(text: string, width = 28): string {
  return text.length > width ? `…${[...text].slice(1 - width).join("")}` : text;
}

/** By default, the newest row is marked as the candidate, and the one before it as the baseline. */
function comparisonForm(
  plural: string,
  header: readonly string[],
  choices: readonly Choice[],
  baseline?: string,
): Html {
  const sides = [
    { field: "a", role: "baseline", first: Math.min(1, choices.length - 1) },
    { field: "b", role: "candidate", first: 0 },
  ].slice(baseline === undefined ? 0 : 1);
  const rows = choices.map(({ key, name, cells }, i) => [
    ...cells,
    ...sides.map(
      ({ field, role, first }) =>
        html`<input type="radio" name="${field}" value="${key}" aria-label="${name} as the ${role}"${i === first && html` checked`}>`,
    ),
  ]);
  return html`<form action="/compare">
    ${baseline !== undefined && html`<input type="hidden" name="a" value="${baseline}">`}
    ${table(`The ${plural}`, [[...header, ...sides.map(({ role }) => role)], ...rows], "list")}
    <p class="submit"><button>Compare the marked ${plural}</button></p>
    </form>`;
}
