// Words a report's summary and its notes.

import { canonical, sameValue } from "../../core/canonical.js";
import { counted, listed, showChange, showName, showPercent } from "../../core/display.js";
import { nearestWord } from "../../core/errors.js";
import { ToolNames } from "../../core/patterns.js";
import { ruleOf } from "../../core/rules.js";
import type { Sampling } from "../../core/schemas/check-record.js";
import type { Finding, FirstDivergence, Status } from "../../core/schemas/report.js";
import { sum } from "../../core/statistics/summary.js";
import { changesBetween } from "../../engine/changes.js";
import type { Pairing } from "../../engine/pairing.js";
import type { MeasuredScenario } from "../findings/measured-scenario.js";
import type { PreparedRuns } from "../runs/prepared-runs.js";
import { frequencyMissed } from "../verdict/plan.js";

/**
 * Says how rare a fault could have gone unseen. `counts` has the number of candidates of each scenario that passed, and
 * `isPart` says that other scenarios did not pass.
 */
export function couldMissNote(counts: readonly number[], isPart = false): string {
  const missed = (runs: number): string => `under ${showPercent(frequencyMissed(runs))} of`;
  const [fewest, where] = [counts.reduce((a, b) => Math.min(a, b)), isPart ? " where it passed" : ""];
  if (counts.length === 1)
    return `With ${counted(fewest, "new run")}${where}, a fault that shows in ${missed(fewest)} runs could have been missed.`;
  return `A fault could have been missed${where} if it shows in ${missed(fewest)} one scenario's runs, or in ${missed(sum(counts))} every scenario's.`;
}

function controlNote({ control, control_note: note }: Sampling): string | undefined {
  if (control === "none") return note && `There is no control, so the baseline decides. ${note}`;
  const caveat =
    control === "checkout_new_dependencies"
      ? " It runs on today's dependencies, so it cannot clear a change in those."
      : "";
  return note && `The control is ${note}.${caveat}`;
}

export function settingNotes({ baseline, candidates, policy, input }: MeasuredScenario): string[] {
  const runs = [...baseline, ...candidates];
  const calls = runs.flatMap(({ run, uses }) => [...uses.values()].map((use) => run.steps[use.calls[0]!]!));
  const called = new Set(calls.map(({ name }) => name));
  const isCalled = (name: string): boolean => calls.some((step) => new ToolNames([name]).hasStep(step));
  const uncalled = (policy.criticalTools?.value.names ?? []).filter((name) => !isCalled(name));
  return [
    baseline.length < input.baseline.length && "The mode is strict, so only the baseline's first run counts.",
    runs.every(({ run }) => !run.steps.length) &&
      "No run has a step, so only success, cost, latency and the answer are evaluated.",
    candidates[0]!.prepared.pricingNote,
    input.sampling && controlNote(input.sampling),
    policy.stepCountDeviations &&
      baseline.length === 1 &&
      "step_count_std_dev is not applied: one baseline run has no spread.",
    !policy.criticalTools &&
      policy.severityOf("tool_order")?.value === "block" &&
      "tool_order applies only to critical_tools, and none is set.",
    ...uncalled.map((tool) => {
      const meant = nearestWord(tool, called);
      return `No run calls the critical tool ${showName(tool)}.${meant ? ` Did you mean ${showName(meant)}?` : ""}`;
    }),
  ].filter((note) => typeof note === "string");
}

export function renameNotes({ b }: Pairing): string[] {
  const renames = [...b.renames.ids].map(([own, earlier]) => showChange(earlier.text, own));
  return renames.length ? [`Ids that were renamed throughout count as no change: ${listed(renames, 3)}.`] : [];
}

export function taskNotes({ baseline, candidates }: PreparedRuns): string[] {
  const [task, other] = [baseline[0]!.trace.task_input, candidates[0]!.trace.task_input];
  const isFixed = baseline.every(({ trace }) => sameValue(trace.task_input, task));
  const [change] =
    isFixed && Object.keys(task).length && Object.keys(other).length
      ? changesBetween(canonical(task), canonical(other))
      : [];
  return change ? [`The runs were given different tasks: ${showChange(change.before, change.after, 30)}`] : [];
}

export function summaryOf(
  status: Status,
  violations: number,
  open: number,
  warnings: readonly Finding[],
  first: FirstDivergence,
  manyRuns: boolean,
): string {
  if (status === "fail")
    return `The candidate regressed: ${counted(violations, "finding")} ${violations === 1 ? "blocks" : "block"} it.`;
  if (status === "error") return "A change showed in every run, and the budget ran out before it was settled.";
  if (status === "inconclusive")
    return `Nothing blocks, but the runs neither confirm nor clear ${counted(open, "finding")}.`;
  const noun = warnings.some(({ code }) => code === "stale_baseline" || ruleOf(code).nature === "gap")
    ? "finding"
    : "change";
  if (warnings.length) return `The candidate passes, with ${counted(warnings.length, noun)} to review.`;
  if (manyRuns) return "The candidate passes: it keeps to what the baseline does.";
  return first.status === "exact_match"
    ? "The candidate passes: it did the same as the baseline."
    : "The candidate passes: it acts the same, though some results differ.";
}
