// One path may be stored in several ways. A fixed "/tmp/x" is `[agentdiff:temp]/x` on Linux and stays as it is on a
// Mac, and a file in the project may be in the home folder too. This module lists how another machine may have stored a
// path of this one.

import { entriesOf, type Folders, isHidden, isRoot, lengthOfFolderAt } from "./folders.js";
import { ancestorsOf, PATH, PATH_REST, placeholderOf, splitPath } from "./paths.js";

const REST = new RegExp(PATH_REST, "y");
const LONGEST_FOLDER = 4096;

export interface PathReadings {
  start: number;
  path: string;
  /** The path itself is among these. */
  readings: string[];
}

/** Finds the paths in a text that has the placeholders of `own`, each with the ways in which `others` may store it. */
export function readingsIn(text: string, own: Folders, others: readonly Folders[]): PathReadings[] {
  const found: PathReadings[] = [];
  const otherSpellings = others.flatMap((folders) => Object.values(folders).flat()).filter((one) => !isRoot(one));
  const paths = new RegExp(PATH, "g");
  for (let match = paths.exec(text); match; match = paths.exec(text)) {
    const start = match.index;
    // A path is taken to end at a space or a backslash, unless that is inside a folder of theirs.
    const ahead = text.slice(start, start + LONGEST_FOLDER);
    const folder = Math.max(0, ...otherSpellings.map((spelling) => lengthOfFolderAt(ahead, spelling)));
    REST.lastIndex = start + Math.max(folder, match[0].length);
    const path = text.slice(start, REST.lastIndex + REST.exec(text)![0].length);
    paths.lastIndex = start + path.length;
    found.push({ start, path, readings: readingsOf(path, own, others) });
  }
  return found;
}

/**
 * Returns the reading that shares the most with a `known` path, if any does. The known part must reach past where the
 * readings differ: that the home folder is known does not make a file of the project's one of the home folder's.
 */
export function knownReading({ path, readings }: PathReadings, known: ReadonlySet<string>): string | undefined {
  const own = path.split("/");
  let [best, fewest] = [undefined as string | undefined, Number.POSITIVE_INFINITY];
  for (const reading of readings) {
    const unknown = ancestorsOf(reading).findIndex((one) => known.has(one));
    const segments = reading.split("/");
    const lastOther = segments.findLastIndex((segment, i) => segment !== own.at(i - segments.length));
    const most = segments.length - 1 - lastOther - Number(isBelowRoot(path, reading) && path !== "/");
    if (unknown !== -1 && unknown <= most && unknown < fewest) [best, fewest] = [reading, unknown];
  }
  return best;
}

/** Tells whether the reading has a placeholder only because that folder is the root, where every path starts. */
export function isBelowRoot(path: string, reading: string): boolean {
  return !splitPath(path) && splitPath(reading)?.[1] === withoutRoot(path);
}

function withoutRoot(path: string): string {
  return path.replace(/^(?:[A-Za-z]:)?(?:\/(?=\/|$))?/, "");
}

/** Writes each of the paths in the spelling that has its index. */
export function respelled(text: string, paths: readonly PathReadings[], spellings: readonly string[]): string {
  let [result, end] = ["", 0];
  for (const [i, { start, path }] of paths.entries()) {
    result += text.slice(end, start) + spellings[i];
    end = start + path.length;
  }
  return result + text.slice(end);
}

function readingsOf(path: string, own: Folders, others: readonly Folders[]): string[] {
  if (/^%2F|^\[[\w:]+-url\]/.test(path)) {
    const plain = readingsOf(path.replace("-url]", "]").replaceAll("%2F", "/"), own, others);
    return [...new Set([path, ...plain.map((one) => one.replace("]", "-url]").replaceAll("/", "%2F"))])];
  }
  const here = [path, ...spellingsOf(path, own)];
  const there = others.flatMap((folders) => here.flatMap((spelling) => storedFormsOf(spelling, folders)));
  return [...new Set([path, ...there, ...here])];
}

/** Lists the other spellings of a path on its own machine. */
function spellingsOf(path: string, own: Folders): string[] {
  const [name, rest] = splitPath(path) ?? [];
  if (name) return (own[name] ?? []).flatMap((spelling) => (isHidden(spelling) ? [] : spelling + rest));
  const roots = entriesOf(own).filter(([, [first]]) => isRoot(first!));
  return roots.map(([root]) => placeholderOf(root) + withoutRoot(path));
}

/** Tells whether a recording that lists these folders could have stored a path in this way. */
export function mayBeStored(path: string, folders: Folders): boolean {
  const name = splitPath(path)?.[0];
  return name ? !isRoot(folders[name]?.[0] ?? "/") : !storedFormsOf(path, folders).length;
}

function storedFormsOf(path: string, folders: Folders): string[] {
  const [name, rest] = splitPath(path) ?? [];
  return entriesOf(folders).flatMap(([other, spellings]) =>
    spellings.flatMap((spelling) => {
      // Joining a path to the root gives one slash or two, depending on how it is done.
      if (isRoot(spelling)) return other === name ? [spelling + rest!.slice(1), spelling + rest] : [];
      const length = lengthOfFolderAt(path, spelling);
      return length ? placeholderOf(other) + path.slice(length) : [];
    }),
  );
}
