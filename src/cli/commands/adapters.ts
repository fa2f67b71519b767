import { BUILT_IN } from "../../adapters/registry.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { loadPlugins, loadSettings } from "../../project/workspace.js";
import { printable } from "../../reporters/safe-text.js";
import { type InputFlags, type OutputFlags, wantsJson } from "../flags.js";
import { EXIT, type Io, print } from "../io.js";

export async function adapters(flags: InputFlags & OutputFlags, io: Io): Promise<number> {
  const isJson = wantsJson("adapters", flags);
  const settings = await loadSettings(flags.config, io);
  const plugins = await loadPlugins(settings, flags);
  const all = [
    ...BUILT_IN.map(({ name, aliases = [], description }) => ({ name, aliases, description, plugin: null })).sort(
      (a, b) => (a.name < b.name ? -1 : 1),
    ),
    ...plugins.map(([{ name, description = "" }, plugin]) => ({ name, aliases: [], description, plugin })),
  ];
  const width = Math.max(...all.map(({ name }) => name.length));
  const lines = isJson
    ? [JSON.stringify({ kind: "agentdiff_adapters", schema_version: REPORT_VERSION, adapters: all })]
    : all.map(
        ({ name, description, plugin }) =>
          `${name.padEnd(width)}  ${description}${plugin ? ` (plug-in ${plugin})` : ""}`,
      );
  await print(
    io,
    lines.map((line) => `${printable(line)}\n`),
  );
  return EXIT.pass;
}
