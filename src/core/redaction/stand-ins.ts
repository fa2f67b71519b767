// A stand-in is the text that replaces a secret: a mask, or a substitute for a session id.

export const MASK = "[REDACTED]";

/** A session id's stand-in is a word such as `redacted_9f…`. For a UUID, it is a UUID that starts with zeros. */
const SESSION = String.raw`redacted_[\da-f]{24}|00000000-[\da-f]{4}-4[\da-f]{3}-8[\da-f]{3}-[\da-f]{12}`;
const WHOLE_SESSION = new RegExp(`^(?:${SESSION})$`);
/**
 * This matches any stand-in, including a card's mask with its last four digits. It captures the match, so splitting a
 * text by it puts the stand-ins at the odd indexes.
 */
export const STAND_IN = new RegExp(String.raw`(\[REDACTED\](?:\*\d{4})?|${SESSION})`);

export function isSessionStandIn(text: string): boolean {
  return WHOLE_SESSION.test(text);
}

export function holdsStandIn(text: string): boolean {
  return STAND_IN.test(text);
}

/** Gets a secret that was found by its position, and returns its stand-in. */
export type MaskSecret = (secret: string) => string;
