// Summarises how a run uses each tool: the calls that count, and the values of each argument.

import { hashOf, valueKey } from "../../core/canonical.js";
import { ensure, groupBy } from "../../core/collections.js";
import { isObject, type Json, type JsonPath, mapLeaves } from "../../core/json.js";
import { sum } from "../../core/statistics/summary.js";
import type { Access } from "../../engine/access.js";
import { hasFailed } from "../../engine/failures.js";
import type { Run } from "../../engine/run.js";
import type { WorkspaceCall } from "../../engine/shell/workspace-calls.js";
import type { Argument } from "./argument.js";
import { FREE_TEXT, isFreeText, withFreeTextMerged } from "./free-text.js";
import type { PreparedRuns } from "./prepared-runs.js";

export interface ToolUse {
  tool: string;
  access: Access;
  /** This is set for a tool that runs commands, edits files or looks at them, unless the user lists it as a write. */
  workspace?: WorkspaceCall["tool"];
  /** Whether the user allows the tool to be called any number of times. */
  mayRepeat: boolean;
  /** How many of the tool's calls did not fail. */
  successes: number;
  /** The positions of the calls that count, in order. Most failed attempts and repeats do not count. */
  calls: number[];
  arguments: Map<string, Argument>;
  /**
   * A hash of all the calls, in any order. It changes when two refunds swap their amounts, which no single argument
   * shows.
   */
  readonly combination: number;
}

/** The order of the items in these arguments means nothing. */
const SET_KEY = /^(?:to|b?cc|recipients|attendees|participants|assignees|reviewers|labels|tags)$/i;

/**
 * The key is the tool's name. Where only some calls of a tool write, as with SQL, each kind of write has a key of its
 * own.
 */
type Uses = Map<string, ToolUse>;

/**
 * Makes a function that returns the tool uses of the run at a position in `prepared`. `known` holds those of the
 * baseline's runs, if they have been worked out already.
 */
export function toolUses(prepared: PreparedRuns, known: readonly Uses[]): (at: number) => Uses {
  // For each distinct call, these say whether it fails in some baseline run, and whether it succeeds in some.
  const capacity = sum(prepared.runs.map(({ steps }) => steps.length));
  const [failed, succeeded] = [new Uint8Array(capacity), new Uint8Array(capacity)];
  for (const { steps, call } of prepared.baseline)
    for (let i = 0; i < steps.length; i++) (hasFailed(steps[i]!) ? failed : succeeded)[call[i]!] = 1;

  /**
   * Leaves out failed attempts and the repeats of a loop. The rules on errors and loops cover those, and fixing them
   * should break no habit. A failed call still counts if it succeeds in the baseline, and a tool's last call counts if
   * no other does. Reading the same thing again, as a poll does, counts once.
   */
  const callsThatCount = (run: Run, steps: number[], isWrite: boolean): number[] => {
    if (steps.every((i) => run.work[i] === run.call[i] && !hasFailed(run.steps[i]!) && !failed[run.call[i]!]))
      return steps;
    const kept = [...groupBy(steps, (i) => run.call[i]!)].flatMap(([call, attempts]) => {
      const done = attempts.filter((i) => !hasFailed(run.steps[i]!));
      if (!succeeded[call] && (failed[call] || !done.length)) return [];
      const isOnce = !isWrite || done.every((i) => run.work[i] === run.work[done[0]!]);
      return isOnce ? (done[0] ?? attempts[0]!) : done;
    });
    return kept.length ? kept.sort((i, j) => i - j) : steps.slice(-1);
  };
  const usesIn = (run: Run): Uses => {
    const byKey = new Map<string, number[]>();
    for (let i = 0; i < run.steps.length; i++) {
      if (!run.isTool(i)) continue;
      const { variant } = run.access(i);
      ensure(byKey, variant ? `${run.steps[i]!.name}\r${variant}` : run.steps[i]!.name, () => []).push(i);
    }
    const workspaceCalls = run.workspace();
    const uses = [...byKey].map(([key, steps]): [string, ToolUse] => {
      const [tool, access] = [run.steps[steps[0]!]!.name, run.access(steps[0]!)];
      const isListed = access.by === "settings" && access.isWrite;
      const kinds = workspaceCalls.size && !isListed ? steps.flatMap((i) => workspaceCalls.get(i)?.tool ?? []) : [];
      const workspace = kinds.find((kind) => kind !== "look") ?? kinds[0];
      const successes = steps.reduce((count, i) => count + Number(!hasFailed(run.steps[i]!)), 0);
      const [first, { criticalTools, allowRepeats }] = [run.steps[steps[0]!]!, prepared.policy];
      const isCritical = criticalTools?.value.hasStep(first);
      const mayRepeat = !isCritical && allowRepeats.hasStep(first);
      const calls = isCritical ? steps : callsThatCount(run, steps, access.isWrite);
      return [key, useOf(run, { tool, access, workspace, mayRepeat, successes, calls })];
    });
    return new Map(uses);
  };

  const baseline = known.length ? known : prepared.baseline.map(usesIn);
  if (!known.length) for (const uses of baseline) mergeFreeText(uses, []);
  return (at) => {
    const uses = baseline[at] ?? usesIn(prepared.runs[at]!);
    const others = baseline.filter((other) => other !== uses);
    if (at >= baseline.length) mergeFreeText(uses, others);
    markNewValues(uses, others);
    return uses;
  };
}

function useOf(run: Run, use: Omit<ToolUse, "arguments" | "combination">): ToolUse {
  const { calls } = use;
  const byPath = new Map<string, Argument>();
  const visit = (value: Json, parent: JsonPath, key: string | number, step: number): void => {
    if (typeof value === "object") {
      const entries = entriesOf(Array.isArray(value) && SET_KEY.test(String(key)) ? value.toSorted() : value);
      for (const [inner, item] of entries) visit(item, [...parent, key], inner, step);
      if (entries.length) return;
    }
    // Canonical text holds no CR, so an id that starts with one cannot clash with a key or a string.
    const id = parent.length ? `\r${JSON.stringify([...parent, key])}` : (key as string);
    let argument = byPath.get(id);
    if (!argument) {
      argument = { path: [...parent, key], values: new Map(), size: 0 };
      byPath.set(id, argument);
    }
    const valueId = typeof value === "object" ? `\r${valueKey(value)}` : value;
    if (!argument.values.has(valueId)) argument.values.set(valueId, step);
    if (typeof value !== "number") argument.size = Number.NaN;
    else if (Math.abs(value) > Math.abs(argument.size)) argument.size = value;
  };
  const top: JsonPath = [];
  for (let k = 0; k < calls.length; k++) {
    const input = run.inputs[calls[k]!]!;
    for (const key in input) visit(input[key]!, top, key, calls[k]!);
  }
  let combination: number | undefined;
  const hashAt = (i: number): number =>
    hashOf(mapLeaves(run.inputs[i]!, (leaf, key) => (isFreeText(key, leaf, use.access) ? FREE_TEXT : leaf)));
  return {
    ...use,
    arguments: byPath,
    get combination() {
      // Squaring keeps the hashes of two calls from cancelling out when the calls swap a value.
      combination ??= calls.reduce((total, i) => (total + (hashAt(i) ** 2 % 2_147_483_647)) | 0, 0);
      return combination;
    },
  };
}

function entriesOf(value: Json): [string | number, Json][] {
  return Array.isArray(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
}

function mergeFreeText(uses: Uses, baseline: readonly Uses[]): void {
  for (const [key, use] of uses)
    for (const [id, argument] of use.arguments)
      use.arguments.set(id, withFreeTextMerged(argument, use.access, argumentsIn(baseline, key, id)));
}

function argumentsIn(runs: readonly Uses[], key: string, id: string): Argument[] {
  return runs.flatMap((uses) => uses.get(key)?.arguments.get(id) ?? []);
}

function markNewValues(uses: Uses, others: readonly Uses[]): void {
  const mark = (argument: Argument, known: readonly Argument[]): void => {
    for (const [value, step] of argument.values) {
      if (known.some(({ values }) => values.has(value))) continue;
      argument.newAt = step;
      return;
    }
  };
  for (const [key, use] of others.length ? uses : []) {
    for (const [id, argument] of use.arguments) {
      const known = argumentsIn(others, key, id);
      mark(argument, known);
      if (argument.wording)
        mark(
          argument.wording,
          known.map((one) => one.wording ?? one),
        );
    }
  }
}
