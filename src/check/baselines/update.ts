import type { RunFile } from "../../adapters/load.js";
import { NO_FILE } from "../../adapters/stamp.js";
import { counted, showBeside } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { ruleOf } from "../../core/rules.js";
import type { Mode } from "../../core/schemas/envelope.js";
import type { Report } from "../../core/schemas/report.js";
import type { ScenarioSettings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { DEFAULT_SAMPLE_RUNS } from "../../core/thresholds.js";
import { isComparable } from "../../gate/measured-scenario.js";
import { writeEnvelope, writeTrace } from "../../project/store/baselines.js";

export interface Rotation {
  policy: "manual" | "auto" | "staged";
  /** Whether `--update-baseline` was given. */
  requested: boolean;
  maxDrift: number;
}

/** Why the baseline must stay as it is though the candidate passed, if it must. */
export function reasonToHold({ policy, requested, maxDrift }: Rotation, report: Report): string | undefined {
  // A run that broke a habit would make both behaviours normal.
  if (report.status === "inconclusive" && !requested)
    return "the verdict is inconclusive. Add --update-baseline to accept the runs";
  const change = report.warnings.find(({ code }) => ruleOf(code).nature !== "harmless");
  if (change && !requested) return `the runs have the finding ${change.code}. Add --update-baseline to accept them`;
  const drift = report.highest_divergence;
  if (policy === "staged" && drift > maxDrift)
    return `TDI is ${showBeside(drift, maxDrift)}, over --max-drift ${maxDrift}`;
  return undefined;
}

export interface Advance {
  path: string;
  name: string;
  scenario: ScenarioSettings;
  /** Undefined if there is no baseline yet. */
  old: RunFile | undefined;
  fresh: readonly AgentTrace[];
}

/** Adds runs to a baseline's rolling window, or replaces a baseline of one run. Returns what it did, in words. */
export function advanceBaseline({ path, name, scenario, old, fresh }: Advance): string {
  if (!old && !fresh.some(isComparable)) {
    throw new UserError(
      `${path}: no new run has a step, so there is nothing to make a baseline of. Check that the agent's steps are recorded.`,
    );
  }
  const wantsWindow =
    scenario.mode === "statistical" || (scenario.mode === undefined && scenario.sample_runs !== undefined);
  if (old && !old.envelope && old.runs.length === 1 && !wantsWindow) {
    writeTrace(path, fresh.at(-1)!, old.stamp);
    return `${path}: replaced by the new run.`;
  }
  const mode = modeOf(scenario, old);
  const runs = [...(old?.runs ?? []), ...fresh].slice(-windowSize(mode, scenario, old?.runs.length ?? fresh.length));
  writeEnvelope(path, { scenario: old?.envelope?.scenario ?? name, mode, runs, stamp: old ? old.stamp : NO_FILE });
  return `${path}: ${old ? "updated to" : "created with"} ${counted(runs.length, "run")}.`;
}

export function modeOf(scenario: ScenarioSettings, old: RunFile | undefined): Mode {
  return scenario.mode === "strict" || old?.envelope?.mode === "strict" ? "strict" : "statistical";
}

/** Unless the user chose a size, a baseline never shrinks. */
export function windowSize(mode: Mode, { sample_runs }: ScenarioSettings, formerSize: number): number {
  return mode === "strict" ? 1 : Math.max(2, sample_runs ?? Math.max(DEFAULT_SAMPLE_RUNS, formerSize));
}
