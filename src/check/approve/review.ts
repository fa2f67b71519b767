// The work of `approve --interactive`: it asks about each group of changes, and works out which scenarios are accepted.

import { counted, listed, showName, showNumber } from "../../core/display.js";
import { isChangeOfBehaviour } from "../../core/rules.js";
import type { FindingGroup, ScenarioReport, SuiteReport } from "../../core/schemas/report.js";
import { byGravity, inReadingOrder, isSerious } from "../../gate/findings/reading-order.js";
import { groupsOf } from "../../gate/report/groups.js";
import type { RenderOptions } from "../../reporters/options.js";
import { SuiteOutline } from "../../reporters/suite.js";
import { TerminalPage } from "../../reporters/terminal-page.js";
import { renderCauses, renderGroups } from "../../reporters/terminal-suite.js";

/** A noisy agent has many warnings. If there are more than this, one question covers them all. */
const MAX_WARNINGS_ASKED = 3;

/** "quit" skips this change and all that follow it. */
export type Choice = "accept" | "reject" | "skip" | "quit";

export interface Reviewer {
  style: RenderOptions;
  show(text: string): Promise<void>;
  choose(question: string): Promise<Choice>;
}

/** These list the scenarios by what the reviewer chose. */
export interface Review {
  accepted: string[];
  rejected: string[];
  skipped: string[];
}

interface Change {
  scenarios: readonly string[];
  text(): string;
}

/**
 * Reviews the scenarios of `reports` that `asked` names.
 *
 * A baseline holds whole runs, so a scenario is accepted only if each of its changes is. To accept a new tool in 30
 * scenarios then does not accept the doubled refund in two of them.
 */
export async function review(
  reports: readonly SuiteReport[],
  asked: ReadonlySet<string>,
  reviewer: Reviewer,
): Promise<Review> {
  const scenariosOf = (report: SuiteReport): ScenarioReport[] => report.scenarios.filter(({ name }) => asked.has(name));
  const scenarios = reports.flatMap(scenariosOf);
  const groups = groupsOf(scenarios);
  const outline = new SuiteOutline({ violations: [], warnings: [], notes: [], scenarios });
  // What a test found across a suite is a change in each of its scenarios.
  const pooled: FindingGroup[] = reports.flatMap((report) =>
    inReadingOrder(report)
      .filter(({ p_value }) => p_value !== undefined)
      .map((finding) => ({ finding, scenarios: scenariosOf(report).map(({ name }) => name), blocks: 0 })),
  );
  const serious = [...groups.findings, ...pooled]
    .filter(({ finding }) => isSerious(finding))
    .sort((a, b) => byGravity(a.finding, b.finding));
  const warnings = groups.findings.filter(({ finding }) => !isSerious(finding) && isChangeOfBehaviour(finding));
  const batches = [
    ...serious.map((group) => [group]),
    ...(warnings.length > MAX_WARNINGS_ASKED ? [warnings] : warnings.map((group) => [group])),
  ];
  const changes = batches.map(
    (batch): Change => ({
      scenarios: [...new Set(batch.flatMap((group) => group.scenarios))],
      // A pooled finding's message counts its scenarios itself.
      text: () =>
        renderGroups(
          batch.map((one) => (pooled.includes(one) ? { ...one, scenarios: [] } : one)),
          outline,
          reviewer.style,
        ),
    }),
  );
  const names = scenarios.map(({ name }) => name);
  const changed = new Set(changes.flatMap((change) => change.scenarios));
  const others = names.filter((name) => !changed.has(name));
  const alike = `No change in behaviour was found in ${listed(others.map(showName), 8)}.`;
  if (others.length) changes.push({ scenarios: others, text: () => renderSentence(alike, reviewer.style) });

  const causes = renderCauses(outline, reviewer.style);
  if (causes) await reviewer.show(causes);
  const [rejected, skipped] = [new Set<string>(), new Set<string>()];
  let hasQuit = false;
  for (const [i, change] of changes.entries()) {
    const open = change.scenarios.filter((name) => !rejected.has(name));
    if (!open.length) continue;
    if (!hasQuit) await reviewer.show(`\n${change.text()}\n`);
    const place = `Change ${showNumber(i + 1)} of ${showNumber(changes.length)}`;
    const choice: Choice = hasQuit
      ? "quit"
      : await reviewer.choose(`${place}, for ${counted(open.length, "scenario")}:`);
    hasQuit = choice === "quit";
    if (choice !== "accept") for (const name of open) (choice === "reject" ? rejected : skipped).add(name);
  }
  return {
    accepted: names.filter((name) => !rejected.has(name) && !skipped.has(name)),
    rejected: names.filter((name) => rejected.has(name)),
    skipped: names.filter((name) => skipped.has(name) && !rejected.has(name)),
  };
}

function renderSentence(text: string, style: RenderOptions): string {
  const page = new TerminalPage(style);
  page.paragraph(text);
  return page.toString();
}
