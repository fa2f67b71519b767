export interface Fact {
  kind: "number" | "date" | "time" | "id" | "address";
  /** All spellings of a fact have one key. Details follow after bars, from coarse to fine, as in `20` and `20|eur`. */
  key: string;
  /** This is the fact as it was written, which a finding quotes. */
  text: string;
}

/** These are the named groups of a match. */
export type Parts = Record<string, string | undefined>;

/** A reader finds one spelling of a fact. Every repetition in its pattern is bounded, so that it takes linear time. */
export interface Reader {
  kind: Fact["kind"];
  pattern: RegExp;
  /** Returns the keys of a match. An empty list discards the match, and `undefined` leaves it to the later readers. */
  keys: (parts: Parts, written: string) => string[] | undefined;
  /**
   * The reader skips a text that does not match this cheap test. A large pattern takes a millisecond to compile, which
   * would otherwise slow every start.
   */
  needs?: RegExp;
  /** A hint can match another text's fact, but is too vague to be one. "Both" matches 2, yet it may be dropped. */
  isHint?: true;
}

/** A match must not start inside a word, an id or a number. */
export const START = String.raw`(?<!\w|\w-|\d[.,:/])`;

/** Joins the pieces into a pattern that is global and ignores case. */
export function pattern(...pieces: string[]): RegExp {
  return new RegExp(pieces.join(""), "gi");
}

/** Turns a table such as `{ street: "street|st" }` into a function from any spelling, in any case, to its name. */
export function spellings(table: Record<string, string>): (word: string) => string | undefined {
  let names: Map<string, string> | undefined;
  return (word) => {
    names ??= new Map(Object.entries(table).flatMap(([name, all]) => all.split("|").map((each) => [each, name])));
    return names.get(word.toLowerCase());
  };
}
