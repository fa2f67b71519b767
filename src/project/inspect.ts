// Describes one recording or baseline, for `show` and `replay`.

import { oneScenario } from "../adapters/load.js";
import { redactAndPrice } from "../adapters/redact-and-price.js";
import { withErrorPlace } from "../core/errors.js";
import type { Profile } from "../core/schemas/profile.js";
import type { RunReport } from "../core/schemas/replay-report.js";
import type { Settings } from "../core/schemas/settings.js";
import { REPORT_VERSION } from "../core/versions.js";
import { unwrap } from "../engine/failures.js";
import { resolvePolicy } from "../gate/policy.js";
import { shownTurnsOf } from "../gate/report/dialogue.js";
import { profileOf } from "../gate/report/profile.js";
import { selectScenario, withMode } from "./config/scenario.js";
import { scenarioNameOf } from "./store/folders.js";
import { type Recording, readRecording } from "./store/recordings.js";
import { isRunReference } from "./store/runs.js";
import type { Workspace } from "./workspace.js";

export async function loadRecording(source: string, settings: Settings, workspace: Workspace): Promise<Recording> {
  const recording = await readRecording(workspace.pathOf(source), await workspace.readOptions(settings));
  return { ...recording, trace: redactAndPrice([recording.trace], settings, workspace.env)[0]! };
}

export function runReportOf({ summary, trace }: Recording): RunReport {
  const dialogue = shownTurnsOf(trace);
  return {
    kind: "agentdiff_run_report",
    schema_version: REPORT_VERSION,
    ...summary,
    final_output: unwrap(trace.final_output),
    ...(dialogue.length > 0 && { dialogue }),
    steps: trace.steps,
  };
}

/** Describes a stored run, or else what the gate learns from the runs in a file. */
export async function inspect(
  source: string,
  scenarioName: string | undefined,
  workspace: Workspace,
): Promise<RunReport | Profile> {
  const settings = await workspace.loadSettings();
  if (isRunReference(source)) return runReportOf(await loadRecording(source, settings, workspace));
  const file = await workspace.loadRuns(source, settings);
  const { runs, envelope } = withErrorPlace(source, () => oneScenario(file, scenarioName));
  const hints = [envelope?.scenario ?? [], scenarioNameOf(source)].flat();
  const wanted = file.scenarios ? undefined : scenarioName;
  const { name = hints[0]!, scenario } = selectScenario(settings, wanted, hints, workspace.warn);
  const policy = resolvePolicy(settings, {}, withMode(scenario, envelope?.mode));
  return withErrorPlace(source, () => profileOf(name, envelope?.recorded_at ?? null, runs, policy));
}
