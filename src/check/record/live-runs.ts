// The live runs that a new baseline is made of, and whether they may take the old one's place.
import { existsSync } from "node:fs";
import type { RunFile } from "../../adapters/load.js";
import { digestOf } from "../../core/digest.js";
import { counted, showDollars } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { costOfRun } from "../../core/pricing/ledger.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Mode } from "../../core/schemas/envelope.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { mean } from "../../core/statistics/summary.js";
import { hasCrashed } from "../../core/unmet.js";
import { approvalOf } from "../../gate/approval.js";
import { dropUnreliableScores } from "../../gate/judge-scores.js";
import { resolvePolicy } from "../../gate/policy.js";
import type { Scenario } from "../../project/config/project.js";
import { cassetteBeside } from "../../project/store/recordings.js";
import type { PaidRuns, ResumedRuns } from "../running/resume.js";
import type { Runner } from "../running/runner.js";
import { canAllReplay } from "../running/same-agent.js";
import { obstacleTo } from "../stages/live.js";
import { mostly, tooManyFailures } from "../baselines/failing-runs.js";
import { modeOf } from "../baselines/update.js";

export interface Material {
  runs: readonly AgentTrace[];
  mode: Mode;
  cassette: Cassette | undefined;
}

interface Wish {
  wanted: number;
  /** The baseline that is there now. */
  former: RunFile | undefined;
  isTopUp: boolean;
}

/** Makes the runs of a new baseline, or those that join the old in a top-up. Gives a sentence if the baseline must stay. */
export async function recordRuns(
  scenario: Scenario,
  { wanted, former, isTopUp }: Wish,
  runner: Runner,
  paid: PaidRuns,
): Promise<{ refusal: string } | { material: Material; isBroken: boolean }> {
  const { name, settings, baselinePath: path } = scenario;
  const old = isTopUp ? former : undefined;
  const earlier = old && (await cassetteBeside(path));
  const isProven = old && (await refuseIfChanged(scenario, earlier, old.runs, runner));
  const runs = await paid.of(scenario, old && digestOf(old.runs.map(({ trace_id }) => trace_id)));
  await refuseBudget(scenario, former?.runs ?? [], wanted, runs, runner);
  const fresh = await runs.live(wanted);
  if (fresh.length < wanted)
    throw new UserError(`The budget ran out after ${fresh.length} of ${wanted} runs, so ${path} is not written.`);
  const refusal = existsSync(path) && whyToKeep(path, former, fresh);
  if (refusal) return { refusal };
  const isBroken = mostly(fresh, hasCrashed);
  if (old && !isProven) {
    const policy = resolvePolicy(runner.environment.settings, {}, settings);
    const { refusal: loop, breaksHabit } = approvalOf({ name, baseline: old.runs, candidates: fresh, policy });
    if (loop || (breaksHabit && old.runs.length > 1))
      return { refusal: `The new runs break a habit, so ${path} stays as it was. To replace it, leave out --top-up.` };
  }
  const cassette = runner.cassetteOf(scenario, earlier);
  await runner.stopIfInterrupted();
  return { material: { runs: [...(old?.runs ?? []), ...fresh], mode: modeOf(settings, old), cassette }, isBroken };
}

/** Why the baseline at `path` must not be replaced by these runs, if it must not. */
export function whyToKeep(path: string, former: RunFile | undefined, fresh: readonly AgentTrace[]): string | undefined {
  const failures = tooManyFailures(dropUnreliableScores(former?.runs ?? []).runs, dropUnreliableScores(fresh).runs);
  return failures && `${path} stays as it was. ${failures} To replace it all the same, delete it first.`;
}

/** Where earlier runs show that the budget cannot be kept, or will not last for one baseline, nothing is spent. */
async function refuseBudget(
  scenario: Scenario,
  former: readonly AgentTrace[],
  wanted: number,
  { waiting }: ResumedRuns,
  runner: Runner,
): Promise<void> {
  const needed = wanted - waiting.length;
  if (needed < 1) return;
  const { ledger } = runner;
  // Runs that are paid for are of this very agent, and to add to them is no waste.
  const unpriced = ledger.refusalFor(waiting.length ? waiting.map(({ trace }) => trace) : former);
  const cost = waiting.length || !former.length ? 0 : needed * mean(former.map(costOfRun));
  if (!unpriced && cost <= ledger.left * (1 + 1e-9)) return;
  if (!waiting.length && (await hasOtherModel(scenario, runner))) return;
  const shortfall = `${counted(needed, "run")} would cost about ${showDollars(cost)}, and the budget has ${showDollars(Math.max(0, ledger.left))} left`;
  throw unpriced ?? new UserError(`${shortfall}, so ${scenario.baselinePath} stays as it was. Raise --budget.`);
}

async function hasOtherModel(scenario: Scenario, runner: Runner): Promise<boolean> {
  const cassette = await cassetteBeside(scenario.baselinePath).catch(() => undefined);
  if (!cassette || !canAllReplay([cassette])) return false;
  const { miss } = (await runner.replay(scenario, { cassette, liveOnMiss: false })).report;
  return miss?.causes.some(({ kind }) => kind === "model") ?? false;
}

/** Runs of a changed agent would make both behaviours normal. Resolves to whether a replay shows that it is unchanged. */
async function refuseIfChanged(
  scenario: Scenario,
  cassette: Cassette | undefined,
  runs: readonly AgentTrace[],
  runner: Runner,
): Promise<boolean> {
  if (!cassette || obstacleTo(cassette, runs)) return false;
  const { passed, summary } = (await runner.replay(scenario, { cassette, liveOnMiss: false })).report;
  if (passed) return true;
  throw new UserError(`The agent has changed, so ${scenario.baselinePath} cannot be topped up. ${summary}`, [
    'Run "agentdiff check" and "agentdiff approve" first, or leave out --top-up.',
  ]);
}
