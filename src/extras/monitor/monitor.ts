// Runs the monitor: it locks the state and reads the sources, and once a second it reports new events and saves the
// state.

import { once } from "node:events";
import { createReadStream } from "node:fs";
import { addAbortSignal, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { redactAndPrice } from "../../adapters/redact-and-price.js";
import type { ReadOptions } from "../../adapters/registry.js";
import { counted } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { fileError, UserError } from "../../core/errors.js";
import { Redactor } from "../../core/redaction/redactor.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { kindOf } from "../../project/store/folders.js";
import { baselineOf, type MonitorBaseline } from "./baseline.js";
import { Drift } from "./drift.js";
import { FileScanner } from "./file-scanner.js";
import { InputParser } from "./input-parser.js";
import { listFiles } from "./listing.js";
import { OpenTraces } from "./open-traces.js";
import { receiveSpans } from "./receiver.js";
import { RunCounter } from "./run-counter.js";
import type { DriftEvent, MonitorState, MonitorSummary } from "./schema.js";
import { createMeasurer, type RunMeasurements } from "./signals.js";
import { StateFile } from "./state.js";
import { RECOMMENDED_BASELINE_RUNS, summaryOf } from "./summary.js";
import { Warnings } from "./warnings.js";
import { Outbox } from "./webhook.js";

const TICK_MS = 1000;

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
  const measure = createMeasurer(settings, (text) => redactor.text(text));
  const baseline = baselineOf(options.baseline.name, options.baseline.runs.map(measure));
  const measureNew = (runs: readonly AgentTrace[]): RunMeasurements[] =>
    redactAndPrice(runs, settings, env).map(measure);
  const file = new StateFile(options.statePath);
  try {
    return await new Monitor(options, file, file.load(baseline.digest, options.reset), baseline, measureNew).run();
  } finally {
    file.release();
  }
}

class Monitor {
  private readonly shutdown = new AbortController();
  private readonly warnings: Warnings;
  private readonly counter: RunCounter;
  private readonly traces: OpenTraces;
  private readonly parser: InputParser;
  private readonly files: FileScanner;
  private readonly outbox: Outbox;
  private readonly isContinuous: boolean;
  private readonly maySaveSpans: boolean;
  private saved = { progress: "", runs: 0, nextSaveAt: 0 };

  constructor(
    private readonly options: MonitorOptions,
    private readonly file: StateFile,
    private readonly state: MonitorState,
    { name, runs }: MonitorBaseline,
    measure: (runs: readonly AgentTrace[]) => RunMeasurements[],
  ) {
    // The user's redaction rules name places in a trace, which cannot be found in spans that are not yet a trace. With
    // such rules, no span is saved.
    const { rules, prompts } = options.settings.redaction ?? {};
    this.maySaveSpans = !rules?.length && prompts !== "hash";
    this.isContinuous = options.follow || options.port !== undefined;
    this.warnings = new Warnings(options.tell);
    this.counter = new RunCounter(new Drift(name, runs, state.drift), runs, state.gaps, measure, this.warnings);
    this.traces = new OpenTraces(state.traces);
    this.parser = new InputParser(options.readOptions, this.traces, this.warnings, (some) => this.counter.add(some));
    this.files = new FileScanner(state.files, this.parser, this.warnings, this.isContinuous, this.shutdown.signal);
    this.outbox = new Outbox(state.outbox, options.webhook, this.warnings);
    if (!state.drift && runs.length < RECOMMENDED_BASELINE_RUNS)
      options.tell(
        `The baseline has ${counted(runs.length, "run")}, so a drift that is there from the start may pass as normal. Record more, with --runs ${RECOMMENDED_BASELINE_RUNS}.`,
      );
  }

  async run(): Promise<MonitorSummary> {
    const { options, counter, parser, outbox, shutdown } = this;
    if (options.stop.aborted) shutdown.abort();
    options.stop.addEventListener("abort", () => shutdown.abort());
    let failure: unknown;
    const fail = (error: unknown): void => {
      failure ??= error;
      shutdown.abort();
    };
    const ticking = this.repeat(() => this.tick(false)).catch(fail);
    const sources = [...new Set(options.sources)];
    const pipes = sources.filter((source) => source === "-" || kindOf(source) === "other");
    const paths = sources.filter((source) => !pipes.includes(source));
    const readers = [this.readFiles(paths), this.receive(fail), ...pipes.map((pipe) => this.readPipe(pipe))];
    await Promise.all(readers.map((reader) => reader.catch(fail)));
    shutdown.abort();
    await ticking;
    // After a failure nothing is saved. The state on disk is older but consistent, so what was counted since is read
    // again next time.
    if (failure) throw failure;

    await this.tick(true);
    await outbox.finish();
    await this.tick(true);
    if (this.traces.size && !this.maySaveSpans)
      this.warnings.warn(
        "unsaved",
        `dropped ${counted(this.traces.size, "unfinished trace")}, which your redaction rules keep out of the state.`,
      );
    const figures = {
      runs: counter.drift.runs,
      new_runs: counter.newRuns,
      last_run_at: this.state.last_run_at,
      unreadable: parser.unreadable,
      ignored_traces: parser.ignored,
      open_traces: this.traces.size,
      undelivered: outbox.size,
      ...counter.coverage(),
      levels: counter.drift.levels().filter(({ signal }) => !counter.lost.includes(signal)),
      drifting: counter.drift.open,
    };
    const isCutShort = options.stop.aborted && !this.isContinuous && paths.length > 0;
    return summaryOf(figures, {
      alarms: counter.alarms,
      baselineRuns: options.baseline.runs.length,
      hasCountedRuns: this.files.hasCountedRuns && this.state.last_run_at !== null,
      isCutShort,
      lost: counter.lost,
      wasUnreadable: this.state.was_unreadable,
    });
  }

  /** Events are printed before the state is saved, so a crash between the two repeats one and never loses one. */
  private async tick(isEnd: boolean): Promise<void> {
    const { options, state, counter, parser, outbox } = this;
    this.file.hold();
    parser.closeQuietTraces(isEnd);
    let isDue = isEnd || Date.now() >= this.saved.nextSaveAt;
    for (let events = counter.takeEvents(); events.length; events = counter.takeEvents()) {
      await options.report(events);
      outbox.add(events);
      isDue = true;
    }
    const progress = [counter.newRuns, this.files.reads, this.traces.changes, parser.unreadable, outbox.size].join();
    if (isDue && progress !== this.saved.progress) {
      const began = Date.now();
      if (counter.newRuns > this.saved.runs && counter.hasSignals) state.last_run_at = new Date().toISOString();
      if (counter.newRuns || parser.unreadable) state.was_unreadable = parser.hasSkippedTooMuch(counter.newRuns);
      const redactor = this.maySaveSpans ? new Redactor(undefined, options.env) : undefined;
      this.file.save({ ...state, drift: counter.drift.state(), traces: this.traces.state(redactor) });
      // Saving is slow when many traces are open, so saves are spaced to take at most a tenth of the time.
      this.saved = { progress, runs: counter.newRuns, nextSaveAt: began + 10 * (Date.now() - began) };
    }
    if (!isEnd) outbox.send();
  }

  private async repeat(work: () => Promise<void>): Promise<void> {
    while (await sleep(TICK_MS, true, { signal: this.shutdown.signal }).catch(() => false)) await work();
  }

  private async readFiles(paths: readonly string[]): Promise<void> {
    if (!paths.length) return;
    const scan = (): Promise<void> =>
      this.files.scan(() => listFiles(paths, this.file.path, this.state.files.cursors, this.warnings));
    await scan();
    if (this.isContinuous) await this.repeat(() => scan().catch((error) => this.parser.skip(error)));
  }

  private async readPipe(source: string): Promise<void> {
    const input = source === "-" ? this.options.stdin() : createReadStream(source);
    try {
      const stream = addAbortSignal(this.shutdown.signal, input instanceof Readable ? input : Readable.from(input));
      await this.parser.stream(source === "-" ? "stdin" : source, stream);
    } catch (error) {
      if ((error as Error).name !== "AbortError") throw fileError(source, error);
    }
  }

  private async receive(onBug: (error: unknown) => void): Promise<void> {
    const { port, tell } = this.options;
    if (port === undefined) return;
    const listener = await receiveSpans(port, this.parser, onBug);
    tell(`Receiving OTLP at http://${listener.host}/v1/traces`);
    if (!this.shutdown.signal.aborted) await once(this.shutdown.signal, "abort");
    await listener.close();
  }
}
