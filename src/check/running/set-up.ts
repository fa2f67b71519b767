// Builds what the commands that run an agent have in common: the runner, and the record of paid runs.

import type { RunEnvironment } from "../../capture/run-environment.js";
import { isUrlVariable } from "../../capture/transports/http/upstreams.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { Project, Scenario } from "../../project/config/project.js";
import { WorkingFiles } from "../../project/git/working-files.js";
import type { Workspace } from "../../project/workspace.js";
import { PaidRuns } from "./resume.js";
import { Runner, type RunnerOptions } from "./runner.js";
import type { SelectionOptions } from "./selection.js";

export interface RunOptions extends SelectionOptions, Pick<RunnerOptions, "concurrency" | "budget"> {
  /** If this is true, the runs of an earlier command that was cut short are not used. */
  fresh?: boolean;
}

export async function runnerOf(
  { settings }: Project,
  { concurrency, budget }: RunOptions,
  workspace: Workspace,
  options: Pick<RunnerOptions, "acceptsOutages" | "onRun"> = {},
): Promise<Runner> {
  const { store, tell, warn, loadPacks } = workspace;
  // The agent has no use for the credentials that were meant for agentdiff.
  const { AGENTDIFF_GITHUB_TOKEN, AGENTDIFF_APP_PRIVATE_KEY, ...env } = workspace.env;
  const warned = new Set<string>();
  const environment: RunEnvironment = {
    settings,
    env,
    interrupted: workspace.host.interrupts(),
    readOptions: await workspace.readOptions(settings),
    warn: (message) => warned.size < warned.add(message).size && warn(message),
    onProgress: (status) => tell(`  ${status}`),
  };
  const runner = new Runner(environment, { ...options, store, concurrency, budget, tell, loadPacks });
  workspace.host.atEnd(runner.stopServices);
  return runner;
}

/**
 * Gives the files that make up the agent. The store, the config, the suites, the data sets and `outputs` are left out:
 * what the config gives the agent is compared by `launchDigestOf`.
 */
export function workingFilesOf(
  { root, scenarios }: Project,
  { store, configFile, env }: Workspace,
  ...outputs: (string | undefined)[]
): WorkingFiles {
  const ofScenarios = new Set(scenarios.flatMap(({ suite, row }) => [suite?.file, row?.file]));
  const skipped = [store, configFile, ...outputs, ...ofScenarios].filter((path) => path !== undefined);
  return new WorkingFiles(root, env, skipped);
}

export function paidRunsOf(
  command: "record" | "check",
  runner: Runner,
  files: WorkingFiles,
  { fresh }: RunOptions,
  { store, tell }: Workspace,
): PaidRuns {
  return new PaidRuns(runner, { command, store, files, isFresh: fresh, tell });
}

/** Tells the user of a base URL in an env file, since it may send paid requests to an unexpected server. */
export function tellOfDotenv(scenarios: readonly Scenario[], { env, tell }: Workspace): void {
  for (const folder of new Set(scenarios.map(({ cwd }) => cwd)))
    for (const name of Object.keys(dotenvIn(folder)))
      if (isUrlVariable(name) && !env[name]) tell(`${name} is taken from .env or .env.local.`);
}
