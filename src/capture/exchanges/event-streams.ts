// Parses a stream's text into events, and turns them back into the same text. Libraries for server-sent events will not
// do: they drop comments, other fields and line ends, all of which an agent may read.
import type { Stream, StreamEvent } from "../../core/schemas/cassette.js";
import { awsMessage } from "./aws-streams.js";

/** This pattern also matches the empty string at the end of the text, which closes the last event. */
const SSE_LINE = /([^\r\n]*)(\r\n|\r|\n|$)/g;
const FIELD = /^\ufeff?(data|event|id)(?:: ?|$)/;

type TextFraming = Exclude<Stream["framing"], "aws">;
type Span = [start: number, end: number];

/** Holds an event with the positions of its data lines and of its end in the text. */
interface LocatedEvent extends Pick<StreamEvent, "event" | "id"> {
  spans: Span[];
  end: number;
}

export function parseStream(text: string, framing: TextFraming): Stream {
  let position = 0;
  const events = [...(framing === "sse" ? serverSentEvents(text) : lines(text))].map(({ spans, end, ...names }) => {
    const event = { ...names, data: spans.map((span) => text.slice(...span)).join("\n") };
    const starts = [position, ...spans.map((span) => span[1])];
    const frame = starts.map((start, i) => text.slice(start, spans[i]?.[0] ?? end));
    const hasDefaultFrame = text.slice(position, end) === eventText(event, framing);
    position = end;
    return hasDefaultFrame ? event : { ...event, frame };
  });
  return { framing, events, ...(position < text.length && { tail: text.slice(position) }) };
}

/**
 * Yields each server-sent event. An unclosed event at the end counts too, since some servers leave out the last blank
 * line.
 */
function* serverSentEvents(text: string): Generator<LocatedEvent> {
  let open: Omit<LocatedEvent, "end"> = { spans: [] };
  for (const { 0: whole, 1: line = "", index } of text.matchAll(SSE_LINE)) {
    const [prefix = "", field] = FIELD.exec(line) ?? [];
    if (field === "data") open.spans.push([index + prefix.length, index + line.length]);
    else if (field && line !== prefix) open[field as "event" | "id"] = line.slice(prefix.length);
    if (line) continue;
    if (open.spans.length) yield { ...open, end: index + whole.length };
    open = { spans: [] };
  }
}

function* lines(text: string): Generator<LocatedEvent> {
  for (const { 0: whole, index } of text.matchAll(/[^\n]+\n?/g)) {
    const data = whole.replace(/\r?\n$/, "");
    if (data.trim()) yield { spans: [[index, index + data.length]], end: index + whole.length };
  }
}

/** Returns the stream as one chunk for each event. */
export function streamChunks({ framing, events, tail }: Stream): (string | Buffer)[] {
  if (framing === "aws") return events.map(awsMessage);
  return [...events.map((event) => eventText(event, framing)), ...(tail ? [tail] : [])];
}

function eventText({ event, id, data, frame }: StreamEvent, framing: TextFraming): string {
  if (framing === "lines") return (frame?.[0] ?? "") + data + (frame?.[1] ?? "\n");
  const [head = `${event ? `event: ${event}\n` : ""}${id ? `id: ${id}\n` : ""}data: `, ...rest] = frame ?? [];
  const end = rest.pop() ?? "\n\n";
  // Redaction may have changed the number of lines.
  const dataLines = data.split("\n").map((line, i) => (i ? (rest[i - 1] ?? "\ndata: ") : head) + line);
  return dataLines.join("") + end;
}
