import { BUILT_IN } from "../../adapters/registry.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { printable } from "../../reporters/safe-text.js";
import { type InputFlags, type OutputFlags, wantsJson } from "../flags.js";
import { EXIT, type Io, print } from "../io.js";
import { workspaceOf } from "../workspace.js";

export async function adapters(flags: InputFlags & OutputFlags, io: Io): Promise<number> {
  const isJson = wantsJson("adapters", flags);
  const workspace = workspaceOf(flags, io);
  const plugins = await workspace.loadPlugins(await workspace.loadSettings());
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
