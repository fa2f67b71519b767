// This module finds the words by which a text says yes or no, such as "approved". Two texts with the same amounts and
// dates may still say opposite things.

/** Each pair has the words for yes, and those for no. */
const OPPOSITES = [
  ["approved|accepted|granted", "denied|declined|rejected|refused"],
  ["eligible", "ineligible"],
  ["succeeded|successful", "failed|unsuccessful"],
];
const NEGATION = String.raw`(?:\bnot|\bcannot|n['’]t|\bnever|\bno longer) (?:(?:be|been|yet|currently) ){0,2}`;
const PATTERNS = OPPOSITES.map(([yes, no]) => new RegExp(String.raw`(${NEGATION})?\b(?:(${yes})|${no})\b`, "gi"));

export interface Decision {
  key: string;
  /** This is the key of the decision that contradicts this one. */
  opposite: string;
  text: string;
}

export function decisionsIn(text: string): Decision[] {
  return PATTERNS.flatMap((pattern, pair) =>
    [...text.matchAll(pattern)].map(([written, negation, yes]) => {
      const isYes = (yes !== undefined) !== (negation !== undefined);
      return {
        key: `verdict ${pair} ${isYes}`,
        opposite: `verdict ${pair} ${!isYes}`,
        text: written.replace(/^n['’]t/, "not"),
      };
    }),
  );
}
