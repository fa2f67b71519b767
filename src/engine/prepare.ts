import { valueKey } from "../core/canonical.js";
import { intern } from "../core/collections.js";
import { alignMasks } from "../core/redaction/align-masks.js";
import type { Settings } from "../core/schemas/settings.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { AccessTable, type ToolLists } from "./access.js";
import { BaselineCalls } from "./baseline-calls.js";
import { withBaselineFolders } from "./baseline-folders.js";
import { CallTable } from "./call-table.js";
import { withoutVaryingDurations } from "./durations/baseline-durations.js";
import { failureMarker, hasFailed } from "./failures.js";
import { Masking } from "./masking.js";
import { Run } from "./run.js";
import { withBaselineTimes } from "./times/baseline-times.js";

export type CompareSettings = NonNullable<Settings["compare"]>;

/**
 * Numbers the steps of all runs of one scenario from shared tables, so that any two runs can be aligned. Ids are
 * spelled as in the first `baselineSize` runs, so that no later run depends on another.
 */
export function prepareRuns(
  traces: readonly AgentTrace[],
  settings: CompareSettings,
  baselineSize = traces.length,
  tools?: ToolLists,
): Run[] {
  const masking = new Masking(settings.ignore, settings.ignore_patterns);
  const markFailure = failureMarker(settings.error_pattern);
  const access = new AccessTable(tools);
  const portable = withoutVaryingDurations(withBaselineFolders(alignMasks(traces), baselineSize), baselineSize);
  const normalized = withBaselineTimes(portable, baselineSize);
  const runs = normalized.map((trace) => new Run(trace, trace.steps.map(markFailure), masking, access));
  const capacity = traces.reduce((total, trace) => total + trace.steps.length, 0);
  const calls = new CallTable(capacity);
  const baselineCalls = new BaselineCalls(capacity, runs.slice(0, baselineSize));

  for (const [at, run] of runs.entries()) {
    for (let i = 0; i < run.steps.length; i++) {
      const step = run.steps[i]!;
      const input = run.renames.inArguments(run.shownInput(i));
      const call = calls.intern(step, input);
      run.inputs.push(input);
      run.call[i] = call;
      run.signature[i] = settings.strict_tool_signatures ? call : calls.signatureOf(call);
      if (step.step_type !== "llm_call" && !hasFailed(step)) baselineCalls.learnFrom(run, i, at < baselineSize);
    }
  }
  assignWork(runs, calls.size);
  return runs;
}

/** Fills in each run's `work`. Only a call that some run repeats needs its outcome to tell its steps apart. */
function assignWork(runs: readonly Run[], callCount: number): void {
  const lastRun = new Int32Array(callCount).fill(-1);
  const repeated = new Uint8Array(callCount);
  runs.forEach((run, r) => {
    for (const call of run.call) {
      if (lastRun[call] === r) repeated[call] = 1;
      lastRun[call] = r;
    }
  });
  const outcomes = new Map<string, number>();
  for (const run of runs) {
    run.call.forEach((call, i) => {
      if (!repeated[call]) run.work[i] = call;
      else {
        const outcome = `${call}\r${run.steps[i]!.status}\r${run.errorMessage(i)}\r${valueKey(run.output(i))}`;
        run.work[i] = callCount + intern(outcomes, outcome);
      }
    });
  }
}
