// Chooses where `record` puts a baseline, writes it, and advises the user on it.

import { oneScenario, type RunFile } from "../../adapters/load.js";
import { counted, showName, showValue } from "../../core/display.js";
import { UserError, type Warn } from "../../core/errors.js";
import { holdsStandIn } from "../../core/redaction/stand-ins.js";
import { type Cassette, canReplay } from "../../core/schemas/cassette.js";
import type { ScenarioSettings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { resolvePolicy, scenariosIn } from "../../gate/policy.js";
import type { Project } from "../../project/config/project.js";
import { selectScenario } from "../../project/config/scenario.js";
import { type Baseline, defaultBaselinePath } from "../../project/store/baselines.js";
import { kindOf, scenarioNameOf } from "../../project/store/folders.js";
import { writeBaseline } from "../../project/store/recordings.js";
import type { Workspace } from "../../project/workspace.js";
import { localShellWord } from "../../reporters/safe-text.js";
import { baselineAdvice } from "../baselines/advice.js";
import { regraded } from "../grading/expectations.js";
import type { RunOptions } from "../running/set-up.js";

export interface RecordOptions extends RunOptions {
  /** The baseline is made of these saved runs, and no agent is started. */
  from?: string[];
  /** If this is true, the baseline keeps its runs, and only those that it lacks are made. */
  topUp?: boolean;
  runs?: number;
  out?: string;
}

export interface NewBaseline extends Pick<Baseline, "runs" | "mode"> {
  cassette: Cassette | undefined;
}

/** The scenario that a baseline is recorded for, and the file that it goes to. */
export interface Target {
  name: string;
  settings: ScenarioSettings;
  path: string;
}

/** Chooses the target for an agent or files from the command line. With no configured scenario, any name will do. */
export function targetOf(
  word: string | undefined,
  { root, settings }: Project,
  options: RecordOptions,
  warn: Warn,
): Target {
  const [named, out] = [word ?? options.name, options.out];
  const hints = out === undefined ? [] : [scenarioNameOf(out)];
  const wanted = scenariosIn(settings).size ? named : undefined;
  const chosen = selectScenario(settings, wanted, hints, warn);
  const name = chosen.name ?? named ?? hints[0] ?? "default";
  if (!chosen.name && out === undefined && /[/\\]/.test(name))
    throw new UserError(`A scenario's name cannot be a path, as ${showValue(name)} is. Give the path with --out.`);
  const path = out ?? defaultBaselinePath(root, name);
  if (kindOf(path) === "folder") throw new UserError(`${path}: it is a folder. Name a file.`);
  return { name, settings: chosen.scenario, path };
}

export function saveBaseline(
  { name, settings, path }: Target,
  { runs, mode, cassette }: NewBaseline,
  stamp: string | undefined,
  project: Project,
  { tell, warn }: Pick<Workspace, "tell" | "warn">,
): void {
  writeBaseline(path, { scenario: name, mode, runs, stamp }, cassette);
  const advice = baselineAdvice(runs, resolvePolicy(project.settings, {}, settings));
  if (runs.length > (settings.sample_runs ?? runs.length))
    advice.push(
      `sample_runs is ${settings.sample_runs}, so the next update will keep only that many of these ${runs.length} runs.`,
    );
  const unrecorded = cassette?.all_traffic?.unrecorded ?? [];
  advice.push(...unrecorded.map((what) => `${what} cannot be recorded, so check will always run it live.`));
  if (cassette?.bypassed && !unrecorded.length)
    advice.push("Some model calls did not come through the proxy, so check will always run it live.");
  if (settings.input === undefined && holdsStandIn(cassette?.input ?? ""))
    advice.push(
      "Its input holds what may be a secret, which is not stored. For check, give it in a [scenario.NAME] table.",
    );
  for (const line of advice) warn(`${showName(name)}: ${line}`);
  const beside = cassette && canReplay(cassette) && kindOf(path) === "file" ? ", and a cassette beside it" : "";
  tell(`Wrote ${counted(runs.length, "run")} to ${path}${beside}.`);
}

export function tellWhatNext(path: string, canCheck: boolean, { tell, host }: Workspace, pack?: string): void {
  tell(`To see what the gate learns:  ${host.launcher} show ${localShellWord(path)}`);
  if (canCheck)
    tell(`After a change:               ${host.launcher} check${pack ? ` --pack ${localShellWord(pack)}` : ""}`);
}

/** Loads the current baseline. A damaged one is an error only for a top-up, since recording again mends it. */
export async function loadOldBaseline(
  { path, settings }: Target,
  project: Project,
  { topUp }: RecordOptions,
  workspace: Workspace,
): Promise<RunFile | undefined> {
  if (kindOf(path) !== "file") return undefined;
  try {
    const file = oneScenario(await workspace.loadRuns(path, project.settings));
    const regrade = (run: AgentTrace): AgentTrace => regraded(run, settings, project.settings);
    return topUp ? file : { ...file, runs: file.runs.map(regrade) };
  } catch (error) {
    if (topUp || !(error instanceof UserError)) throw error;
    return undefined;
  }
}
