// Reads the runs that an agent reports by itself: in a trace file, as what it returns, or as spans.

import { statSync } from "node:fs";
import { loadFile } from "../../adapters/load.js";
import { chooseAdapters, readRuns } from "../../adapters/registry.js";
import { openTelemetry } from "../../adapters/spans/containers/opentelemetry.js";
import { NoActionsError } from "../../adapters/spans/traces.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import type { Ending } from "../process/child.js";
import type { RunEnvironment } from "../run-environment.js";
import { startOf } from "../steps/merge.js";

/** A span's clock may be behind ours by this much. */
const CLOCK_SLACK_MS = 100;

/**
 * Reads the trace that the agent wrote, if it wrote one. An agent that failed may have left half a trace, so an
 * unreadable one is then only a warning.
 */
export async function writtenRuns(
  { traceFile, ending }: { traceFile: string; ending: Ending },
  environment: RunEnvironment,
): Promise<AgentTrace[] | undefined> {
  if (!statSync(traceFile, { throwIfNoEntry: false })?.size) return undefined;
  const named = (message: string): string => message.replace(traceFile, "AGENTDIFF_TRACE_FILE");
  try {
    return (
      await loadFile(traceFile, { ...environment.readOptions, onWarning: (text) => environment.warn(named(text)) })
    ).runs;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (!ending.failure) throw new UserError(named(error.message));
    environment.warn(named(error.message));
    return undefined;
  }
}

/**
 * Reads what the function returned as a trace. Returns no runs if it is in no trace format, and so is the function's
 * answer.
 */
export function returnedRuns(returned: Json | undefined, { readOptions, warn }: RunEnvironment): AgentTrace[] {
  if (typeof returned !== "object" || !returned) return [];
  const problem = jsonProblem(returned, -10);
  if (problem) throw new UserError(`What the function returned ${problem}.`);
  if (!chooseAdapters(readOptions).all.some((adapter) => adapter.detect(returned))) return [];
  return withErrorPlace("What the function returned", () => readRuns(returned, { ...readOptions, onWarning: warn }));
}

/** A service may export spans long after their run, so those that began before `notBefore` are left out. */
export function spanRuns(exports: Json[], clues: string[], notBefore = 0): AgentTrace[] {
  if (!exports.length) return [];
  return withErrorPlace("The agent's spans", () => {
    try {
      return openTelemetry
        .read(exports, () => {})
        .filter(({ steps }) => steps.some((step) => !(startOf(step)! < notBefore - CLOCK_SLACK_MS)));
    } catch (error) {
      if (!(error instanceof NoActionsError)) throw error;
      clues.push(`Its telemetry came, but ${error.message}`);
      return [];
    }
  });
}
