// Chooses the findings that a page shows, and sorts them into titled sections.

import { groupBy } from "../core/collections.js";
import { clip, counted, listed, showName, showNumber } from "../core/display.js";
import type { Finding, FindingGroup, Rule } from "../core/schemas/report.js";
import { inReadingOrder } from "../gate/findings/reading-order.js";

const TITLES = { blocking: "Blocking", inconclusive: "Inconclusive", review: "To review" } as const;
type FindingKind = keyof typeof TITLES;
const NAME_WIDTH = 40;

/** A page lists this many findings of each serious kind and this many warnings, and names `names` more of each kind. */
export interface FindingLimits {
  serious: number;
  warnings: number;
  names: number;
}

export interface FindingSection {
  title: string;
  kind: FindingKind;
  groups: FindingGroup[];
  /** This sentence counts and names the findings of this kind that are not listed. */
  rest?: string;
}

function kindOf({ finding: { severity, inconclusive } }: FindingGroup): FindingKind {
  return severity === "hard" ? "blocking" : inconclusive ? "inconclusive" : "review";
}

/** Gives a report's own findings in reading order, each as a group that names no scenario. */
export function ownFindings(report: Parameters<typeof inReadingOrder>[0]): FindingGroup[] {
  return inReadingOrder(report).map((finding) => ({ finding, scenarios: [], blocks: 0 }));
}

/**
 * `groups` are in reading order, and stay so. Harm that is inconclusive may stand between findings that block, so a
 * kind may have two sections.
 */
export function findingSections(groups: readonly FindingGroup[], limits: FindingLimits): FindingSection[] {
  const byKind = groupBy(groups, kindOf);
  const shown = new Set(
    [...byKind].flatMap(([kind, all]) =>
      oneOfEachFirst(all, ({ finding }) => finding.code, kind === "review" ? limits.warnings : limits.serious),
    ),
  );
  const sections: FindingSection[] = [];
  const add = (kind: FindingKind): FindingSection => {
    const isRepeat = sections.some((section) => section.kind === kind);
    sections.push({ title: isRepeat ? `Also ${TITLES[kind].toLowerCase()}` : TITLES[kind], kind, groups: [] });
    return sections.at(-1)!;
  };
  for (const group of groups.filter((one) => shown.has(one)))
    (sections.at(-1)?.kind === kindOf(group) ? sections.at(-1)! : add(kindOf(group))).groups.push(group);
  for (const [kind, all] of byKind) {
    const left = all.filter((group) => !shown.has(group));
    if (left.length) (sections.findLast((one) => one.kind === kind) ?? add(kind)).rest = restLine(left, limits.names);
  }
  return sections;
}

/** Only serious findings should come between the verdict and its cause, so beside them the warnings are set apart. */
export function withWarningsApart(
  sections: readonly FindingSection[],
): [first: FindingSection[], later: FindingSection[]] {
  const end = sections.length > 1 && sections.at(-1)!.kind === "review" ? -1 : sections.length;
  return [sections.slice(0, end), sections.slice(end)];
}

/** Picks at most `most` items, in their order, with one of every key if they fit. */
export function oneOfEachFirst<T>(items: readonly T[], keyOf: (item: T) => string, most: number): T[] {
  const ranked = [...groupBy(items, keyOf).values()].flatMap((alike) => alike.map((item, rank) => ({ item, rank })));
  const kept = new Set(
    ranked
      .sort((a, b) => a.rank - b.rank)
      .slice(0, most)
      .map(({ item }) => item),
  );
  return items.filter((item) => kept.has(item));
}

function restLine(left: readonly FindingGroup[], names: number): string {
  const byCode = groupBy(left, ({ finding }) => finding.code);
  const each = Math.floor(names / byCode.size);
  const parts = [...byCode].map(([code, alike]) => {
    const subjects = [...new Set(alike.flatMap(({ finding }) => subjectName(finding) ?? []))];
    return `${showNumber(alike.length)} ${code}${each && subjects.length ? ` (${listed(subjects, each)})` : ""}`;
  });
  return `Not shown: ${parts.join(", ")}.`;
}

/** Names a finding in a few words, as in "changed_argument (refund.amount)". */
export function findingName(finding: Finding): string {
  const subject = subjectName(finding);
  return subject ? `${finding.code} (${subject})` : finding.code;
}

function subjectName({ tool, argument, detail }: Finding): string | undefined {
  const name = tool === undefined ? detail && showName(detail) : showName(tool) + (argument ? `.${argument}` : "");
  return name && clip(name, NAME_WIDTH);
}

/** Names the scenarios that share something, as in "in 30 scenarios: a, b, c and 27 more". */
export function inScenarios(scenarios: readonly string[], remark = "", most = 3): string {
  const names = scenarios.map((name) => clip(showName(name), NAME_WIDTH));
  return `in ${counted(scenarios.length, "scenario")}${remark}: ${listed(names, most)}`;
}

/** A finding may block in only some of the scenarios that have it. */
export function blocksRemark({ scenarios, blocks }: FindingGroup): string {
  return blocks && blocks < scenarios.length ? ` (it blocks ${showNumber(blocks)})` : "";
}

export function ruleLine({ code, description, source }: Rule): string {
  return `${code}: ${description} (${source})`;
}
