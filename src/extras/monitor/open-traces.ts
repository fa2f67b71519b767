// Spans wait here until their trace is whole. An exporter sends a span when it ends, so the root comes last.
import type { Span } from "../../adapters/spans/span.js";
import { UserError } from "../../core/errors.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import type { TracesState } from "./schema.js";

/** A trace waits this long after its root span, for the spans of other processes. An exporter usually delays by 5 s. */
const AFTER_ROOT_MS = 10_000;
/**
 * A trace with no root span waits this long. The root is missing if the agent crashed, or if its caller sends its own
 * spans elsewhere.
 */
const ROOTLESS_TIMEOUT_MS = 600_000;
const MAX_OPEN_TRACES = 2000;
const MAX_OPEN_BYTES = 20_000_000;
const MAX_CLOSED_IDS = 5000;

export interface OpenTrace {
  id: string;
  lastSpanAt: number;
  /** The spans are keyed by id, since an exporter that retries sends a span twice. */
  spans: Map<string | Span, Span>;
  hasRoot: boolean;
  bytes: number;
}

export class OpenTraces {
  /** This count goes up whenever the state changes. */
  changes = 0;
  /** The trace that has gone longest without a new span comes first. */
  private readonly open = new Map<string, OpenTrace>();
  private readonly closed: Set<string>;
  private bytes = 0;

  constructor({ open, closed }: TracesState) {
    this.closed = new Set(closed);
    for (const { spans, heard_at } of open) this.add(spans, JSON.stringify(spans).length, heard_at);
  }

  get size(): number {
    return this.open.size;
  }

  /** `bytes` is the size of the export. Returns how many spans came after their trace was closed. */
  add(spans: readonly Span[], bytes: number, now: number): number {
    if (spans.some(({ traceId }) => !traceId))
      throw new UserError("a span has no trace id, so its run is unknown. Export spans with their ids.");
    const onTime = spans.filter(({ traceId }) => !this.closed.has(traceId!));
    for (const span of onTime) {
      const id = span.traceId!;
      const trace = this.open.get(id) ?? { id, lastSpanAt: now, spans: new Map(), hasRoot: false, bytes: 0 };
      const share = Math.ceil(bytes / spans.length);
      trace.spans.set(span.id ?? span, span);
      trace.hasRoot ||= /^(?:0*|A{11}=)$/.test(span.parentId ?? "");
      trace.lastSpanAt = now;
      trace.bytes += share;
      this.bytes += share;
      this.open.delete(id);
      this.open.set(id, trace);
      this.changes++;
    }
    return spans.length - onTime.length;
  }

  /**
   * Closes and returns the traces that have waited long enough. At the end of the input, a trace with a root span does
   * not wait at all.
   */
  takeQuiet(now: number, isEnd: boolean): OpenTrace[] {
    const wait = ({ hasRoot }: OpenTrace): number => (!hasRoot ? ROOTLESS_TIMEOUT_MS : isEnd ? 0 : AFTER_ROOT_MS);
    return [...this.open.values()]
      .filter((trace) => now - trace.lastSpanAt >= wait(trace))
      .map((trace) => this.take(trace));
  }

  /**
   * If too much is held, closes and returns some traces: first those with a root span, then those that have waited
   * longest.
   */
  takeSurplus(): OpenTrace[] {
    const isOver = (part: number): boolean =>
      this.open.size > part * MAX_OPEN_TRACES || this.bytes > part * MAX_OPEN_BYTES;
    if (!isOver(1)) return [];
    const traces = [...this.open.values()];
    for (const trace of traces.toSorted((a, b) => Number(b.hasRoot) - Number(a.hasRoot)))
      if (isOver(trace.hasRoot ? 0.5 : 0.9)) this.take(trace);
    return traces.filter(({ id }) => !this.open.has(id));
  }

  /**
   * Without a redactor, no span may be stored. The open traces are then saved as closed, so that their later spans do
   * not become partial runs.
   */
  state(redactor: Redactor | undefined): TracesState {
    if (!redactor) return { open: [], closed: [...this.closed, ...this.open.keys()].slice(-MAX_CLOSED_IDS) };
    const open = [...this.open.values()].map(({ id, lastSpanAt, spans }) => ({
      id,
      heard_at: lastSpanAt,
      spans: [...spans.values()].map((span) => ({
        ...span,
        traceId: id,
        name: redactor.text(span.name),
        attributes: redactor.payload(span.attributes),
        events: span.events.map(({ name, attributes }) => ({ name, attributes: redactor.payload(attributes) })),
        error: span.error && redactor.text(span.error),
      })),
    }));
    return { open, closed: [...this.closed] };
  }

  private take(trace: OpenTrace): OpenTrace {
    this.open.delete(trace.id);
    this.bytes -= trace.bytes;
    this.closed.add(trace.id);
    this.changes++;
    if (this.closed.size > MAX_CLOSED_IDS) this.closed.delete(this.closed.values().next().value!);
    return trace;
  }
}
