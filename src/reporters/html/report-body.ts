// This module renders the body of a scenario's or a suite's report, starting with its verdict.

import { showName } from "../../core/display.js";
import type { Report, ScenarioReport, SuiteReport } from "../../core/schemas/report.js";
import { causeInBrief, closingLines, failureLines } from "../check-details.js";
import type { CommandRenderOptions } from "../options.js";
import { shellWord } from "../safe-text.js";
import { briefLine } from "../suite.js";
import { findings, gateChanges } from "./findings.js";
import { type Content, type Html, html } from "./markup.js";
import { badge, card, foldTarget, paragraphs } from "./parts.js";
import { cause, scenario } from "./scenario.js";

const MARKS = { pass: "✓", inconclusive: "?", fail: "✕", error: "!" } as const;

export function reportBody(report: Report | SuiteReport, { next }: CommandRenderOptions): Content {
  const isSuite = report.kind === "agentdiff_suite_report";
  return [
    html`<header class="verdict ${report.status}"><h1>${badge(report.status)} ${report.summary}</h1>
      ${isSuite && report.scenarios.length > 1 && index(report)}
      ${isSuite && paragraphs(closingLines(report), "muted")}</header>`,
    gateChanges(report.gate_changes ?? []),
    isSuite ? suite(report) : scenario(report, { id: "run", level: 2, share: 1 }),
    next &&
      card(`Next, ${next.purpose}`, 2, [html`<pre class="command">${next.command.map(shellWord).join(" ")}</pre>`]),
  ];
}

function index({ scenarios }: SuiteReport): Html {
  const links = scenarios.map(
    ({ name, status }, i) =>
      html`<a class="badge ${status}" href="#s${i}" title="${status}">${MARKS[status]} ${showName(name)}</a>`,
  );
  return html`<nav class="index" aria-label="Scenarios">${links}</nav>`;
}

function suite(report: SuiteReport): Content {
  const { scenarios } = report;
  const isNotable = ({ status, warnings }: ScenarioReport): boolean => status !== "pass" || warnings.length > 0;
  // Scenarios that need attention get most of the page.
  const weightOf = (one: ScenarioReport): number => (isNotable(one) ? 10 : 1);
  const total = scenarios.reduce((all, one) => all + weightOf(one), 0);
  const firstCompared = scenarios.find((one) => one.kind !== "agentdiff_error" && isNotable(one));
  return [
    findings(report, 2),
    paragraphs(report.notes, "note"),
    scenarios.map((one, i) => {
      const isOpen = one === firstCompared || scenarios.length === 1;
      return html`<details class="scenario"${isOpen && html` open`}>
        <summary>${badge(one.status)}<h2>${showName(one.name)}</h2><span class="muted">${brief(one)}</span></summary>
        ${foldTarget(`s${i}`)}
        ${one.kind === "agentdiff_report" ? scenario(one, { id: `s${i}`, level: 3, share: weightOf(one) / total }) : withoutComparison(one)}
        </details>`;
    }),
  ];
}

function brief(one: ScenarioReport): string {
  if (one.status !== "pass" || one.warnings.length) return briefLine(one);
  return one.replayed ? "Passed by replay." : [one.summary, causeInBrief(one)].filter(Boolean).join(" ");
}

function withoutComparison(one: Exclude<ScenarioReport, { kind: "agentdiff_report" }>): Content {
  const details: Html[] = (("details" in one && one.details) || []).map((line) => html`<pre>${line}</pre>`);
  return [
    one.status === "error" && card("Could not run", 3, [paragraphs([one.summary, ...failureLines(one)]), details]),
    findings(one, 3),
    cause(one.went_live === one.summary ? { causes: one.causes } : one, 3),
  ];
}
