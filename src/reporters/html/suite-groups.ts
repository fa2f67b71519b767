// Renders what a suite's scenarios share, each once, with links to the scenarios.

import { counted, showName } from "../../core/display.js";
import type { SuiteReport } from "../../core/schemas/report.js";
import { blocksRemark, withWarningsApart } from "../findings.js";
import { AMPLE, type Room } from "../room.js";
import type { SuiteOutline } from "../suite.js";
import { findingCards } from "./findings.js";
import { type Content, type Html, html } from "./markup.js";
import { card, collapsible, paragraphs } from "./parts.js";
import { causeContent } from "./scenario.js";

export const PAGE_ROOM: Room = { ...AMPLE, serious: 50, warnings: 20, variants: 20, errors: 20, causes: 20 };
const MAX_LINKS = 6;

export function suiteGroups({ scenarios }: SuiteReport, outline: SuiteOutline): Content[] {
  const positions = new Map(scenarios.map(({ name }, i) => [name, i]));
  const links = (names: readonly string[]): Html[] =>
    names.map((name, i) => html`${i > 0 && ", "}<a href="#s${positions.get(name)!}">${showName(name)}</a>`);
  const where = (names: readonly string[], remark = ""): Content => {
    if (!names.length) return undefined;
    const count = html`<b>In ${counted(names.length, "scenario")}${remark}</b>`;
    return names.length > MAX_LINKS
      ? collapsible(html`${count}, such as ${showName(names[0]!)}`, html`<p>${links(names)}</p>`)
      : html`<p>${count}: ${links(names)}</p>`;
  };
  const [errors, causes] = [outline.errors(PAGE_ROOM), outline.causes(PAGE_ROOM)];
  const rest = (sentence: string | undefined): Content => paragraphs(sentence ? [sentence] : [], "muted");
  const [first, later] = withWarningsApart(outline.findings(PAGE_ROOM)).map((sections) =>
    findingCards(sections, 2, (group) => [
      paragraphs(outline.remarks(group, { ...PAGE_ROOM, examples: 0 }), "muted"),
      where(group.scenarios, blocksRemark(group)),
    ]),
  );
  return [
    first,
    card("Could not be evaluated", 2, [
      errors.shown.map(({ summary, scenarios: names }) => html`<p>${summary}</p>${where(names)}`),
      rest(errors.rest),
    ]),
    card("Cause", 2, [
      causes.shown.map(
        ({ cause, went_live, scenarios: names }) =>
          html`${causeContent({ went_live, causes: cause ? [cause] : [] })}${where(names)}`,
      ),
      rest(causes.rest),
    ]),
    later,
  ];
}
