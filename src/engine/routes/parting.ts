// Finds where failing runs part from passing ones. That may be a fork of the tree. But runs that open differently are
// on different branches, so it may also be a step that they take, or leave out, anywhere on their way.

import { ensure, minBy } from "../../core/collections.js";
import { showP, showValue } from "../../core/display.js";
import type { Json } from "../../core/json.js";
import type { FlameGraph, RouteNode } from "../../core/schemas/figures.js";
import {
  argumentsAt,
  CLEAR_P_VALUE,
  failureRatePValue,
  labelWithValue,
  MAX_VALUES,
  type Route,
  type Tally,
  tallyOf,
} from "./route.js";

/** A parting whose p-value is above this is not reported, even as a possibility. */
const MAX_P_VALUE = 0.25;

export interface RouteTree {
  routes: readonly Route[];
  nodes: readonly RouteNode[];
  /** This holds the routes that go through each node. */
  groups: readonly (readonly Route[])[];
}

/** A way to divide the runs `among` into those `taking` it and the rest. */
interface Split {
  among: readonly Route[];
  taking: readonly Route[];
  /** These end the phrases "the runs that" for each side. */
  words: [taking: string, rest: string];
  nodes(): number[];
}

/** This maps each route that takes a step to the depth at which it first does. */
type Takers = Map<Route, number>;

export function partingOf(tree: RouteTree): FlameGraph["parting"] {
  const { passed, failed } = tallyOf(tree.routes);
  if (!passed || !failed) return null;
  const known = new Map<string, number>();
  const pOf = (all: Tally, some: Omit<Tally, "runs">): number =>
    ensure(known, `${all.passed} ${all.failed} ${some.passed} ${some.failed}`, () => failureRatePValue(all, some));
  const tests = [...forksOf(tree), ...stepsOf(tree)].map((split) => ({
    split,
    all: tallyOf(split.among),
    own: tallyOf(split.taking),
  }));
  const worse = tests.filter(({ all, own }) => own.failed * all.passed > own.passed * all.failed);
  const best = minBy(worse, ({ all, own }) => Number(pOf(all, own).toPrecision(9)));
  if (!best) return null;

  // The best of many splits looks more significant than it is. Bonferroni's correction counts those that have enough
  // runs to reach its p-value, whether or not they fail more often.
  const { split, all, own } = best;
  const p = pOf(all, own);
  const rivals = tests.filter(({ all, own }) => extremesOf(all, own).some((one) => pOf(all, one) <= p * (1 + 1e-9)));
  const p_value = Math.min(
    1,
    p *
      countDistinct(
        rivals.map(({ split }) => split),
        tree.routes,
      ),
  );
  if (p_value > MAX_P_VALUE) return null;

  const nodes = split.nodes();
  const [count, others] = [own.passed + own.failed, all.passed + all.failed - own.passed - own.failed];
  const doubt = p_value > CLEAR_P_VALUE ? ", which may be chance" : "";
  return {
    node: minBy(nodes, (i) => -tree.nodes[i]!.runs)!,
    nodes,
    p_value,
    is_clear: p_value <= CLEAR_P_VALUE,
    explanation:
      `Of the runs that ${split.words[0]}, ${own.failed} of ${count} fail, ` +
      `against ${all.failed - own.failed} of the ${others} that ${split.words[1]}${doubt} (${showP(p_value)}).`,
  };
}

/** Returns the tallies that a group of this size has if it gets all the failures that it can, or all the passes. */
function extremesOf(all: Tally, { passed, failed }: Tally): Omit<Tally, "runs">[] {
  const size = passed + failed;
  return [Math.min(size, all.failed), Math.max(0, size - all.passed)].map((n) => ({ passed: size - n, failed: n }));
}

/** Splits that divide the same runs alike count once, whichever side they name. */
function countDistinct(splits: readonly Split[], routes: readonly Route[]): number {
  const numbers = new Map(routes.map((route, i) => [route, i]));
  const keyOf = ({ among, taking }: Split): string => {
    const own = new Set(taking);
    return among.map((route) => `${numbers.get(route)}${own.has(route) === own.has(among[0]!) ? "+" : "-"}`).join("");
  };
  return new Set(splits.map(keyOf)).size;
}

function forksOf({ routes, nodes, groups }: RouteTree): Split[] {
  return nodes.flatMap(({ parent, steps }, node): Split[] => {
    const [among, taking] = [parent === null ? routes : groups[parent]!, groups[node]!];
    const place = parent === null ? "at the start" : `after ${nodes[parent]!.steps.at(-1)}`;
    const turn = `${steps.length ? `take ${steps[0]}` : "stop"} ${place}`;
    return [{ among, taking, words: [turn, "go another way there"], nodes: () => [node] }];
  });
}

/** A step that failing runs take says more than one that they leave out, so those come first. */
function stepsOf({ routes, nodes, groups }: RouteTree): Split[] {
  const steps = new Map<string, Takers>();
  for (const route of routes)
    route.labels.forEach((label, depth) => {
      note(
        ensure(steps, label, (): Takers => new Map()),
        route,
        depth,
      );
    });
  const nodesWhere = (holds: (node: RouteNode, i: number) => boolean): number[] =>
    [...nodes.keys()].filter((i) => holds(nodes[i]!, i));

  const taken = [...steps, ...stepsWithValues(routes)].map(([label, takers]): Split => {
    const isIn = ({ depth, steps }: RouteNode, at = -1): boolean => depth <= at && at < depth + steps.length;
    return {
      among: routes,
      taking: [...takers.keys()],
      words: [`take ${label} at any point`, "never do"],
      nodes: () => nodesWhere((node, i) => groups[i]!.some((route) => isIn(node, takers.get(route)))),
    };
  });
  const leftOut = [...steps].map(([label, takers]): Split => {
    const lacksIt = (i: number | null): boolean => i !== null && !groups[i]!.some((route) => takers.has(route));
    return {
      among: routes,
      taking: routes.filter((route) => !takers.has(route)),
      words: [`never take ${label}`, "do"],
      nodes: () => nodesWhere(({ parent }, i) => lacksIt(i) && !lacksIt(parent)),
    };
  });
  return [...taken, ...leftOut];
}

/** Lists each step with each value of an argument that has only a few. */
function stepsWithValues(routes: readonly Route[]): [string, Takers][] {
  type Values = Map<string, { value: Json; takers: Takers }>;
  const byStep = new Map<string, Map<string, Values>>();
  for (const route of routes)
    route.labels.forEach((label, depth) => {
      const byKey = ensure(byStep, label, () => new Map<string, Values>());
      for (const [key, value] of Object.entries(argumentsAt(route, depth))) {
        const values = ensure(byKey, key, (): Values => new Map());
        if (values.size > MAX_VALUES) continue;
        const { takers } = ensure(values, showValue(value, Number.POSITIVE_INFINITY), () => ({
          value,
          takers: new Map(),
        }));
        note(takers, route, depth);
      }
    });
  return [...byStep].flatMap(([label, byKey]) =>
    [...byKey].flatMap(([key, values]) => {
      const all = values.size < 2 || values.size > MAX_VALUES ? [] : [...values.values()];
      const plain = all.map(({ value }) => value);
      return all.map(({ takers }, i): [string, Takers] => [labelWithValue(label, key, plain, i), takers]);
    }),
  );
}

function note(takers: Takers, route: Route, depth: number): void {
  if (!takers.has(route)) takers.set(route, depth);
}
