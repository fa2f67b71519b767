import { firstDivergence } from "../engine/first-divergence.js";
import { divergence, percentChange, recoveryRatio, toolCounts, wastedEffort } from "../engine/metrics.js";
import { type Pairing, pairSteps } from "../engine/pairing.js";
import { alignedSteps } from "../engine/step-diffs.js";
import type { FindingCode } from "../model/codes.js";
import { counted, listed, showBeside, showName, showNumber } from "../model/wording.js";
import { mean, median, standardDeviation } from "../stats/summary.js";
import { judgeCriticalTools } from "./critical-tools.js";
import type { Evidence } from "./evidence.js";
import type { Judgement, Observation } from "./judgement.js";
import { loopFinding } from "./loop-findings.js";
import type { Chosen } from "./policy.js";
import { amounts, chooseSpend, costRise } from "./spend.js";
import { DEFAULT_DEVIATIONS } from "./thresholds.js";
import { inNew } from "./traits/trait.js";

/** Applies what the user set. A numeric limit judges the median new run, and an invariant any run. */
export function judgeUserLimits(evidence: Evidence, judgement: Judgement): void {
  const { policy } = evidence;
  const ceiling = (
    code: FindingCode,
    label: string,
    limit: Chosen<number> | undefined,
    measure: (pairing: Pairing) => number,
  ): void => {
    if (!limit) return;
    const found = overLimit(code, label, median(evidence.nearest.map(measure)), limit);
    judgement.limit(code, `${label} over ${limit.value} blocks`, limit.source, found);
  };
  ceiling("divergence", "TDI", policy.maxDivergence, divergence);
  ceiling("loops", "Loop count", policy.maxLoops, ({ b }) => evidence.loops(b).sequences.length);
  ceiling("recovery_cascade", "Recovery step ratio", policy.maxRecoveryRatio, recoveryRatio);
  ceiling("wasted_effort", "WEI", policy.maxWastedEffort, ({ b }) => wastedEffort(b));
  judgeCost(evidence, judgement);
  judgeStepCount(evidence, judgement);
  judgeIdenticalLoops(evidence, judgement);
  judgeRepeats(evidence, judgement);
  judgeForbiddenTools(evidence, judgement);
  judgeCriticalTools(evidence, judgement);
  judgeExactness(evidence, judgement);
}

export function overLimit(
  code: FindingCode,
  label: string,
  actual: number,
  { value: limit, source }: Chosen<number>,
): Observation[] {
  if (actual <= limit) return [];
  return [
    { code, message: `${label} is ${showBeside(actual, limit)}; the limit is ${limit} (${source}).`, limit, actual },
  ];
}

function judgeCost(evidence: Evidence, judgement: Judgement): void {
  const { maxCostIncrease: limit, stepCountDeviations } = evidence.policy;
  const spend = chooseSpend(evidence);
  if (!spend || !limit) return;
  const before = amounts(spend, evidence.baseline);
  // The limit gives way to the spread of the baseline's own runs.
  const spread = (stepCountDeviations?.value ?? DEFAULT_DEVIATIONS) * standardDeviation(before);
  const allowed = Math.max(limit.value, percentChange(mean(before), mean(before) + spread)!);
  const source =
    allowed > limit.value ? `${limit.value}% from ${limit.source}, widened to the baseline's spread` : limit.source;
  const found = costRise(spend, mean(before), median(amounts(spend, evidence.candidates)), allowed, source);
  judgement.limit("cost_spike", `${spend.label} up over ${showNumber(allowed, 1)}% blocks`, limit.source, found);
}

function judgeStepCount({ baseline, candidates, policy }: Evidence, judgement: Judgement): void {
  const limit = policy.stepCountDeviations;
  if (!limit) return;
  if (baseline.length < 2) {
    judgement.notes.push("step_count_std_dev is not applied: one baseline run has no spread.");
    return;
  }
  const counts = baseline.map((run) => run.steps.length);
  const [centre, allowed] = [mean(counts), limit.value * standardDeviation(counts)];
  const actual = median(candidates.map((run) => run.steps.length));
  const band = `${showNumber(Math.max(0, centre - allowed))} to ${showNumber(centre + allowed)}`;
  const found: Observation = {
    code: "step_count_band",
    message: `The run has ${counted(actual, "step")}; the band is ${band} (${limit.source}).`,
    limit: actual > centre ? centre + allowed : centre - allowed,
    actual,
  };
  const outside = Math.abs(actual - centre) > allowed + 1e-9;
  judgement.limit("step_count_band", `A step count outside ${band} blocks`, limit.source, outside ? [found] : []);
}

function judgeIdenticalLoops(evidence: Evidence, judgement: Judgement): void {
  const rule = evidence.policy.failOnIdenticalLoops;
  if (!rule?.value) return;
  const loops = evidence.candidates.map((run) => evidence.loops(run).identical).find((found) => found.length) ?? [];
  judgement.limit(
    "tool_loop",
    "Any identical-call loop blocks",
    rule.source,
    loops.map((loop) => loopFinding(loop)),
  );
}

function judgeRepeats({ candidates, policy }: Evidence, judgement: Judgement): void {
  const limit = policy.maxToolRepeats;
  if (!limit) return;
  const most = new Map<string, number>();
  for (const [tool, count] of candidates.flatMap((run) => [...toolCounts(run)])) {
    if (!policy.allowRepeats.has(tool)) most.set(tool, Math.max(most.get(tool) ?? 0, count));
  }
  const found = [...most].flatMap(([tool, count]) =>
    overLimit("tool_repeats", `The number of calls to ${showName(tool)}`, count, limit).map((over) => ({
      ...over,
      tool,
    })),
  );
  judgement.limit("tool_repeats", `More than ${counted(limit.value, "call")} of one tool blocks`, limit.source, found);
}

function judgeForbiddenTools({ runs, fresh, policy }: Evidence, judgement: Judgement): void {
  const rule = policy.forbiddenTools;
  if (!rule) return;
  const found = rule.value.flatMap((tool): Observation | [] => {
    const calling = fresh.filter((run) => toolCounts(runs[run]!).has(tool));
    const message = `${showName(tool)} is forbidden, and is called ${inNew(calling.length, fresh.length)}`;
    return calling.length ? { code: "forbidden_tool", message, tool, run: calling[0] } : [];
  });
  judgement.limit("forbidden_tool", `A call of ${listed(rule.value.map(showName))} blocks`, rule.source, found);
}

function judgeExactness(evidence: Evidence, judgement: Judgement): void {
  if (!evidence.policy.severityOf("not_exact") || !judgement.learns("not_exact")) return;
  judgement.declare("not_exact", "Any divergence", "blocks", "default");
  for (const [k, pairing] of evidence.nearest.entries()) {
    const { status, explanation } = firstDivergence(pairing, alignedSteps(pairing), 0);
    // The nearest run by route may differ in a result where another matches in full.
    if (
      status === "exact_match" ||
      evidence.baseline.some((run) => run !== pairing.a && matches(pairSteps(run, pairing.b)))
    )
      continue;
    judgement.add(
      { code: "not_exact", message: `The runs do not match exactly. ${explanation}`, run: evidence.fresh[k] },
      true,
    );
    return;
  }
}

function matches(pairing: Pairing): boolean {
  return firstDivergence(pairing, alignedSteps(pairing), 0).status === "exact_match";
}
