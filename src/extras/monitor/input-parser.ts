// Parses lines, files and OTLP exports into runs. Input that cannot be read is counted and reported, and never stops
// the rest.
import { collect, loadBytes, parseRuns } from "../../adapters/load.js";
import type { ReadOptions } from "../../adapters/registry.js";
import { spansIn } from "../../adapters/spans/containers/opentelemetry.js";
import { NoActionsError, tracesFromSpans } from "../../adapters/spans/traces.js";
import { counted, showName } from "../../core/display.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { MAX_FILE_BYTES } from "../../core/limits.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { type Line, linesOf } from "./bytes.js";
import type { OpenTrace, OpenTraces } from "./open-traces.js";
import { contentOf, isLineByLine, parseLine } from "./records.js";
import type { Warnings } from "./warnings.js";

/**
 * If more than this share of the input is skipped, the rest may not be a fair sample, since failed runs are often the
 * ones that are cut off.
 */
const MAX_UNREADABLE_SHARE = 0.1;

export interface WholeDocument {
  bytes: Buffer;
  /** The items are the document's runs, or else its spans or exports. */
  items: readonly unknown[];
  takeFrom(first: number): void;
}

export class InputParser {
  unreadable = 0;
  ignored = 0;
  readonly options: ReadOptions;
  private readonly bytes = { read: 0, skipped: 0 };

  constructor(
    options: ReadOptions,
    private readonly traces: OpenTraces,
    private readonly warnings: Warnings,
    private readonly count: (runs: readonly AgentTrace[]) => void,
  ) {
    this.options = { ...options, onWarning: (message) => warnings.warn("reading", message) };
  }

  /** The share is also measured in bytes, since an unreadable file may hold any number of runs. */
  hasSkippedTooMuch(runs: number): boolean {
    const { read, skipped } = this.bytes;
    return (
      this.unreadable > MAX_UNREADABLE_SHARE * (runs + this.unreadable) ||
      skipped > MAX_UNREADABLE_SHARE * (read + skipped)
    );
  }

  /** Counts and reports unreadable input. Any error but a `UserError` is rethrown. */
  skip(error: unknown, bytes = 0): void {
    if (!(error instanceof UserError)) throw error;
    this.bytes.skipped += bytes;
    this.unreadable++;
    this.warnings.warn("skipped", `skipped ${error.message}`);
  }

  /** Parses one line, and returns whether it held usable data. */
  line(source: string, number: number, line: Line): boolean {
    try {
      const data = withErrorPlace(source, () => parseLine(line, number));
      if (data !== undefined) withErrorPlace(`${source}: line ${number}`, () => this.record(data, line.size));
      this.bytes.read += line.size;
      return data !== undefined;
    } catch (error) {
      this.skip(error, line.size);
      return false;
    }
  }

  /** Parses a pipe. It can be read only once, so the lines that reveal its format are kept and parsed with the rest. */
  async stream(name: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    const batches = linesOf(chunks);
    const opening: Line[] = [];
    let isLog: boolean | undefined;
    while (isLog === undefined) {
      const { done, value } = await batches.next();
      for (const line of value ?? []) opening.push(line);
      isLog = done || isLineByLine(opening, false, this.options);
    }
    async function* lines(): AsyncGenerator<Line[]> {
      yield opening.splice(0);
      yield* batches;
    }
    async function* whole(): AsyncGenerator<Buffer> {
      for await (const batch of lines()) yield Buffer.concat(batch.map(({ bytes }) => bytes));
    }
    if (!isLog) return (await this.document(name, whole()))?.takeFrom(0);
    let number = 0;
    for await (const batch of lines()) for (const line of batch) this.line(name, ++number, line);
  }

  /** Parses input that must be read whole. Returns undefined if it is unreadable. */
  async document(name: string, chunks: AsyncIterable<Buffer>): Promise<WholeDocument | undefined> {
    // If reading fails, the input's size is unknown, so it counts as the largest that is allowed.
    let size = MAX_FILE_BYTES;
    try {
      const bytes = await collect(name, chunks);
      size = bytes.length;
      const { data, lineNumbers } = await loadBytes(name, bytes);
      const whole = withErrorPlace(name, (): WholeDocument => {
        // A file may be one export of many, so its spans wait for the rest of their traces. Spans without trace ids
        // cannot be matched to others, so such a file is read as complete runs.
        if (contentOf(data, this.options) === "spans" && spansIn(data).every(({ traceId }) => traceId)) {
          const items = [data].flat(1) as Json[];
          return { bytes, items, takeFrom: (i) => this.spans(items.slice(i), bytes.length * (1 - i / items.length)) };
        }
        const { runs } = parseRuns(data, this.options, lineNumbers && ((i) => `line ${lineNumbers[i]}`));
        return { bytes, items: runs, takeFrom: (i) => this.count(runs.slice(i)) };
      });
      this.bytes.read += size;
      return whole;
    } catch (error) {
      this.skip(error, size);
      return undefined;
    }
  }

  spans(data: Json, bytes: number): void {
    const late = this.traces.add(spansIn(data), bytes, Date.now());
    this.close(this.traces.takeSurplus());
    if (late) this.skip(new UserError(`${counted(late, "span")} of traces that were closed already.`));
  }

  closeQuietTraces(isEnd: boolean): void {
    this.close(this.traces.takeQuiet(Date.now(), isEnd));
  }

  private record(data: Json, bytes: number): void {
    const content = contentOf(data, this.options);
    if (content === "part of a run")
      throw new UserError('it holds only part of a run. Write one run a line, as "agentdiff convert" does.');
    if (content === "spans") this.spans(data, bytes);
    else this.count(parseRuns(data, this.options).runs);
  }

  private close(traces: readonly OpenTrace[]): void {
    // If a run has no root span around it, each of its calls is a trace of one span. These are converted together, so
    // that `tracesFromSpans` can join them into runs.
    const singleSpan = traces.filter(({ spans }) => spans.size === 1);
    const runs: AgentTrace[] = [];
    for (const group of [...traces.filter(({ spans }) => spans.size > 1).map((trace) => [trace]), singleSpan]) {
      if (!group[0]) continue;
      const place = `trace ${showName(group[0].id)}`;
      try {
        const all = group.flatMap(({ spans }) => [...spans.values()]);
        const found = tracesFromSpans(all, "opentelemetry", "It is no run.");
        for (const run of found) runs.push(run);
        const steps = found.reduce((count, run) => count + (run.steps.length || 1), 0);
        if (group === singleSpan) this.ignored += Math.max(0, singleSpan.length - steps);
        if (group === singleSpan && found.some((run) => run.steps.length))
          this.warnings.warn(
            "lone",
            "some calls have no span around them. Put one around each run, or a run may be split.",
          );
        else if (!group[0].hasRoot)
          this.warnings.warn("rootless", `${place} never got a root span, and counts as it is.`);
      } catch (error) {
        // A service also traces requests with no model or tool call in them, such as health checks. Those are not runs.
        if (error instanceof NoActionsError) {
          this.ignored += group.length;
          this.warnings.warn("no acts", `${place}: ${error.message}`);
        } else this.skip(error instanceof UserError ? new UserError(`${place}: ${error.message}`) : error);
      }
    }
    // The runs are put back in their order of arrival, since many runs of one kind in a row would look like drift.
    const order = new Map(traces.map(({ id }, i) => [id, i]));
    this.count(runs.sort((a, b) => order.get(a.trace_id)! - order.get(b.trace_id)!));
  }
}
