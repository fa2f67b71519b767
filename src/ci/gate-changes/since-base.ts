// The work of --base-ref and --baseline-config, which comes before a command runs an agent or writes a baseline.
import { basename, posix } from "node:path";
import type { InputFlags } from "../../cli/flags.js";
import type { Io } from "../../cli/io.js";
import { isUpdatable, rootOf } from "../../cli/workspace.js";
import type { GateChange } from "../../core/schemas/report.js";
import type { Settings } from "../../core/schemas/settings.js";
import { openProject, type Project } from "../../project/config/project.js";
import { withRecordedScenarios } from "../../project/config/recorded.js";
import { Repository } from "../../project/git/repository.js";
import { type Snapshot, withSnapshot } from "../../project/git/snapshot.js";
import { loadInput, loadSettings } from "../../project/workspace.js";
import { runningWorkflow } from "../github/variables.js";
import {
  baselinesAt,
  configChanges,
  diffGateState,
  fileChanges,
  type GateState,
  gateChanges,
  gateStateOf,
  inReport,
  type Place,
  pluginFiles,
  projectGateState,
  startOf,
} from "./changes.js";

type Sides = (base: Snapshot, place: Place, repository: Repository) => Promise<[before: GateState, after: GateState]>;

export interface BaseFlags extends InputFlags {
  baseRef?: string;
  baselineConfig?: string;
}

/** `words` are those of the command line, and may name suites. */
export async function projectChanges(
  project: Project,
  words: readonly string[],
  flags: BaseFlags,
  io: Io,
): Promise<GateChange[] | undefined> {
  if (flags.baselineConfig !== undefined) {
    const earlier = await openProject(project.root, await loadSettings(flags.baselineConfig, io), words);
    const before = gateStateOf(await withRecordedScenarios(earlier));
    return inReport(await configChanges(before, gateStateOf(project), io.env));
  }
  return changesSince(project.settings, flags, io, async (base, place, repository) => {
    const suites = words.flatMap((word) => repository.pathOf(word) ?? []).map((path) => path || ".");
    return [await projectGateState(base, place, suites), gateStateOf(project)];
  });
}

/** The commit that the change started from, if --base-ref says. */
export function baseCommitOf(flags: BaseFlags, io: Io): string | undefined {
  return flags.baseRef === undefined
    ? undefined
    : startOf(Repository.open(rootOf(flags), io.env, "--base-ref"), flags.baseRef);
}

export async function diffChanges(
  baseline: string,
  settings: Settings,
  flags: BaseFlags,
  io: Io,
): Promise<GateChange[] | undefined> {
  if (flags.baselineConfig !== undefined)
    return inReport(
      await configChanges({ settings: await loadSettings(flags.baselineConfig, io) }, { settings }, io.env),
    );
  return changesSince(settings, flags, io, async (base, place, repository) => {
    // A commit cannot change a baseline that is outside the repository.
    const path = isUpdatable(baseline) ? repository.pathOf(baseline) : undefined;
    return [
      await diffGateState(base, place, path),
      { settings, baselines: path === undefined ? new Map() : baselinesAt(baseline) },
    ];
  });
}

async function changesSince(
  settings: Settings,
  flags: BaseFlags,
  io: Io,
  sidesIn: Sides,
): Promise<GateChange[] | undefined> {
  if (flags.baseRef === undefined) return undefined;
  const root = rootOf(flags);
  const repository = Repository.open(root, io.env, "--base-ref");
  const folder = repository.pathOf(".") ?? repository.pathOf(root)!;
  // One that was not named is looked for afresh, since the change may have removed it or put another in its way.
  const config = flags.config && posix.join(repository.pathOf(root)!, basename(flags.config));
  return withSnapshot(repository, startOf(repository, flags.baseRef), async (base) => {
    const [before, after] = await sidesIn(base, { folder, config }, repository);
    const changes = await gateChanges(before, after, (path) => loadInput(path, flags, settings, io), io.env);
    const plugins = pluginFiles(settings, root).flatMap((file) => repository.pathOf(file) ?? []);
    const files = fileChanges(base, repository.top, [...plugins, ...runningWorkflow(io.env)]);
    return inReport([...changes, ...files], base);
  });
}
