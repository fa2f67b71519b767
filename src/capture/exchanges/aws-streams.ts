// Converts AWS's binary event stream to events with readable data, and back. Each message of such a stream is its
// length, its headers' length, a checksum of those two, the headers, the payload, and a checksum of it all.
import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
import { objectOf } from "../../adapters/fields.js";
import { parseJsonText, stringifyJson } from "../../core/json.js";
import type { Stream, StreamEvent } from "../../core/schemas/cassette.js";

const PRELUDE_BYTES = 12;
const CHECKSUM_BYTES = 4;
const STRING_HEADER = 7;
const JSON_TYPE = "application/json";
/** An event of this name wraps a model's own event in base64. Its data is that inner event. */
export const CHUNK = "chunk";
/** A failure is named by its kind and its type, as in `exception throttlingException`. */
export const FAILURE = /^(exception|error) (.*)$/s;

type Headers = Record<string, string>;

/**
 * Returns the messages up to the first that is cut off, damaged or not text. `isWhole` says that there was no such
 * message.
 */
export function parseAwsStream(bytes: Buffer): { stream: Stream; isWhole: boolean } {
  const events: StreamEvent[] = [];
  let rest = bytes;
  for (let message = firstMessage(rest); message; message = firstMessage(rest)) {
    const payloadAt = PRELUDE_BYTES + message.readUInt32BE(4);
    const headers = headersIn(message.subarray(PRELUDE_BYTES, payloadAt));
    const event = headers && eventOf(headers, message.subarray(payloadAt, -CHECKSUM_BYTES));
    if (!event) break;
    events.push(event);
    rest = rest.subarray(message.length);
  }
  return { stream: { framing: "aws", events }, isWhole: !rest.length };
}

function firstMessage(bytes: Buffer): Buffer | undefined {
  if (bytes.length < PRELUDE_BYTES || crc32(bytes.subarray(0, 8)) !== bytes.readUInt32BE(8)) return undefined;
  const length = bytes.readUInt32BE(0);
  if (length > bytes.length || length < PRELUDE_BYTES + bytes.readUInt32BE(4) + CHECKSUM_BYTES) return undefined;
  const end = length - CHECKSUM_BYTES;
  return crc32(bytes.subarray(0, end)) === bytes.readUInt32BE(end) ? bytes.subarray(0, length) : undefined;
}

/** Returns undefined if a header is not text. Bedrock sends no other kind. */
function headersIn(bytes: Buffer): Headers | undefined {
  const entries: [string, string][] = [];
  for (let at = 0; at < bytes.length; ) {
    const typeAt = at + 1 + bytes[at]!;
    if (bytes[typeAt] !== STRING_HEADER || typeAt + 3 > bytes.length) return undefined;
    const end = typeAt + 3 + bytes.readUInt16BE(typeAt + 1);
    entries.push([bytes.toString("utf8", at + 1, typeAt), bytes.toString("utf8", typeAt + 3, end)]);
    at = end;
  }
  return Object.fromEntries(entries);
}

function eventOf(headers: Headers, payload: Buffer): StreamEvent | undefined {
  const { ":message-type": kind, ":event-type": event, ":content-type": type = JSON_TYPE } = headers;
  if (kind === "error")
    return { event: `error ${headers[":error-code"] ?? ""}`, data: headers[":error-message"] ?? "" };
  // Other services put data into headers of their own, which an event has no room for.
  if (!isUtf8(payload) || type !== JSON_TYPE || Object.keys(headers).some((name) => name[0] !== ":")) return undefined;
  const data = withoutPadding(payload.toString());
  if (kind === "exception") return { event: `exception ${headers[":exception-type"] ?? ""}`, data };
  if (kind !== "event" || !event) return undefined;
  if (event !== CHUNK) return { event, data };
  const { bytes, ...others } = objectOf(parseJsonText(data));
  const inner = typeof bytes === "string" && Buffer.from(bytes, "base64");
  if (!inner || !isUtf8(inner)) return undefined;
  return { event, data: inner.toString(), ...(Object.keys(others).length > 0 && { frame: [stringifyJson(others)] }) };
}

/** Bedrock pads each event to a random length. The field is cut from the text, so that numbers keep their spelling. */
function withoutPadding(text: string): string {
  const { p } = objectOf(parseJsonText(text));
  if (typeof p !== "string" || !/^\w{0,1000}$/.test(p)) return text;
  const field = String.raw`"p"\s*:\s*"${p}"`;
  return text.replace(new RegExp(String.raw`,\s*${field}|${field}\s*,?`), "");
}

/** Returns an event as one message, with the checksums of what it now holds. */
export function awsMessage(event: StreamEvent): Buffer {
  const [headers, text] = partsOf(event);
  const head = Buffer.concat(Object.entries(headers).map(headerBytes));
  const message = Buffer.concat([Buffer.alloc(PRELUDE_BYTES), head, Buffer.from(text), Buffer.alloc(CHECKSUM_BYTES)]);
  const end = message.length - CHECKSUM_BYTES;
  message.writeUInt32BE(message.length, 0);
  message.writeUInt32BE(head.length, 4);
  message.writeUInt32BE(crc32(message.subarray(0, 8)), 8);
  message.writeUInt32BE(crc32(message.subarray(0, end)), end);
  return message;
}

function partsOf({ event = "", data, frame }: StreamEvent): [Headers, payload: string] {
  const [, kind = "event", type = event] = FAILURE.exec(event) ?? [];
  if (kind === "error") return [{ ":error-code": type, ":error-message": data, ":message-type": kind }, ""];
  const headers = { [`:${kind}-type`]: type, ":content-type": JSON_TYPE, ":message-type": kind };
  if (event !== CHUNK) return [headers, data];
  const others = objectOf(parseJsonText(frame?.[0] ?? ""));
  return [headers, stringifyJson({ ...others, bytes: Buffer.from(data).toString("base64") })];
}

function headerBytes([name, text]: [string, string]): Buffer {
  const value = Buffer.from(text).subarray(0, 0xffff);
  const size = [value.length >> 8, value.length & 0xff];
  return Buffer.concat([Buffer.of(name.length), Buffer.from(name), Buffer.of(STRING_HEADER, ...size), value]);
}
