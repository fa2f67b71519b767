import { endsInError, hasFailed } from "../engine/failures.js";
import { divergence, recoveryRatio, recoverySteps } from "../engine/metrics.js";
import type { Pairing } from "../engine/pairing.js";
import type { Run } from "../engine/run.js";
import { pairToolCalls } from "../engine/tool-calls.js";
import { groupBy } from "../model/collections.js";
import { counted, showName, showNumber, showValue } from "../model/wording.js";
import { changedArguments, changedCounts, failureText, toolFailures } from "./call-findings.js";
import type { Evidence } from "./evidence.js";
import { type Judgement, type Observation, subjectOf } from "./judgement.js";
import { changedAnswer, lostResult, pathDrift } from "./lesser-changes.js";
import { longestLoops, newLoops } from "./loop-findings.js";
import { chooseSpend, costRise, LATENCY } from "./spend.js";
import { MAX_COST_INCREASE, MAX_DIVERGENCE, MAX_LATENCY_INCREASE, RECOVERY_RATIO } from "./thresholds.js";
import { overLimit } from "./user-limits.js";

interface Sighting {
  observation: Observation;
  isGross: boolean;
}

/** With one baseline run nothing is known of the agent's noise, so only gross changes block, and only if most new runs show them. */
export function judgeAgainstOneRun(evidence: Evidence, judgement: Judgement): void {
  declareRules(evidence, judgement);
  const { fresh } = evidence;
  const sightings = evidence.nearest.flatMap((pairing, k) => {
    const sighted =
      (isGross: boolean) =>
      (observation: Observation): Sighting => ({ observation: { ...observation, run: fresh[k] }, isGross });
    return [...grossChanges(evidence, pairing).map(sighted(true)), ...lesserChanges(pairing).map(sighted(false))];
  });
  const groups = [...groupBy(sightings, ({ observation }) => subjectOf(observation)).values()];
  const isDrift = (group: Sighting[]): number => Number(group[0]!.observation.code === "path_drift");
  for (const group of groups.sort((x, y) => isDrift(x) - isDrift(y))) {
    if (isDrift(group) && judgement.has("divergence") && !evidence.policy.severityOf("path_drift")) continue;
    const runsOf = (some: Sighting[]): number => new Set(some.map(({ observation }) => observation.run)).size;
    const gross = group.filter(({ isGross }) => isGross);
    const blocks = 2 * runsOf(gross) > fresh.length;
    if (fresh.length === 1) for (const { observation } of group) judgement.add(observation, blocks);
    else {
      const shown = blocks ? gross : group;
      const { observation } = shown[0]!;
      judgement.add(
        { ...observation, message: `${observation.message} (in ${runsOf(shown)} of ${fresh.length} new runs)` },
        blocks,
      );
    }
  }
}

function declareRules(evidence: Evidence, judgement: Judgement): void {
  const baseline = evidence.baseline[0]!;
  const spend = chooseSpend(evidence);
  const loopsToo = longestLoops([evidence.loops(baseline)]).size > 0;
  const [beyond, loopSource] = loopsToo
    ? [", if new or twice the baseline's,", "learned" as const]
    : ["", "default" as const];
  judgement.declare("divergence", `TDI over ${MAX_DIVERGENCE}`, "blocks", "default");
  if (spend) judgement.declare("cost_spike", `${spend.label} up over ${MAX_COST_INCREASE}%`, "blocks", "default");
  judgement.declare("recovery_cascade", `Recovery step ratio of ${RECOVERY_RATIO} or more`, "blocks", "default");
  judgement.declare("tool_loop", `An identical-call loop${beyond}`, "blocks", loopSource);
  judgement.declare("loops", `A stagnant sequence or parent cycle${beyond}`, "blocks", loopSource);
  judgement.declare(
    "new_error",
    "A failure of a tool that never failed",
    "blocks if it is the tool's last call",
    "default",
  );
  const canLoseSuccess = baseline.trace.success && evidence.candidates.some((run) => run.trace.success !== undefined);
  if (canLoseSuccess || evidence.candidates.some((run) => lostSuccess(baseline, run).length)) {
    judgement.declare("pass_rate", "Lost success", "blocks", "default");
  }
  judgement.declare("changed_argument", "A changed argument", "warns", "default");
  judgement.declare("missing_tool", "A tool no longer called", "warns", "default");
  judgement.declare("new_tool", "A new tool", "warns", "default");
  judgement.declare("call_count", "Another number of calls", "warns", "default");
  if (evidence.runs.every(LATENCY.of))
    judgement.declare("latency_spike", `Latency up over ${MAX_LATENCY_INCREASE}%`, "warns", "default");
  judgement.declare("path_drift", "A changed route", "warns", "default");
  judgement.declare("changed_answer", "A changed answer", "warns", "default");
}

function grossChanges(evidence: Evidence, pairing: Pairing): Observation[] {
  const { a, b } = pairing;
  const spend = chooseSpend({ baseline: [a], candidates: [b] });
  return [
    ...overLimit("divergence", "TDI", divergence(pairing), { value: MAX_DIVERGENCE, source: "default" }),
    ...(spend ? costRise(spend, spend.of(a)!, spend.of(b)!, MAX_COST_INCREASE, "default") : []),
    ...(endsFailed(a) ? [] : recoveryCascade(pairing)),
    ...newLoops(evidence.loops(b), longestLoops([evidence.loops(a)])),
    ...newErrors(pairing, true),
    ...lostSuccess(a, b),
  ];
}

function lostSuccess({ trace: before }: Run, { trace: after }: Run): Observation[] {
  const lost = (message: string): Observation[] => [{ code: "pass_rate", message, old_value: true, new_value: false }];
  if (before.success && after.success === false) return lost("The baseline did its task; the candidate did not.");
  const wasFine = before.success ?? !endsInError(before);
  if (!wasFine || after.success || !endsInError(after)) return [];
  return lost(`The agent now ends in an error: ${showValue(after.metadata!.error!)}`);
}

function lesserChanges(pairing: Pairing): Observation[] {
  const pairs = pairToolCalls(pairing);
  const failing = new Set([true, false].flatMap((final) => newErrors(pairing, final)).map(({ tool }) => tool));
  return [
    ...changedArguments(pairing, pairs),
    ...changedCounts(pairing, pairs),
    ...newErrors(pairing, false),
    ...lostResult(pairing, failing),
    ...(endsFailed(pairing.a) ? recoveryCascade(pairing) : []),
    ...slowdown(pairing),
    ...pathDrift(pairing, pairs),
    ...changedAnswer(pairing),
  ];
}

/** A baseline that stopped at its failure took no steps to recover, and a run that does recover is no worse. */
function endsFailed(run: Run): boolean {
  const last = run.steps.findLast((step) => step.step_type !== "llm_call");
  return last !== undefined && hasFailed(last) && run.trace.success !== true;
}

function slowdown({ a, b }: Pairing): Observation[] {
  const [before, after] = [LATENCY.of(a), LATENCY.of(b)];
  const found = before && after ? costRise(LATENCY, before, after, MAX_LATENCY_INCREASE, "default") : [];
  return found.map((observation) => ({ ...observation, code: "latency_spike" }));
}

function recoveryCascade(pairing: Pairing): Observation[] {
  const actual = recoveryRatio(pairing);
  if (actual < RECOVERY_RATIO) return [];
  const [before, after] = [recoverySteps(pairing.a, pairing.aToB), recoverySteps(pairing.b, pairing.bToA)];
  const message =
    `Recovering from failures takes ${before} -> ${counted(after, "step")}, a ratio of ${showNumber(actual)}; ` +
    `the limit is under ${RECOVERY_RATIO} (default).`;
  return [{ code: "recovery_cascade", message, old_value: before, new_value: after, limit: RECOVERY_RATIO, actual }];
}

function newErrors({ a, b }: Pairing, final: boolean): Observation[] {
  const known = toolFailures(a);
  return [...toolFailures(b)]
    .filter(([tool, failure]) => !known.has(tool) && failure.final === final)
    .map(([tool, { step }]) => ({
      code: "new_error",
      message: `${showName(tool)} now ${final ? "ends failed" : "fails, though its last call succeeds"}: ${failureText(b, step)}`,
      tool,
      idx_b: step,
    }));
}
