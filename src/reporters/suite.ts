// Outlines a suite's report for every format: each finding, error and cause once, and then a worked example.

import { groupBy } from "../core/collections.js";
import { counted, listed, showName } from "../core/display.js";
import type {
  CauseGroup,
  CheckDetails,
  ErrorGroup,
  FindingGroup,
  Groups,
  Report,
  ScenarioReport,
  SuiteReport,
} from "../core/schemas/report.js";
import { subjectOf } from "../gate/findings/differences.js";
import { byGravity, inReadingOrder, isSerious, leadOf } from "../gate/findings/reading-order.js";
import { groupsOf } from "../gate/report/groups.js";
import { isAccessNote } from "../gate/wording/access.js";
import { causeInBrief, failureLine } from "./check-details.js";
import {
  blocksRemark,
  type FindingSection,
  findingSections,
  inScenarios,
  oneOfEachFirst,
  ownFindings,
} from "./findings.js";
import type { Room } from "./room.js";

const MAX_REASONS = 2;
const MAX_WAYS_TO_PASS = 3;

export type ComparedScenario = Report & CheckDetails & { name: string };

type Outlined = Pick<SuiteReport, "violations" | "warnings" | "notes" | "scenarios">;

/** The items that fit, and a sentence about those that do not. */
interface Selection<T> {
  shown: T[];
  rest?: string;
}

export class SuiteOutline {
  /** These scenarios did not pass, or have a finding. */
  readonly notable: ScenarioReport[];
  private readonly groups: Groups;
  private readonly byName: Map<string, ScenarioReport>;

  constructor(private readonly report: Outlined) {
    // A caller may have filtered or joined the scenarios since the gate grouped them, and none may be lost for that.
    this.groups = groupsOf(report.scenarios);
    this.notable = report.scenarios.filter(isNotable);
    this.byName = new Map(report.scenarios.map((one) => [one.name, one]));
  }

  findings(room: Room): FindingSection[] {
    const all = [...ownFindings(this.report), ...this.groups.findings];
    return findingSections(
      all.sort((a, b) => byGravity(a.finding, b.finding)),
      room,
    );
  }

  /** Says which scenarios share a finding, an error or a cause. In a suite of one that goes without saying. */
  where(group: FindingGroup | ErrorGroup | CauseGroup, most?: number): string {
    if (!group.scenarios.length || this.report.scenarios.length === 1) return "";
    return inScenarios(group.scenarios, "finding" in group ? blocksRemark(group) : "", most);
  }

  /** Gives the lines under a finding, which say what its message, that of one scenario, does not. */
  remarks(group: FindingGroup, room: Room): string[] {
    return [...this.reasons(group, room), ...variantLines(group, room)];
  }

  /** Says why runs failed, unless a worked example of the group's only scenario does. */
  private reasons({ finding, scenarios }: FindingGroup, room: Room): string[] {
    if (finding.code !== "pass_rate" || (scenarios.length === 1 && this.examples(room)[0]?.name === scenarios[0]))
      return [];
    const members = scenarios.map((name) => this.byName.get(name)!);
    const total = members.reduce((runs, { live_runs = 0 }) => runs + live_runs, 0);
    const failures = members.flatMap(({ failures = [] }) => failures);
    const counts = [...groupBy(failures, ({ message }) => message)]
      .map(([message, alike]) => ({ message, runs: alike.reduce((all, { runs }) => all + runs, 0) }))
      .sort((a, b) => b.runs - a.runs);
    const more = counts.length > MAX_REASONS ? [`… and ${counted(counts.length - MAX_REASONS, "more reason")}`] : [];
    return room.block ? [...counts.slice(0, MAX_REASONS).map((one) => failureLine(one, total)), ...more] : [];
  }

  errors(room: Room): Selection<ErrorGroup & { details: string[] }> {
    const left = this.groups.errors.slice(room.errors).flatMap(({ scenarios }) => scenarios);
    const shown = this.groups.errors.slice(0, room.errors).map((group) => {
      const example = this.byName.get(group.scenarios[0]!)!;
      return { ...group, details: ("details" in example && example.details) || [] };
    });
    const more = counted(this.groups.errors.length - shown.length, "more error");
    return { shown, rest: left.length ? `Not shown: ${more}, ${inScenarios(left)}.` : undefined };
  }

  /** A cause is told only if one of its scenarios needs attention, or if the suite as a whole does. */
  causes(room: Room): Selection<CauseGroup> {
    const isSuiteNotable = this.report.violations.length > 0;
    const all = this.groups.causes.filter(
      ({ scenarios }) => isSuiteNotable || scenarios.some((name) => isNotable(this.byName.get(name)!)),
    );
    const nameOf = ({ cause }: CauseGroup): string => cause?.subject ?? "why a replay was not enough";
    const shown = oneOfEachFirst(all, nameOf, room.causes);
    const left = all.filter((group) => !shown.includes(group));
    const subjects = listed([...new Set(left.map(nameOf))], 3);
    // A replay miss has told already why the replay did not settle it.
    const isTold = ({ went_live }: CauseGroup, i: number): boolean =>
      shown.slice(0, i).some((earlier) => earlier.went_live === went_live) ||
      this.groups.findings.some(({ finding }) => finding.message === went_live);
    return {
      shown: shown
        .map((group, i) => (group.cause && isTold(group, i) ? { ...group, went_live: null } : group))
        .filter((group, i) => group.cause || !isTold(group, i)),
      rest: left.length ? `Not shown: ${counted(left.length, "cause")} (${subjects}).` : undefined,
    };
  }

  /** The example of the gravest finding comes first. Each further example leads with another finding. */
  examples({ examples: most }: Room): ComparedScenario[] {
    const compared = this.notable.filter((one) => one.kind === "agentdiff_report");
    const gravest = this.groups.findings.slice(0, 1).flatMap((group) => this.exampleOf(group) ?? []);
    const ordered = [...new Set([...gravest, ...compared])];
    if (most === Number.POSITIVE_INFINITY) return ordered;
    const byLead = groupBy(ordered, (one) => subjectOf(leadOf(one) ?? { code: "" }));
    return [...byLead.values()].slice(0, most).map(([first]) => first!);
  }

  /** Gives a scenario whose steps show this finding, which they do only if it leads there. */
  exampleOf({ finding, scenarios }: FindingGroup): ComparedScenario | undefined {
    return scenarios
      .map((name) => this.byName.get(name)!)
      .filter((one) => one.kind === "agentdiff_report")
      .find((one) => subjectOf(leadOf(one) ?? { code: "" }) === subjectOf(finding));
  }

  /** Gives the words that follow an example's name, if it stands for other scenarios too. */
  roleOf(example: ComparedScenario): string {
    const lead = leadOf(example);
    return lead && this.notable.length > 1 ? `an example of ${lead.code}` : "";
  }

  /** These sentences name the scenarios that need no attention. */
  passed({ passed: most }: Room): string[] {
    const clean = most ? this.report.scenarios.filter((one) => !isNotable(one)) : [];
    // To call them passed would contradict a verdict that rests on all of them together.
    const howOf = this.report.violations.length ? () => "With no finding of their own" : howItPassed;
    const inDetail = groupBy(clean, howOf);
    const ways =
      inDetail.size > MAX_WAYS_TO_PASS
        ? groupBy(clean, (one) => howOf({ replayed: one.replayed, live_runs: one.live_runs }))
        : inDetail;
    return [...ways].map(
      ([how, alike]) =>
        `${how}: ${listed(
          alike.map(({ name }) => showName(name)),
          most,
        )}.`,
    );
  }

  /** Most notes are the same for many scenarios, so each is given once. */
  notes(room: Room): { shown: string[]; left: number } {
    const { scenarios, notes } = this.report;
    const own = scenarios.flatMap((one) => ("notes" in one ? one.notes.map((note) => ({ note, name: one.name })) : []));
    // Nearly every scenario with a finding says which of its tools write, and that must not crowd out the other notes.
    const example = this.examples(room)[0]?.name;
    const rank = ([note, alike]: [string, typeof own]): number =>
      isAccessNote(note) ? 2 - Number(alike.some(({ name }) => name === example)) : 0;
    const shared = [...groupBy(own, ({ note }) => note)]
      .sort((a, b) => rank(a) - rank(b) || b[1].length - a[1].length)
      .map(([note, alike]) =>
        alike.length === scenarios.length
          ? note
          : `${listed(
              alike.map(({ name }) => showName(name)),
              3,
            )}: ${note}`,
      );
    const all = [...notes, ...shared];
    return { shown: all.slice(0, room.notes), left: Math.max(0, all.length - room.notes) };
  }
}

/** A noisy read has other values in every scenario, so only those of a serious finding or of a write are worth lines. */
function variantLines({ finding, variants = [] }: FindingGroup, room: Room): string[] {
  if (!isSerious(finding) && !finding.write) return [];
  // The line that counts the rest takes as much room as one more value would.
  const shown = variants.length > room.variants + 1 ? variants.slice(0, room.variants) : variants;
  const left = variants.slice(shown.length).flatMap(({ scenarios }) => scenarios);
  return [
    ...shown.map(({ message, scenarios }) => `In ${listed(scenarios.map(showName), 3)}: ${message}`),
    ...(left.length ? [`… and other values ${inScenarios(left)}`] : []),
  ];
}

export function isNotable({ status, warnings }: ScenarioReport): boolean {
  return status !== "pass" || warnings.length > 0;
}

function howItPassed({ replayed, live_runs, causes = [] }: CheckDetails): string {
  if (!live_runs) return replayed ? "Passed by replay" : "Passed with no findings";
  return causes[0] ? `Passed live (cause: ${causes[0].subject})` : "Passed live";
}

/** Tells a scenario in one line, by its gravest finding. */
export function briefLine(scenario: ScenarioReport, withCause = true): string {
  const cause = withCause && scenario.kind === "agentdiff_report" && causeInBrief(scenario);
  const [first, ...more] = inReadingOrder(scenario);
  if (!first) return scenario.summary;
  const codes = listed([...new Set(more.map(({ code }) => code))], 3);
  const others = more.length ? ` (and ${counted(more.length, "more finding")}: ${codes})` : "";
  return `${first.code}: ${first.message}${others}${cause ? `. ${cause}` : ""}`;
}
