// This module renders all that a report says about one scenario.

import { clip, counted, listed } from "../../core/display.js";
import type { CheckDetails, Patch, Report } from "../../core/schemas/report.js";
import { leadOf } from "../../gate/findings/reading-order.js";
import { failureLines } from "../check-details.js";
import { dialogueLines } from "../dialogue.js";
import { divergenceTitle, shownDivergence } from "../divergence.js";
import { figureRows } from "../figures.js";
import { ruleLine } from "../findings.js";
import { bands } from "./bands.js";
import { findings } from "./findings.js";
import { flameGraph, flameLegend, tallyText } from "./flame.js";
import { type Content, html } from "./markup.js";
import { card, collapsible, paragraphs, table } from "./parts.js";
import { AlignedSteps } from "./steps.js";
import { byPath, FULL_ROOM, type ValueChange, valueDiffs } from "./value-diff.js";

const MAX_CAUSES = 20;

export interface Placement {
  id: string;
  /** This is the level of the scenario's headings. */
  level: number;
  /** This is the scenario's share of the page's limits on size, from 0 to 1. */
  share: number;
  /** Whether the page shows the causes above the scenario, for the whole suite. */
  isCauseTold?: boolean;
}

export function scenario(report: Report & CheckDetails, { id, level, share, isCauseTold }: Placement): Content[] {
  const steps = new AlignedSteps(report, id, share);
  const hasSeveral = report.baseline_runs.length + report.candidate_runs.length > 2;
  return [
    findings(
      report,
      level,
      (finding) => steps.anchorOf(finding) ?? (finding === leadOf(report) ? steps.firstAnchor : undefined),
    ),
    cause(report, level, isCauseTold),
    card("Where runs fail", level, [
      paragraphs([...failureLines(report), ...(report.attribution?.found ? [report.attribution.explanation] : [])]),
    ]),
    card("Dialogue", level, [dialogue(report, share)]),
    card("Side by side", level, [divergence(report, steps, hasSeveral), steps.render(), answer(report)]),
    card("Why", level, [paragraphs(report.culprit ? [report.culprit.explanation] : [], "lines")]),
    hasSeveral && card("Each run", level, bands(report)),
    card("Routes", level, routes(report, level + 1)),
    card("Figures", level, [
      table("Figures", figureRows(report)),
      paragraphs(report.notes, "note"),
      collapsible(
        `${counted(report.rules.length, "rule")} applied`,
        html`<ul>${report.rules.map((rule) => html`<li>${ruleLine(rule)}</li>`)}</ul>`,
      ),
    ]),
  ];
}

/** If the suite's page has told the causes in full, a scenario only names them. */
export function cause(details: CheckDetails, level: number, isTold = false): Content {
  if (!isTold || !details.causes?.length) return card("Cause", level, causeContent(details));
  const subjects = listed([...new Set(details.causes.map(({ subject }) => subject))]);
  return card("Cause", level, [
    paragraphs([`${details.went_live ?? ""} The top of the page shows the change in ${subjects}.`.trim()]),
  ]);
}

export function causeContent({ went_live, causes = [] }: CheckDetails): Content[] {
  const shown = causes.slice(0, MAX_CAUSES).map(({ subject, old_value: before, new_value: after }) => {
    const label = subject.charAt(0).toUpperCase() + subject.slice(1);
    if (before === undefined && after === undefined) return html`<p>${label}.</p>`;
    return valueDiffs([{ label, before, after }], FULL_ROOM >> 2);
  });
  const rest = causes.length > MAX_CAUSES ? [`… and ${counted(causes.length - MAX_CAUSES, "more change")}`] : [];
  return [paragraphs(went_live ? [went_live] : []), shown, paragraphs(rest, "muted")];
}

function dialogue({ dialogue: sides }: Report, share: number): Content {
  if (!sides) return undefined;
  const [before, after] = [sides.baseline, sides.candidate].map((turns) => dialogueLines(turns).join("\n"));
  if (before === after) return html`<pre>${clip(after!, FULL_ROOM * share)}</pre>`;
  return valueDiffs([{ label: "The baseline run, and the new run", before, after }], FULL_ROOM * share);
}

function divergence(report: Report, steps: AlignedSteps, hasSeveral: boolean): Content {
  const shown = shownDivergence(report, { explain: true });
  const title = shown && `${divergenceTitle(shown, report)}.`;
  const { status, explanation } = report.first_divergence;
  const otherwise = status === "exact_match" ? explanation : "The runs differ, but no one step shows what was found.";
  const anchor = steps.firstAnchor;
  return [
    html`<p>${title && html`<b>${anchor ? html`<a href="#${anchor}">${title}</a>` : title}</b> `}${shown?.explanation ?? otherwise}</p>`,
    hasSeveral && html`<p class="muted">One of the new runs is shown, beside the baseline run nearest to it.</p>`,
  ];
}

function answer({ answers, answer_diff, first_divergence: first }: Report & CheckDetails): Content {
  if (answers) return valueDiffs(byPath({ label: "The answer", before: answers.old_value, after: answers.new_value }));
  return valueDiffs((answer_diff ?? (first.idx_a === null ? first.output_diff : [])).map(answerChange));
}

function answerChange(patch: Patch): ValueChange {
  const before = patch.op === "add" ? undefined : patch.old;
  const after = patch.op === "add" ? patch.value : patch.op === "replace" ? patch.new : undefined;
  return { label: `The answer${patch.path.slice(1).replace(/^\.result\b/, "")}`, before, after };
}

function routes({ baseline_routes, candidate_routes }: Report, level: number): Content[] {
  const graphs = Object.entries({ Baseline: baseline_routes, Candidate: candidate_routes }).flatMap(([side, graph]) =>
    graph ? html`<h${level}>${side}: ${tallyText(graph)}</h${level}>${flameGraph(graph)}` : [],
  );
  return graphs.length ? [flameLegend(), graphs] : [];
}
