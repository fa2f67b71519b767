import type { Adapter } from "../adapters/adapter.js";
import { loadFile, loadStream, type RunFile } from "../adapters/load.js";
import { prepared } from "../adapters/prepared.js";
import type { ReadOptions } from "../adapters/registry.js";
import type { InputFlags } from "../cli/flags.js";
import { type Io, warner } from "../cli/io.js";
import { configPath, pathOf, rootOf } from "../cli/workspace.js";
import { envFilesFor } from "../core/redaction/env-files.js";
import type { Settings } from "../core/schemas/settings.js";
import { withConflictAdvice } from "./store/conflicts.js";

export async function loadSettings(named: string | undefined, io: Io): Promise<Settings> {
  const path = configPath(named);
  return path === undefined ? {} : (await import("./config/load.js")).readConfig(path, warner(io));
}

/** The adapters of plug-ins and packs, each with what brings it. */
export async function loadPlugins(settings: Settings, flags: InputFlags): Promise<[Adapter, source: string][]> {
  const { adapter: { plugins = [] } = {}, packs } = settings;
  if (!plugins.length && !packs) return [];
  const { importAdapter, importAdapters } = await import("../adapters/plugins.js");
  const own = await importAdapters(plugins, configPath(flags.config)!);
  const all = own.map((adapter, i): [Adapter, string] => [adapter, plugins[i]!]);
  for (const pack of packs
    ? (await import("../extras/packs/manifest.js")).configuredPacks(rootOf(flags), settings)
    : [])
    for (const file of pack.adapters) all.push([await importAdapter(file), pack.package]);
  return all;
}

export async function readOptionsOf(flags: InputFlags, settings: Settings, io: Io): Promise<ReadOptions> {
  return {
    adapter: flags.adapter ?? settings.adapter?.name,
    adapters: (await loadPlugins(settings, flags)).map(([adapter]) => adapter),
    onWarning: warner(io),
  };
}

/** `source` is a file, a stored run, or `-` for stdin. */
export async function loadInput(source: string, flags: InputFlags, settings: Settings, io: Io): Promise<RunFile> {
  const options = await readOptionsOf(flags, settings, io);
  const file = await (source === "-"
    ? loadStream("stdin", io.stdin(), options)
    : loadFile(pathOf(source, flags, io), options).catch((error) => {
        throw withConflictAdvice(error, source);
      }));
  const environments = [io.env, ...envFilesFor(rootOf(flags))];
  if (!file.scenarios) return { ...file, runs: prepared(file.runs, settings, ...environments) };
  const scenarios = new Map(
    [...file.scenarios].map(([name, runs]) => [name, prepared(runs, settings, ...environments)]),
  );
  return { ...file, runs: [...scenarios.values()].flat(), scenarios };
}
