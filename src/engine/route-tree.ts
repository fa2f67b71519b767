// This module merges the routes of many runs into one tree. Runs share a node for as long as they take the same steps.

import { groupBy, minBy } from "../core/collections.js";
import { showValue } from "../core/display.js";
import { type Json, valueAt } from "../core/json.js";
import type { FlameGraph, RouteNode } from "../core/schemas/figures.js";
import { partingOf } from "./routes/parting.js";
import {
  argumentsAt,
  CLEAR_P_VALUE,
  failureRatePValue,
  labelWithValue,
  MAX_VALUES,
  type Route,
  routeOf,
  tallyOf,
} from "./routes/route.js";
import type { Run } from "./run.js";

export function flameGraphOf(runs: readonly Run[]): FlameGraph {
  const hasActions = runs.some(({ steps }) => steps.some(({ step_type }) => step_type !== "llm_call"));
  const routes = runs.map((run) => routeOf(run, hasActions));
  const nodes: RouteNode[] = [];
  const groups: Route[][] = [];
  const pending = branchesOf(routes, 0, null).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { parent, depth, label, group } = next;
    const node = nodes.length;
    const steps = label === undefined ? [] : [label];
    nodes.push({ parent, depth, steps, ...tallyOf(group) });
    groups.push(group);
    if (label === undefined) continue;
    let branches = branchesOf(group, depth + 1, node);
    while (branches.length === 1 && branches[0]!.label !== undefined)
      branches = branchesOf(group, depth + steps.push(branches[0]!.label), node);
    if (branches.length > 1) pending.push(...branches.reverse());
  }
  return { ...tallyOf(routes), nodes, parting: partingOf({ routes, nodes, groups }) };
}

interface Branch {
  parent: number | null;
  depth: number;
  /** The label is undefined for the branch of the runs that end here. */
  label: string | undefined;
  group: Route[];
}

/** Groups routes by their step at `depth`, with the commonest branch first. */
function branchesOf(among: Route[], depth: number, parent: number | null): Branch[] {
  const groups = [...groupBy(among, ({ labels }) => labels[depth])].flatMap(([label, group]) =>
    label === undefined ? [[label, group] as const] : splitByPredictiveArgument(label, group, depth),
  );
  return groups
    .sort(([a, x], [b, y]) => y.length - x.length || (String(a) < String(b) ? -1 : 1))
    .map(([label, group]) => ({ parent, depth, label, group }));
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
  const all = tallyOf(group);
  const calls = new Set(group.map(({ run, positions }) => run.call[positions[depth]!]));
  const keys =
    all.passed && all.failed && calls.size > 1
      ? new Set(group.flatMap((route) => Object.keys(argumentsAt(route, depth))))
      : [];
  const splits = [...keys].flatMap((key) => {
    const argumentOf = (route: Route): Json | undefined => valueAt(argumentsAt(route, depth), [key]);
    const parts = [...groupBy(group, (route) => showValue(argumentOf(route), Number.POSITIVE_INFINITY)).values()];
    if (parts.length < 2 || parts.length > MAX_VALUES) return [];
    const p = Math.min(...parts.map((part) => failureRatePValue(all, tallyOf(part))));
    const values = parts.map(([first]) => argumentOf(first!));
    return { p, parts: parts.map((part, i) => [labelWithValue(label, key, values, i), part] as const) };
  });
  const best = minBy(splits, ({ p }) => p);
  return best && best.p * splits.length <= CLEAR_P_VALUE ? best.parts : [[label, group]];
}
