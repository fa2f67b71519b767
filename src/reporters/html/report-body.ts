// This module renders the body of a scenario's or a suite's report, starting with its verdict.

import { counted, showName } from "../../core/display.js";
import type { Report, ScenarioReport, SuiteReport } from "../../core/schemas/report.js";
import type { WhyReport } from "../../core/schemas/why-report.js";
import { causeInBrief, closingLines, failureLines } from "../check-details.js";
import type { CommandRenderOptions } from "../options.js";
import { shellWord } from "../safe-text.js";
import { briefLine, isNotable, SuiteOutline } from "../suite.js";
import { whyTitle } from "../why.js";
import { findings, gateChanges } from "./findings.js";
import { type Content, type Html, html } from "./markup.js";
import { badge, card, collapsible, foldTarget, paragraphs } from "./parts.js";
import { cause, scenario } from "./scenario.js";
import { PAGE_ROOM, suiteGroups } from "./suite-groups.js";
import { valueDiffs } from "./value-diff.js";

/** A longer index is folded, since it would push the findings out of sight. */
const MAX_IN_INDEX = 20;
const MARKS = { pass: "✓", inconclusive: "?", fail: "✕", error: "!" } as const;

export function reportBody(report: Report | SuiteReport, { next }: CommandRenderOptions): Content {
  const isSuite = report.kind === "agentdiff_suite_report";
  return [
    html`<header class="verdict ${report.status}"><h1>${badge(report.status)} ${report.summary}</h1>
      ${isSuite && report.scenarios.length > 1 && index(report)}
      ${isSuite && paragraphs(closingLines(report), "muted")}</header>`,
    isSuite && report.why && why(report.why),
    gateChanges(report.gate_changes ?? []),
    isSuite ? suite(report) : scenario(report, { id: "run", level: 2, share: 1 }),
    next &&
      card(`Next, ${next.purpose}`, 2, [html`<pre class="command">${next.command.map(shellWord).join(" ")}</pre>`]),
  ];
}

function why(found: WhyReport): Content {
  const changes = found.culprits.map(({ kind, subject, old_value, new_value }) => {
    // The empty side of an added or removed sentence would show as a pair of quotes, which the prompt never had.
    const [before, after] = [old_value, new_value].map((side) => (kind === "prompt" && !side ? undefined : side));
    return { label: subject, before, after };
  });
  return card(whyTitle(found), 2, [paragraphs([found.summary]), changes.length > 0 && valueDiffs(changes)]);
}

function index({ scenarios }: SuiteReport): Html {
  const links = scenarios.map(
    ({ name, status }, i) =>
      html`<a class="badge ${status}" href="#s${i}" title="${status}">${MARKS[status]} ${showName(name)}</a>`,
  );
  const nav = html`<nav class="index" aria-label="Scenarios">${links}</nav>`;
  return scenarios.length > MAX_IN_INDEX ? collapsible(counted(scenarios.length, "scenario"), nav) : nav;
}

function suite(report: SuiteReport): Content {
  const { scenarios } = report;
  const outline = new SuiteOutline(report);
  // Scenarios that need attention get most of the page.
  const weightOf = (one: ScenarioReport): number => (isNotable(one) ? 10 : 1);
  const total = scenarios.reduce((all, one) => all + weightOf(one), 0);
  const opened = outline.examples(PAGE_ROOM)[0] ?? outline.notable.find(({ kind }) => kind !== "agentdiff_error");
  const isGrouped = scenarios.length > 1;
  const areCausesTold = isGrouped && !outline.causes(PAGE_ROOM).rest;
  return [
    isGrouped ? suiteGroups(report, outline) : findings(report, 2),
    paragraphs(report.notes, "note"),
    scenarios.map((one, i) => {
      const isCauseTold = areCausesTold && isNotable(one);
      const placement = { id: `s${i}`, level: 3, share: weightOf(one) / total, isCauseTold };
      return html`<details class="scenario"${(one === opened || !isGrouped) && html` open`}>
        <summary>${badge(one.status)}<h2>${showName(one.name)}</h2><span class="muted">${brief(one, isCauseTold)}</span></summary>
        ${foldTarget(`s${i}`)}
        ${one.kind === "agentdiff_report" ? scenario(one, placement) : withoutComparison(one, isCauseTold)}
        </details>`;
    }),
  ];
}

function brief(one: ScenarioReport, isCauseTold: boolean): string {
  if (isNotable(one)) return briefLine(one, !isCauseTold);
  return one.replayed ? "Passed by replay." : [one.summary, causeInBrief(one)].filter(Boolean).join(" ");
}

function withoutComparison(one: Exclude<ScenarioReport, { kind: "agentdiff_report" }>, isCauseTold: boolean): Content {
  const details: Html[] = (("details" in one && one.details) || []).map((line) => html`<pre>${line}</pre>`);
  return [
    one.status === "error" && card("Could not run", 3, [paragraphs([one.summary, ...failureLines(one)]), details]),
    findings(one, 3),
    cause(one.went_live === one.summary ? { causes: one.causes } : one, 3, isCauseTold),
  ];
}
