import { join } from "node:path";
import { exitCodeOf } from "../../cli/deliver.js";
import { type OutputFlags, type SourceFlags, wantsJson } from "../../cli/flags.js";
import { failsOnInconclusive, type GateFlags, settingsFromFlags } from "../../cli/gate-flags.js";
import { EXIT, type Io } from "../../cli/io.js";
import { printView } from "../../cli/view.js";
import { workspaceOf } from "../../cli/workspace.js";
import type { Settings } from "../../core/schemas/settings.js";
import { runsByScenario, runsThatCount, settingsWithSuites } from "../../project/sources.js";
import { isTraceName, kindOf, scenarioFiles } from "../../project/store/folders.js";
import { isRunReference } from "../../project/store/runs.js";
import type { Workspace } from "../../project/workspace.js";
import { PromptCatalogue, promptListOf, type Version } from "./catalogue.js";
import { diffVersions } from "./diff.js";
import { renderPromptDiff, renderPromptList } from "./reporter.js";
import { trackedPrompts } from "./store.js";
import { PromptNormaliser } from "./text.js";
import { trackVersions } from "./track.js";

/** These commands read more stored runs than others do, since the older version's runs must be among them. */
const DEFAULT_LAST = 200;

interface PromptFlags extends SourceFlags, OutputFlags, GateFlags {
  tag?: string[];
}

export async function track(words: string[], flags: PromptFlags, io: Io): Promise<number> {
  const isJson = wantsJson("prompt track", flags);
  const workspace = workspaceOf(flags, io);
  const sources = words.filter((word) => isTraceName(word) || isRunReference(word) || kindOf(word) === "folder");
  const files = words.filter((word) => !sources.includes(word));
  const { catalogue, inRuns } = await openCatalogue(sources, flags, workspace);
  const tracked = await trackVersions(catalogue, workspace.store, {
    inRuns: files.length && !sources.length ? undefined : inRuns,
    files,
    tags: flags.tag ?? [],
  });
  await printView(tracked, isJson, renderPromptList, io);
  return EXIT.pass;
}

export async function list(sources: string[], flags: PromptFlags, io: Io): Promise<number> {
  const isJson = wantsJson("prompt list", flags);
  const workspace = workspaceOf(flags, io);
  await printView(
    promptListOf((await openCatalogue(sources, flags, workspace)).catalogue),
    isJson,
    renderPromptList,
    io,
  );
  return EXIT.pass;
}

export async function diff(words: [string, string], sources: string[], flags: PromptFlags, io: Io): Promise<number> {
  const [isJson, overrides] = [wantsJson("prompt diff", flags), settingsFromFlags(flags)];
  const workspace = workspaceOf(flags, io);
  const { catalogue, settings } = await openCatalogue(sources, flags, workspace);
  const view = diffVersions(catalogue, words, settings, overrides);
  await printView(view, isJson, renderPromptDiff, io);
  return exitCodeOf(view, failsOnInconclusive(flags));
}

async function openCatalogue(
  named: readonly string[],
  flags: PromptFlags,
  workspace: Workspace,
): Promise<{ catalogue: PromptCatalogue; inRuns: Version[]; settings: Settings }> {
  const settings = await settingsWithSuites(workspace);
  const catalogue = new PromptCatalogue(trackedPrompts(workspace.store), new PromptNormaliser(settings, workspace.env));
  const sources = named.length ? named : defaultSources(flags, workspace);
  const suite =
    sources.length && (await runsByScenario(sources, { last: DEFAULT_LAST, ...flags }, settings, workspace));
  return { catalogue, settings, inRuns: suite ? catalogue.addRuns(suite) : [] };
}

function defaultSources(flags: PromptFlags, workspace: Workspace): string[] {
  const [baselines, store] = [join(workspace.root, "baselines"), workspace.store];
  const hasBaselines = kindOf(baselines) === "folder" && scenarioFiles(baselines, () => {}).size > 0;
  return [...(hasBaselines ? [baselines] : []), ...(runsThatCount(store, flags, workspace).length ? [store] : [])];
}
