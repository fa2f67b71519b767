import { isInsertedStep } from "../core/api-requests.js";
import { ensure, groupBy } from "../core/collections.js";
import type { ToolNames } from "../core/patterns.js";
import type { Loop } from "../core/schemas/report.js";
import { NO_PARENT, type Run } from "./run.js";

const WAITS = ["wait", "sleep"];

export interface Loops {
  /**
   * In each of these, a tool is called repeatedly, anywhere in the run, with the same arguments and the same result.
   */
  identical: Loop[];
  /** These are sequences of steps that repeat with unchanged outcomes, and cycles among the steps' parents. */
  sequences: Loop[];
}

export function findLoops(run: Run, allowRepeats: ToolNames): Loops {
  const repeats = stagnantRepeats(run).filter((steps) => !allowRepeats.hasStep(run.steps[steps[0]!]!));
  const identical = repeats
    .filter((steps) => run.isTool(steps[0]!))
    .map(
      (steps): Loop => ({
        ...loopOf(run, steps.slice(0, 1), steps.length),
        step_ids: idsOf(run, steps),
        type: "identical_call",
      }),
    );
  const sequences = stretchesOf(run, new Set(repeats.flat())).flatMap((stretch) => repeatingSequences(run, stretch));
  return { identical, sequences: [...sequences, ...parentCycles(run)] };
}

/** Returns the steps of each call that is made more than once and whose outcome never changes. */
function stagnantRepeats(run: Run): number[][] {
  const groups = new Map<number, number[]>();
  for (let i = 0; i < run.steps.length; i++) {
    // A step's `work` differs from its `call` only if some run repeats the call.
    if (run.work[i] !== run.call[i] && isAction(run, i)) ensure(groups, run.call[i]!, () => []).push(i);
  }
  const repeats = [...groups.values()].filter((steps) => steps.length > 1);
  const stagnant = repeats.filter((steps) => steps.every((i) => run.work[i] === run.work[steps[0]!]));
  // Repeated waits are not a loop if another repeated call, such as a poll, makes progress.
  const isWait = ([first]: number[]): boolean =>
    stagnant.length < repeats.length && WAITS.includes(run.access(first!).word!);
  return withoutRechecks(run, stagnant).filter((steps) => !isWait(steps));
}

/** Running the tests or reading a file again after an edit is not a loop, even if the outcome stays the same. */
function withoutRechecks(run: Run, repeats: number[][]): number[][] {
  if (!repeats.length || !run.isCoding()) return repeats;
  const [editsBefore, edits] = [new Int32Array(run.steps.length), new Set<number>()];
  for (const [i, { effects }] of run.workspace()) {
    if (effects.some(({ kind }) => kind === "writes")) edits.add(run.call[i]!);
    editsBefore[i] = edits.size;
  }
  return repeats.flatMap((steps) =>
    [...groupBy(steps, (i) => editsBefore[i]).values()].filter(({ length }) => length > 1),
  );
}

/** Model calls come between tool calls and vary in wording, so they neither make nor break a loop. */
function isAction(run: Run, i: number): boolean {
  return run.steps[i]!.step_type !== "llm_call";
}

/** Returns the unbroken stretches of actions that are all in `members`. */
function stretchesOf(run: Run, members: ReadonlySet<number>): number[][] {
  const stretches: number[][] = [[]];
  for (const i of members.size ? run.steps.keys() : []) {
    if (isInsertedStep(run.steps[i]!)) continue;
    if (members.has(i)) stretches.at(-1)!.push(i);
    else if (isAction(run, i) && stretches.at(-1)!.length) stretches.push([]);
  }
  return stretches;
}

/**
 * Finds back-to-back repeats, shortest pattern first, with each step in at most one loop. A repeat of period p covers
 * two positions p apart of which the first is a multiple of p. Trying only those takes n log n probes in all.
 */
function repeatingSequences(run: Run, stretch: readonly number[]): Loop[] {
  const work = Int32Array.from(stretch, (i) => run.work[i]!);
  const loops: Loop[] = [];
  for (let period = 1; 2 * period <= work.length; period++) {
    for (let probe = 0; probe + period < work.length; probe += period) {
      let [start, end] = [probe, probe];
      while (end + period < work.length && work[end] === work[end + period]) end++;
      if (end === probe) continue;
      while (start > 0 && work[start - 1] === work[start - 1 + period]) start--;
      const iterations = 1 + Math.floor((end - start) / period);
      if (iterations < 2) continue;
      loops.push(loopOf(run, stretch.slice(start, start + period), iterations));
      // The steps of this loop get unique values, so that no longer pattern can include them.
      for (let k = start; k < start + iterations * period; k++) work[k] = -1 - k;
    }
  }
  return loops.sort((x, y) => x.start_index - y.start_index);
}

function parentCycles(run: Run): Loop[] {
  const parents = run.parents();
  const reachedFrom = new Int32Array(parents.length).fill(-1);
  const cycles: Loop[] = [];
  for (let origin = 0; origin < parents.length; origin++) {
    // Every cycle has a step whose parent does not start before it.
    if (parents[origin]! < origin) continue;
    let at = origin;
    for (; at !== NO_PARENT && reachedFrom[at] === -1; at = parents[at]!) reachedFrom[at] = origin;
    if (at === NO_PARENT || reachedFrom[at] !== origin) continue;
    const members = [at];
    for (let next = parents[at]!; next !== at; next = parents[next]!) members.push(next);
    cycles.push({
      ...loopOf(
        run,
        members.sort((x, y) => x - y),
        2,
      ),
      type: "graph_cycle",
    });
  }
  return cycles;
}

function loopOf(run: Run, pattern: readonly number[], iterations: number): Loop {
  return {
    steps: pattern.map((i) => run.steps[i]!.name),
    step_ids: idsOf(run, pattern),
    iterations,
    start_index: pattern[0]!,
    length: pattern.length,
    stagnant: true,
  };
}

function idsOf(run: Run, steps: readonly number[]): string[] {
  return steps.map((i) => run.steps[i]!.step_id);
}
