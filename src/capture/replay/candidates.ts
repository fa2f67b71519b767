// Says which recorded requests a request may match, so that a run of thousands, in any order, need not try every pair.
import { ensure, minBy } from "../../core/collections.js";
import { isObject, type Json } from "../../core/json.js";
import { holdsStandIn, STAND_IN } from "../../core/redaction/stand-ins.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import { isTime } from "../../engine/times/spelling.js";
import { TOKEN, tokensIn, varyingTokensOf } from "./tokens.js";

/** So few requests are tried one by one in less time than they are indexed. */
const FEWEST_TO_INDEX = 16;
/** Only the last items of a list are read, since conversations differ at their ends. Lists that match are equally long. */
const LAST_ITEMS = 8;
/** A longer recorded text is not read. Its match may be longer still, so the limit for a new request is twice this. */
const LONGEST_TEXT = 20_000;
/** A shorter id may also be a plain number that varies for another reason. */
const SHORTEST_ID = 8;

/** In a recorded text, this takes the place of what a matching text may spell otherwise. */
const GAP = "\uffff";
const WORD = /[A-Za-z\d\u0080-\uffff]+/g;
/** These are stand-ins, placeholders, and the words for an unset variable, which match a mask. */
const MAY_DIFFER = new RegExp(String.raw`${STAND_IN.source}|\[agentdiff:[^\]\s]{1,100}\]|undefined|None`, "g");

/** Requests are known by their positions, and each list of positions is in rising order. */
interface Index {
  /** Each request is filed under its rarest word that cannot vary, or under "" if it has none. */
  byWord: Map<string, number[]>;
  byToken: Map<string, number[]>;
  /** These requests have a text in which an id may hide, so they are candidates for every id. */
  opaque: number[];
}

interface Recording {
  cassette: Pick<Cassette, "volatile" | "clock">;
  formOf(index: number): Json;
  /** This maps each of the replay's ids to the recorded id that it stands for. */
  recordedIds: ReadonlyMap<string, string>;
}

/** Holds the recorded requests to one upstream that have not been made yet. */
export class Candidates {
  /** This maps each waiting request's index in the cassette to its position in `indexes`. */
  private readonly waiting: Map<number, number>;
  private index?: Index;

  constructor(
    private readonly indexes: readonly number[],
    private readonly recording: Recording,
  ) {
    this.waiting = new Map(indexes.map((index, position) => [index, position]));
  }

  remove(index: number): void {
    this.waiting.delete(index);
  }

  /**
   * Yields every waiting request. Those that can match come first, the earliest first, so the index never causes a miss.
   * `spellings` are the request's comparable form, and any others in which its words may appear.
   */
  *inOrderFor(spellings: readonly Json[] | undefined): Generator<number> {
    const [first] = this.waiting.keys();
    if (spellings && this.waiting.size >= FEWEST_TO_INDEX) {
      yield first!;
      for (const position of merged(this.listsFor(spellings))) {
        const index = this.indexes[position]!;
        if (index !== first && this.waiting.has(index)) yield index;
      }
    }
    yield* this.waiting.keys();
  }

  private listsFor(spellings: readonly Json[]): number[][] {
    this.index ??= this.indexed();
    const { byWord, byToken, opaque } = this.index;
    const { recordedIds } = this.recording;
    const texts = spellings.map((value) => textsIn(value).filter(({ length }) => length <= 2 * LONGEST_TEXT));
    const words = new Set(["", ...texts.flat().flatMap((text) => text.match(WORD) ?? [])]);
    const choices = [[...words].map((word) => byWord.get(word))];
    // An id that is bound can only match itself, or the recorded id that it stands for.
    for (const token of recordedIds.size ? texts[0]!.flatMap(tokensIn) : []) {
      const old = recordedIds.get(token);
      if (old && Math.min(old.length, token.length) >= SHORTEST_ID && !isTime(token))
        choices.push([byToken.get(old), byToken.get(token), opaque]);
    }
    const lists = choices.map((choice) => choice.filter((list) => list !== undefined));
    for (const list of lists.flat()) {
      // Requests that were made are dropped from the front, so that thousands of equal ones are not skipped each time.
      while (list.length && !this.waiting.has(this.indexes[list[0]!]!)) list.shift();
    }
    return minBy(lists, (choice) => choice.reduce((total, { length }) => total + length, 0))!;
  }

  private indexed(): Index {
    const { cassette, formOf } = this.recording;
    const varying = varyingTokensOf(cassette);
    const index: Index = { byWord: new Map(), byToken: new Map(), opaque: [] };
    const counts = new Map<string, number>();
    const requests = [...this.waiting].map(([at, position]) => {
      const texts = textsIn(formOf(at));
      const readable = texts.filter((text) => text.length <= LONGEST_TEXT && !text.includes("prompt-hash:"));
      if (readable.length < texts.length || texts.some(holdsStandIn)) index.opaque.push(position);
      const tokens = new Set<string>();
      const gapIfVarying = (token: string): string => {
        if (token.length >= SHORTEST_ID) tokens.add(token);
        return varying.has(token) ? GAP : token;
      };
      const fixed = readable.map((text) => (varying.size ? text.replace(TOKEN, gapIfVarying) : text));
      const words = fixed.flatMap((text) => text.replace(MAY_DIFFER, GAP).match(WORD) ?? []);
      const kept = [...new Set(words)].filter((word) => !word.includes(GAP));
      for (const word of kept) counts.set(word, (counts.get(word) ?? 0) + 1);
      for (const token of tokens) ensure(index.byToken, token, () => []).push(position);
      return { position, words: kept };
    });
    for (const { position, words } of requests)
      ensure(index.byWord, minBy(words, (word) => counts.get(word)!) ?? "", () => []).push(position);
    return index;
  }
}

/**
 * Sorts recorded requests by how many words they do not share with a form, the nearest first. This finds the request that
 * an agent meant when their order says nothing.
 */
export function byNearness(indexes: readonly number[], formOf: (index: number) => Json, form: Json): number[] {
  const wordsOf = (value: Json): Set<string> => new Set(textsIn(value).flatMap((text) => text.match(WORD) ?? []));
  const own = wordsOf(form);
  const distances = new Map<number, number>();
  for (const index of indexes) {
    const words = [...wordsOf(formOf(index))];
    distances.set(index, words.length - 2 * words.filter((word) => own.has(word)).length);
  }
  return indexes.toSorted((a, b) => distances.get(a)! - distances.get(b)!);
}

function textsIn(value: Json, texts: string[] = []): string[] {
  if (Array.isArray(value)) for (const item of value.slice(-LAST_ITEMS)) textsIn(item, texts);
  else if (isObject(value)) for (const key in value) textsIn(value[key]!, texts);
  else texts.push(String(value));
  return texts;
}

/** Yields the numbers of sorted lists in rising order. It is lazy, since the first is mostly the only one needed. */
function* merged(lists: readonly number[][]): Generator<number> {
  const cursors = lists.map((list) => ({ list, at: 0 }));
  for (;;) {
    const lowest = minBy(cursors, ({ list, at }) => list[at] ?? Number.POSITIVE_INFINITY);
    const next = lowest?.list[lowest.at++];
    if (next === undefined) return;
    yield next;
  }
}
