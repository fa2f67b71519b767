// Splits a change of some lines of a prompt into the lines and sentences that were added, removed or replaced.

import { lineDiff } from "../../../engine/line-diff.js";
import type { Mix, PartTable } from "./part-table.js";

/** Two lines or sentences that share this much of their words are one that was reworded. */
const LEAST_LIKENESS = 0.4;
/** Beyond this many pairs, lines are not compared by their words. */
const MAX_PAIRS = 250_000;
const SENTENCE_END = /(?<=[.!?]\s)(?=\S)|(?<=[。！？])(?=.)/u;

type Pair = [old: string | undefined, today: string | undefined];

/** The mix gives today's lines, with each part that is not kept put back as it was. */
export function mixOfLines(old: readonly string[], today: readonly string[], parts: PartTable): Mix<string[]> {
  const mixes = pairsOf(old, today).map(([before, after]): Mix<string[]> => {
    // A blank line is no edit by itself, and stays as it is today.
    if (!before?.trim() && !after?.trim()) return () => (after === undefined ? [] : [after]);
    const sentences = pairsOf(sentencesOf(before), sentencesOf(after)).map((pair) => mixOfSentence(pair, parts));
    return (kept) => {
      const chosen = sentences.flatMap((mix) => mix(kept) ?? []);
      const isAs = (line: string | undefined): boolean => chosen.join("\n") === sentencesOf(line).join("\n");
      const line = isAs(after)
        ? after
        : isAs(before)
          ? before
          : (after ?? before)!.match(/^\s*/)![0] + chosen.join(" ");
      return line === undefined ? [] : [line];
    };
  });
  return (kept) => mixes.flatMap((mix) => mix(kept));
}

function mixOfSentence([before, after]: Pair, parts: PartTable): Mix<string | undefined> {
  if (before === after) return () => after;
  const id = parts.idOf({
    kind: "prompt",
    subject: "the prompt",
    path: "prompt",
    old_value: before ?? "",
    new_value: after ?? "",
  });
  return (kept) => (kept.has(id) ? after : before);
}

/** The number of a list's item, or an abbreviation, is too short to be a sentence of its own. */
function sentencesOf(line = ""): string[] {
  const sentences: string[] = [];
  let open = "";
  for (const piece of line.split(SENTENCE_END)) {
    open += piece;
    if (/(?:^|\s)(?:\d+|\p{L}|e\.g|i\.e|etc|vs|Mrs?|Dr)\.\s$/u.test(open) && !/\w \w.* \d+\.\s$/.test(open)) continue;
    sentences.push(open.trim());
    open = "";
  }
  return [...sentences, open.trim()].filter(Boolean);
}

/** Pairs the items that are equal, and then those that are alike. Both lists keep their order. */
function pairsOf(old: readonly string[], today: readonly string[]): Pair[] {
  if (!old.length || !today.length) return pairsByLikeness(old, today);
  const pairs: Pair[][] = [];
  let [removed, added]: [string[], string[]] = [[], []];
  for (const { mark, text } of lineDiff(old.join("\n"), today.join("\n"))) {
    if (mark === " ") {
      pairs.push(pairsByLikeness(removed, added), [[text, text]]);
      [removed, added] = [[], []];
    } else (mark === "-" ? removed : added).push(text);
  }
  return [...pairs, pairsByLikeness(removed, added)].flat();
}

function pairsByLikeness(old: readonly string[], today: readonly string[]): Pair[] {
  const [oldWords, words] = [old, today].map((side) =>
    side.map((text) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu))),
  );
  let best = { likeness: LEAST_LIKENESS, i: -1, j: -1 };
  for (const [i, these] of old.length * today.length > MAX_PAIRS ? [] : oldWords!.entries()) {
    for (const [j, those] of words!.entries()) {
      const likeness = (2 * [...these].filter((word) => those.has(word)).length) / (these.size + those.size);
      if (likeness > best.likeness) best = { likeness, i, j };
    }
  }
  const { i, j } = best;
  if (i !== -1)
    return [
      ...pairsByLikeness(old.slice(0, i), today.slice(0, j)),
      [old[i], today[j]],
      ...pairsByLikeness(old.slice(i + 1), today.slice(j + 1)),
    ];
  // One line in the place of one other was replaced, even if they share no word.
  if (old.length === 1 && today.length === 1) return [[old[0], today[0]]];
  return [...old.map((text): Pair => [text, undefined]), ...today.map((text): Pair => [undefined, text])];
}
