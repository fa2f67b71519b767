// Chooses the one run that a new scenario is made from.

import { counted, showName, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { cassetteBeside, storedCassetteOf } from "../../project/store/recordings.js";
import { isRunId } from "../../project/store/runs.js";
import type { Workspace } from "../../project/workspace.js";
import { PersonalDetails } from "./personal-details.js";
import { isHashed, taskOf } from "./user-turns.js";

const MAX_LISTED = 20;

export interface SourceRun {
  trace: AgentTrace;
  /** A run that agentdiff made has a cassette, as long as the store or its baseline keeps it. */
  cassette?: Cassette;
}

export async function loadSourceRun(
  source: string,
  wanted: string | undefined,
  settings: Settings,
  workspace: Workspace,
): Promise<SourceRun> {
  // A scenario's input is plain text even in a project that stores only hashes of its prompts.
  const redaction = { ...settings.redaction, prompts: "keep" as const };
  const { runs, envelope } = await workspace.loadRuns(source, { ...settings, redaction });
  const trace = chooseRun(runs, wanted, source);
  if (!isRunId(trace.trace_id)) return { trace };
  const beside = envelope && source !== "-" ? await cassetteBeside(source) : undefined;
  const cassette = beside?.run_id === trace.trace_id ? beside : await storedCassetteOf(workspace.store, trace.trace_id);
  return { trace, cassette };
}

function chooseRun(runs: readonly AgentTrace[], wanted: string | undefined, source: string): AgentTrace {
  if (!runs.length) throw new UserError(`${source}: it holds no run. Name a file that does.`);
  const byNumber = /^[1-9]\d*$/.test(wanted ?? "") ? runs[Number(wanted) - 1] : undefined;
  // A short number is never taken for the start of an id, since a slip would then choose a run at random.
  const startsId = (id: string): boolean => wanted === undefined || (wanted.length > 3 && id.startsWith(wanted));
  const exact = runs.filter(({ trace_id }) => trace_id === wanted);
  const found = byNumber ? [byNumber] : exact.length ? exact : runs.filter(({ trace_id }) => startsId(trace_id));
  if (found.length === 1) return found[0]!;
  const problem =
    wanted === undefined
      ? `it holds ${counted(runs.length, "run")}.`
      : `${found.length ? "several" : "none"} of its runs ${found.length ? "fit" : "is"} ${showValue(wanted)}.`;
  const lines = runs.slice(0, MAX_LISTED).map((run, i) => `  ${i + 1}  ${showName(run.trace_id)}  ${openingOf(run)}`);
  if (runs.length > MAX_LISTED) lines.push(`  … and ${runs.length - MAX_LISTED} more`);
  throw new UserError(`${source}: ${problem} Choose one with --run, by its number or its id.`, lines);
}

function openingOf(run: AgentTrace): string {
  const task = taskOf(run);
  return task === undefined || isHashed(task) ? "" : showValue(new PersonalDetails([task]).replaceIn(task), 60);
}
