import type { FindingCode } from "../../model/codes.js";
import type { Evidence } from "../evidence.js";
import { chooseSpend, LATENCY, LENGTH } from "../spend.js";
import { LATENCY_BAND, LENGTH_BAND } from "../thresholds.js";
import { argumentTraits } from "./arguments.js";
import { failureValues, loopTraits, recoveryTrait, successTrait } from "./outcomes.js";
import { costTrait, resourceTrait } from "./resources.js";
import { answerTrait, routeTraits } from "./route.js";
import { countTrait, effectiveCalls, errorTraits, presenceTraits } from "./tools.js";
import type { Trait } from "./trait.js";

/** The codes that are too noisy, or too harmless, to block unless the user says so. */
export const ONLY_WARNS: ReadonlySet<FindingCode> = new Set([
  "divergence",
  "path_drift",
  "step_count_band",
  "latency_spike",
  "changed_answer",
]);

/** The findings that are no change of behaviour, so a run with them may join its baseline. */
export const HARMLESS: ReadonlySet<string> = new Set([...ONLY_WARNS, "stale_baseline"]);

export function isChangeOfBehaviour({ code }: { code: string }): boolean {
  return !HARMLESS.has(code) && !code.endsWith("_unknown");
}

/** Every trait that the scenario's runs allow to be measured. */
export function traitsOf(evidence: Evidence): Trait[] {
  const { runs, baseline, candidates, policy } = evidence;
  const onBothSides = (has: (run: (typeof runs)[number]) => unknown): boolean =>
    baseline.some(has) && (!candidates.length || candidates.some(has));
  const failed = failureValues(runs);
  const withOutcome = new Set(runs.filter((_, run) => !Number.isNaN(failed[run])));
  const spend = chooseSpend({ baseline, candidates: candidates.length ? candidates : baseline });
  const toolTraits = [...effectiveCalls(runs)].flatMap(([tool, calls]) => {
    const counts = calls.map((steps) => steps.length);
    const count = policy.allowRepeats.has(tool) ? [] : [countTrait(tool, counts)];
    return [...presenceTraits(tool, counts), ...count, ...argumentTraits(tool, runs, calls)];
  });
  return [
    ...toolTraits,
    ...errorTraits(runs),
    ...loopTraits(evidence),
    ...(onBothSides((run) => withOutcome.has(run)) ? [successTrait(runs)] : []),
    recoveryTrait(evidence),
    ...(spend ? [costTrait(spend, runs)] : []),
    ...(onBothSides(LATENCY.of) ? [resourceTrait("latency_spike", LATENCY, LATENCY_BAND, runs)] : []),
    ...(onBothSides(LENGTH.of) ? [resourceTrait("step_count_band", LENGTH, LENGTH_BAND, runs)] : []),
    ...routeTraits(evidence),
    answerTrait(evidence),
  ];
}
