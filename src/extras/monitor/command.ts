import { join, resolve } from "node:path";
import { prepared } from "../../adapters/prepared.js";
import { type InputFlags, type OutputFlags, wantsJson } from "../../cli/flags.js";
import { EXIT, type Io, print, tell } from "../../cli/io.js";
import { pathOf, storeOf } from "../../cli/workspace.js";
import { UserError } from "../../core/errors.js";
import { Redactor } from "../../core/redaction/redactor.js";
import { isStore, runsByScenario } from "../../project/sources.js";
import { scenarioNameOf } from "../../project/store/folders.js";
import { loadSettings, readOptionsOf } from "../../project/workspace.js";
import { printable } from "../../reporters/safe-text.js";
import { baselineOf } from "./baseline.js";
import { runMonitor } from "./monitor.js";
import type { DriftEvent, MonitorSummary } from "./schema.js";
import { measurer } from "./signals.js";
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
  const redactor = new Redactor(settings.redaction, io.env);
  const measure = measurer(settings, (text) => redactor.text(text));
  // A production run does not say which scenario it is, so they are pooled unless the user picks one.
  const suite = await runsByScenario([flags.baseline], flags, settings, io);
  const name = flags.scenario ?? scenarioNameOf(resolve(flags.baseline));
  const baseline = baselineOf(name, [...suite.values()].flat().map(measure));
  const show = (items: readonly (DriftEvent | MonitorSummary)[]): Promise<void> =>
    print(
      io,
      items.map((item) => `${printable(isJson ? JSON.stringify(item) : lineOf(item))}\n`),
    );
  const hasOwnRedaction = Boolean(settings.redaction?.rules?.length) || settings.redaction?.prompts === "hash";

  const summary = await runMonitor({
    baseline,
    sources,
    follow: Boolean(flags.follow),
    port: flags.listen,
    statePath: flags.state ?? (await defaultStatePath(storeOf(flags, io), baseline.name)),
    reset: Boolean(flags.reset),
    webhook,
    readOptions: await readOptionsOf(flags, settings, io),
    measure: (runs) => prepared(runs, settings, io.env).map(measure),
    // The user's rules name places in a trace, which cannot be found in spans that are not yet one.
    spanRedactor: hasOwnRedaction ? undefined : () => new Redactor(undefined, io.env),
    stdin: io.stdin,
    stop: io.interrupts(),
    report: show,
    tell: (line) => tell(io, line),
  });
  await show([summary]);
  return EXIT_CODES[summary.status];
}

function lineOf(item: DriftEvent | MonitorSummary): string {
  if (item.kind === "agentdiff_monitor") return `${item.status.toUpperCase()}: ${item.summary}`;
  if (item.kind === "agentdiff_recovery") return `RECOVERED at run ${item.run}: ${item.message}`;
  return `DRIFT at run ${item.run} (${item.detector}): ${item.message}`;
}
