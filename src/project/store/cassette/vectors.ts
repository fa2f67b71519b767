// Takes the embeddings out of replies, and stores them in one table in the order of their digests. A vector's lines then
// stay the same however the chunks are ordered or batched. This works on a reply's text, so any spacing and any spelling
// of numbers comes back exactly.
import * as z from "zod";
import { digestOf } from "../../../core/digest.js";
import { showValue } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { MAX_BODY_BYTES } from "../../../core/limits.js";

const NUMBERS_A_LINE = 10;
const FEWEST_NUMBERS = 16;
const BASE64_LINE = /.{1,200}/g;
/** A long text is cut after a list's strings, so that a change in one of them does not move the later cuts. */
const TEXT_LINE = /.{100,500}?",|.{1,500}/gs;
const NAMES_EMBEDDINGS = /"embeddings?"\s*:/;
/** The groups are an item's index, a vector in base64, and what may be a list of numbers. */
const FIELD =
  /(?<="index": ?)(\d+)|(?<="embedding": ?")([A-Za-z\d+/]{64}[A-Za-z\d+/=]*)|(?<=\[)(\s*-?\d[\s\d.,eE+-]*)(?=\])/g;

/** A vector is its lines joined. If it has `between`, that takes the place of each space and line end. */
const vectorSchema = z.object({ between: z.string().max(100).optional(), lines: z.array(z.string()) });
type Vector = z.infer<typeof vectorSchema>;
export const vectorsSchema = z.record(z.string(), vectorSchema);

/**
 * In a reply's pieces, `~DIGEST~` stands for a vector and `~~` for a tilde. OpenAI numbers its vectors, and `~index~`
 * stands for the next number, so that an inserted vector does not change all that follow.
 */
const MARK = /~(\w*)~/g;
export const piecesSchema = z.array(z.string());

export class VectorTable {
  private readonly vectors: Map<string, Vector>;

  constructor(stored: Record<string, Vector> = {}) {
    this.vectors = new Map(Object.entries(stored));
  }

  /** Returns the table for a file, or undefined if it is empty. */
  stored(): Record<string, Vector> | undefined {
    return this.vectors.size ? Object.fromEntries([...this.vectors].sort(([a], [b]) => (a < b ? -1 : 1))) : undefined;
  }

  /** Returns undefined unless the text has vectors, and either calls them embeddings or holds little else. */
  piecesOf(text: string): string[] | undefined {
    const fields = [...fieldsIn(text)];
    const inVectors = fields.reduce((total, { start, end, vector }) => total + (vector ? end - start : 0), 0);
    if (!inVectors || (inVectors < text.length / 2 && !NAMES_EMBEDDINGS.test(text))) return undefined;
    const textAfter = (i: number): string => text.slice(fields[i]?.end, fields[i + 1]?.start).replaceAll("~", "~~");
    const pieces = [textAfter(-1)];
    for (const [i, { vector }] of fields.entries()) {
      pieces[pieces.length - 1] += vector ? `~${this.add(vector)}~` : `~index~${textAfter(i)}`;
      if (vector) pieces.push(textAfter(i));
    }
    return pieces.flatMap((piece) => piece.match(TEXT_LINE) ?? []);
  }

  textOf(pieces: readonly string[]): string {
    let [indexes, size] = [0, 0];
    return pieces.join("").replace(MARK, (_, name: string) => {
      if (!name) return "~";
      if (name === "index") return String(indexes++);
      const vector = this.vectors.get(name);
      if (!vector) throw damaged(`refers to the vector ${showValue(name, 100)}, which is not there`);
      const { between = "", lines } = vector;
      const parts = between ? lines.join(" ").split(" ") : lines;
      size += parts.reduce((total, { length }) => total + length + between.length, 0);
      if (size > MAX_BODY_BYTES) throw damaged("is longer than any that can be recorded");
      return parts.join(between);
    });
  }

  private add(vector: Vector): string {
    const digest = digestOf(vector, 24);
    this.vectors.set(digest, vector);
    return digest;
  }
}

/** Yields where each vector is, and each index that counts on from 0. */
function* fieldsIn(text: string): Generator<{ start: number; end: number; vector?: Vector }> {
  let indexes = 0;
  for (const { 0: whole, 1: index, 2: base64, 3: list, index: at } of text.matchAll(FIELD)) {
    const span = { start: at + whole.length - whole.trimStart().length, end: at + whole.trimEnd().length };
    const vector = base64 ? { lines: base64.match(BASE64_LINE)! } : list && vectorIn(list.trim());
    if (vector) yield { ...span, vector };
    else if (index === String(indexes)) {
      indexes++;
      yield span;
    }
  }
}

function vectorIn(list: string): Vector | undefined {
  const between = /,\s{0,99}/.exec(list)?.[0];
  const numbers = between ? list.split(between) : [];
  if (numbers.length < FEWEST_NUMBERS || !numbers.every((number) => /^[^\s,]+$/.test(number))) return undefined;
  return { between, lines: inLines(numbers).map((line) => line.join(" ")) };
}

export function inLines<T>(numbers: readonly T[]): T[][] {
  const length = Math.ceil(numbers.length / NUMBERS_A_LINE);
  return Array.from({ length }, (_, i) => numbers.slice(i * NUMBERS_A_LINE, (i + 1) * NUMBERS_A_LINE));
}

function damaged(what: string): UserError {
  return new UserError(`a reply in it ${what}. A cassette cannot be merged or cut by hand: record it again.`);
}
