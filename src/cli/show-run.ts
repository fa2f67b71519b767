import { prepared } from "../adapters/prepared.js";
import type { RunReport } from "../core/schemas/replay-report.js";
import type { Settings } from "../core/schemas/settings.js";
import { REPORT_VERSION } from "../core/versions.js";
import { unwrap } from "../engine/failures.js";
import { type Recording, readRecording } from "../project/store/recordings.js";
import { readOptionsOf } from "../project/workspace.js";
import { renderRun } from "../reporters/runs.js";
import type { InputFlags } from "./flags.js";
import type { Io } from "./io.js";
import { printView } from "./view.js";
import { pathOf } from "./workspace.js";

export async function loadRecording(word: string, flags: InputFlags, settings: Settings, io: Io): Promise<Recording> {
  const recording = await readRecording(pathOf(word, flags, io), await readOptionsOf(flags, settings, io));
  return { ...recording, trace: prepared([recording.trace], settings, io.env)[0]! };
}

export function printRecording({ summary, trace }: Recording, isJson: boolean, io: Io): Promise<void> {
  const report: RunReport = {
    kind: "agentdiff_run_report",
    schema_version: REPORT_VERSION,
    ...summary,
    final_output: unwrap(trace.final_output),
    steps: trace.steps,
  };
  return printView(report, isJson, renderRun, io);
}
