// Each model request repeats the conversation so far. A part is a field of a body, or an item of a list in one. Equal
// parts are parsed once and become one object, so that later work can know a message by its identity.
import { isUtf8 } from "node:buffer";
import { ensure } from "../../core/collections.js";
import { sha256 } from "../../core/digest.js";
import { isObject, type Json, type JsonObject, mapEntries, parseJson, stringifyJson } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";

/** A shorter body is parsed whole in less time than its parts are looked up. */
const SHORTEST_TO_SPLIT = 4096;
/** An item of a list in a body is at this depth. */
const ITEM_DEPTH = 3;
const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

interface Link {
  /** This part came next the last time, and so most likely does again. */
  next?: Part;
}

interface Part extends Link {
  bytes: Buffer;
  value: Json;
}

/** Rewrites each field of a body. Where a field holds a list, such as the messages, it rewrites each item instead. */
export function mapParts(body: JsonObject, rewrite: (part: Json, key: string) => Json): JsonObject {
  return mapEntries(body, (value, key) =>
    Array.isArray(value) ? value.map((item) => rewrite(item, key)) : rewrite(value, key),
  );
}

/** Holds the parts of one run's requests. Nothing may change a value that it returns. */
export class SharedParts {
  private readonly byDigest = new Map<string, Part>();
  private readonly fields = new Map<string, Link>();
  private readonly byText = new Map<string, Json>();
  private readonly parsed = new WeakSet<object>();

  /**
   * Parses a long JSON object as `parseJson` would. Returns undefined for any other body, and for one that is not valid
   * UTF-8 or has a `jsonProblem`.
   */
  parse(bytes: Buffer): JsonObject | undefined {
    if (bytes.length < SHORTEST_TO_SPLIT) return undefined;
    const reader = new Reader(bytes);
    const entries: [string, Json][] = [];
    try {
      if (!reader.take("{")) return undefined;
      do {
        const key = parsed(reader.valueBytes());
        if (typeof key !== "string" || !reader.take(":")) return undefined;
        const field = ensure(this.fields, key, () => ({}));
        entries.push([key, reader.isAtListOfParts() ? this.list(reader, field) : this.part(reader, field).value]);
      } while (reader.take(","));
    } catch (error) {
      if (error instanceof SyntaxError) return undefined;
      throw error;
    }
    if (!reader.take("}") || reader.peek() !== undefined) return undefined;
    const body = Object.fromEntries(entries);
    this.parsed.add(body);
    return body;
  }

  /** Shares the parts of a payload that did not come from `parse`. */
  share(payload: Json): Json {
    if (!isObject(payload) || this.parsed.has(payload)) return payload;
    return mapParts(payload, (part) => ensure(this.byText, stringifyJson(part), () => part));
  }

  private list(reader: Reader, field: Link): Json[] {
    const items: Json[] = [];
    let previous = field;
    reader.take("[");
    do {
      const part = this.part(reader, previous);
      items.push(part.value);
      previous = part;
    } while (reader.take(","));
    if (!reader.take("]")) throw new SyntaxError("A list is not closed.");
    return items;
  }

  private part(reader: Reader, previous: Link): Part {
    if (previous.next && reader.takeValue(previous.next.bytes)) return previous.next;
    const bytes = reader.valueBytes();
    // The bytes are copied, since a view would keep the whole body in memory.
    previous.next = ensure(this.byDigest, sha256(bytes), () => ({ value: parsed(bytes), bytes: Buffer.from(bytes) }));
    return previous.next;
  }
}

function parsed(bytes: Buffer): Json {
  const value = isUtf8(bytes) ? parseJson(bytes.toString()) : undefined;
  if (value === undefined || jsonProblem(value, ITEM_DEPTH)) throw new SyntaxError("A part is not plain JSON.");
  return value;
}

/** Finds where the values in JSON text end. It leaves it to `JSON.parse` to check them. */
class Reader {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  /** Skips white space, and returns the next byte. */
  peek(): number | undefined {
    let byte = this.bytes[this.at];
    while (byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09) byte = this.bytes[++this.at];
    return byte;
  }

  take(mark: string): boolean {
    const isThere = this.peek() === mark.charCodeAt(0);
    if (isThere) this.at++;
    return isThere;
  }

  /** A list of numbers, such as a vector, is better parsed whole. */
  isAtListOfParts(): boolean {
    const { at } = this;
    const first = this.take("[") ? this.peek() : undefined;
    this.at = at;
    return first === OPEN_OBJECT || first === QUOTE;
  }

  /** Skips a value if it has exactly these bytes. A bare word never counts, since `1` is also the start of `12`. */
  takeValue(value: Buffer): boolean {
    const first = this.peek();
    const end = this.at + value.length;
    const isDelimited = first === OPEN_OBJECT || first === OPEN_LIST || first === QUOTE;
    if (!isDelimited || end > this.bytes.length || value.compare(this.bytes, this.at, end) !== 0) return false;
    this.at = end;
    return true;
  }

  valueBytes(): Buffer {
    this.peek();
    const { bytes, at: start } = this;
    let [at, depth] = [start, 0];
    while (at < bytes.length) {
      const byte = bytes[at];
      const isClosing = byte === CLOSE_OBJECT || byte === CLOSE_LIST;
      if (!depth && (isClosing || byte === 0x2c)) break;
      at = byte === QUOTE ? endOfString(bytes, at) : at + 1;
      if (byte === OPEN_OBJECT || byte === OPEN_LIST) depth++;
      else if (isClosing ? --depth === 0 : byte === QUOTE && !depth) break;
    }
    this.at = at;
    return bytes.subarray(start, at);
  }
}

function endOfString(bytes: Buffer, opening: number): number {
  let at = opening + 1;
  while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at + 1;
}
