// The words of every finding.
import { answerChanges, inputChanges, outputChanges } from "../engine/changes.js";
import { hasFailed, unwrap } from "../engine/failures.js";
import { percentChange, recoverySteps } from "../engine/metrics.js";
import type { Run } from "../engine/run.js";
import type { Swap } from "../engine/tool-calls.js";
import { sameValue } from "../model/canonical.js";
import type { Sampling } from "../model/check-record.js";
import { both, groupBy, minBy } from "../model/collections.js";
import { formatPath, isObject, type Json, type JsonPath, valueAt } from "../model/json.js";
import type { Loop } from "../model/report.js";
import { type FeatureKind, type FindingCode, RULES } from "../model/rules.js";
import { COST_BAND, SUGGESTIVE_P } from "../model/thresholds.js";
import {
  clip,
  counted,
  listed,
  showBeside,
  showChange,
  showChangeParts,
  showName,
  showNumber,
  showP,
  showPercent,
  showPercentChange,
  showValue,
} from "../model/wording.js";
import { geometricMean, median, sum } from "../stats/summary.js";
import type { Tally } from "../stats/two-shares.js";
import type { ScenarioDecision } from "./decide.js";
import { type Difference, exampleOf, tallyOf } from "./differences.js";
import { amountsOf, type Feature } from "./features.js";
import type { Observation } from "./judgement.js";
import type { MeasuredRun } from "./measure.js";
import { frequencyMissed, type Sample } from "./plan.js";
import type { Chosen } from "./policy.js";
import type { Scenario } from "./scenario.js";
import type { Spend } from "./spend.js";

/** What stands behind a finding, beside the runs that show it. */
export interface Basis {
  p?: number;
  /** The sample that would settle it. */
  needed?: Sample;
  /** The scenario in which a test confirmed the same finding, or "" for the whole suite. */
  confirmedIn?: string;
  hasDrifted?: boolean;
}

type Words = Omit<Observation, "code">;
/** `run` is the first new run that shows the difference. */
type Describer = (difference: Difference, run: MeasuredRun, name: string) => Words;

export function observationOf(difference: Difference, scenario: Scenario, basis: Basis): Observation {
  const { p, needed, confirmedIn, hasDrifted } = basis;
  const found = describe(difference);
  const { shown, known } = tallyOf(difference, scenario.controls);
  if (known && scenario.canBlock(difference))
    found.message = `${found.message.replace(/\.$/, "")}; ${shown} of ${counted(known, "control run")} did the same`;
  if (hasDrifted)
    return {
      ...found,
      code: "baseline_drift",
      message: `${found.message}. The agent does this without the change too, so look at the provider, or record the baseline again`,
    };
  const tested = p === undefined ? found : withP(found, p, scenario.policy.alpha);
  const extended = (clause: string): string => `${tested.message.replace(/\.$/, "")}; ${clause}`;
  if (confirmedIn !== undefined)
    return {
      ...tested,
      message: extended(`the same is confirmed ${confirmedIn ? `in ${showName(confirmedIn)}` : "for the suite"}`),
    };
  if (!needed) return tested;
  const sample = `${needed.runs} ${needed.onEachSide ? "runs on each side" : "new runs"}`;
  return { ...tested, message: extended(`${sample} would settle it`), runs_needed: needed.runs };
}

export function withP(found: Observation, p: number, alpha: number): Observation {
  return { ...found, message: p > SUGGESTIVE_P ? found.message : `${found.message} (${showP(p, alpha)})`, p_value: p };
}

/** Against one baseline run it names the change itself, and against several it counts the runs on each side. */
export function describe(difference: Difference): Observation {
  const { code, feature, sides, candidates } = difference;
  const [run, isOneRun] = [exampleOf(difference), sides.baseline.length === 1];
  const describers = DESCRIBERS[feature.kind];
  const { message, ...data } = (isOneRun ? describers[0] : (describers[1] ?? describers[0]))(
    difference,
    run,
    showName(feature.tool ?? ""),
  );
  const isCounted = sides.candidates.length === 1 ? true : !isOneRun && describers[1];
  const count = isCounted ? "" : ` (in ${candidates.shown} of ${sides.candidates.length} new runs)`;
  return {
    code,
    message: message + count,
    tool: feature.tool,
    argument: feature.path && formatPath(feature.path),
    run,
    ...data,
  };
}

/** "in 0 of 5 baseline runs, in 8 of 8 now". With `isOpposite` it counts the runs that do not show the difference. */
function tallied(
  subject: string,
  { baseline, candidates }: Pick<Difference, "baseline" | "candidates">,
  isOpposite = false,
): Words {
  const [before, after] = both([baseline, candidates], (tally) => (isOpposite ? opposite(tally) : tally));
  return {
    message: `${subject} ${inBaseline(before)}, ${inNew(after)}`,
    old_value: before.shown,
    new_value: after.shown,
  };
}

function opposite({ shown, known }: Tally): Tally {
  return { shown: known - shown, known };
}

function inBaseline({ shown, known }: Tally): string {
  return `in ${showNumber(shown)} of ${showNumber(known)} baseline runs`;
}

function inNew({ shown, known }: Tally): string {
  return `in ${showNumber(shown)} of ${showNumber(known)} now`;
}

const argumentOfOneRun: Describer = ({ feature, sides: { baseline } }, run) => {
  const runs = [baseline[0]!, run] as const;
  const values = both(runs, (one) => feature.argumentIn!(one)?.values ?? new Map<unknown, number>());
  const [lost, gained] = values.map((own, side) => {
    const steps: number[] = [];
    own.forEach((step, value) => {
      if (!values[1 - side]!.has(value)) steps.push(step);
    });
    return steps;
  }) as [number[], number[]];
  const [before, after] = both(runs, ({ tools }) => tools.get(feature.tool!)!.calls);
  const idx_a = lost[0] ?? before[after.indexOf(gained[0] ?? -1)] ?? before.at(-1)!;
  const idx_b = gained[0] ?? after[before.indexOf(idx_a)] ?? after.at(-1)!;
  const [old_value, new_value] = [idx_a, idx_b].map((step, side) =>
    valueAt(runs[side]!.run.shownInput(step), feature.path!),
  );
  const others = Math.max(lost.length, gained.length) - 1;
  const more = others > 0 ? ` (and ${counted(others, "more change")} to it)` : "";
  return {
    message: `${labelOf(feature)}: ${showChange(old_value, new_value, 28)}${more}`,
    old_value,
    new_value,
    idx_a,
    idx_b,
  };
};

/** It names the value that the new runs lost the most, and the one that they gained the most. */
const argumentOfSeveral: Describer = ({ feature, sides }, run) => {
  const callers = [sides.baseline, sides.candidates].map((runs) =>
    runs.filter(({ tools }) => tools.has(feature.tool!)),
  );
  const holding = (side: number, value: unknown): Tally =>
    tallyOf({ of: (one) => Number(feature.argumentIn!(one)?.values.has(value) ?? 0) }, callers[side]!);
  const [lost, gained] = [callers[0]!, [run]].map((holders, side) => {
    const options = holders.flatMap((holder) =>
      [...(feature.argumentIn!(holder)?.values ?? [])].map(([value, step]) => ({ holder, value, step })),
    );
    const rated = [...groupBy(options, ({ value }) => value).values()].map(([first]) => {
      const [own, other] = [holding(side, first!.value), holding(1 - side, first!.value)];
      return { ...first!, own, other, shift: own.shown / own.known - other.shown / other.known };
    });
    const best = minBy(
      rated.filter(({ shift }) => shift > 0),
      ({ shift }) => -shift,
    );
    return best && { ...best, shown: valueAt(best.holder.run.inputs[best.step], feature.path!) };
  });
  const data = { old_value: lost?.shown, new_value: gained?.shown };
  const only = (lost ?? gained)!;
  if (lost && gained) {
    const [was, now] = showChangeParts(lost.shown, gained.shown, 32);
    return { message: `${labelOf(feature)}: ${was} ${inBaseline(lost.own)}, ${now} ${inNew(gained.own)}`, ...data };
  }
  const counts = lost ? { baseline: only.own, candidates: only.other } : { baseline: only.other, candidates: only.own };
  return { ...tallied(`${labelOf(feature)}: ${showValue(only.shown)}`, counts), ...data };
};

const passedOfSeveral: Describer = (difference, run) => {
  const { feature, sign, sides } = difference;
  const holder = sign > 0 ? run : sides.baseline.find((one) => feature.of(one) === 1)!;
  const value = valueAt(holder.run.inputs[feature.stepIn!(holder)!], feature.path!);
  const { message } = tallied(`${labelOf(feature)}: passed`, difference, sign < 0);
  return { message: `${message}, as with ${showValue(value, 32)}`, [sign > 0 ? "new_value" : "old_value"]: value };
};

const sizes: Describer = ({ feature, sides }) => {
  const [before, after] = [amountsOf(feature, sides.baseline), amountsOf(feature, sides.candidates)];
  const range = (values: number[]): string =>
    [...new Set([Math.min(...values), Math.max(...values)])].map((value) => showNumber(value, 6)).join(" to ");
  return {
    message: `${labelOf(feature)}: ${range(before)} in the baseline's runs, ${range(after)} now`,
    old_value: median(before),
    new_value: median(after),
  };
};

const combination: Describer = ({ feature, sides }, run) => {
  const before = sides.baseline.find((one) => feature.of(one) === 1)!;
  const [a, b] = both([before, run], ({ tools }) => tools.get(feature.tool!)!.calls);
  const at = a.findIndex((i, k) => !sameValue(before.run.inputs[i], run.run.inputs[b[k]!]));
  const { path, before: old_value, after: new_value } = inputChanges(before.run, a[at]!, run.run, b[at]!)[0]!;
  const message = `${argumentLabel(feature.tool!, path)}: ${showChange(old_value, new_value, 28)}, as values changed places between its calls`;
  return { message, argument: formatPath(path), old_value, new_value, idx_a: a[at], idx_b: b[at] };
};

const countOfOneRun: Describer = ({ feature: { tool }, sides }, run, name) => {
  const [a, b] = both([sides.baseline[0]!, run], ({ tools }) => tools.get(tool!)?.calls ?? []);
  const [unpairedA, unpairedB] = [a.find((i) => run.first!.aToB[i]! < 0), b.find((j) => run.first!.bToA[j]! < 0)];
  const data = {
    old_value: a.length,
    new_value: b.length,
    idx_a: a.length > b.length ? unpairedA : undefined,
    idx_b: b.length > a.length ? unpairedB : undefined,
  };
  if (!b.length) return { message: `${name} is no longer called (${showNumber(a.length)} -> 0 calls).`, ...data };
  if (!a.length) return { message: `${name} is new (0 -> ${counted(b.length, "call")}).`, ...data };
  return { message: `${name}: ${showNumber(a.length)} -> ${counted(b.length, "call")}.`, ...data };
};

const countOfSeveral: Describer = ({ feature, sides, of }, _, name) => {
  const [before, after] = both([sides.baseline, sides.candidates], (runs, side) => {
    const counts = amountsOf(feature, side ? runs.filter((one) => of(one) === 1) : runs);
    const commonest = minBy([...groupBy(counts, Number).values()], ({ length }) => -length)!;
    return { calls: commonest[0]!, shown: commonest.length, known: runs.length };
  });
  const message = `${name}: ${counted(before.calls, "call")} ${inBaseline(before)}, ${counted(after.calls, "call")} ${inNew(after)}`;
  return { message, old_value: before.calls, new_value: after.calls };
};

function failure(now: string, verb: string): [Describer, Describer] {
  const textIn = ({ feature }: Difference, run: MeasuredRun): string => failureText(run.run, feature.stepIn!(run)!);
  return [
    (difference, run, name) => ({
      message: `${name} now ${now}: ${textIn(difference, run)}`,
      idx_b: difference.feature.stepIn!(run),
    }),
    (difference, run, name) => {
      const counts = tallied(`${name}: ${verb}`, difference);
      return { ...counts, message: `${counts.message}, as with ${textIn(difference, run)}` };
    },
  ];
}

const lostResult: Describer = ({ feature }, run, name) => {
  const idx_b = feature.stepIn!(run)!;
  const how = hasFailed(run.run.steps[idx_b]!)
    ? `fails where it succeeded: ${failureText(run.run, idx_b)}`
    : "has no result where it had one.";
  return { message: `${name} now ${how}`, idx_b };
};

function looping(does: string, loopsOf: (run: MeasuredRun) => Map<string, Loop>): [Describer, Describer] {
  return [
    ({ feature, bound }, run) => ({ ...loop(loopsOf(run).get(feature.tool!)!, bound / 2), tool: feature.tool }),
    (difference, run, name) => ({
      ...tallied(`${name}: ${does} ${Math.ceil(difference.bound)} or more times`, difference),
      actual: difference.feature.of(run),
      limit: Math.ceil(difference.bound) - 1,
    }),
  ];
}

const lostSuccess: Describer = (_, { run: { trace } }) => ({
  message:
    trace.success === undefined || typeof trace.metadata?.error === "string"
      ? `The agent now ends in an error: ${showValue(trace.metadata!.error!)}`
      : "The baseline did its task; the candidate did not.",
  old_value: true,
  new_value: false,
});

function passRate(subject: string): Describer {
  const share = ({ shown, known }: Tally): number => 1 - shown / known;
  return (difference) => ({
    ...tallied(subject, difference, true),
    old_value: share(difference.baseline),
    new_value: share(difference.candidates),
  });
}

const recovery: Describer = ({ bound }, { nearest, recoveryRatio: actual }) => {
  const { a, b, aToB, bToA } = nearest!;
  const [old_value, new_value] = [recoverySteps(a, aToB), recoverySteps(b, bToA)];
  const message = `Recovering from failures takes ${old_value} -> ${counted(new_value, "step")}, a ratio of ${showNumber(actual)}; the limit is under ${showNumber(bound)} (default).`;
  return { message, old_value, new_value, limit: bound, actual };
};

const amountOfOneRun: Describer = ({ code, feature, sides, bound }, run) => {
  const before = feature.of(sides.baseline[0]!);
  return rise(code, feature.spend!, before, feature.of(run), {
    value: Math.round(percentChange(before, bound)!),
    source: "default",
  });
};

const amountOfSeveral: Describer = ({ feature, sides, bound, candidates }) => {
  const centres = (view: Feature): [number, number] =>
    both([sides.baseline, sides.candidates], (runs) => Number(geometricMean(amountsOf(view, runs)).toPrecision(6)));
  const changes = [...new Set([feature.total ?? feature, feature])].map((view) => {
    const [{ label, show }, [before, after]] = [view.spend!, centres(view)];
    return `${label}: ${show(before)} -> ${show(after)} (${showPercentChange(percentChange(before, after)!)})`;
  });
  const [old_value, actual] = centres(feature.total ?? feature);
  const limit = Number((feature.total ? old_value * COST_BAND.leastRise : bound).toPrecision(6));
  return {
    message: `${changes.join(". ")}; ${candidates.shown} of ${counted(candidates.known, "new run")} went over ${feature.spend!.show(bound)}`,
    old_value,
    new_value: actual,
    limit,
    actual,
  };
};

const distance: Describer = ({ code, feature, bound, sides }, run) => {
  const limit = Number(bound.toPrecision(6));
  if (sides.baseline.length === 1) return overLimit(code, "TDI", feature.of(run), { value: limit, source: "default" });
  const actual = Math.max(...amountsOf(feature, sides.candidates));
  return { message: `TDI from the nearest baseline run is up to ${showNumber(actual)}, over ${limit}`, limit, actual };
};

const order: Describer = (_, { first, order: [i, j] = [0, 0] }) => {
  const { a, b } = first!;
  const [change] = inputChanges(a, i, b, j);
  const { name } = a.steps[i]!;
  const message = change
    ? `The routing differs: ${argumentLabel(name, change.path)}: ${showChange(change.before, change.after, 28)}`
    : `The calls of ${showName(name)} come in another order, which may matter to their results.`;
  return { message, actual: 0 };
};

const answer: Describer = (_, { first }) => {
  const { a, b } = first!;
  const { path, before, after } = answerChanges(a, b)[0]!;
  const bare = (value: Json | undefined): Json | undefined => (!path.length && isObject(value) ? unwrap(value) : value);
  return {
    message: `The answer differs: ${showChange(bare(before), bare(after), 34)}`,
    old_value: a.shownAnswer(),
    new_value: b.shownAnswer(),
  };
};

const reply: Describer = (_, { first, reply: [idx_a, idx_b] = [0, 0] }) => {
  const { before, after } = outputChanges(first!.a, idx_a, first!.b, idx_b)[0]!;
  return {
    message: `The reply at step ${idx_b} differs: ${showChange(before, after, 34)}`,
    old_value: before,
    new_value: after,
    idx_a,
    idx_b,
  };
};

/** For each kind of feature, the words against one baseline run and, if they are others, against several. */
const DESCRIBERS: Record<FeatureKind, [Describer, Describer?]> = {
  value: [argumentOfOneRun, argumentOfSeveral],
  new_value: [argumentOfOneRun, argumentOfSeveral],
  passed: [argumentOfOneRun, passedOfSeveral],
  size: [argumentOfOneRun, sizes],
  combination: [combination],
  called: [countOfOneRun, (difference, _, name) => tallied(`${name}: called`, difference, difference.sign < 0)],
  calls: [countOfOneRun, countOfSeveral],
  ends_failed: failure("ends failed", "ends failed"),
  fails: failure("fails, though its last call succeeds", "fails"),
  lost_result: [lostResult],
  loop: looping("repeats an identical call", ({ loops }) => loops),
  sequence: looping("is in a stagnant sequence", ({ sequences }) => sequences),
  failed: [lostSuccess, passRate("The task is done")],
  threw: [lostSuccess, passRate("The agent ends without an error")],
  recovery_ratio: [recovery],
  steps_while_failing: [
    (difference) => tallied(`Recovering from failures takes ${Math.ceil(difference.bound)} or more steps`, difference),
  ],
  distance: [distance],
  length: [amountOfOneRun, amountOfSeveral],
  cost: [amountOfOneRun, amountOfSeveral],
  latency: [amountOfOneRun, amountOfSeveral],
  route: [
    (_, { distanceFromFirst: actual }) => ({
      message: `The route differs (TDI ${Number(actual.toPrecision(2))}).`,
      actual,
    }),
  ],
  order: [order],
  answer: [answer],
  reply: [reply],
};

/** `refund.amount` */
export function argumentLabel(tool: string, path: JsonPath): string {
  return clip(formatPath(path, showName(tool)), 100);
}

export function labelOf({ tool, path }: Feature): string {
  return argumentLabel(tool!, path!);
}

export function failureText(run: Run, step: number): string {
  const { error_message, status } = run.steps[step]!;
  return showValue(error_message ?? unwrap(run.shownOutput(step)) ?? status, 70);
}

/** `longest` is the baseline's longest loop on the same step. */
export function loop({ type, steps, iterations, start_index: idx_b }: Loop, longest = 1): Observation {
  const [names, data] = [listed(steps.map(showName)), { actual: iterations, limit: 2 * longest - 1, idx_b }];
  const baseline = longest > 1 ? ` (the baseline's longest is ${longest})` : "";
  if (type === "graph_cycle") return { code: "loops", message: `The parent ids of ${names} form a cycle.`, idx_b };
  if (!type)
    return {
      code: "loops",
      message: `The sequence [${names}] runs ${iterations} times in a row with no progress${baseline}.`,
      ...data,
    };
  const message = `${names} is called ${iterations} times with the same arguments and the same result${baseline}.`;
  return { code: "tool_loop", message, tool: steps[0], ...data };
}

export function overLimit(
  code: FindingCode,
  label: string,
  actual: number,
  { value: limit, source }: Chosen<number>,
): Observation {
  return {
    code,
    message: `${label} is ${showBeside(actual, limit)}; the limit is ${limit} (${source}).`,
    limit,
    actual,
  };
}

/** The limit is a rise in percent. */
export function rise(
  code: FindingCode,
  spend: Spend,
  before: number,
  after: number,
  { value: limit, source }: Chosen<number>,
): Observation {
  const actual = percentChange(before, after)!;
  const message = `${spend.label} is up ${showBeside(actual, limit, 1)}% (${spend.show(before)} -> ${spend.show(after)}); the limit is ${showNumber(limit, 1)}% (${source}).`;
  return { code, message, old_value: before, new_value: after, limit, actual };
}

export function outsideBand(actual: number, limit: number, band: string, source: string): Observation {
  return {
    code: "step_count_band",
    message: `The run has ${counted(actual, "step")}; the band is ${band} (${source}).`,
    limit,
    actual,
  };
}

export function forbidden(tool: string, shown: number, known: number): Observation {
  return {
    code: "forbidden_tool",
    message: `${showName(tool)} is forbidden, and is called ${inNew({ shown, known })}`,
    tool,
  };
}

export function swapped(baseline: Run, { call: [idx_a, idx_b], other, nowBefore }: Swap): Observation {
  const [tool, neighbour] = both([idx_a, other[0]], (step) => baseline.steps[step]!.name);
  const message = `${showName(tool)} now comes ${nowBefore ? "before" : "after"} ${neighbour === tool ? "another call of " : ""}${showName(neighbour)}.`;
  return { code: "tool_order", message, tool, idx_a, idx_b };
}

export function critical(change: Observation): Observation {
  return { ...change, message: `${change.message} [critical tool]` };
}

export function inexact(explanation: string): Observation {
  return { code: "not_exact", message: `The runs do not match exactly. ${explanation}` };
}

export function pooledFailures(old_value: number, new_value: number, scenarios: number): Observation {
  const message = `The pass rate across ${counted(scenarios, "scenario")}: ${showNumber(100 * old_value, 1)}% -> ${showNumber(100 * new_value, 1)}%`;
  return { code: "pass_rate", message, old_value, new_value };
}

export function pooledCost(factor: number, scenarios: number): Observation {
  const actual = 100 * (factor - 1);
  const message = `Cost across ${counted(scenarios, "scenario")}: ${showPercentChange(actual)} in the geometric mean`;
  return { code: "cost_spike", message, actual, limit: Math.round(100 * (COST_BAND.leastRise - 1)) };
}

export function pooledRoutes(scenarios: number): Observation {
  const across = scenarios > 1 ? ` across ${counted(scenarios, "scenario")}` : "";
  return {
    code: "path_drift",
    message: `The routes differ from the baseline's by more than they do among themselves${across}`,
  };
}

function ofNew(part: number, all: number): string {
  return all > 1 ? `${part} of ${counted(all, "new run")}` : "the new run";
}

/** The findings that rest on no difference between the sides. */
export const GAPS = {
  calls(before: string | undefined, after: string | undefined): string {
    const side = before && after ? "Neither side records" : `The ${after ? "candidate" : "baseline"} does not record`;
    const what = (after ?? before) === "tool_calls" ? "tool calls" : "the arguments of tool calls";
    return `${side} ${what}, so a change in them cannot be seen. Turn on the tracer's capture of content.`;
  },
  costPartial: ({ label }: Spend, part: number, all: number): string =>
    `${label} is judged on only ${part} of ${counted(all, "new run")}: the others do not record it in full.`,
  costLost:
    "Cost is not judged: the candidate lacks, for some or all model calls, the cost or token counts that the baseline has.",
  costNever: "Cost is not judged: the baseline has no complete cost or token counts.",
  undone: (part: number, all: number): string =>
    `The task is not done in ${ofNew(part, all)}, and the baseline does not record success. Record it again.`,
  successLost: (part: number, all: number): string =>
    `Success is not judged in ${ofNew(part, all)}: the baseline records it, and that is missing now.`,
  unscored: (part: number, all: number): string =>
    `A judge scored the baseline, but not ${part} of ${counted(all, "new run")} by the same rubric and model.`,
  unmet: (part: number, all: number, reason: string): string =>
    `An expectation is not met in ${ofNew(part, all)}, though the agent as it was fails too: ${reason}`,
  replayFailure: (how: string): string =>
    `The replay failed where the recorded run did not, and live runs did not confirm it. ${how}`,
  stale: (days: number, limit: number): string =>
    `The baseline is stale: it is ${counted(Math.floor(days), "day")} old, and the limit is ${limit}. Record it again.`,
  noBaseline: (name: string): string => `${showName(name)} has no baseline, so it is not judged`,
};

/** `counts` has the number of new runs of each scenario that passed, and `isPart` says that others did not. */
export function couldMissNote(counts: readonly number[], isPart = false): string {
  const missed = (runs: number): string => `under ${showPercent(frequencyMissed(runs))} of`;
  const [fewest, where] = [counts.reduce((a, b) => Math.min(a, b)), isPart ? " where it passed" : ""];
  if (counts.length === 1)
    return `With ${counted(fewest, "new run")}${where}, a fault that shows in ${missed(fewest)} runs could have been missed.`;
  return `A fault could have been missed${where} if it shows in ${missed(fewest)} one scenario's runs, or in ${missed(sum(counts))} every scenario's.`;
}

export function controlNote({ control, control_note: note }: Sampling): string | undefined {
  if (control === "none") return note && `There is no control, so the baseline decides. ${note}`;
  const caveat =
    control === "checkout_new_dependencies"
      ? " It runs on today's dependencies, so it cannot clear a change in those."
      : "";
  return note && `The control is ${note}.${caveat}`;
}

/** A built-in rule, as a report lists it. */
export function ruleText(code: FindingCode, { scenario, method, rulings }: ScenarioDecision): string {
  const { baseline, candidates, policy, features } = scenario;
  const { condition, features: watches = {} } = RULES[code];
  const [isOneRun, all] = [baseline.length === 1, Object.values(watches)];
  const effect = all[0]?.leastEffect;
  let limit = "";
  if (effect?.scale === "limit") limit = ` over ${isOneRun ? effect.overOneRun : effect.overSeveral}`;
  if (effect?.scale === "band")
    limit = isOneRun ? ` up over ${showPercent(effect.band.riseOverOneRun! - 1)}` : " above the baseline's band";
  const subject =
    (code === "cost_spike" ? features.find(({ kind }) => kind === "cost")!.spend!.label : condition) + limit;
  const chosen = policy.severityOf(code)?.value;
  if (chosen) return `${subject} ${chosen}s`;
  if (!all.length && rulings.some((one) => one.code === code && one.outcome === "open"))
    return `${subject} is inconclusive`;
  if (!all.some((watch) => scenario.canBlock({ code, watch }) && (watch.gross || !isOneRun || method === "test")))
    return `${subject} warns`;
  if (method === "test") return `${subject} blocks if confirmed at alpha ${policy.alpha}`;
  if (isOneRun) return `${subject} blocks${code === "new_error" ? " if it is the tool's last call" : ""}`;
  return `${subject} blocks if ${candidates.length > 1 ? `all ${counted(candidates.length, "new run")} show it and ` : ""}the baseline is quiet`;
}
