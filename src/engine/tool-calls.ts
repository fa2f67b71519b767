import { groupBy } from "../core/collections.js";
import { UNPAIRED } from "./align/align.js";
import type { Pairing } from "./pairing.js";
import { Queues } from "./queues.js";
import { NO_PARENT, type Run } from "./run.js";

export type CallPair = readonly [i: number, j: number];

/**
 * Pairs the calls of each tool whatever their order or argument keys: equal calls first, then those that the
 * alignment pairs, then the rest in turn. So a call that moved or gained an argument is still seen as the same call.
 */
export function pairToolCalls({ a, b, aToB }: Pairing): CallPair[] {
  const partners = new Int32Array(a.steps.length).fill(UNPAIRED);
  const taken = new Uint8Array(b.steps.length);
  let rest = toolSteps(a);

  const pairWith = (partnerOf: (i: number) => number): void => {
    rest = rest.filter((i) => {
      const j = partnerOf(i);
      if (j === UNPAIRED || taken[j]) return true;
      taken[j] = 1;
      partners[i] = j;
      return false;
    });
  };
  const pairInTurn = (keysOf: (run: Run) => ArrayLike<unknown>): void => {
    if (!rest.length) return;
    const waiting = new Queues(
      toolSteps(b).filter((j) => !taken[j]),
      keysOf(b),
    );
    const keys = keysOf(a);
    pairWith((i) => waiting.take(keys[i]));
  };

  pairWith((i) => (aToB[i] !== UNPAIRED && a.call[i] === b.call[aToB[i]!] ? aToB[i]! : UNPAIRED));
  pairInTurn((run) => run.call);
  pairWith((i) => aToB[i]!);
  pairInTurn((run) => run.steps.map((step) => step.name));
  const pairs: CallPair[] = [];
  for (let i = 0; i < partners.length; i++) if (partners[i] !== UNPAIRED) pairs.push([i, partners[i]!]);
  return pairs;
}

function toolSteps(run: Run): number[] {
  const steps: number[] = [];
  for (let i = 0; i < run.steps.length; i++) if (run.isTool(i)) steps.push(i);
  return steps;
}

export interface Swap {
  call: CallPair;
  other: CallPair;
  nowBefore: boolean;
}

/**
 * Finds the first call of `tool` whose order relative to another call is reversed. Calls that the baseline made in
 * parallel have no order.
 */
export function findSwap(a: Run, pairs: readonly CallPair[], tool: string): Swap | undefined {
  const turnOf = (i: number): number => (a.requestingModelCall(i) === NO_PARENT ? i : a.requestingModelCall(i));
  const turns = [...groupBy(pairs, ([i]) => turnOf(i)).values()];
  for (const nowBefore of [true, false]) {
    const isFurther = (x: CallPair, y: CallPair): boolean => (nowBefore ? x[1] > y[1] : x[1] < y[1]);
    let furthest: CallPair | undefined;
    for (const turn of nowBefore ? turns : turns.toReversed()) {
      const other = furthest;
      const call = other && turn.find((pair) => a.steps[pair[0]]!.name === tool && isFurther(other, pair));
      if (call) return { call, other, nowBefore };
      for (const pair of turn) if (!furthest || isFurther(pair, furthest)) furthest = pair;
    }
  }
  return undefined;
}
