// Groups what several scenarios share, so that a report tells each finding, cause and error once.

import { ensure, groupBy } from "../../core/collections.js";
import { stringifyJson } from "../../core/json.js";
import type { Cause } from "../../core/schemas/replay-report.js";
import type {
  CauseGroup,
  ErrorGroup,
  Finding,
  FindingGroup,
  Groups,
  ScenarioReport,
} from "../../core/schemas/report.js";
import { lineDiff } from "../../engine/line-diff.js";
import { subjectOf } from "../findings/differences.js";
import { byGravity, byGravityAndEvidence } from "../findings/reading-order.js";

export function groupsOf(scenarios: readonly ScenarioReport[]): Groups {
  const findings = findingGroupsOf(scenarios);
  return { findings, causes: causeGroupsOf(scenarios, findings[0]?.scenarios[0]), errors: errorGroupsOf(scenarios) };
}

function namesOf(members: readonly { name: string }[]): string[] {
  return [...new Set(members.map(({ name }) => name))];
}

function findingGroupsOf(scenarios: readonly ScenarioReport[]): FindingGroup[] {
  // Two findings of one scenario are never the same, even with one subject, as when it misses two expectations.
  const all = scenarios.flatMap(({ name, violations, warnings }) =>
    [...groupBy([...violations, ...warnings], (one) => subjectOf(one) + (one.detail ?? ""))].flatMap(
      ([subject, alike]) => alike.map((finding, nth) => ({ name, finding, key: `${nth} ${subject}` })),
    ),
  );
  const groups = [...groupBy(all, ({ key }) => key).values()];
  return groups
    .map((members): FindingGroup => {
      members.sort(
        ({ finding: a }, { finding: b }) => byGravity(a, b) || factorOf(b) - factorOf(a) || byGravityAndEvidence(a, b),
      );
      const [, ...others] = groupBy(members, ({ finding }) => valuesOf(finding)).values();
      const variants = others.map((alike) => ({ message: alike[0]!.finding.message, scenarios: namesOf(alike) }));
      const blocks = namesOf(members.filter(({ finding }) => finding.severity === "hard")).length;
      return { finding: members[0]!.finding, scenarios: namesOf(members), blocks, ...(others.length && { variants }) };
    })
    .sort((a, b) => byGravity(a.finding, b.finding) || b.scenarios.length - a.scenarios.length);
}

/**
 * Tells if a finding's old and new value are what the agent did, such as an argument or a number of calls. In the other
 * findings they count runs or measure a cost, and so differ by chance between scenarios that have the same change.
 */
function isAboutValues({ code, argument, old_value, new_value }: Finding): boolean {
  const hasText = typeof old_value === "string" || typeof new_value === "string";
  return hasText || argument !== undefined || code === "call_count" || code === "tool_repeats";
}

function valuesOf(finding: Finding): string {
  const { old_value = null, new_value = null, write, actual } = finding;
  return stringifyJson([isAboutValues(finding) && [old_value, new_value], write ? (actual ?? null) : null]);
}

/** Tells by what factor a value or a cost changed, so that a refund of 2000 for 20 is shown before one of 21. */
function factorOf(finding: Finding): number {
  const { old_value, new_value, actual } = finding;
  const countsRuns = !isAboutValues(finding) && actual === undefined;
  if (countsRuns || typeof old_value !== "number" || typeof new_value !== "number") return 1;
  const [low, high] = [Math.abs(old_value), Math.abs(new_value)].sort((a, b) => a - b);
  return low ? high! / low : Number.MAX_VALUE;
}

/** The causes of the scenario `example` come first, since they belong to the gravest finding. */
function causeGroupsOf(scenarios: readonly ScenarioReport[], example: string | undefined): CauseGroup[] {
  const exampleFirst = scenarios.toSorted((a, b) => Number(b.name === example) - Number(a.name === example));
  const all = exampleFirst.flatMap(({ name, causes = [], went_live = null }) =>
    (causes.length ? causes : went_live ? [null] : []).map((cause) => ({ name, cause, went_live })),
  );
  const edits = new Map<string, string>();
  const keyOf = ({ cause, went_live }: (typeof all)[number]): string => {
    if (!cause) return stringifyJson([went_live]);
    const values = stringifyJson([cause.old_value ?? null, cause.new_value ?? null]);
    return stringifyJson([cause.kind, cause.subject, ensure(edits, values, () => editIn(cause) ?? values)]);
  };
  const isOfExample = ({ scenarios: [first] }: CauseGroup): number => Number(first === example);
  return [...groupBy(all, keyOf).values()]
    .map((members) => ({ cause: members[0]!.cause, went_live: members[0]!.went_live, scenarios: namesOf(members) }))
    .sort((a, b) => isOfExample(b) - isOfExample(a) || b.scenarios.length - a.scenarios.length);
}

/**
 * Gives what an edit took out of a text and put into it. A prompt often holds its scenario's task, so one edit makes
 * other texts in each scenario.
 */
function editIn({ old_value, new_value }: Cause): string | undefined {
  if (typeof old_value !== "string" || typeof new_value !== "string") return undefined;
  const lines = lineDiff(old_value, new_value);
  const [removed, added] = ["-", "+"].map((side) =>
    lines.flatMap(({ mark, text }) => (mark === side ? text.split(" ") : [])),
  ) as [string[], string[]];
  const shorter = Math.min(removed.length, added.length);
  let [start, end] = [0, 0];
  while (start < shorter && removed[start] === added[start]) start++;
  while (start + end < shorter && removed.at(-1 - end) === added.at(-1 - end)) end++;
  return stringifyJson([removed, added].map((words) => words.slice(start, words.length - end)));
}

/** Two errors are the same if their summaries are, or if those differ only in their scenarios' names. */
function errorGroupsOf(scenarios: readonly ScenarioReport[]): ErrorGroup[] {
  const failed = scenarios.filter(({ status }) => status === "error");
  const bySummary = groupBy(failed, ({ summary }) => summary);
  const keyOf = ({ name, summary }: ScenarioReport): string =>
    stringifyJson(bySummary.get(summary)!.length > 1 ? [summary] : summary.split(name));
  return [...groupBy(failed, keyOf).values()]
    .map((members) => ({ summary: members[0]!.summary, scenarios: namesOf(members) }))
    .sort((a, b) => b.scenarios.length - a.scenarios.length);
}
