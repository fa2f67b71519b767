import { prepared } from "../adapters/prepared.js";
import { loadBaseline } from "../insights/monitor/baseline.js";
import { runMonitor } from "../insights/monitor/monitor.js";
import { measurer } from "../insights/monitor/signals.js";
import { defaultStatePath } from "../insights/monitor/state.js";
import { webhookUrl } from "../insights/monitor/webhook.js";
import { UserError } from "../model/errors.js";
import type { DriftEvent, MonitorSummary } from "../model/monitor.js";
import { Redactor } from "../redaction/redactor.js";
import { printable } from "../reporters/safe-text.js";
import { type InputFlags, type OutputFlags, wantsJson } from "./flags.js";
import { loadInput, loadSettings, readOptionsOf } from "./input.js";
import { EXIT, type Io, print, tell, warner } from "./io.js";
import { pathOf, storeOf } from "./locations.js";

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
  const sources = words.length || flags.listen !== undefined ? words.map((word) => pathOf(word, flags, io)) : ["-"];
  if (flags.baseline === "-" && sources.includes("-"))
    throw new UserError("Only one side can come from stdin. Name a file for the other.");
  const webhook = webhookUrl(flags.webhook ?? (io.env.AGENTDIFF_WEBHOOK || undefined));
  const settings = await loadSettings(flags.config, io);
  const measure = measurer(settings);
  const load = (path: string): ReturnType<typeof loadInput> => loadInput(path, flags, settings, io);
  const baseline = await loadBaseline(flags.baseline, flags.scenario, load, measure, warner(io));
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
