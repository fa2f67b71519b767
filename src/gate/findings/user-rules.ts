// Checks the rules that the user set. A numeric limit applies to the median candidate, and an invariant to every
// candidate.

import { isToolCallFromRequest } from "../../core/api-requests.js";
import type { Prohibition } from "../../core/call-rules.js";
import { groupBy, mapPair, minBy } from "../../core/collections.js";
import { counted, listed, showName, showNumber } from "../../core/display.js";
import type { ToolNames } from "../../core/patterns.js";
import type { FindingCode } from "../../core/rules.js";
import type { Loop, Rule } from "../../core/schemas/report.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { mean, median, standardDeviation } from "../../core/statistics/summary.js";
import { DEFAULT_DEVIATIONS } from "../../core/thresholds.js";
import { firstDivergence } from "../../engine/first-divergence.js";
import { percentChange, recoveryRatio, stepCount, toolCounts, wastedEffort } from "../../engine/metrics.js";
import { type Pairing, pairSteps } from "../../engine/pairing.js";
import { alignedSteps } from "../../engine/step-diffs.js";
import { findSwap, pairToolCalls } from "../../engine/tool-calls.js";
import { amountsOf, type Feature, type Sides } from "../features/feature.js";
import { toolFeatures } from "../features/tools.js";
import type { Policy, UserSetting } from "../policy.js";
import { withApiWrites } from "../runs/api-writes.js";
import type { MeasuredRun } from "../runs/measure.js";
import { realStepsFitting } from "../runs/real-paths.js";
import { describeDifference } from "../wording/differences.js";
import * as words from "../wording/limits.js";
import { describeLoop } from "../wording/loops.js";
import { differencesIn, subjectOf } from "./differences.js";
import type { FindingDetails } from "./finding.js";

/** If a user's rule has the code of a built-in rule, it takes that rule's place. */
export interface UserRule extends Rule {
  violations: FindingDetails[];
}

/** The parts of a measured scenario that the user's rules read. */
interface UserRuleInput extends Sides {
  policy: Policy;
  features: readonly Feature[];
  /** These are the candidates as they were given, before they were measured. */
  input: { candidates: readonly AgentTrace[] };
}

export function userRules(scenario: UserRuleInput): UserRule[] {
  const { policy, baseline, candidates } = scenario;
  const rule = <T>(
    code: string,
    setting: UserSetting<T> | undefined,
    apply: (limit: UserSetting<T>) => [string, FindingDetails[]],
  ): UserRule[] => {
    if (!setting) return [];
    const [condition, violations] = apply(setting);
    return [{ code, description: `${condition} blocks`, source: setting.source, violations }];
  };
  const ceiling = (
    code: FindingCode,
    label: string,
    setting: UserSetting<number> | undefined,
    measure: (run: MeasuredRun) => number,
  ): UserRule[] =>
    rule(code, setting, (limit) => [
      `${label} over ${limit.value}`,
      overLimit(code, label, median(candidates.map(measure)), limit),
    ]);
  const cost = scenario.features.find(({ kind }) => kind === "cost");
  const noLoops = policy.failOnIdenticalLoops?.value ? policy.failOnIdenticalLoops : undefined;
  const exact = policy.severityOf("not_exact");

  return [
    ...ceiling("divergence", "TDI", policy.maxDivergence, ({ distance }) => distance),
    ...ceiling("loops", "Loop count", policy.maxLoops, ({ run, prepared }) => prepared.loops(run).sequences.length),
    ...ceiling("recovery_cascade", "Recovery step ratio", policy.maxRecoveryRatio, ({ nearest }) =>
      recoveryRatio(nearest!),
    ),
    ...ceiling("wasted_effort", "WEI", policy.maxWastedEffort, ({ run }) => wastedEffort(run)),
    ...rule("cost_spike", cost && policy.maxCostIncrease, (limit) => {
      const [before, after] = [amountsOf(cost!, baseline), median(amountsOf(cost!, candidates))];
      // The limit is widened to the spread of the baseline's own runs, if that is larger.
      const spread = (policy.stepCountDeviations?.value ?? DEFAULT_DEVIATIONS) * standardDeviation(before);
      const value = Math.max(limit.value, percentChange(mean(before), mean(before) + spread)!);
      const source =
        value > limit.value ? `${limit.value}% from ${limit.source}, widened to the baseline's spread` : limit.source;
      const found = words.describeRise("cost_spike", cost!.resource!, mean(before), after, { value, source });
      return [`${cost!.resource!.label} up over ${showNumber(value, 1)}%`, found.actual! > value ? [found] : []];
    }),
    ...rule("step_count_band", baseline.length > 1 ? policy.stepCountDeviations : undefined, ({ value, source }) => {
      const [before, after] = mapPair([baseline, candidates], (runs) => runs.map(({ run }) => stepCount(run)));
      const [centre, allowed, actual] = [mean(before), value * standardDeviation(before), median(after)];
      const band = `${showNumber(Math.max(0, centre - allowed))} to ${showNumber(centre + allowed)}`;
      const limit = actual > centre ? centre + allowed : centre - allowed;
      const isOutside = Math.abs(actual - centre) > allowed + 1e-9;
      return [
        `A step count outside ${band}`,
        isOutside ? [words.describeOutsideBand(actual, limit, band, source)] : [],
      ];
    }),
    ...rule("tool_loop", noLoops, () => {
      // The rule is meant for the agent's tools, so repeated API requests break it only if the baseline has no such
      // loop.
      const loopsOf = ({ run, loops }: MeasuredRun): Loop[] =>
        [...loops].flatMap(([name, loop]) =>
          isToolCallFromRequest(run.steps[loop.start_index]!) && baseline.some((one) => one.loops.has(name))
            ? []
            : loop,
        );
      const looping = candidates.find((run) => loopsOf(run).length);
      return [
        "Any identical-call loop",
        (looping ? loopsOf(looping) : []).map((loop) => ({ ...describeLoop(loop), run: looping })),
      ];
    }),
    ...rule("tool_repeats", policy.maxToolRepeats, (limit) => {
      const counts = groupBy(
        candidates.flatMap(({ run }) => [
          ...toolCounts({ steps: run.steps.filter((step) => !isToolCallFromRequest(step)) }),
        ]),
        ([tool]) => tool,
      );
      const mayRepeat = isAmong(policy.allowRepeats, scenario);
      const found = [...counts].flatMap(([tool, each]) => {
        const most = mayRepeat(tool) ? 0 : Math.max(...each.map(([, count]) => count));
        return overLimit("tool_repeats", `The number of calls to ${showName(tool)}`, most, limit).map((over) => ({
          ...over,
          tool,
        }));
      });
      return [`More than ${counted(limit.value, "call")} of one tool`, found];
    }),
    ...rule("forbidden_tool", policy.forbidden, ({ value }) => [
      `A call of ${listed(value.map(({ rule: call }) => words.showCallRule(call)))}`,
      forbiddenCalls(value, scenario),
    ]),
    ...rule("critical_tools", policy.criticalTools, ({ value }) => {
      const called = new Set([...baseline, ...candidates].flatMap(({ run }) => [...toolCounts(run).keys()]));
      const tools = [...called].filter(isAmong(value, scenario));
      const found = groupBy(
        candidates.flatMap((run) => criticalChanges(tools, run, scenario)),
        subjectOf,
      );
      return [
        `any change in the arguments, count or order of ${listed(value.names.map(showName))}`,
        [...found.values()].map(([first]) => first!),
      ];
    }),
    ...rule("not_exact", exact?.value === "block" ? exact : undefined, () => [
      "Any divergence",
      inexactRuns(candidates),
    ]),
  ];
}

/** Makes a test of whether a tool is in `names`, under any of the names that the scenario's runs give it. */
function isAmong(names: ToolNames, { baseline, candidates }: UserRuleInput): (tool: string) => boolean {
  const steps = [...baseline, ...candidates].flatMap(({ run }) => (names.names.length ? run.steps : []));
  const tools = new Set(steps.flatMap((step) => (names.hasStep(step) ? step.name : [])));
  return (tool) => tools.has(tool);
}

/**
 * Reports the first forbidden call for each rule and each tool. A call that failed counts, since it was still
 * attempted.
 */
function forbiddenCalls(
  prohibitions: readonly Prohibition[],
  { candidates, input, policy }: UserRuleInput,
): FindingDetails[] {
  return prohibitions.flatMap((prohibition) => {
    const matches = candidates.flatMap((run, at) => {
      const { rule } = prohibition;
      const among = (trace: AgentTrace, steps = trace.steps): { step: TraceStep; index: number; run: MeasuredRun }[] =>
        (realStepsFitting(trace, rule) ?? rule.positionsIn(steps)).map((index) => ({
          step: trace.steps[index]!,
          index,
          run,
        }));
      const found = among(run.prepared.traces[run.prepared.runs.indexOf(run.run)]!, run.run.steps);
      // Measuring strips what the baseline does not record, such as arguments, so the original trace is searched too.
      return found.length ? found : among(withApiWrites(input.candidates[at]!, policy));
    });
    return [...groupBy(matches, ({ step }) => step.name).values()].map((all) => {
      const { step, index, run } = all[0]!;
      const tally = { shown: new Set(all.map((one) => one.run)).size, known: candidates.length };
      return { ...words.describeForbiddenCall(prohibition, step, index, tally), run };
    });
  });
}

function overLimit(code: FindingCode, label: string, actual: number, limit: UserSetting<number>): FindingDetails[] {
  return actual > limit.value ? [words.describeOverLimit(code, label, actual, limit)] : [];
}

/**
 * Reports how a run's calls of each critical tool differ from those of the baseline run that made the most similar
 * calls.
 */
function criticalChanges(tools: readonly string[], run: MeasuredRun, { baseline }: UserRuleInput): FindingDetails[] {
  const byBaselineRun = baseline.map((before, at) => {
    const sides = { baseline: [before], candidates: [run] };
    const features = toolFeatures(sides, "most changed").filter(
      ({ tool, role }) => tools.includes(tool!) && role !== "relative",
    );
    const differences = groupBy(differencesIn(sides, features), ({ subject }) => subject);
    const pairing = pairSteps(run.prepared.baseline[at]!, run.run);
    const calls = pairToolCalls(pairing);
    const swaps = tools
      .flatMap((tool) => findSwap(pairing.a, calls, tool) ?? [])
      .map((swap) => words.describeSwap(pairing.a, swap));
    return [...[...differences.values()].map(([first]) => describeDifference(first!)), ...swaps];
  });
  return tools
    .flatMap(
      (tool) =>
        minBy(
          byBaselineRun.map((all) => all.filter((one) => one.tool === tool)),
          ({ length }) => length,
        )!,
    )
    .map((change) => ({ ...words.markedCritical(change), run }));
}

/**
 * Reports the first candidate that matches no baseline run exactly. Every baseline run is tried, because the nearest by
 * route may differ in a result where another does not.
 */
export function inexactRuns(candidates: readonly MeasuredRun[]): FindingDetails[] {
  const differenceIn = (pairing: Pairing): ReturnType<typeof firstDivergence> =>
    firstDivergence(pairing, alignedSteps(pairing), 0);
  const run = candidates.find(({ run: own, prepared }) =>
    prepared.baseline.every((other) => differenceIn(pairSteps(other, own)).status !== "exact_match"),
  );
  return run ? [{ ...words.describeInexact(differenceIn(run.nearest!).explanation), run }] : [];
}
