import type { Adapter } from "../adapters/adapter.js";
import { loadFile, loadStream, type RunFile } from "../adapters/load.js";
import { prepared } from "../adapters/prepared.js";
import type { ReadOptions } from "../adapters/registry.js";
import type { Settings } from "../model/settings.js";
import type { InputFlags } from "./flags.js";
import { type Io, warner } from "./io.js";
import { configPath, pathOf } from "./locations.js";

export async function loadSettings(named: string | undefined, io: Io): Promise<Settings> {
  const path = configPath(named);
  return path === undefined ? {} : (await import("../config/load.js")).readConfig(path, warner(io));
}

export async function loadPlugins({ adapter }: Settings, flags: InputFlags): Promise<Adapter[]> {
  if (!adapter?.plugins?.length) return [];
  return (await import("../adapters/plugins.js")).importAdapters(adapter.plugins, configPath(flags.config)!);
}

export async function readOptionsOf(flags: InputFlags, settings: Settings, io: Io): Promise<ReadOptions> {
  return {
    adapter: flags.adapter ?? settings.adapter?.name,
    adapters: await loadPlugins(settings, flags),
    onWarning: warner(io),
  };
}

/** `source` is a file, a stored run, or `-` for stdin. */
export async function loadInput(source: string, flags: InputFlags, settings: Settings, io: Io): Promise<RunFile> {
  const options = await readOptionsOf(flags, settings, io);
  const file = await (source === "-"
    ? loadStream("stdin", io.stdin(), options)
    : loadFile(pathOf(source, flags, io), options));
  if (!file.scenarios) return { ...file, runs: prepared(file.runs, settings, io.env) };
  const scenarios = new Map([...file.scenarios].map(([name, runs]) => [name, prepared(runs, settings, io.env)]));
  return { ...file, runs: [...scenarios.values()].flat(), scenarios };
}
