import { expect, test } from "vitest";
import { clip, clipMiddle, clipStart, showChangeParts } from "../../src/core/display.js";

const CHARACTERS = ["👨‍👩‍👧‍👦", "🇫🇷", "👍🏽", "1️⃣", "😀", "e\u0301", "कि"];

test.each(CHARACTERS)("no cut splits %s", (character) => {
  const text = character.repeat(40);
  for (let width = 12; width < 36; width++) {
    const changed = showChangeParts(`${text}${"-".repeat(width % 9)}a`, `${text}${"-".repeat(width % 9)}b`, width);
    const cuts = [clip(text, width), clipStart(text, width), clipMiddle(text, width), ...changed];
    expect(cuts.map((cut) => cut.replaceAll(character, "").replace(/["…ab-]/g, "")).join("")).toBe("");
    for (const cut of cuts.slice(0, 2)) {
      expect(cut.length).toBeLessThanOrEqual(width);
      expect(cut.length).toBeGreaterThan(width - character.length);
    }
  }
});

test("plain text is cut at its width, and so is an endless pile of marks", () => {
  expect([clip("abcdefgh", 5), clipStart("abcdefgh", 5), clip("abcde", 5)]).toEqual(["abcd…", "…efgh", "abcde"]);
  expect(clip(`a${"\u0301".repeat(500)}`, 100)).toHaveLength(100);
});
