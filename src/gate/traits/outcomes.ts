import { endsInError, hasFailed } from "../../engine/failures.js";
import { recoverySteps } from "../../engine/metrics.js";
import type { Run } from "../../engine/run.js";
import { ensure } from "../../model/collections.js";
import { counted, showName, showNumber } from "../../model/wording.js";
import { median } from "../../stats/summary.js";
import type { Evidence } from "../evidence.js";
import { longestLoops } from "../loop-findings.js";
import { RECOVERY_RATIO } from "../thresholds.js";
import { countOf, type Group, shareOf, type Trait, tally, valuesOf } from "./trait.js";

/** 1 for a run that failed its task, 0 for one that did it, and NaN for one that does not say. */
export function failureValues(runs: readonly Run[]): number[] {
  const unsaid = areJudgedByErrors(runs) ? 0 : Number.NaN;
  return runs.map(({ trace }) => {
    if (trace.success !== undefined) return Number(!trace.success);
    return endsInError(trace) ? 1 : unsaid;
  });
}

/** Where no run says whether it did its task, an agent that threw is still worse than one that did not. */
function areJudgedByErrors(runs: readonly Run[]): boolean {
  return runs.every(({ trace }) => trace.success === undefined) && runs.some(({ trace }) => endsInError(trace));
}

export function successTrait(runs: readonly Run[]): Trait {
  const failed = failureValues(runs);
  const passed = failed.map((value) => 1 - value);
  const [passes, alwaysPasses] = areJudgedByErrors(runs)
    ? ["The agent ends without an error", "The agent never ends in an error"]
    : ["The task is done", "The task is always done"];
  return {
    code: "pass_rate",
    features: [{ values: failed, side: "greater" }],
    breaks: (run, usual) => failed[run] === 1 && shareOf(failed, usual) === 0,
    suspicions(run) {
      return failed[run] === 1 ? this.features : [];
    },
    matters: (usual, fresh) => shareOf(failed, fresh) > shareOf(failed, usual),
    describe: (usual, fresh) => ({
      message: `${passes} ${tally(passed, usual, fresh).text}`,
      old_value: shareOf(passed, usual),
      new_value: shareOf(passed, fresh),
    }),
    learned(usual) {
      const [count, known] = [countOf(passed, usual), valuesOf(passed, usual).length];
      return count === known
        ? { kind: "habit", text: alwaysPasses }
        : { kind: "varies", text: `${passes} in ${count} of ${known} runs` };
    },
  };
}

export function loopTraits(evidence: Evidence): Trait[] {
  const loops = evidence.runs.map((run) => evidence.loops(run));
  const longest = loops.map((found) => longestLoops([found]));
  const tools = new Set(loops.flatMap(({ identical }) => identical.map((loop) => loop.steps[0]!)));
  const inSequences = loops.map(({ sequences }) => longestLoops([{ identical: [], sequences }]));
  const others = new Set(inSequences.flatMap((byName) => [...byName.keys()]));
  const lengths = (byRun: Map<string, number>[], name: string): number[] =>
    byRun.map((byName) => byName.get(name) ?? 1);
  return [
    ...[...tools].map((tool) =>
      loopTrait("tool_loop", tool, "repeats an identical call", lengths(longest, tool), lengths(longest, tool)),
    ),
    ...[...others].map((name) =>
      loopTrait("loops", name, "is in a stagnant sequence", lengths(inSequences, name), lengths(longest, name)),
    ),
  ];
}

/** `known` holds each run's longest loop of any kind on this name: only one twice as long as the baseline's is new. */
function loopTrait(code: "tool_loop" | "loops", tool: string, does: string, lengths: number[], known: number[]): Trait {
  const most = (values: number[], group: Group): number => valuesOf(values, group).reduce((a, b) => Math.max(a, b), 1);
  const atLeast = (length: number): number[] => lengths.map((own) => Number(own >= length));
  return {
    code,
    tool,
    features: [{ values: lengths, side: "greater" }],
    breaks: (run, usual) => lengths[run]! >= 2 * most(known, usual),
    gravity: (run) => lengths[run]! - 1,
    suspicions(run, usual) {
      return lengths[run]! >= 2 * median(valuesOf(known, usual)) ? this.features : [];
    },
    matters: (usual, fresh) => most(lengths, fresh) >= 2 * median(valuesOf(known, usual)),
    describe(usual, fresh) {
      const actual = most(lengths, fresh);
      const length =
        actual >= 2 * most(known, usual) ? 2 * most(known, usual) : Math.ceil(2 * median(valuesOf(known, usual)));
      const { text, ...data } = tally(atLeast(length), usual, fresh);
      return {
        message: `${showName(tool)}: ${does} ${length} or more times ${text}`,
        actual,
        limit: length - 1,
        ...data,
      };
    },
    learned(usual) {
      const text = `${showName(tool)} ${does} in ${countOf(atLeast(2), usual)} of ${usual.length} runs, up to ${most(lengths, usual)} times`;
      return { kind: "varies", text };
    },
  };
}

export function recoveryTrait(evidence: Evidence): Trait {
  const { runs, usual: baseline } = evidence;
  const known = new Map<number, number>();
  const steps = (run: number): number =>
    ensure(known, run, () => {
      if (!runs[run]!.steps.some(hasFailed)) return 0;
      const { b, bToA } = evidence.nearestAmong(
        baseline.filter((other) => other !== run),
        run,
      );
      return recoverySteps(b, bToA);
    });
  const bound = (usual: Group): number => RECOVERY_RATIO * Math.max(1, ...usual.map(steps));
  return {
    code: "recovery_cascade",
    // Recovery steps are counted against the baseline, so they depend on a run's side. The test needs a measure that does not.
    features: [{ values: runs.map(stepsWhileFailing), side: "greater" }],
    breaks: (run, usual) => steps(run) >= RECOVERY_RATIO && steps(run) >= bound(usual),
    matters: (usual, fresh) => median(fresh.map(steps)) >= RECOVERY_RATIO * Math.max(1, median(usual.map(steps))),
    describe(usual, fresh) {
      const [before, limit, actual] = [median(usual.map(steps)), bound(usual), Math.max(...fresh.map(steps))];
      const over = fresh.filter((run) => steps(run) >= limit).length;
      const message = `Recovering from failures takes up to ${counted(actual, "step")}, against a usual ${showNumber(before)}: ${limit} or more in ${over} of ${fresh.length} now`;
      return { message, old_value: before, new_value: median(fresh.map(steps)), limit, actual };
    },
    learned: (usual) => ({ kind: "band", text: `Recovery steps: under ${bound(usual)}` }),
  };
}

/** The steps taken while some tool has failed and not yet succeeded again. */
function stepsWhileFailing({ steps }: Run): number {
  const failing = new Set<string>();
  let count = 0;
  for (const step of steps) {
    if (failing.size) count++;
    if (hasFailed(step)) failing.add(step.name);
    else failing.delete(step.name);
  }
  return count;
}
