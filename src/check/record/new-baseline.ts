// Where `record` puts a baseline, and what it says of it.

import { oneScenario, type RunFile } from "../../adapters/load.js";
import { canReplay } from "../../capture/replay/rerun.js";
import { type AgentFlags, type OutputFlags, outOf, type SuiteFlags } from "../../cli/flags.js";
import { type Io, tell, warner } from "../../cli/io.js";
import { launcherOf } from "../../cli/launcher.js";
import { counted, showName, showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { holdsStandIn } from "../../core/redaction/stand-ins.js";
import { expectationsOf } from "../../core/schemas/expectations.js";
import type { ScenarioSettings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { resolvePolicy, scenariosIn } from "../../gate/policy.js";
import type { Project } from "../../project/config/project.js";
import { selectScenario } from "../../project/config/scenario.js";
import { defaultBaselinePath } from "../../project/store/baselines.js";
import { kindOf, scenarioNameOf } from "../../project/store/folders.js";
import { writeBaseline } from "../../project/store/recordings.js";
import { loadInput } from "../../project/workspace.js";
import { typedWord } from "../../reporters/safe-text.js";
import { reconsidered } from "../grading/expectations.js";
import { baselineAdvice } from "../baselines/advice.js";
import type { Material } from "./live-runs.js";

export interface RecordFlags extends AgentFlags, OutputFlags, SuiteFlags {
  from?: string[];
  topUp?: boolean;
  fresh?: boolean;
}

export interface Target {
  name: string;
  settings: ScenarioSettings;
  path: string;
}

/** For runs that come from the command line. With no scenario configured, any name will do. */
export function targetOf(word: string | undefined, { root, settings }: Project, flags: RecordFlags, io: Io): Target {
  const [named, out] = [word ?? flags.name, outOf(flags)];
  const hints = out === undefined ? [] : [scenarioNameOf(out)];
  const wanted = scenariosIn(settings).size ? named : undefined;
  const chosen = selectScenario(settings, wanted, hints, warner(io));
  const name = chosen.name ?? named ?? hints[0] ?? "default";
  if (!chosen.name && out === undefined && /[/\\]/.test(name))
    throw new UserError(`A scenario's name cannot be a path, as ${showValue(name)} is. Give the path with --out.`);
  const path = out ?? defaultBaselinePath(root, name);
  if (kindOf(path) === "folder") throw new UserError(`${path}: it is a folder. Name a file.`);
  return { name, settings: chosen.scenario, path };
}

export function keepBaseline(
  { name, settings, path }: Target,
  { runs, mode, cassette }: Material,
  stamp: string | undefined,
  project: Project,
  io: Io,
): void {
  writeBaseline(path, { scenario: name, mode, runs, stamp }, cassette);
  const advice = baselineAdvice(runs, resolvePolicy(project.settings, {}, settings));
  if (runs.length > (settings.sample_runs ?? runs.length))
    advice.push(
      `sample_runs is ${settings.sample_runs}, so the next update will keep only that many of these ${runs.length} runs.`,
    );
  if (cassette?.bypassed)
    advice.push("Some model calls did not come through the proxy, so check will always run it live.");
  if (settings.input === undefined && holdsStandIn(cassette?.input ?? ""))
    advice.push(
      "Its input holds what may be a secret, which is not stored. For check, give it in a [scenario.NAME] table.",
    );
  for (const line of advice) warner(io)(`${showName(name)}: ${line}`);
  const beside = cassette && canReplay(cassette) && kindOf(path) === "file" ? ", and a cassette beside it" : "";
  tell(io, `Wrote ${counted(runs.length, "run")} to ${path}${beside}.`);
}

export function tellWhatNext(path: string, canCheck: boolean, io: Io, pack?: string): void {
  const agentdiff = launcherOf(io).join(" ");
  tell(io, `To see what the gate learns:  ${agentdiff} show ${typedWord(path)}`);
  if (canCheck) tell(io, `After a change:               ${agentdiff} check${pack ? ` --pack ${typedWord(pack)}` : ""}`);
}

/** To record again is how a damaged baseline is mended, so only a top-up needs to read it. */
export async function formerBaseline(
  { path, settings }: Target,
  project: Project,
  flags: RecordFlags,
  io: Io,
): Promise<RunFile | undefined> {
  if (kindOf(path) !== "file") return undefined;
  try {
    const file = oneScenario(await loadInput(path, flags, project.settings, io));
    const judged = (run: AgentTrace): AgentTrace => reconsidered(run, expectationsOf(settings), project.settings);
    return flags.topUp ? file : { ...file, runs: file.runs.map(judged) };
  } catch (error) {
    if (flags.topUp || !(error instanceof UserError)) throw error;
    return undefined;
  }
}
