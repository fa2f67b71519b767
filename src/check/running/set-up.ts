// What the commands that run an agent share: the project, the agent that the command line names, and the runner.

import { resolve } from "node:path";
import { isFunctionName } from "../../capture/drivers/function.js";
import type { RunEnvironment } from "../../capture/run-environment.js";
import { isUrlVariable } from "../../capture/transports/http/upstreams.js";
import { withoutCredentials } from "../../ci/github/variables.js";
import type { AgentFlags, InputFlags, SuiteFlags } from "../../cli/flags.js";
import { type Io, tell, warner } from "../../cli/io.js";
import { configPath, rootOf, storeOf } from "../../cli/workspace.js";
import { UserError } from "../../core/errors.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { Agent } from "../../core/schemas/cassette.js";
import type { ScenarioSettings } from "../../core/schemas/settings.js";
import {
  chooseScenarios,
  newScenario,
  openProject,
  type Project,
  type Scenario,
} from "../../project/config/project.js";
import { withRecordedScenarios } from "../../project/config/recorded.js";
import { WorkingFiles } from "../../project/git/working-files.js";
import { readText } from "../../project/store/read.js";
import { loadSettings, readOptionsOf } from "../../project/workspace.js";
import { PaidRuns } from "./resume.js";
import { Runner, type RunnerOptions } from "./runner.js";

/** `words` may name suites beside the configured ones. They, or `command`, may give the agent of a pack. */
export async function projectOf(
  flags: InputFlags & Pick<SuiteFlags, "pack">,
  words: readonly string[],
  io: Io,
  command?: readonly string[],
): Promise<Project> {
  const project = await openProject(rootOf(flags), await loadSettings(flags.config, io), words);
  if (flags.pack === undefined) return project;
  const [agent] = agentIn(words, command, project);
  return (await import("../../extras/packs/scenarios.js")).withPack(
    await withRecordedScenarios(project),
    flags.pack,
    agent,
  );
}

/** The agent after `--` or named as MODULE:FUNCTION, and the other words. A scenario's name may have a colon too. */
export function agentIn(
  words: readonly string[],
  command: readonly string[] | undefined,
  { scenarios }: Project,
): [Agent | undefined, string[]] {
  if (command?.length === 0) throw new UserError("Nothing follows --. Give the command that runs your agent there.");
  if (command) return [{ command: [...command] }, [...words]];
  const named = words.find((word) => isFunctionName(word) && !scenarios.some(({ name }) => name === word));
  return [named === undefined ? undefined : { function: named }, words.filter((word) => word !== named)];
}

/** The scenarios that the words name, or one of the agent that they give, with these settings. */
export async function scenariosToRun(
  project: Project,
  words: readonly string[],
  command: readonly string[] | undefined,
  flags: AgentFlags & SuiteFlags,
  settings: ScenarioSettings,
): Promise<{ chosen: Scenario[]; isAdHoc: boolean }> {
  const [agent, names] = agentIn(words, command, project);
  if (agent && project.pack) {
    const chosen = chooseScenarios(project, names, flags.tag);
    return { chosen: chosen.map((scenario) => ({ ...scenario, cwd: resolve(".") })), isAdHoc: false };
  }
  if (agent && names.length) throw new UserError("Name scenarios or give an agent, but not both.");
  if (agent) return { chosen: [adHoc(project, flags.name ?? "default", agent, settings)], isAdHoc: true };
  return { chosen: chooseScenarios(await withRecordedScenarios(project), names, flags.tag), isAdHoc: false };
}

/** An agent from the command line runs in the current folder. */
export function adHoc({ root }: Project, name: string, agent: Agent, settings: ScenarioSettings): Scenario {
  return { ...newScenario(root, name, agent, settings), cwd: resolve(".") };
}

export function withFlags(scenario: Scenario, { input, timeout = scenario.timeout }: AgentFlags): Scenario {
  const text = input?.startsWith("@") ? readText(input.slice(1)).trimEnd() : input;
  if (input && !text)
    throw new UserError(`${input.slice(1)}: it is empty. Write the task into it, or leave out --input.`);
  return { ...scenario, input: text ?? scenario.input, timeout };
}

export async function runnerOf(
  { settings }: Project,
  flags: AgentFlags & SuiteFlags,
  io: Io,
  options: Pick<RunnerOptions, "acceptsOutages" | "onRun"> = {},
): Promise<Runner> {
  const warned = new Set<string>();
  const environment: RunEnvironment = {
    settings,
    env: withoutCredentials(io.env),
    interrupted: io.interrupts(),
    readOptions: await readOptionsOf(flags, settings, io),
    warn: (message) => warned.size < warned.add(message).size && warner(io)(message),
    onProgress: (status) => tell(io, `  ${status}`),
  };
  const { concurrency, budget } = flags;
  return new Runner(environment, {
    ...options,
    store: storeOf(flags, io),
    concurrency,
    budget,
    tell: (line) => tell(io, line),
  });
}

/** Our own files are no part of the agent. What the config gives the agent is compared by `launchOf`. */
export function workingFilesOf(
  { root, scenarios }: Project,
  flags: InputFlags,
  io: Io,
  ...outputs: (string | undefined)[]
): WorkingFiles {
  const ofScenarios = scenarios.flatMap(({ suite }) => suite?.file ?? []);
  const skipped = [storeOf(flags, io), configPath(flags.config), ...outputs, ...new Set(ofScenarios)];
  return new WorkingFiles(
    root,
    io.env,
    skipped.filter((path) => path !== undefined),
  );
}

export function paidRunsOf(
  command: "record" | "check",
  runner: Runner,
  files: WorkingFiles,
  flags: InputFlags & { fresh?: boolean },
  io: Io,
): PaidRuns {
  return new PaidRuns(runner, {
    command,
    store: storeOf(flags, io),
    files,
    isFresh: flags.fresh,
    tell: (line) => tell(io, line),
  });
}

export function tellOfDotenv(scenarios: readonly Scenario[], io: Io): void {
  for (const folder of new Set(scenarios.map(({ cwd }) => cwd)))
    for (const name of Object.keys(dotenvIn(folder)))
      if (isUrlVariable(name) && !io.env[name]) tell(io, `${name} is taken from .env or .env.local.`);
}
