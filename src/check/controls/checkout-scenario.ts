// Adapts a scenario so that it runs a checkout's code, with the working tree's installed dependencies.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import { ensure } from "../../core/collections.js";
import type { Environment } from "../../core/environment.js";
import { undefinedIfUserError } from "../../core/errors.js";
import { literalPattern } from "../../core/patterns.js";
import type { Agent, CommandLine } from "../../core/schemas/cassette.js";
import { readConfig } from "../../project/config/load.js";
import { openProject, type Project, type Scenario } from "../../project/config/project.js";
import { withRecordedScenarios } from "../../project/config/recorded.js";
import { type Checkout, WITHOUT_REPOSITORY } from "../../project/git/checkout.js";

const PYTHON_PROJECT = /(?:^|\/)(?:pyproject\.toml|setup\.(?:py|cfg))$/;
/** These variables keep uv, Poetry and pnpm from changing the user's environment to suit the checkout. */
const NO_INSTALLS: Environment = {
  UV_NO_SYNC: "1",
  POETRY_VIRTUALENVS_CREATE: "false",
  pnpm_config_verify_deps_before_run: "false",
};
/** These tools find a project's environment by the project's path, so they are asked in the working tree. */
const ENVIRONMENT_QUERIES = { "poetry.lock": ["poetry", "env", "info", "--path"], Pipfile: ["pipenv", "--venv"] };
/** A checkout's scenarios are read once for each suite, since a data set may have thousands that each ask. */
const COMMITTED = new WeakMap<Checkout, Map<string | undefined, Promise<Map<string, Scenario>>>>();

/** Gives the checkout's own version of the scenario, or else adapts today's. `env` is agentdiff's environment. */
export async function scenarioIn(
  checkout: Checkout,
  today: Scenario,
  project: Project,
  env: Environment,
): Promise<Scenario> {
  const scenario = (await committedScenario(checkout, today, project).catch(undefinedIfUserError)) ?? today;
  const move = pathMover(checkout, env);
  const moveCommand = (line: CommandLine): CommandLine => (typeof line === "string" ? move(line) : line.map(move));
  const moveAgent = (one: Agent): Agent => {
    if ("function" in one) return { function: move(one.function) };
    if ("command" in one) return { command: moveCommand(one.command) };
    const env = Object.entries(one.service.env ?? {}).map(([name, value]) => [name, move(String(value))]);
    return { service: { ...one.service, command: moveCommand(one.service.command), env: Object.fromEntries(env) } };
  };
  const { agent, settings } = scenario;
  const cwd = checkout.at(scenario.cwd);
  const own = Object.fromEntries(
    Object.entries(scenario.env ?? {}).map(([name, value]) => [name, value && move(value)]),
  );
  const { PATH, NODE_PATH, PYTHONPATH } = { ...env, ...own };
  return {
    ...scenario,
    agent: moveAgent(agent),
    // Both sides must talk to the same model, or a change of the simulator would look like one of the agent.
    user: scenario.user && {
      ...(today.user ?? scenario.user),
      instructions: scenario.user.instructions,
      max_turns: scenario.user.max_turns,
    },
    cwd,
    root: checkout.at(scenario.root),
    workingTree: checkout.repository.top,
    timeout: today.timeout,
    settings: {
      ...settings,
      setup: settings.setup && moveCommand(settings.setup),
      teardown: settings.teardown && moveCommand(settings.teardown),
      watch: settings.watch?.map(move),
    },
    env: {
      ...WITHOUT_REPOSITORY,
      ...NO_INSTALLS,
      VIRTUAL_ENV: env.VIRTUAL_ENV ?? managedEnvironment(today.cwd, env),
      ...own,
      PWD: cwd,
      // A program that git does not track is still found in the working tree.
      ...(PATH && { PATH: searchPath([move(PATH), PATH]) }),
      NODE_PATH: NODE_PATH && move(NODE_PATH),
      PYTHONPATH: searchPath([move(PYTHONPATH ?? ""), ...importRoots(checkout, cwd)]),
    },
  };
}

async function committedScenario(checkout: Checkout, today: Scenario, project: Project): Promise<Scenario | undefined> {
  const projects = ensure(COMMITTED, checkout, () => new Map());
  const suite = today.suite?.file;
  return (await ensure(projects, suite, () => committedScenarios(checkout, project, suite))).get(today.name);
}

async function committedScenarios(
  checkout: Checkout,
  project: Project,
  suite: string | undefined,
): Promise<Map<string, Scenario>> {
  const root = checkout.at(project.root);
  const config = project.settings.config_file && join(root, project.settings.config_file);
  const settings = config && existsSync(config) ? readConfig(config, () => {}) : {};
  const suites = suite ? [checkout.at(suite)].filter(existsSync) : [];
  const { scenarios } = await withRecordedScenarios(await openProject(root, settings, suites));
  return new Map(scenarios.map((scenario) => [scenario.name, scenario]));
}

/** Gives a function that rewrites each absolute path into the repository as the same path into the checkout. */
function pathMover({ repository, top }: Checkout, { PWD = "" }: Environment): (text: string) => string {
  // The shell may have reached the repository through a symbolic link, so that spelling is rewritten too.
  const below = isAbsolute(PWD) ? repository.pathOf(PWD) : undefined;
  const byLink = below === undefined ? repository.top : join(PWD, relative(join(top, below), top));
  const tops = [repository.top, ...(repository.pathOf(byLink) === "" ? [byLink] : [])];
  const spellings = literalPattern(tops.flatMap((path) => [path, path.replaceAll(sep, "/")]));
  const pattern = new RegExp(`(?<![\\w.~-])(?:${spellings})(?![\\w.-])`, "g");
  return (text) => text.replace(pattern, () => top);
}

/** Lists the checkout's Python folders, nearest first. They must come before the installed copy, which is today's. */
function importRoots({ files, top }: Checkout, cwd: string): string[] {
  const distance = (folder: string): number => relative(cwd, folder).split(sep).filter(Boolean).length;
  const projects = files.filter((file) => PYTHON_PROJECT.test(file)).map((file) => dirname(join(top, file)));
  return projects
    .sort((a, b) => distance(a) - distance(b))
    .flatMap((folder) => [join(folder, "src"), folder])
    .filter((folder) => existsSync(folder) && !existsSync(join(folder, "__init__.py")));
}

function searchPath(lists: readonly string[]): string | undefined {
  return [...new Set(lists.flatMap((list) => list.split(delimiter)))].filter(Boolean).join(delimiter) || undefined;
}

function managedEnvironment(cwd: string, env: Environment): string | undefined {
  const [, [program, ...args] = []] =
    Object.entries(ENVIRONMENT_QUERIES).find(([file]) => existsSync(join(cwd, file))) ?? [];
  const answer = program ? spawnSync(program, args, { cwd, env, encoding: "utf8", timeout: 30_000 }) : undefined;
  return answer?.status === 0 ? answer.stdout.trim() : undefined;
}
