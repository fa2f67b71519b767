// The live runs that a new baseline is made of, and whether they may take the old one's place.
import { existsSync } from "node:fs";
import type { RunFile } from "../adapters/load.js";
import type { Runnable } from "../config/project.js";
import { approvalOf } from "../gate/approval.js";
import { resolvePolicy } from "../gate/policy.js";
import type { Cassette } from "../model/cassette.js";
import type { Mode } from "../model/envelope.js";
import { UserError } from "../model/errors.js";
import type { AgentTrace } from "../model/trace.js";
import { hasCrashed } from "../model/unmet.js";
import { cassetteBeside } from "../store/recordings.js";
import { modeOf } from "../store/rotation.js";
import { obstacleTo } from "./examine.js";
import type { Runner } from "./runner.js";

export interface Material {
  runs: readonly AgentTrace[];
  mode: Mode;
  cassette: Cassette | undefined;
}

/** Makes `wanted` runs, which join `old` in a top-up. Gives a sentence in their place if the baseline must stay. */
export async function recordRuns(
  scenario: Runnable,
  wanted: number,
  old: RunFile | undefined,
  runner: Runner,
): Promise<{ refusal: string } | { material: Material; isBroken: boolean }> {
  const { name, settings, baselinePath: path } = scenario;
  const earlier = old && (await cassetteBeside(path));
  const isProven = old && (await refuseIfChanged(scenario, earlier, old.runs, runner));
  const fresh = await runner.live(scenario, wanted);
  if (fresh.length < wanted)
    throw new UserError(`The budget ran out after ${fresh.length} of ${wanted} runs, so ${path} is not written.`);
  const isBroken = fresh.every(hasCrashed);
  if (isBroken && existsSync(path)) return { refusal: `The agent failed in every run, so ${path} stays as it was.` };
  if (old && !isProven) {
    const policy = resolvePolicy(runner.around.settings, {}, settings);
    const { refusal, breaksHabit } = approvalOf({ name, baseline: old.runs, candidates: fresh, policy });
    if (refusal || (breaksHabit && old.runs.length > 1))
      return { refusal: `The new runs break a habit, so ${path} stays as it was. To replace it, leave out --top-up.` };
  }
  const cassette = runner.cassetteOf(scenario, earlier);
  await runner.stopIfInterrupted();
  return { material: { runs: [...(old?.runs ?? []), ...fresh], mode: modeOf(settings, old), cassette }, isBroken };
}

/** Runs of a changed agent would make both behaviours normal. Resolves to whether a replay shows that it is unchanged. */
async function refuseIfChanged(
  scenario: Runnable,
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
