import { align, UNPAIRED } from "./align/align.js";
import { crossedDependencies } from "./dependencies.js";
import { Queues } from "./queues.js";
import { type Run, sameWork } from "./run.js";

/** A pairing says which step of baseline run `a` goes with which step of candidate run `b`. */
export interface Pairing {
  a: Run;
  b: Run;
  /** `aToB` gives each step of `a` its position in `b`, or `UNPAIRED`. `bToA` is the reverse. */
  aToB: Int32Array;
  bToA: Int32Array;
  /** This maps each step of `a` that was paired out of order to the move that paired it. */
  moved: Map<number, Move>;
}

interface Move {
  i: number;
  j: number;
  /**
   * A move is free if both steps have the same arguments and outcome. Any other move may only replace a worse pair, so
   * it never lowers the divergence.
   */
  isFree: boolean;
}

/** Rejecting one move can make another invalid. Runs that need more rounds than this keep the plain alignment. */
const MAX_ROUNDS = 10;

/** Aligns two runs, then pairs the steps that only moved, unless a move reverses steps that depend on each other. */
export function pairSteps(a: Run, b: Run): Pairing {
  const aToB = align(a, b);
  const bToA = new Int32Array(b.steps.length).fill(UNPAIRED);
  aToB.forEach((j, i) => {
    if (j !== UNPAIRED) bToA[j] = i;
  });
  const aligned: Pairing = { a, b, aToB, bToA, moved: new Map() };

  let moves = findMoves(aligned);
  for (let round = 0; moves.length && round < MAX_ROUNDS; round++) {
    const pairing = withMoves(aligned, moves);
    const moved = [...pairing.moved.keys()];
    const crossed = [
      ...crossedDependencies(a, pairing.aToB, moved),
      ...crossedDependencies(
        b,
        pairing.bToA,
        moved.map((i) => pairing.aToB[i]!),
      ).map((j) => pairing.bToA[j]!),
    ];
    const rejected = new Set(crossed.map((i) => pairing.moved.get(i)));
    if (!rejected.size) return withModelCalls(pairing);
    moves = moves.filter((move) => !rejected.has(move));
  }
  return aligned;
}

/**
 * Steps that were paired with different arguments may move too. The alignment alone would see a swap of `get(1)` and
 * `get(2)` as two edits.
 */
function findMoves({ a, b, aToB, bToA }: Pairing): Move[] {
  const inexactSteps = (own: Run, other: Run, partners: Int32Array): number[] => {
    const steps: number[] = [];
    for (let i = 0; i < partners.length; i++) {
      if (partners[i] === UNPAIRED || own.call[i] !== other.call[partners[i]!]) steps.push(i);
    }
    return steps;
  };
  let [restA, restB] = [inexactSteps(a, b, aToB), inexactSteps(b, a, bToA)];
  const moves: Move[] = [];
  for (const level of ["work", "call"] as const) {
    if (!restA.length || !restB.length) break;
    const waiting = new Queues(restB, b[level]);
    restA = restA.filter((i) => {
      const j = waiting.take(a[level][i]!);
      if (j !== UNPAIRED) moves.push({ i, j, isFree: sameWork(a, i, b, j) });
      return j === UNPAIRED;
    });
    const taken = new Set(moves.map((move) => move.j));
    restB = restB.filter((j) => !taken.has(j));
  }
  return moves;
}

function withMoves(aligned: Pairing, moves: readonly Move[]): Pairing {
  const pairing: Pairing = { ...aligned, aToB: aligned.aToB.slice(), bToA: aligned.bToA.slice(), moved: new Map() };
  for (const move of moves) {
    const [leftB, leftA] = [pairing.aToB[move.i]!, pairing.bToA[move.j]!];
    if (!move.isFree && leftA === UNPAIRED && leftB === UNPAIRED) continue;
    // The partners that the move leaves behind have one signature, so they pair with each other.
    if (leftA !== UNPAIRED) pairing.aToB[leftA] = UNPAIRED;
    if (leftB !== UNPAIRED) pairing.bToA[leftB] = UNPAIRED;
    pairing.moved.delete(leftA);
    if (leftA !== UNPAIRED && leftB !== UNPAIRED) join(pairing, leftA, leftB, move);
    join(pairing, move.i, move.j, move);
  }
  return pairing;
}

/** Pairs the unpaired model calls next to a freely moved tool call, so that their new wording adds no divergence. */
function withModelCalls(pairing: Pairing): Pairing {
  const { a, b, aToB, bToA } = pairing;
  const unpairedModelCallBeside = (run: Run, partners: Int32Array, step: number): number | undefined =>
    [step - 1, step + 1].find((i) => partners[i] === UNPAIRED && run.steps[i]!.step_type === "llm_call");
  for (const move of [...pairing.moved.values()]) {
    if (!move.isFree || !a.isTool(move.i)) continue;
    const [i, j] = [unpairedModelCallBeside(a, aToB, move.i), unpairedModelCallBeside(b, bToA, move.j)];
    if (i !== undefined && j !== undefined && a.signature[i] === b.signature[j]) join(pairing, i, j, move);
  }
  return pairing;
}

function join({ aToB, bToA, moved }: Pairing, i: number, j: number, move: Move): void {
  aToB[i] = j;
  bToA[j] = i;
  moved.set(i, move);
}
