// Works out what a baseline becomes when `approve`, its bot or `diff --update-baseline` gives it new runs.

import type { RunFile } from "../../adapters/load.js";
import { NO_FILE } from "../../adapters/stamp.js";
import type { Mode } from "../../core/schemas/envelope.js";
import type { ScenarioSettings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { DEFAULT_SAMPLE_RUNS } from "../../core/thresholds.js";
import type { Baseline } from "../../project/store/baselines.js";

export interface BaselineUpdate {
  path: string;
  name: string;
  settings: ScenarioSettings;
  /** The baseline as it is now, unless there is none yet. */
  old: RunFile | undefined;
  candidates: readonly AgentTrace[];
}

/**
 * Gives the baseline to write. With "join", the candidates go behind the old runs, and the oldest runs leave to make
 * room. With "replace", the baseline has only candidates.
 */
export function updatedBaseline(update: BaselineUpdate, how: "join" | "replace"): Baseline {
  const { name, settings, old, candidates } = update;
  const oldRuns = old?.runs ?? [];
  // A replacement keeps as many candidates as it may: they are paid for, and a larger baseline makes checks cheaper.
  const runs =
    how === "replace"
      ? candidates.slice(-baselineSize(update, Math.max(oldRuns.length, candidates.length)))
      : [...oldRuns, ...candidates].slice(-baselineSize(update));
  return {
    scenario: old?.envelope?.scenario ?? name,
    mode: modeOf(settings, old),
    runs,
    stamp: old ? old.stamp : NO_FILE,
  };
}

/** Gives the number of runs that the baseline should have. Unless the user chose one, it is at least `least`. */
export function baselineSize({ settings, old }: BaselineUpdate, least = old?.runs.length ?? 0): number {
  if (modeOf(settings, old) === "strict") return 1;
  return Math.max(2, settings.sample_runs ?? Math.max(DEFAULT_SAMPLE_RUNS, least));
}

export function modeOf(settings: ScenarioSettings, old: RunFile | undefined): Mode {
  return settings.mode === "strict" || old?.envelope?.mode === "strict" ? "strict" : "statistical";
}
