// Each model request repeats the conversation so far. A file holds each stretch of it once, and refers to it after
// that.
import { ensure } from "../../../core/collections.js";
import { showValue } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { formatPath, isObject, type Json, type JsonPath, stringifyJson } from "../../../core/json.js";
import { MAX_BODY_BYTES, MAX_STEPS } from "../../../core/limits.js";

/** `{"~same": PLACE, "from": 0, "to": 4}` in a list stands for those items of the earlier list at that place. */
const SAME = "~same";
/**
 * `{"~text": [...]}` holds a long text as a list of lines, so that its lines can be referred to and its diffs are
 * small.
 */
const TEXT = "~text";
/** A reference takes about this many characters, so a shorter stretch is simply repeated. */
const WORTH_A_REFERENCE = 80;
const LINE = /[^\n]{1,500}\n?|\n/g;

/** All items that have the same JSON share one key. */
interface Key {
  size: number;
  /** This says where such an item last occurred. */
  last?: { place: string; keys: Key[]; position: number };
}

export class Packer {
  private readonly keysByText = new Map<string, Key>();
  private readonly keys = new Map<Json, Key>();

  /** Without `refers`, long texts are still split into lines. */
  constructor(private readonly options = { refers: true }) {}

  pack(value: Json, path: JsonPath): Json {
    if (typeof value === "string" && (value.length > 200 || (value.length > 40 && /\n./.test(value))))
      return { [TEXT]: this.packList(value.match(LINE)!, path, (line) => line) };
    if (Array.isArray(value)) return this.packList(value, path, (item, i) => this.pack(item, [...path, i]));
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key.replace(/^~/, "~~"), this.pack(item, [...path, key])]),
    );
  }

  private packList(items: readonly Json[], path: JsonPath, packItem: (item: Json, i: number) => Json): Json[] {
    if (items.every((item) => typeof item === "number")) return [...items];
    if (!this.options.refers) return items.map(packItem);
    const keys = items.map((item) => ensure(this.keys, item, () => this.keyOf(stringifyJson(item))));
    const packed: Json[] = [];
    for (let i = 0; i < items.length; ) {
      const earlier = keys[i]!.last;
      let [count, size] = [0, 0];
      while (earlier && i + count < items.length && earlier.keys[earlier.position + count] === keys[i + count])
        size += keys[i + count++]!.size;
      if (earlier && size > WORTH_A_REFERENCE) {
        packed.push({ [SAME]: earlier.place, from: earlier.position, to: earlier.position + count });
        i += count;
      } else packed.push(packItem(items[i]!, i++));
    }
    const place = formatPath(path);
    // The loop runs backwards, so that an item which recurs is known by its first position, where the longest stretch
    // starts.
    for (let position = keys.length; position--; ) keys[position]!.last = { place, keys, position };
    return packed;
  }

  private keyOf(text: string): Key {
    return ensure(this.keysByText, text, () => ({ size: text.length }));
  }
}

export class Unpacker {
  private readonly lists = new Map<string, Json[]>();

  unpack(value: Json, path: JsonPath): Json {
    if (Array.isArray(value)) return this.unpackList(value, path);
    if (!isObject(value)) return value;
    if (Array.isArray(value[TEXT])) {
      const lines = this.unpackList(value[TEXT], path);
      if (lines.reduce<number>((size, line) => size + String(line).length, 0) > MAX_BODY_BYTES) throw damaged(path);
      return lines.join("");
    }
    return Object.fromEntries(
      Object.entries(value).map(([spelled, item]) => {
        const key = spelled.replace(/^~~/, "~");
        return [key, this.unpack(item, [...path, key])];
      }),
    );
  }

  private unpackList(packed: readonly Json[], path: JsonPath): Json[] {
    const items: Json[] = [];
    for (const item of packed) {
      if (!isObject(item) || !(SAME in item)) {
        items.push(this.unpack(item, [...path, items.length]));
        continue;
      }
      const { from, to } = item;
      const source = this.lists.get(item[SAME] as string);
      const isValid = source && typeof from === "number" && typeof to === "number" && to <= source.length;
      if (!isValid || items.length + to - from > MAX_STEPS) throw damaged(path, item);
      for (const repeated of source.slice(from, to)) items.push(repeated);
    }
    this.lists.set(formatPath(path), items);
    return items;
  }
}

function damaged(path: JsonPath, reference?: Json): UserError {
  const what = reference ? `refers to ${showValue(reference, 100)}, which is not there` : "is too long";
  return new UserError(`${formatPath(path)} ${what}. A cassette cannot be merged or cut by hand: record it again.`);
}
