// What stands in a secret's place.

export const MASK = "[REDACTED]";

/** A word such as `redacted_9f…`, or for a UUID, one that starts with zeros. */
const SESSION = String.raw`redacted_[\da-f]{24}|00000000-[\da-f]{4}-4[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}`;
const WHOLE_SESSION = new RegExp(`^(?:${SESSION})$`);
/** A card's mask has the last four digits after it. Splitting a text by this puts its stand-ins at the odd places. */
export const STAND_IN = new RegExp(String.raw`(\[REDACTED\](?:\*\d{4})?|${SESSION})`);

export function isSessionStandIn(text: string): boolean {
  return WHOLE_SESSION.test(text);
}

export function holdsStandIn(text: string): boolean {
  return STAND_IN.test(text);
}

/** Is given a secret that was found by its place, and returns what is to stand there. */
export type Hide = (secret: string) => string;
