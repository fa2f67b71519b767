import { join } from "node:path";
import { exitCodeOf } from "../../cli/deliver.js";
import { type OutputFlags, wantsJson } from "../../cli/flags.js";
import { failsOnInconclusive, flagSettings, type GateFlags } from "../../cli/gate-flags.js";
import { EXIT, type Io } from "../../cli/io.js";
import { printView } from "../../cli/view.js";
import { rootOf, storeOf } from "../../cli/workspace.js";
import type { Settings } from "../../core/schemas/settings.js";
import { runsByScenario, runsThatCount, type SourceFlags, settingsWithSuites } from "../../project/sources.js";
import { isTraceName, kindOf, scenarioFiles } from "../../project/store/folders.js";
import { isRunReference } from "../../project/store/runs.js";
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
  const sources = words.filter((word) => isTraceName(word) || isRunReference(word) || kindOf(word) === "folder");
  const files = words.filter((word) => !sources.includes(word));
  const { catalogue, inRuns } = await openCatalogue(sources, flags, io);
  const tracked = await trackVersions(catalogue, storeOf(flags, io), {
    inRuns: files.length && !sources.length ? undefined : inRuns,
    files,
    tags: flags.tag ?? [],
  });
  await printView(tracked, isJson, renderPromptList, io);
  return EXIT.pass;
}

export async function list(sources: string[], flags: PromptFlags, io: Io): Promise<number> {
  const isJson = wantsJson("prompt list", flags);
  await printView(promptListOf((await openCatalogue(sources, flags, io)).catalogue), isJson, renderPromptList, io);
  return EXIT.pass;
}

export async function diff(words: [string, string], sources: string[], flags: PromptFlags, io: Io): Promise<number> {
  const [isJson, overrides] = [wantsJson("prompt diff", flags), flagSettings(flags)];
  const { catalogue, settings } = await openCatalogue(sources, flags, io);
  const view = diffVersions(catalogue, words, settings, overrides);
  await printView(view, isJson, renderPromptDiff, io);
  return exitCodeOf(view, failsOnInconclusive(flags));
}

async function openCatalogue(
  named: readonly string[],
  flags: PromptFlags,
  io: Io,
): Promise<{ catalogue: PromptCatalogue; inRuns: Version[]; settings: Settings }> {
  const settings = await settingsWithSuites(flags, io);
  const catalogue = new PromptCatalogue(trackedPrompts(storeOf(flags, io)), new PromptNormaliser(settings, io.env));
  const sources = named.length ? named : defaultSources(flags, io);
  const suite = sources.length && (await runsByScenario(sources, { last: DEFAULT_LAST, ...flags }, settings, io));
  return { catalogue, settings, inRuns: suite ? catalogue.addRuns(suite) : [] };
}

function defaultSources(flags: PromptFlags, io: Io): string[] {
  const [baselines, store] = [join(rootOf(flags), "baselines"), storeOf(flags, io)];
  const hasBaselines = kindOf(baselines) === "folder" && scenarioFiles(baselines, () => {}).size > 0;
  return [...(hasBaselines ? [baselines] : []), ...(runsThatCount(store, flags, io).length ? [store] : [])];
}
