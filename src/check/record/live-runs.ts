// Makes the live runs of a new baseline, and decides whether they may take the old one's place.

import { existsSync } from "node:fs";
import type { RunFile } from "../../adapters/load.js";
import { digestOf } from "../../core/digest.js";
import { counted, showDollars } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { costOfRun } from "../../core/pricing/ledger.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { mean } from "../../core/statistics/summary.js";
import { hasCrashed } from "../../core/unmet.js";
import { approvalOf } from "../../gate/approval.js";
import { resolvePolicy } from "../../gate/policy.js";
import type { Scenario } from "../../project/config/project.js";
import { cassetteBeside } from "../../project/store/recordings.js";
import { holdsForMost, tooManyFailures } from "../baselines/failing-runs.js";
import { openIncidentOf, runUntilItRecurs, whyIncidentGetsNoBaseline } from "../baselines/incidents.js";
import { modeOf } from "../baselines/update.js";
import type { PaidRuns, ResumedRuns } from "../running/resume.js";
import type { Runner } from "../running/runner.js";
import { canAllReplay } from "../running/same-agent.js";
import { whyNoReplay } from "../stages/replay.js";
import type { NewBaseline } from "./new-baseline.js";

interface RunsWanted {
  wanted: number;
  /** The baseline that is there now. */
  old: RunFile | undefined;
  isTopUp: boolean;
}

/** Makes the runs of a new baseline, or those that a top-up adds. `refusal` says why the old baseline must stay. */
export async function recordRuns(
  scenario: Scenario,
  { wanted, old, isTopUp }: RunsWanted,
  runner: Runner,
  paid: PaidRuns,
): Promise<{ refusal: string } | { baseline: NewBaseline; mostlyCrashes: boolean }> {
  const { name, settings, baselinePath: path } = scenario;
  const toppedUp = isTopUp ? old : undefined;
  const oldCassette = toppedUp && (await cassetteBeside(path));
  const isUnchanged = toppedUp && (await refuseIfChanged(scenario, oldCassette, toppedUp.runs, runner));
  const runs = await paid.resume(scenario, toppedUp && digestOf(toppedUp.runs.map(({ trace_id }) => trace_id)));
  await refuseBudget(scenario, old?.runs ?? [], wanted, runs, runner);
  const incident = openIncidentOf(scenario, runner.environment.settings);
  const candidates = await (incident
    ? runUntilItRecurs(incident, wanted, () => runs.live(1, { total: wanted }))
    : runs.live(wanted));
  const recurrence = whyIncidentGetsNoBaseline({ name, settings, path }, candidates, runner.environment.settings);
  if (recurrence) return { refusal: recurrence };
  if (candidates.length < wanted)
    throw new UserError(`The budget ran out after ${candidates.length} of ${wanted} runs, so ${path} is not written.`);
  const refusal = existsSync(path) && whyNotToReplace(path, old, candidates);
  if (refusal) return { refusal };
  const mostlyCrashes = holdsForMost(candidates, hasCrashed);
  if (toppedUp && !isUnchanged) {
    const policy = resolvePolicy(runner.environment.settings, {}, settings);
    const { refusal: newLoop, breaksHabit } = approvalOf({ name, baseline: toppedUp.runs, candidates, policy });
    if (newLoop || (breaksHabit && toppedUp.runs.length > 1))
      return { refusal: `The new runs break a habit, so ${path} stays as it was. To replace it, leave out --top-up.` };
  }
  const cassette = runner.cassetteOf(scenario, oldCassette);
  await runner.stopIfInterrupted();
  return {
    baseline: { runs: [...(toppedUp?.runs ?? []), ...candidates], mode: modeOf(settings, toppedUp), cassette },
    mostlyCrashes,
  };
}

/** Says why these runs must not replace the baseline at `path`, or gives nothing if they may. */
export function whyNotToReplace(
  path: string,
  old: RunFile | undefined,
  candidates: readonly AgentTrace[],
): string | undefined {
  const failures = tooManyFailures(old?.runs ?? [], candidates, "apart");
  return failures && `${path} stays as it was. ${failures} To replace it all the same, delete it first.`;
}

/** Throws, before anything is spent, if earlier runs show that the cost is unknown or would exceed the budget. */
async function refuseBudget(
  scenario: Scenario,
  old: readonly AgentTrace[],
  wanted: number,
  { waiting }: ResumedRuns,
  runner: Runner,
): Promise<void> {
  const needed = wanted - waiting.length;
  if (needed < 1) return;
  const { ledger } = runner;
  // Resumed runs show today's cost. With them the budget need not cover the rest, since each further run is kept too.
  const unpriced = ledger.budgetErrorFor(waiting.length ? waiting.map(({ trace }) => trace) : old);
  const cost = waiting.length || !old.length ? 0 : needed * mean(old.map(costOfRun));
  if (!unpriced && cost <= ledger.remaining * (1 + 1e-9)) return;
  if (!waiting.length && (await hasOtherModel(scenario, runner))) return;
  const overrun = `${counted(needed, "run")} would cost about ${showDollars(cost)}, and the budget has ${showDollars(Math.max(0, ledger.remaining))} left`;
  throw unpriced ?? new UserError(`${overrun}, so ${scenario.baselinePath} stays as it was. Raise --budget.`);
}

async function hasOtherModel(scenario: Scenario, runner: Runner): Promise<boolean> {
  const cassette = await cassetteBeside(scenario.baselinePath).catch(() => undefined);
  if (!cassette || !canAllReplay([cassette])) return false;
  const { miss } = (await runner.replay(scenario, { cassette, liveOnMiss: false })).report;
  return miss?.causes.some(({ kind }) => kind === "model") ?? false;
}

/**
 * Throws if a replay shows that the agent has changed, since a top-up would then make both behaviours normal. It
 * resolves to false if there is no cassette to replay.
 */
async function refuseIfChanged(
  scenario: Scenario,
  cassette: Cassette | undefined,
  runs: readonly AgentTrace[],
  runner: Runner,
): Promise<boolean> {
  if (!cassette || whyNoReplay(cassette, runs)) return false;
  const { report, codeChanges } = await runner.replay(scenario, { cassette, liveOnMiss: false });
  if (report.passed && !codeChanges.length) return true;
  const summary = report.passed ? `Since it was recorded, ${codeChanges[0]!.subject}.` : report.summary;
  throw new UserError(`The agent has changed, so ${scenario.baselinePath} cannot be topped up. ${summary}`, [
    'Run "agentdiff check" and "agentdiff approve" first, or leave out --top-up.',
  ]);
}
