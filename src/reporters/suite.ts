import { groupBy } from "../core/collections.js";
import { counted, listed, showName } from "../core/display.js";
import type { CheckDetails, Report, ScenarioReport, SuiteReport } from "../core/schemas/report.js";
import { causeInBrief } from "./check-details.js";

const MAX_IN_DETAIL = 5;
const MAX_LISTED = 30;
const MAX_NOTES = 5;

/**
 * An outline says how a page shows a suite: a few scenarios in detail, more in one line each, and clean ones by name.
 */
export interface SuiteOutline {
  detailed: (Report & CheckDetails & { name: string })[];
  brief: ScenarioReport[];
  /** These sentences name the scenarios that are not shown. */
  rest: string[];
  notes: string[];
  /** Returns the further lines of an error. Many scenarios tend to fail alike, so only the first gets them. */
  detailsOf(scenario: ScenarioReport): string[];
}

export function outline(report: SuiteReport): SuiteOutline {
  const isClean = ({ status, warnings }: ScenarioReport): boolean => status === "pass" && !warnings.length;
  const notable = report.scenarios.filter((scenario) => !isClean(scenario));
  // An error is one line already, so it takes no room from the scenarios that have findings.
  const detailed = notable.filter((scenario) => scenario.kind === "agentdiff_report").slice(0, MAX_IN_DETAIL);
  const others = notable.filter((scenario) => !detailed.some((shown) => shown === scenario));
  const clean = report.scenarios.filter(isClean);
  const names = (scenarios: ScenarioReport[]): string =>
    listed(
      scenarios.map(({ name }) => showName(name)),
      12,
    );
  const rest = [
    ...(others.length > MAX_LISTED
      ? [`Also in need of attention: ${names(others.slice(MAX_LISTED))}. The JSON report has all.`]
      : []),
    ...[...groupBy(clean, howItPassed)].map(([how, group]) => `${how}: ${names(group)}.`),
  ];
  return {
    detailed,
    brief: others.slice(0, MAX_LISTED),
    rest,
    detailsOf: (scenario) => (scenario === others[0] && "details" in scenario && scenario.details) || [],
    notes: [...report.notes, ...sharedNotes(report.scenarios)],
  };
}

function howItPassed({ replayed, live_runs, causes = [] }: ScenarioReport): string {
  if (!live_runs) return replayed ? "Passed by replay" : "Passed with no findings";
  return causes[0] ? `Passed live (cause: ${causes[0].subject})` : "Passed live";
}

export function briefLine(scenario: ScenarioReport): string {
  const { violations, warnings, summary } = scenario;
  const cause = scenario.kind === "agentdiff_report" && causeInBrief(scenario);
  const [first, ...more] = [...violations, ...warnings];
  if (!first) return summary;
  return `${first.code}: ${first.message}${more.length ? ` (and ${counted(more.length, "more finding")})` : ""}${cause ? `. ${cause}` : ""}`;
}

/** Most notes are the same for many scenarios, so each is given once. */
function sharedNotes(scenarios: readonly ScenarioReport[]): string[] {
  const all = scenarios.flatMap((scenario) =>
    "notes" in scenario ? scenario.notes.map((note) => ({ note, name: scenario.name })) : [],
  );
  const groups = [...groupBy(all, ({ note }) => note)].sort((a, b) => b[1].length - a[1].length);
  const notes = groups.slice(0, MAX_NOTES).map(([note, group]) => {
    const who =
      group.length === scenarios.length
        ? ""
        : `${listed(
            group.map(({ name }) => showName(name)),
            3,
          )}: `;
    return who + note;
  });
  return groups.length > MAX_NOTES
    ? [...notes, `The JSON report has ${counted(groups.length - MAX_NOTES, "more note")}.`]
    : notes;
}
