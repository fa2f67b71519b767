// The body of a suite's Markdown report. A comment folds all but the groups and one worked example.

import { groupBy } from "../core/collections.js";
import { counted, listed, showName } from "../core/display.js";
import type { FindingGroup, ScenarioReport, SuiteReport } from "../core/schemas/report.js";
import { inReadingOrder, isSerious } from "../gate/findings/reading-order.js";
import { failureLines } from "./check-details.js";
import { findingName, findingSections, ownFindings, withWarningsApart } from "./findings.js";
import {
  block,
  causeBlocks,
  detail,
  findings,
  type Layout,
  note,
  references,
  section,
  whereItDiffers,
} from "./markdown-parts.js";
import { AMPLE, FULL, type Room } from "./room.js";
import { codeSpan, markdownText } from "./safe-text.js";
import { type ComparedScenario, SuiteOutline } from "./suite.js";

const OPEN: Room = { ...AMPLE, serious: 8, warnings: 3, errors: 3, causes: 4, notes: 2 };
const FOLDED: Room = { ...AMPLE, serious: 100, warnings: 50, errors: 30, causes: 20, examples: 5, notes: 20 };
const MAX_LISTED = 200;

export function suite(report: SuiteReport, layout: Layout): string[] {
  const outline = new SuiteOutline(report);
  const examples = layout.explain || layout.tree ? FOLDED.examples : 1;
  const room = layout.full ? FULL : { ...(layout.isComment ? OPEN : AMPLE), examples };
  const [sections, deferred] = withWarningsApart(outline.findings(room));
  const notes = outline.notes(room);
  return [
    ...findings(sections, layout, contextIn(outline, room)),
    ...errors(outline.errors(room), outline),
    ...causes(outline.causes(room), outline, layout),
    ...outline
      .examples(room)
      .flatMap((one, i) => [
        ...example(one, outline, layout),
        ...(i && !layout.full && !layout.tree ? [] : references(one, { ...layout, level: "####" })),
      ]),
    ...findings(deferred, layout, contextIn(outline, room)),
    ...outline.passed(room).map(markdownText),
    ...notes.shown.map(note),
    ...(layout.isComment && !layout.full ? folds(outline, room, layout) : []),
    ...(notes.left && !layout.isComment ? [note(`The JSON report has ${counted(notes.left, "more note")}.`)] : []),
    ...(layout.full ? [] : scenarioList(outline, layout)),
  ];
}

function contextIn(outline: SuiteOutline, room: Room): (group: FindingGroup) => { where: string; lines: string[] } {
  return (group) => ({ where: outline.where(group), lines: outline.remarks(group, room) });
}

function label({ status, name }: Pick<ScenarioReport, "status" | "name">): string {
  return `${status.toUpperCase()} ${codeSpan(showName(name))}`;
}

function errors({ shown, rest }: ReturnType<SuiteOutline["errors"]>, outline: SuiteOutline): string[] {
  const items = shown.map((error) => {
    const [name, ...others] = error.scenarios;
    const who = others.length
      ? `**ERROR** ${markdownText(outline.where(error))}.`
      : `**${label({ status: "error", name: name! })}**:`;
    const details = block(error.details, "text").flatMap((text) => text.split("\n"));
    return [`- ${who} ${markdownText(error.summary)}`, ...details].join("\n  ");
  });
  return [items.join("\n"), markdownText(rest ?? "")].filter(Boolean);
}

function causes({ shown, rest }: ReturnType<SuiteOutline["causes"]>, outline: SuiteOutline, layout: Layout): string[] {
  const titles = shown.map((group) => markdownText(`Cause ${outline.where(group)}`.trimEnd()));
  const blocks = shown.flatMap(({ cause, went_live }, i) => {
    const own = causeBlocks(went_live, cause ? [cause] : []);
    return titles[i] === titles[i - 1] ? own : section(titles[i]!, own, layout);
  });
  return rest ? [...blocks, markdownText(rest)] : blocks;
}

function example(one: ComparedScenario, outline: SuiteOutline, layout: Layout): string[] {
  const inner = { ...layout, level: "####" };
  const role = layout.full ? "" : outline.roleOf(one);
  return [
    `### ${label(one)}${role && `, ${markdownText(role)}`}`,
    ...(layout.full && outline.notable.length > 1 ? findings(findingSections(ownFindings(one), FULL), inner) : []),
    ...failureLines(one).map(markdownText),
    ...whereItDiffers(one, inner),
  ];
}

/** Folds what the open report had to leave out. */
function folds(outline: SuiteOutline, open: Room, layout: Layout): string[] {
  const fold = (count: number, noun: string, blocks: readonly string[]): string[] =>
    count ? detail(counted(count, `more ${noun}`), blocks.join("\n\n"), layout) : [];
  const listedAbove = new Set(outline.findings(open).flatMap(({ groups }) => groups.map(({ finding }) => finding)));
  const left = outline
    .findings(FULL)
    .flatMap(({ groups }) => groups.filter(({ finding }) => !listedAbove.has(finding)));
  const [allErrors, allCauses] = [outline.errors(FOLDED), outline.causes(FOLDED)];
  const toldAbove = new Set(outline.causes(open).shown.map(({ scenarios }) => scenarios));
  const otherErrors = { ...allErrors, shown: allErrors.shown.slice(open.errors) };
  const otherCauses = { ...allCauses, shown: allCauses.shown.filter(({ scenarios }) => !toldAbove.has(scenarios)) };
  const examples = outline.examples(FOLDED).slice(outline.examples(open).length);
  const notes = outline.notes(FOLDED).shown.slice(open.notes);
  return [
    ...fold(left.length, "finding", findings(findingSections(left, FOLDED), layout, contextIn(outline, open))),
    ...fold(otherErrors.shown.length, "error", errors(otherErrors, outline)),
    ...fold(otherCauses.shown.length, "cause", causes(otherCauses, outline, layout)),
    ...fold(
      examples.length,
      "example",
      examples.flatMap((one) => example(one, outline, layout)),
    ),
    ...fold(notes.length, "note", notes.map(note)),
  ];
}

/** Names the scenarios that need attention, with one line for those that have the same status and serious findings. */
function scenarioList({ notable }: SuiteOutline, layout: Layout): string[] {
  if (notable.length < 2) return [];
  const outcomeOf = (one: ScenarioReport): string => {
    const serious = inReadingOrder(one).filter(isSerious).map(findingName);
    const what = serious.length ? listed(serious) : one.status === "pass" ? "changes to review" : "no verdict";
    return `**${one.status.toUpperCase()}** with ${markdownText(what)}`;
  };
  const items = [...groupBy(notable.slice(0, MAX_LISTED), outcomeOf)].map(
    ([outcome, alike]) => `- ${outcome}: ${alike.map(({ name }) => codeSpan(showName(name))).join(", ")}`,
  );
  const left = notable.length - MAX_LISTED;
  const rest = left > 0 ? [`- … and ${counted(left, "more scenario")}. The JSON report has all.`] : [];
  return detail(`The ${counted(notable.length, "scenario")} to look at`, [...items, ...rest].join("\n"), layout);
}
