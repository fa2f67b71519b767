import { join, resolve } from "node:path";
import { type InputFlags, type OutputFlags, wantsJson } from "../../cli/flags.js";
import { EXIT, type Io, print, tell } from "../../cli/io.js";
import { pathOf, storeOf } from "../../cli/workspace.js";
import { UserError } from "../../core/errors.js";
import { isStore, runsByScenario } from "../../project/sources.js";
import { scenarioNameOf } from "../../project/store/folders.js";
import { loadSettings, readOptionsOf } from "../../project/workspace.js";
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

const EXIT_CODES = { pass: EXIT.pass, fail: EXIT.regression, error: EXIT.couldNotRun };

export async function monitor(words: readonly string[], flags: MonitorFlags, io: Io): Promise<number> {
  const isJson = wantsJson("monitor", flags);
  const sourceOf = (word: string): string => (isStore(word, io) ? join(word, "runs") : pathOf(word, flags, io));
  const sources = words.length || flags.listen !== undefined ? words.map(sourceOf) : ["-"];
  if (flags.baseline === "-" && sources.includes("-"))
    throw new UserError("Only one side can come from stdin. Name a file for the other.");
  const webhook = webhookUrl(flags.webhook ?? (io.env.AGENTDIFF_WEBHOOK || undefined));
  const settings = await loadSettings(flags.config, io);
  // A production run does not say which scenario it belongs to, so the baseline's scenarios are pooled unless the user
  // picks one.
  const suite = await runsByScenario([flags.baseline], flags, settings, io);
  const name = flags.scenario ?? scenarioNameOf(resolve(flags.baseline));

  const summary = await runMonitor({
    baseline: { name, runs: [...suite.values()].flat() },
    sources,
    follow: Boolean(flags.follow),
    port: flags.listen,
    statePath: flags.state ?? (await defaultStatePath(storeOf(flags, io), name)),
    reset: Boolean(flags.reset),
    webhook,
    readOptions: await readOptionsOf(flags, settings, io),
    settings,
    env: io.env,
    stdin: io.stdin,
    stop: io.interrupts(),
    report: (events) => print(io, renderMonitorLines(events, isJson)),
    tell: (line) => tell(io, line),
  });
  await print(io, renderMonitorLines([summary], isJson));
  return EXIT_CODES[summary.status];
}
