import type { Finding, GateChange } from "../../core/schemas/report.js";
import { costLines, costParts } from "../cost-split.js";
import { selectFindings } from "../findings.js";
import { gateChangeLabel, gateChangesTitle } from "../gate-changes.js";
import { type Content, type Html, html } from "./markup.js";
import { badge, card, paragraphs, percent } from "./parts.js";

const MAX_FINDINGS = 50;

/** `anchorOf` gives the anchor of the step that a finding is about, if the page has that step. */
export function findings(
  { violations, warnings }: { violations: readonly Finding[]; warnings: readonly Finding[] },
  level: number,
  anchorOf: (finding: Finding) => string | undefined = () => undefined,
): Content[] {
  const list = (title: string, all: readonly Finding[], tone: string): Content => {
    const { shown, rest } = selectFindings(all, MAX_FINDINGS);
    const items = shown.map((finding) => {
      const anchor = anchorOf(finding);
      return html`<li>${badge(`code ${tone}`, finding.code)}
        <div>${finding.message} ${anchor && html`<a href="#${anchor}">Show the step</a>`}${costSplit(finding)}</div></li>`;
    });
    return card(title, level, [
      all.length > 0 && html`<ul class="findings">${items}</ul>`,
      paragraphs(rest ? [rest] : [], "muted"),
    ]);
  };
  return [list("Blocking", violations, "fail"), list("To review", warnings, "inconclusive")];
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
