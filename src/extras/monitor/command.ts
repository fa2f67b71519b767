import { join, resolve } from "node:path";
import { type InputFlags, type OutputFlags, wantsJson } from "../../cli/flags.js";
import { EXIT_BY_STATUS, type Io, print } from "../../cli/io.js";
import { workspaceOf } from "../../cli/workspace.js";
import { UserError } from "../../core/errors.js";
import { isStore, runsByScenario } from "../../project/sources.js";
import { scenarioNameOf } from "../../project/store/folders.js";
import { runMonitor } from "./monitor.js";
import { renderMonitorLines } from "./reporter.js";
import { defaultStatePath } from "./state.js";
import { webhookUrl } from "./webhook.js";

interface MonitorFlags extends InputFlags, OutputFlags {
  baseline: string;
  scenario?: string;
  follow?: boolean;
  listen?: number;
  state?: string;
  reset?: boolean;
  webhook?: string;
}

export async function monitor(words: readonly string[], flags: MonitorFlags, io: Io): Promise<number> {
  const isJson = wantsJson("monitor", flags);
  const workspace = workspaceOf(flags, io);
  const sourceOf = (word: string): string => (isStore(word, workspace) ? join(word, "runs") : workspace.pathOf(word));
  const sources = words.length || flags.listen !== undefined ? words.map(sourceOf) : ["-"];
  if (flags.baseline === "-" && sources.includes("-"))
    throw new UserError("Only one side can come from stdin. Name a file for the other.");
  const webhook = webhookUrl(flags.webhook ?? (io.env.AGENTDIFF_WEBHOOK || undefined));
  const settings = await workspace.loadSettings();
  // A production run does not say which scenario it belongs to, so the baseline's scenarios are pooled unless the user
  // picks one.
  const suite = await runsByScenario([flags.baseline], flags, settings, workspace);
  const name = flags.scenario ?? scenarioNameOf(resolve(flags.baseline));

  const summary = await runMonitor({
    baseline: { name, runs: [...suite.values()].flat() },
    sources,
    follow: Boolean(flags.follow),
    port: flags.listen,
    statePath: flags.state ?? (await defaultStatePath(workspace.store, name)),
    reset: Boolean(flags.reset),
    webhook,
    readOptions: await workspace.readOptions(settings),
    settings,
    env: io.env,
    stdin: io.stdin,
    stop: io.interrupts(),
    report: (events) => print(io, renderMonitorLines(events, isJson)),
    tell: workspace.tell,
  });
  await print(io, renderMonitorLines([summary], isJson));
  return EXIT_BY_STATUS[summary.status];
}
