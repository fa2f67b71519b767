// Decides when `diff` adds the candidates that have passed to their baseline.

import { counted, showAgainstLimit } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { ruleOf } from "../../core/rules.js";
import type { Report, SuiteReport } from "../../core/schemas/report.js";
import { isComparable } from "../../gate/findings/measured-scenario.js";
import { writeTrace } from "../../project/store/baselines.js";
import { writeBaseline } from "../../project/store/recordings.js";
import { type BaselineUpdate, updatedBaseline } from "./update.js";

const DEFAULT_MAX_DRIFT = 0.05;

export interface Rotation {
  policy: "manual" | "auto" | "staged";
  /** This is true if --update-baseline was given. */
  isRequested: boolean;
  /** The highest TDI that the staged policy accepts. */
  maxDrift?: number;
}

/** Updates each baseline that the rotation and its scenario's verdict allow, and tells what became of every one. */
export function rotate(
  updates: readonly BaselineUpdate[],
  report: Report | SuiteReport | undefined,
  rotation: Rotation,
  tell: (line: string) => void,
): void {
  const scenarios = report?.kind === "agentdiff_suite_report" ? report.scenarios : [];
  const reports = new Map(
    scenarios.flatMap((one) => (one.kind === "agentdiff_report" ? [[one.name, one] as const] : [])),
  );
  for (const update of updates) {
    const own = report?.kind === "agentdiff_report" ? report : reports.get(update.name);
    if (!own && !rotation.isRequested) continue;
    const reason = own && whyNotToRotate(rotation, own);
    tell(`${update.path}: ${reason ? `not updated, since ${reason}` : write(update)}.`);
  }
}

function whyNotToRotate(
  { policy, isRequested, maxDrift = DEFAULT_MAX_DRIFT }: Rotation,
  report: Report,
): string | undefined {
  // Adding a run that behaves differently would make both the old and the new behaviour normal.
  if (report.status === "inconclusive" && !isRequested)
    return "the verdict is inconclusive. Add --update-baseline to accept the runs";
  const change = report.warnings.find(({ code }) => ruleOf(code).nature !== "harmless");
  if (change && !isRequested) return `the runs have the finding ${change.code}. Add --update-baseline to accept them`;
  const drift = report.highest_divergence;
  if (policy === "staged" && drift > maxDrift)
    return `TDI is ${showAgainstLimit(drift, maxDrift)}, over --max-drift ${maxDrift}`;
  return undefined;
}

/** Writes the baseline, and returns what was done, in words that follow its path. */
function write(update: BaselineUpdate): string {
  const { path, settings, old, candidates } = update;
  if (!old && !candidates.some(isComparable)) {
    throw new UserError(
      `${path}: no new run has a step, so there is nothing to make a baseline of. Check that the agent's steps are recorded.`,
    );
  }
  // Other programs may read a baseline that is one bare trace, so it stays one unless the settings ask for more runs.
  const wantsSeveral =
    settings.mode === undefined ? settings.sample_runs !== undefined : settings.mode === "statistical";
  if (old && !old.envelope && old.runs.length === 1 && !wantsSeveral) {
    writeTrace(path, candidates.at(-1)!, old.stamp);
    return "replaced by the new run";
  }
  const baseline = updatedBaseline(update, old ? "join" : "replace");
  writeBaseline(path, baseline, undefined);
  return `${old ? "updated to" : "created with"} ${counted(baseline.runs.length, "run")}`;
}
