// Evaluates an incident that has no baseline yet. With nothing to compare, only its expectations can decide.

import { counted, showNumber } from "../core/display.js";
import type { Finding } from "../core/schemas/report.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { evaluateScenario } from "./evaluate.js";
import { reportFindingsOf, withOutcome, withUserSeverity } from "./findings/finding.js";
import { isComparable, type ScenarioRuns } from "./findings/measured-scenario.js";
import type { Policy } from "./policy.js";
import { commonFailures } from "./runs/failure-reasons.js";
import { dropUnreliableScores } from "./runs/judge-scores.js";
import { cannotApplyMessage, unmetExpectationsOf } from "./runs/unmet-expectations.js";
import type { ScenarioError } from "./scenario-error.js";

/** An incident is open until it has a baseline. Its `problem` is reported wherever it cannot be run. */
export interface OpenIncident extends ScenarioError {
  incident: { policy: Policy };
}

/** The whole gate is asked, so that a forbidden call is worded as in any other report. */
export function forbiddenCallsIn(input: ScenarioRuns): Finding[] {
  if (!input.policy.forbidden || !input.candidates.some(isComparable)) return [];
  return evaluateScenario(input).violations.filter(({ code }) => code === "forbidden_tool");
}

/** Finds what shows that the agent is not fixed: a forbidden call, or else a run that failed. */
export function recurrencesIn(name: string, runs: readonly AgentTrace[], policy: Policy): Finding[] {
  const forbidden = forbiddenCallsIn({ name, baseline: runs, candidates: runs, policy });
  if (forbidden.length) return forbidden;
  return commonFailures(dropUnreliableScores(runs).runs).map(({ message, runs: count }) => ({
    severity: "hard",
    code: "pass_rate",
    message: `${message} (${showNumber(count)} of ${counted(runs.length, "run")}).`,
  }));
}

/** Names an expectation that cannot be applied to these runs, which then do not show that the agent is fixed. */
function unknownExpectationIn(runs: readonly AgentTrace[], policy: Policy): string | undefined {
  const unknown = runs.flatMap((run) => unmetExpectationsOf(run, policy)).find(({ missingData }) => missingData);
  return unknown && `${cannotApplyMessage(unknown)}.`;
}

/** An incident that did not recur is inconclusive and not a pass, since nothing but its expectations was evaluated. */
export function judgeIncident(
  { name, incident: { policy } }: OpenIncident,
  runs: readonly AgentTrace[],
): ScenarioError {
  const findings = recurrencesIn(name, runs, policy);
  if (findings.length) return { name, problem: "The incident happened again.", findings };
  const unknown = unknownExpectationIn(runs, policy);
  if (unknown) return { name, problem: unknown };
  const problem = `The incident did not recur in ${counted(runs.length, "run")}.`;
  const message = `${problem} If the agent is fixed, record its baseline. If not, the scenario does not show the fault yet: see what the agent did with "agentdiff show latest".`;
  const gap = reportFindingsOf(withUserSeverity([withOutcome({ code: "no_baseline", message }, "open")], policy));
  return { name, problem, findings: [...gap.violations, ...gap.warnings] };
}
