import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { changedCode, watchedCodeOf } from "../../../src/capture/sources/watched-code.js";

export const NOTHING_SEEN = { wrappedFunctions: new Map(), localServers: [] };

export const watch = (seen, cwd = process.cwd()) => watchedCodeOf({ ...NOTHING_SEEN, ...seen }, cwd, Infinity);

export async function changes(recorded, seen = {}, cwd = process.cwd()) {
  return (await changedCode(recorded, { ...NOTHING_SEEN, ...seen }, cwd)).map(({ subject }) => subject);
}

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/**
 * Changes each word such as USED_1 or IDLE_1 in turn, and gives those of which the wrong thing is said. A change of a
 * USED word must be seen, and one of an IDLE word must not.
 */
export async function misjudgedEdits(files, recorded) {
  const wrong = [];
  for (const path of Object.keys(files)) {
    const text = readFileSync(path, "utf8");
    for (const [word] of text.matchAll(/\b(?:USED|IDLE)_\w+/g)) {
      writeFileSync(path, text.replace(word, `${word}x`));
      if ((await changes(recorded)).length > 0 !== word.startsWith("USED")) wrong.push(word);
    }
    writeFileSync(path, text);
  }
  return wrong;
}
