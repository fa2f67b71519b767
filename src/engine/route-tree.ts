// This module merges the routes of many runs into one tree. Runs share a node for as long as they take the same steps.

import { groupBy, minBy } from "../core/collections.js";
import { showChangeParts, showName, showP, showValue } from "../core/display.js";
import { type Json, valueAt } from "../core/json.js";
import type { FlameGraph, RouteNode } from "../core/schemas/figures.js";
import { rankTest } from "../core/statistics/null-distribution.js";
import { hasFailed } from "./failures.js";
import { NO_PARENT, type Run } from "./run.js";

const CLEAR_P_VALUE = 0.05;
/** A fork whose p-value is above this is not reported, even as a possibility. */
const MAX_P_VALUE = 0.25;
const MAX_VALUES = 3;

interface Route {
  run: Run;
  /** `positions` are indexes into the run's steps, and `labels` has a label for each. */
  positions: number[];
  labels: string[];
}

export function flameGraphOf(runs: readonly Run[]): FlameGraph {
  const hasActions = runs.some(({ steps }) => steps.some(({ step_type }) => step_type !== "llm_call"));
  const routes = runs.map((run) => routeOf(run, hasActions));
  const nodes: RouteNode[] = [];
  const forks: { node: number; among: Route[]; taking: Route[] }[] = [];
  const pending = branchesOf(routes, 0, null).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { parent, depth, label, group, among } = next;
    const node = nodes.length;
    const steps = label === undefined ? [] : [label];
    nodes.push({ parent, depth, steps, ...tallyOf(group) });
    if (group.length < among.length) forks.push({ node, among, taking: group });
    if (label === undefined) continue;
    let branches = branchesOf(group, depth + 1, node);
    while (branches.length === 1 && branches[0]!.label !== undefined)
      branches = branchesOf(group, depth + steps.push(branches[0]!.label), node);
    if (branches.length > 1) pending.push(...branches.reverse());
  }
  return { ...tallyOf(routes), nodes, parting: partingOf(forks, nodes) };
}

/**
 * A route leaves out model calls, unless the runs have nothing else, since one comes between any two actions. Calls
 * that were made in parallel have no order, so they are sorted.
 */
function routeOf(run: Run, hasActions: boolean): Route {
  const labelOf = (i: number): string => {
    const step = run.steps[i]!;
    const target = step.metadata?.handoff_to;
    const name = typeof target === "string" ? `hand-off to ${showName(target)}` : showName(step.name);
    return hasFailed(step) ? `${name} (failed)` : name;
  };
  const actions = [...run.steps.keys()].filter((i) => !hasActions || run.steps[i]!.step_type !== "llm_call");
  const turns = groupBy(actions, (i) => (run.requestingModelCall(i) === NO_PARENT ? i : run.requestingModelCall(i)));
  const positions = [...turns.values()].flatMap((turn) => turn.sort((i, j) => (labelOf(i) < labelOf(j) ? -1 : 1)));
  return { run, positions, labels: positions.map(labelOf) };
}

interface Branch {
  parent: number | null;
  depth: number;
  /** The label is undefined for the branch of the runs that end here. */
  label: string | undefined;
  group: Route[];
  among: Route[];
}

/** Groups routes by their step at `depth`, with the commonest branch first. */
function branchesOf(among: Route[], depth: number, parent: number | null): Branch[] {
  const groups = [...groupBy(among, ({ labels }) => labels[depth])].flatMap(([label, group]) =>
    label === undefined ? [[label, group] as const] : splitByPredictiveArgument(label, group, depth),
  );
  return groups
    .sort(([a, x], [b, y]) => y.length - x.length || (String(a) < String(b) ? -1 : 1))
    .map(([label, group]) => ({ parent, depth, label, group, among }));
}

/**
 * Runs often differ in an argument and not in a tool. If an argument has only a few values, and they predict failure,
 * the step is split into a branch for each value.
 */
function splitByPredictiveArgument(
  label: string,
  group: Route[],
  depth: number,
): (readonly [string | undefined, Route[]])[] {
  const { passed, failed } = tallyOf(group);
  const inputOf = ({ run, positions }: Route): Run["inputs"][number] => run.inputs[positions[depth]!]!;
  const calls = new Set(group.map(({ run, positions }) => run.call[positions[depth]!]));
  const keys = passed && failed && calls.size > 1 ? new Set(group.flatMap((route) => Object.keys(inputOf(route)))) : [];
  const splits = [...keys].flatMap((key) => {
    const argumentOf = (route: Route): Json | undefined => valueAt(inputOf(route), [key]);
    const parts = [...groupBy(group, (route) => showValue(argumentOf(route), Number.POSITIVE_INFINITY)).values()];
    if (parts.length < 2 || parts.length > MAX_VALUES) return [];
    const p = Math.min(...parts.map((part) => failureRatePValue(group, part)));
    // A long value is shown from the point where it differs from another branch's value.
    const shown = (i: number): string =>
      showChangeParts(argumentOf(parts[i]![0]!), argumentOf(parts[i ? 0 : 1]![0]!), 30)[0];
    return { p, parts: parts.map((part, i) => [`${label} ${showName(key)}=${shown(i)}`, part] as const) };
  });
  const best = minBy(splits, ({ p }) => p);
  return best && best.p * splits.length <= CLEAR_P_VALUE ? best.parts : [[label, group]];
}

function tallyOf(routes: readonly Route[]): Pick<RouteNode, "runs" | "passed" | "failed"> {
  const count = (success: boolean): number => routes.filter(({ run }) => run.trace.success === success).length;
  return { runs: routes.length, passed: count(true), failed: count(false) };
}

/** Returns the p-value of Fisher's exact test that `part` fails at a different rate from the rest of `whole`. */
function failureRatePValue(whole: readonly Route[], part: readonly Route[]): number {
  const [all, some] = [tallyOf(whole), tallyOf(part)];
  const outcomes = (passed: number, failed: number): number[] => [...Array(passed).fill(0), ...Array(failed).fill(1)];
  const [others, own] = [
    outcomes(all.passed - some.passed, all.failed - some.failed),
    outcomes(some.passed, some.failed),
  ];
  return all.passed && all.failed && others.length && own.length ? rankTest(others, own, "two-sided") : 1;
}

function partingOf(
  forks: readonly { node: number; among: Route[]; taking: Route[] }[],
  nodes: readonly RouteNode[],
): FlameGraph["parting"] {
  const rate = ({ passed, failed }: Pick<RouteNode, "passed" | "failed">): number => failed / (passed + failed);
  const worse = forks
    .filter(({ node, among }) => rate(nodes[node]!) > rate(tallyOf(among)))
    .map((fork) => ({ ...fork, p: failureRatePValue(fork.among, fork.taking) }));
  const best = minBy(worse, ({ p }) => p);
  if (!best) return null;
  const { parent, steps, passed, failed } = nodes[best.node]!;
  const all = tallyOf(best.among);
  // The best of many forks looks more significant than it is, so a Bonferroni correction is applied.
  const p_value = Math.min(1, best.p * worse.length);
  if (p_value > MAX_P_VALUE) return null;
  const place = parent === null ? "at the start" : `after ${nodes[parent]!.steps.at(-1)}`;
  const turn = `${steps.length ? `take ${steps[0]}` : "stop"} ${place}`;
  const rest = `${all.failed - failed} of the ${all.passed + all.failed - passed - failed} that go another way there`;
  const doubt = p_value > CLEAR_P_VALUE ? ", which may be chance" : "";
  const explanation = `Of the runs that ${turn}, ${failed} of ${passed + failed} fail, against ${rest}${doubt} (${showP(p_value)}).`;
  return { node: best.node, p_value, is_clear: p_value <= CLEAR_P_VALUE, explanation };
}
