// A scenario with `incident = true` is about something that must not happen again. It gets no baseline until the agent
// is fixed, since the fault would otherwise become normal and its fix a regression.

import { existsSync } from "node:fs";
import { showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { expectationsOf } from "../../core/schemas/expectations.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { forbiddenCallsIn, type OpenIncident, recurrencesIn } from "../../gate/incident.js";
import { type Policy, resolvePolicy } from "../../gate/policy.js";
import type { Scenario } from "../../project/config/project.js";
import { localShellWord } from "../../reporters/safe-text.js";

export interface RunnableIncident extends OpenIncident {
  incident: { policy: Policy; scenario: Scenario };
}

export function openIncidentOf(
  scenario: Scenario,
  settings: Settings,
  overrides: Settings = {},
): RunnableIncident | undefined {
  const { name, baselinePath } = scenario;
  if (!scenario.settings.incident || existsSync(baselinePath)) return undefined;
  return {
    name,
    problem: `It is an incident with no baseline, so only a live check can evaluate it. Once the agent is fixed, run "agentdiff record ${localShellWord(name)}".`,
    incident: { scenario, policy: resolvePolicy(settings, overrides, scenario.settings) },
  };
}

export function isOpenIncident(entry: object): entry is RunnableIncident {
  return "incident" in entry;
}

/**
 * Makes up to `wanted` runs, one at a time. It stops at the first that shows the fault, since each further one would do
 * the harm again and be paid for. `runOnce` gives no run if the budget has run out.
 */
export async function runUntilItRecurs(
  { name, incident: { scenario, policy } }: RunnableIncident,
  wanted: number,
  runOnce: () => Promise<AgentTrace[]>,
): Promise<AgentTrace[]> {
  refuseWithoutExpectations(name, scenario.settings);
  const runs: AgentTrace[] = [];
  while (runs.length < wanted) {
    const made = await runOnce();
    runs.push(...made);
    if (!made.length || recurrencesIn(name, made, policy).length) break;
  }
  return runs;
}

/** Once an incident has a baseline, a failed run is judged against that, and only a forbidden call is refused here. */
export function whyIncidentGetsNoBaseline(
  { name, settings: own, path }: { name: string; settings: ScenarioSettings; path: string },
  runs: readonly AgentTrace[],
  settings: Settings,
): string | undefined {
  if (!own.incident) return undefined;
  const [policy, isOpen] = [resolvePolicy(settings, {}, own), !existsSync(path)];
  if (isOpen) refuseWithoutExpectations(name, own);
  const [found] = isOpen
    ? recurrencesIn(name, runs, policy)
    : forbiddenCallsIn({ name, baseline: runs, candidates: runs, policy });
  if (!found) return undefined;
  const outcome = isOpen ? "is not written" : "stays as it was";
  return `${showName(name)}: the incident happened again, so ${path} ${outcome}. ${found.message} Fix the agent, and record again.`;
}

function refuseWithoutExpectations(name: string, settings: ScenarioSettings): void {
  const { in_order, ...expected } = expectationsOf(settings);
  if (Object.values(expected).some((value) => (Array.isArray(value) ? value.length : value !== undefined))) return;
  throw new UserError(
    `${showName(name)} is an incident that expects nothing, so the broken agent would pass. Give it forbidden_calls, output_contains or another expectation.`,
  );
}
