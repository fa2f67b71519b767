// One life of the monitor: takes the state, reads the sources, and once a second reports and saves what they gave.
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { addAbortSignal, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { prepared } from "../../adapters/prepared.js";
import type { ReadOptions } from "../../adapters/registry.js";
import { counted } from "../../core/display.js";
import { fileError, UserError } from "../../core/errors.js";
import { type Environment, Redactor } from "../../core/redaction/redactor.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { kindOf } from "../../project/store/folders.js";
import { type Baseline, baselineOf } from "./baseline.js";
import { Drift } from "./drift.js";
import { Files } from "./file-scanner.js";
import { Intake } from "./input-parser.js";
import { listFiles } from "./listing.js";
import { OpenTraces } from "./open-traces.js";
import { receiveSpans } from "./receiver.js";
import { Tally } from "./run-counter.js";
import type { DriftEvent, MonitorState, MonitorSummary } from "./schema.js";
import { type Measures, measurer } from "./signals.js";
import { StateFile } from "./state.js";
import { summaryOf } from "./summary.js";
import { Notices } from "./warnings.js";
import { Outbox } from "./webhook.js";

const TICK_MS = 1000;
/** Below this, a fall from 90% to 60% that is there from the first run is usually missed. */
const ENOUGH_BASELINE = 20;

interface MonitorOptions {
  baseline: { name: string; runs: readonly AgentTrace[] };
  sources: readonly string[];
  follow: boolean;
  port: number | undefined;
  statePath: string;
  reset: boolean;
  webhook: URL | undefined;
  readOptions: ReadOptions;
  settings: Settings;
  env: Environment;
  stdin(): AsyncIterable<Buffer>;
  stop: AbortSignal;
  report(events: readonly DriftEvent[]): Promise<void>;
  tell(line: string): void;
}

export async function runMonitor(options: MonitorOptions): Promise<MonitorSummary> {
  const missing = options.sources.find((source) => source !== "-" && kindOf(source) === "missing");
  if (missing) throw new UserError(`${missing}: there is no such file or folder. Check the path.`);
  const { settings, env } = options;
  const redactor = new Redactor(settings.redaction, env);
  const measure = measurer(settings, (text) => redactor.text(text));
  const baseline = baselineOf(options.baseline.name, options.baseline.runs.map(measure));
  const measureNew = (runs: readonly AgentTrace[]): Measures[] => prepared(runs, settings, env).map(measure);
  const file = new StateFile(options.statePath);
  try {
    return await new Monitor(options, file, file.load(baseline.digest, options.reset), baseline, measureNew).run();
  } finally {
    file.release();
  }
}

class Monitor {
  private readonly ending = new AbortController();
  private readonly notices: Notices;
  private readonly tally: Tally;
  private readonly traces: OpenTraces;
  private readonly intake: Intake;
  private readonly files: Files;
  private readonly outbox: Outbox;
  private readonly isEndless: boolean;
  private readonly maySaveSpans: boolean;
  private saved = { progress: "", runs: 0, restsUntil: 0 };

  constructor(
    private readonly options: MonitorOptions,
    private readonly file: StateFile,
    private readonly state: MonitorState,
    { name, runs }: Baseline,
    measure: (runs: readonly AgentTrace[]) => Measures[],
  ) {
    // The user's redaction rules name places in a trace. Those cannot be found in loose spans, so none is then saved.
    const { rules, prompts } = options.settings.redaction ?? {};
    this.maySaveSpans = !rules?.length && prompts !== "hash";
    this.isEndless = options.follow || options.port !== undefined;
    this.notices = new Notices(options.tell);
    this.tally = new Tally(new Drift(name, runs, state.drift), runs, state.gaps, measure, this.notices);
    this.traces = new OpenTraces(state.traces);
    this.intake = new Intake(options.readOptions, this.traces, this.notices, (some) => this.tally.add(some));
    this.files = new Files(state.files, this.intake, this.notices, this.isEndless, this.ending.signal);
    this.outbox = new Outbox(state.outbox, options.webhook, this.notices);
    if (!state.drift && runs.length < ENOUGH_BASELINE)
      options.tell(
        `The baseline has ${counted(runs.length, "run")}, so a drift that is there from the start may pass as normal. Record more, with --runs ${ENOUGH_BASELINE}.`,
      );
  }

  async run(): Promise<MonitorSummary> {
    const { options, tally, intake, outbox, ending } = this;
    if (options.stop.aborted) ending.abort();
    options.stop.addEventListener("abort", () => ending.abort());
    let failure: unknown;
    const fail = (error: unknown): void => {
      failure ??= error;
      ending.abort();
    };
    const ticking = this.repeat(() => this.tick(false)).catch(fail);
    const sources = [...new Set(options.sources)];
    const pipes = sources.filter((source) => source === "-" || kindOf(source) === "other");
    const paths = sources.filter((source) => !pipes.includes(source));
    const readers = [this.readFiles(paths), this.receive(fail), ...pipes.map((pipe) => this.readPipe(pipe))];
    await Promise.all(readers.map((reader) => reader.catch(fail)));
    ending.abort();
    await ticking;
    // The state on disk is older, but whole. What was counted since is read again next time.
    if (failure) throw failure;

    await this.tick(true);
    await outbox.finish();
    await this.tick(true);
    if (this.traces.size && !this.maySaveSpans)
      this.notices.warn(
        "unsaved",
        `dropped ${counted(this.traces.size, "unfinished trace")}, which your redaction rules keep out of the state.`,
      );
    const figures = {
      runs: tally.drift.runs,
      new_runs: tally.newRuns,
      last_run_at: this.state.last_run_at,
      unreadable: intake.unreadable,
      ignored_traces: intake.ignored,
      open_traces: this.traces.size,
      undelivered: outbox.size,
      ...tally.coverage(),
      drifting: tally.drift.open,
    };
    const isCutShort = options.stop.aborted && !this.isEndless && paths.length > 0;
    return summaryOf(figures, {
      alarms: tally.alarms,
      holdsOldRuns: this.files.holdRuns && this.state.last_run_at !== null,
      isCutShort,
      lost: tally.lost,
      wasUnreadable: this.state.was_unreadable,
    });
  }

  /** Events are printed before the state is saved, so a crash between the two repeats one and never loses one. */
  private async tick(isEnd: boolean): Promise<void> {
    const { options, state, tally, intake, outbox } = this;
    this.file.hold();
    intake.closeQuietTraces(isEnd);
    let isDue = isEnd || Date.now() >= this.saved.restsUntil;
    for (let events = tally.takeEvents(); events.length; events = tally.takeEvents()) {
      await options.report(events);
      outbox.add(events);
      isDue = true;
    }
    const progress = [tally.newRuns, this.files.reads, this.traces.changes, intake.unreadable, outbox.size].join();
    if (isDue && progress !== this.saved.progress) {
      const began = Date.now();
      if (tally.newRuns > this.saved.runs && tally.hasSignals) state.last_run_at = new Date().toISOString();
      if (tally.newRuns || intake.unreadable) state.was_unreadable = intake.skippedTooMuch(tally.newRuns);
      const redactor = this.maySaveSpans ? new Redactor(undefined, options.env) : undefined;
      this.file.save({ ...state, drift: tally.drift.state(), traces: this.traces.state(redactor) });
      // Many open traces make saving slow. It may take a tenth of the time.
      this.saved = { progress, runs: tally.newRuns, restsUntil: began + 10 * (Date.now() - began) };
    }
    if (!isEnd) outbox.send();
  }

  private async repeat(work: () => Promise<void>): Promise<void> {
    while (await sleep(TICK_MS, true, { signal: this.ending.signal }).catch(() => false)) await work();
  }

  private async readFiles(paths: readonly string[]): Promise<void> {
    if (!paths.length) return;
    const scan = (): Promise<void> =>
      this.files.scan(() => listFiles(paths, this.file.path, this.state.files.cursors, this.notices));
    await scan();
    if (this.isEndless) await this.repeat(() => scan().catch((error) => this.intake.skip(error)));
  }

  private async readPipe(source: string): Promise<void> {
    const input = source === "-" ? this.options.stdin() : createReadStream(source);
    try {
      const stream = addAbortSignal(this.ending.signal, input instanceof Readable ? input : Readable.from(input));
      await this.intake.stream(source === "-" ? "stdin" : source, stream);
    } catch (error) {
      if ((error as Error).name !== "AbortError") throw fileError(source, error);
    }
  }

  private async receive(onBug: (error: unknown) => void): Promise<void> {
    const { port, tell } = this.options;
    if (port === undefined) return;
    const listener = await receiveSpans(port, this.intake, onBug);
    tell(`Receiving OTLP at http://${listener.host}/v1/traces`);
    if (!this.ending.signal.aborted) await once(this.ending.signal, "abort");
    await listener.close();
  }
}
