// The work of --base-ref and --baseline-config, which comes before a command runs an agent or writes a baseline.

import { basename, posix } from "node:path";
import type { GateChange } from "../../core/schemas/report.js";
import type { Settings } from "../../core/schemas/settings.js";
import { openProject, type Project } from "../../project/config/project.js";
import { withRecordedScenarios } from "../../project/config/recorded.js";
import { Repository } from "../../project/git/repository.js";
import { type Snapshot, withSnapshot } from "../../project/git/snapshot.js";
import { isUpdatable, type Workspace } from "../../project/workspace.js";
import { runningWorkflow } from "../github/variables.js";
import {
  baselinesAt,
  configChanges,
  diffGateState,
  fileChanges,
  type GateState,
  gateChanges,
  gateStateOf,
  mergeBaseOf,
  type ProjectPaths,
  pluginFiles,
  projectGateState,
  sortedForReport,
} from "./changes.js";

type ReadStates = (
  base: Snapshot,
  paths: ProjectPaths,
  repository: Repository,
) => Promise<[before: GateState, after: GateState]>;

export interface BaseOptions {
  baseRef?: string;
  baselineConfig?: string;
}

/** Lists the changes for `check` and `merge`. `words` come from the command line, and may name suites. */
export async function projectChanges(
  project: Project,
  words: readonly string[],
  options: BaseOptions,
  workspace: Workspace,
): Promise<GateChange[] | undefined> {
  if (options.baselineConfig !== undefined) {
    const earlier = await openProject(project.root, await workspace.loadSettings(options.baselineConfig), words);
    const before = gateStateOf(await withRecordedScenarios(earlier));
    return sortedForReport(await configChanges(before, gateStateOf(project), workspace.env));
  }
  return changesSince(project.settings, options, workspace, async (base, paths, repository) => {
    const suites = words.flatMap((word) => repository.pathOf(word) ?? []).map((path) => path || ".");
    return [await projectGateState(base, paths, suites), gateStateOf(project)];
  });
}

/** Gives the commit that the change started from, if --base-ref is set. */
export function baseCommitOf(options: BaseOptions, workspace: Workspace): string | undefined {
  return options.baseRef === undefined
    ? undefined
    : mergeBaseOf(Repository.open(workspace.root, workspace.env, "--base-ref"), options.baseRef);
}

export async function diffChanges(
  baseline: string,
  settings: Settings,
  options: BaseOptions,
  workspace: Workspace,
): Promise<GateChange[] | undefined> {
  if (options.baselineConfig !== undefined)
    return sortedForReport(
      await configChanges(
        { settings: await workspace.loadSettings(options.baselineConfig) },
        { settings },
        workspace.env,
      ),
    );
  return changesSince(settings, options, workspace, async (base, paths, repository) => {
    // A commit cannot change a baseline that is outside the repository.
    const path = isUpdatable(baseline) ? repository.pathOf(baseline) : undefined;
    return [
      await diffGateState(base, paths, path),
      { settings, baselines: path === undefined ? new Map() : baselinesAt(baseline) },
    ];
  });
}

async function changesSince(
  settings: Settings,
  options: BaseOptions,
  workspace: Workspace,
  readStates: ReadStates,
): Promise<GateChange[] | undefined> {
  if (options.baseRef === undefined) return undefined;
  const [{ root }, named] = [workspace, workspace.options.config];
  const repository = Repository.open(root, workspace.env, "--base-ref");
  const folder = repository.pathOf(".") ?? repository.pathOf(root)!;
  // Unless the config was named, the base is searched for its own, since the change may have moved or shadowed it.
  const config = named && posix.join(repository.pathOf(root)!, basename(named));
  return withSnapshot(repository, mergeBaseOf(repository, options.baseRef), async (base) => {
    const [before, after] = await readStates(base, { folder, config }, repository);
    const changes = await gateChanges(before, after, (path) => workspace.loadRuns(path, settings), workspace.env);
    const plugins = (await pluginFiles(settings, workspace)).flatMap((file) => repository.pathOf(file) ?? []);
    const files = fileChanges(base, repository.top, [...plugins, ...runningWorkflow(workspace.env)]);
    return sortedForReport([...changes, ...files], base);
  });
}
