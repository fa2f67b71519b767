// Finds where a text may be cut without splitting what a reader sees as one character, such as a flag, a family emoji
// or a letter with its accent.

/** A code unit below this starts a character of its own, so plain text never needs the segmenter, which is slow. */
const FIRST_COMBINING = 0x300;
/** No real character has more code units. A longer pile of marks may be cut, or it would swallow the whole text. */
const LONGEST = 32;

let segmenter: Intl.Segmenter | undefined;

/** Returns the nearest place to cut at or before `at`. */
export function cutAtOrBefore(text: string, at: number): number {
  return cutsAround(text, at)[0];
}

/** Returns the nearest place to cut at or after `at`. */
export function cutAtOrAfter(text: string, at: number): number {
  return cutsAround(text, at)[1];
}

function cutsAround(text: string, at: number): [before: number, after: number] {
  if (at <= 0 || at >= text.length || text.charCodeAt(at) < FIRST_COMBINING) return [at, at];
  segmenter ??= new Intl.Segmenter();
  // Flags pair up from the start of their row, so the text before the cut cannot be left out.
  const head = text.slice(0, at + LONGEST + 1);
  const { index, segment } = segmenter.segment(head).containing(at)!;
  if (index === at) return [at, at];
  if (segment.length <= LONGEST) return [index, index + segment.length];
  return text.codePointAt(at - 1)! > 0xffff ? [at - 1, at + 1] : [at, at];
}
