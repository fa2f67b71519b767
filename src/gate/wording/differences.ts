// Words a difference, by choosing the describer for its kind of feature.

import { both, groupBy, minBy } from "../../core/collections.js";
import {
  counted,
  listed,
  showChange,
  showName,
  showNumber,
  showP,
  showPercentChange,
  showValue,
} from "../../core/display.js";
import { formatPath, isObject, type Json } from "../../core/json.js";
import type { FeatureKind } from "../../core/rules.js";
import type { Loop } from "../../core/schemas/report.js";
import { geometricMean } from "../../core/statistics/summary.js";
import type { Tally } from "../../core/statistics/two-shares.js";
import { COST_BAND, SUGGESTIVE_P } from "../../core/thresholds.js";
import { answerChanges, inputChanges, outputChanges } from "../../engine/changes.js";
import { hasFailed, unwrap } from "../../engine/failures.js";
import { percentChange, recoverySteps } from "../../engine/metrics.js";
import type { Run } from "../../engine/run.js";
import { type Difference, exampleOf, tallyOf } from "../differences.js";
import { isWriting } from "../features/tools.js";
import { amountsOf, type Feature } from "../features.js";
import type { MeasuredRun } from "../measure.js";
import type { MeasuredScenario } from "../measured-scenario.js";
import type { SampleSize } from "../plan.js";
import type { FindingDetails } from "../rulings.js";
import { argumentOfOneRun, argumentOfSeveral, combination, passedOfSeveral, sizes } from "./arguments.js";
import {
  checkOfOneRun,
  checkOfSeveral,
  effectOfOneRun,
  effectOfSeveral,
  factOfOneRun,
  factOfSeveral,
  newFact,
  noAnswerOfOneRun,
  noAnswerOfSeveral,
  otherTarget,
} from "./harms.js";
import { overLimit, rise } from "./limits.js";
import { argumentLabel, type Describer, inBaseline, inCandidates, toolLabelOf, withCounts } from "./phrases.js";

/** The grounds for a finding, apart from the runs that show it. */
export interface Basis {
  p?: number;
  /** How many runs would settle the finding. */
  needed?: SampleSize;
  /** The scenario in which a test confirmed the same finding, or "" for the whole suite. */
  confirmedIn?: string;
  hasDrifted?: boolean;
}

/** Words a difference together with its grounds: the controls, the p-value, and the runs that would settle it. */
export function describeWithBasis(difference: Difference, scenario: MeasuredScenario, basis: Basis): FindingDetails {
  const { p, needed, confirmedIn, hasDrifted } = basis;
  const found = describeDifference(difference);
  const { shown, known } = tallyOf(difference, scenario.controls);
  if (known && scenario.canBlock(difference))
    found.message = `${found.message.replace(/\.$/, "")}; ${shown} of ${counted(known, "control run")} did the same`;
  if (hasDrifted)
    return {
      ...found,
      code: "baseline_drift",
      message: `${found.message}. The agent does this without the change too, so look at the provider, or record the baseline again`,
    };
  const tested = p === undefined ? found : withPValue(found, p, scenario.policy.alpha);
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

export function withPValue(found: FindingDetails, p: number, alpha: number): FindingDetails {
  return { ...found, message: p > SUGGESTIVE_P ? found.message : `${found.message} (${showP(p, alpha)})`, p_value: p };
}

/** Against one baseline run the message names the change itself. Against several, it counts the runs on each side. */
export function describeDifference(difference: Difference): FindingDetails {
  const { code, feature, sides, candidates } = difference;
  const [run, isOneRun] = [exampleOf(difference), sides.baseline.length === 1];
  const describers = DESCRIBERS[feature.kind];
  const describer = isOneRun ? describers[0] : (describers[1] ?? describers[0]);
  const { message, ...data } = describer(difference, run, toolLabelOf(feature));
  const use = run.uses.get(feature.tool ?? "");
  const isCounted = sides.candidates.length === 1 ? true : !isOneRun && describers[1];
  const count = isCounted ? "" : ` (in ${candidates.shown} of ${sides.candidates.length} new runs)`;
  return {
    code,
    message: message + count,
    tool: feature.tool,
    argument: feature.argumentIn && formatPath(feature.path!),
    write: (feature.isWrite ?? (use && isWriting(use))) || undefined,
    run,
    ...data,
  };
}

const countOfOneRun: Describer = ({ feature, sides }, run, name) => {
  const [a, b] = both([sides.baseline[0]!, run], (one) => feature.useIn!(one)?.calls ?? []);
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

const countOfRepeats: Describer = ({ feature, sides }, run, name) => {
  const [old_value, new_value] = both([sides.baseline[0]!, run], feature.of);
  return { message: `${name}: ${showNumber(old_value)} -> ${counted(new_value, "call")}.`, old_value, new_value };
};

const countOfSeveral: Describer = ({ feature, sides, of }, _, name) => {
  const [before, after] = both([sides.baseline, sides.candidates], (runs, side) => {
    const counts = amountsOf(feature, side ? runs.filter((one) => of(one) === 1) : runs);
    const commonest = minBy([...groupBy(counts, Number).values()], ({ length }) => -length)!;
    return { calls: commonest[0]!, shown: commonest.length, known: runs.length };
  });
  const message = `${name}: ${counted(before.calls, "call")} ${inBaseline(before)}, ${counted(after.calls, "call")} ${inCandidates(after)}`;
  return { message, old_value: before.calls, new_value: after.calls };
};

function failureDescribers(now: string, verb: string): [Describer, Describer] {
  const textIn = ({ feature }: Difference, run: MeasuredRun): string => failureText(run.run, feature.stepIn!(run)!);
  return [
    (difference, run, name) => ({
      message: `${name} now ${now}: ${textIn(difference, run)}`,
      idx_b: difference.feature.stepIn!(run),
    }),
    (difference, run, name) => {
      const counts = withCounts(`${name}: ${verb}`, difference);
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

function loopDescribers(does: string, loopsOf: (run: MeasuredRun) => Map<string, Loop>): [Describer, Describer] {
  return [
    ({ feature, bound }, run) => ({ ...loop(loopsOf(run).get(feature.tool!)!, bound / 2), tool: feature.tool }),
    (difference, run, name) => ({
      ...withCounts(`${name}: ${does} ${Math.ceil(difference.bound)} or more times`, difference),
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
    ...withCounts(subject, difference, true),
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
  return rise(code, feature.resource!, before, feature.of(run), {
    value: Math.round(percentChange(before, bound)!),
    source: "default",
  });
};

const amountOfSeveral: Describer = ({ feature, sides, bound, candidates }) => {
  const centres = (view: Feature): [number, number] =>
    both([sides.baseline, sides.candidates], (runs) => Number(geometricMean(amountsOf(view, runs)).toPrecision(6)));
  const changes = [...new Set([feature.total ?? feature, feature])].map((view) => {
    const [{ label, show }, [before, after]] = [view.resource!, centres(view)];
    return `${label}: ${show(before)} -> ${show(after)} (${showPercentChange(percentChange(before, after)!)})`;
  });
  const [old_value, actual] = centres(feature.total ?? feature);
  const limit = Number((feature.total ? old_value * COST_BAND.leastRise : bound).toPrecision(6));
  return {
    message: `${changes.join(". ")}; ${candidates.shown} of ${counted(candidates.known, "new run")} went over ${feature.resource!.show(bound)}`,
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

/** Each kind of feature has a describer for one baseline run and, if the message differs, a second one for several. */
const DESCRIBERS: Record<FeatureKind, [Describer, Describer?]> = {
  value: [argumentOfOneRun, argumentOfSeveral],
  new_value: [argumentOfOneRun, argumentOfSeveral],
  passed: [argumentOfOneRun, passedOfSeveral],
  size: [argumentOfOneRun, sizes],
  combination: [combination],
  called: [countOfOneRun, (difference, _, name) => withCounts(`${name}: called`, difference, difference.sign < 0)],
  calls: [countOfOneRun, countOfSeveral],
  fewer_repeats: [countOfRepeats, countOfSeveral],
  repeats: [countOfRepeats, countOfSeveral],
  check_first: [checkOfOneRun, checkOfSeveral],
  check_each: [checkOfOneRun, checkOfSeveral],
  tests_last: [checkOfOneRun, checkOfSeveral],
  tests: [effectOfOneRun, effectOfSeveral],
  command: [effectOfOneRun, effectOfSeveral],
  target: [otherTarget],
  destroys: [effectOfOneRun, effectOfSeveral],
  folder: [effectOfOneRun, effectOfSeveral],
  fact: [factOfOneRun, factOfSeveral],
  result: [factOfOneRun, factOfSeveral],
  new_fact: [newFact],
  no_answer: [noAnswerOfOneRun, noAnswerOfSeveral],
  ends_failed: failureDescribers("ends failed", "ends failed"),
  fails: failureDescribers("fails, though its last call succeeds", "fails"),
  lost_result: [lostResult],
  loop: loopDescribers("repeats an identical call", ({ loops }) => loops),
  sequence: loopDescribers("is in a stagnant sequence", ({ sequences }) => sequences),
  failed: [lostSuccess, passRate("The task is done")],
  threw: [lostSuccess, passRate("The agent ends without an error")],
  recovery_ratio: [recovery],
  steps_while_failing: [
    (difference) =>
      withCounts(`Recovering from failures takes ${Math.ceil(difference.bound)} or more steps`, difference),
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

export function failureText(run: Run, step: number): string {
  const { error_message, status } = run.steps[step]!;
  return showValue(error_message ?? unwrap(run.shownOutput(step)) ?? status, 70);
}

/** `longest` is the length of the baseline's longest loop on the same step. */
export function loop({ type, steps, iterations, start_index: idx_b }: Loop, longest = 1): FindingDetails {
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
