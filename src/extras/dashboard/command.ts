import type { InputFlags, OutputFlags } from "../../cli/flags.js";
import { EXIT, type Io, print } from "../../cli/io.js";
import { workspaceOf } from "../../cli/workspace.js";
import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { filesOf, isStore } from "../../project/sources.js";
import { renderJson } from "../../reporters/json.js";
import { RunCatalogue, type RunLocation } from "./catalogue.js";
import { serveDashboard } from "./dashboard.js";
import { overviewOf } from "./history.js";

interface DashboardFlags extends InputFlags, OutputFlags {
  port: number;
}

export async function dashboard(sources: string[], flags: DashboardFlags, io: Io): Promise<number> {
  const format = flags.json ? "json" : (flags.format ?? "html").trim().toLowerCase();
  if (format !== "html" && format !== "json")
    throw new UserError(`dashboard has no format named ${showValue(format)}. Choose from: html, json.`);
  const workspace = workspaceOf(flags, io);
  const settings = await workspace.loadSettings();
  const locationsOf = (source: string): RunLocation[] =>
    isStore(source, workspace)
      ? [{ store: source }]
      : filesOf(source, {}, workspace).map(([word, scenario]) => ({ file: workspace.pathOf(word), scenario }));
  const catalogue = new RunCatalogue({
    sources: sources.length ? sources : [workspace.store],
    locationsOf: sources.length ? locationsOf : (store) => [{ store }],
    load: (path) => workspace.loadRuns(path, settings),
    warn: workspace.warn,
  });
  // The sources are read once before the server starts, so that bad input ends the command.
  const listing = await catalogue.list();
  if (format === "json") await print(io, renderJson(overviewOf(listing)));
  else
    await serveDashboard(catalogue, settings, {
      port: flags.port,
      runCount: listing.runs.length,
      tell: workspace.tell,
      interrupts: () => io.interrupts(),
    });
  return EXIT.pass;
}
