// Finds the scenarios that a command line means: configured ones, those of a pack, or one for an agent that it gives.

import { resolve } from "node:path";
import { isFunctionName } from "../../capture/drivers/function.js";
import { UserError } from "../../core/errors.js";
import type { Agent } from "../../core/schemas/cassette.js";
import type { ScenarioSettings } from "../../core/schemas/settings.js";
import { chooseScenarios, newScenario, type Project, type Scenario } from "../../project/config/project.js";
import { withRecordedScenarios } from "../../project/config/recorded.js";
import { loadProject } from "../../project/load-project.js";
import { readText } from "../../project/store/read.js";
import type { Workspace } from "../../project/workspace.js";

export interface SelectionOptions {
  tag?: string[];
  pack?: string;
  /** The name of the agent that the command line gives. */
  name?: string;
  /** These two override each scenario's own settings. The input is text, or @FILE. */
  input?: string;
  timeout?: number;
}

export interface Selection {
  project: Project;
  scenarios: Scenario[];
  /** This is true if no word, tag or pack narrowed the choice. */
  isWholeProject: boolean;
}

/** Chooses among the configured and recorded scenarios. Each word names a scenario or a suite. */
export async function selectScenarios(
  words: readonly string[],
  options: SelectionOptions,
  workspace: Workspace,
): Promise<Selection> {
  const project = await withRecordedScenarios(await projectOf(words, options, workspace));
  const scenarios = chooseScenarios(project, words, options.tag).map((scenario) => withRunOptions(scenario, options));
  return { project, scenarios, isWholeProject: !(words.length || options.tag || options.pack) };
}

/** Opens the project, with any suites that `words` name. With a pack, `words` or `command` may give its agent. */
export async function projectOf(
  words: readonly string[],
  { pack }: Pick<SelectionOptions, "pack">,
  workspace: Workspace,
  command?: readonly string[],
): Promise<Project> {
  const project = await loadProject(workspace, words);
  if (pack === undefined) return project;
  const [agent] = agentIn(words, command, project);
  return (await workspace.loadPacks()).addScenarios(await withRecordedScenarios(project), pack, agent);
}

/** Splits off the agent, which follows `--` or is named as MODULE:FUNCTION. A scenario's name may have a colon too. */
export function agentIn(
  words: readonly string[],
  command: readonly string[] | undefined,
  { scenarios }: Project,
): [Agent | undefined, otherWords: string[]] {
  if (command?.length === 0) throw new UserError("Nothing follows --. Give the command that runs your agent there.");
  if (command) return [{ command: [...command] }, [...words]];
  const named = words.find((word) => isFunctionName(word) && !scenarios.some(({ name }) => name === word));
  return [named === undefined ? undefined : { function: named }, words.filter((word) => word !== named)];
}

/** Gives the scenarios that the words name. If they give an agent instead, it gets one scenario with `settings`. */
export async function scenariosToRun(
  project: Project,
  words: readonly string[],
  command: readonly string[] | undefined,
  { tag, name = "default" }: SelectionOptions,
  settings: ScenarioSettings,
): Promise<{ chosen: Scenario[]; isAdHoc: boolean }> {
  const [agent, names] = agentIn(words, command, project);
  if (agent && project.pack) {
    const chosen = chooseScenarios(project, names, tag);
    return { chosen: chosen.map((scenario) => ({ ...scenario, cwd: resolve(".") })), isAdHoc: false };
  }
  if (agent && names.length) throw new UserError("Name scenarios or give an agent, but not both.");
  if (agent) return { chosen: [adHocScenario(project, name, agent, settings)], isAdHoc: true };
  return { chosen: chooseScenarios(await withRecordedScenarios(project), names, tag), isAdHoc: false };
}

/** An agent from the command line runs in the current folder, as it would if the user started it. */
export function adHocScenario({ root }: Project, name: string, agent: Agent, settings: ScenarioSettings): Scenario {
  return { ...newScenario(root, name, agent, settings), cwd: resolve(".") };
}

export function withRunOptions(scenario: Scenario, { input, timeout = scenario.timeout }: SelectionOptions): Scenario {
  const text = input?.startsWith("@") ? readText(input.slice(1)).trimEnd() : input;
  if (input && !text)
    throw new UserError(`${input.slice(1)}: it is empty. Write the task into it, or leave out --input.`);
  return { ...scenario, input: text ?? scenario.input, turns: text ? undefined : scenario.turns, timeout };
}
