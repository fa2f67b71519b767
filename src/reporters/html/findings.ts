import type { Finding, FindingGroup, GateChange } from "../../core/schemas/report.js";
import { costLines, costParts } from "../cost-split.js";
import { type FindingSection, findingSections, ownFindings } from "../findings.js";
import { gateChangeLabel, gateChangesTitle } from "../gate-changes.js";
import { type Content, type Html, html } from "./markup.js";
import { badge, card, paragraphs, percent } from "./parts.js";

const LIMITS = { serious: 50, warnings: 50, names: 50 };

/** `anchorOf` gives the anchor of the step that a finding is about, if the page has that step. */
export function findings(
  report: { violations: readonly Finding[]; warnings: readonly Finding[] },
  level: number,
  anchorOf: (finding: Finding) => string | undefined = () => undefined,
): Content[] {
  return findingCards(findingSections(ownFindings(report), LIMITS), level, ({ finding }) => {
    const anchor = anchorOf(finding);
    return anchor && html`<a href="#${anchor}">Show the step</a>`;
  });
}

/** `placeOf` gives what follows a finding's message, to say where it is. */
export function findingCards(
  sections: readonly FindingSection[],
  level: number,
  placeOf: (group: FindingGroup) => Content,
): Content[] {
  return sections.map(({ title, kind, groups, rest }) => {
    const items = groups.map(
      (group) => html`<li>${badge(`code ${kind === "blocking" ? "fail" : "inconclusive"}`, group.finding.code)}
        <div>${group.finding.message} ${placeOf(group)}${costSplit(group.finding)}</div></li>`,
    );
    return card(title, level, [
      html`<ul class="findings">${items}</ul>`,
      paragraphs(rest ? [`${rest} The JSON report has all.`] : [], "muted"),
    ]);
  });
}

function costSplit(finding: Finding): Content {
  const parts = finding.cost_split ? costParts(finding.cost_split) : [];
  if (parts.length < 2) return paragraphs(costLines(finding), "muted");
  const largest = Math.max(...parts.map(({ amount }) => Math.abs(amount)));
  const rows = parts.map(
    ({ label, amount, shown }): Html => html`<tr><th scope="row">${label}</th><td>${shown}</td>
      <td><svg height="10" aria-hidden="true"><rect class="${amount > 0 ? "rise" : "saving"}" width="${percent(Math.abs(amount) / largest)}" height="10" rx="2"/></svg></td></tr>`,
  );
  return html`<table class="split"><caption>Where it went, in the mean run</caption>${rows}</table>`;
}

export function gateChanges(changes: readonly GateChange[]): Content {
  const items = changes.map(
    (change) => html`<li>${badge(change.loosens ? "code fail" : "code inconclusive", gateChangeLabel(change))}
      <div>${change.message}${paragraphs(change.details, "muted")}</div></li>`,
  );
  return changes.length > 0 && card(gateChangesTitle(changes), 2, [html`<ul class="findings">${items}</ul>`]);
}
