// Replaces folders by their placeholders, in whichever way a text spells them, and puts them back.

import { parseJsonText } from "../json.js";
import { literalPattern } from "../patterns.js";
import { entriesOf, type Folders, isHidden, isRoot } from "./folders.js";
import {
  type FolderName,
  holdsPlaceholder,
  PATH_REST,
  PATH_START,
  PLACEHOLDER,
  placeholderOf,
  SEGMENT_END,
  splitPath,
} from "./paths.js";

const ON_WINDOWS = /^(?:[A-Za-z]:|\/)\//;
/** JSON inside JSON doubles each backslash, and some encoders put one before a slash. */
const SLASH = String.raw`(?:\\{0,8}/|%2F)`;
const WINDOWS_SLASH = String.raw`(?:\\{0,8}/|\\{1,8}|%2F|%5C)`;
const WINDOWS_REST = String.raw`[^\s"'\x60<>|,;:()[\]{}*?]{0,4096}`;
const PLACEHOLDERS = new RegExp(`(file://)?${PLACEHOLDER}(${PATH_REST})`, "g");
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

interface Spelling {
  name: FolderName;
  /** Every way to write the folder holds this, so most texts need no closer look. */
  word: string;
  pattern: RegExp;
}

export class Placeholders {
  /** These are the folders that `put` has found. */
  readonly used = new Set<FolderName>();
  /** The longest comes first, so that a folder wins over one that holds it. */
  private knownSpellings?: Spelling[];

  /** A folder stays as it is where one of the `kept` patterns matches, since that pattern was written for it. */
  constructor(
    readonly folders: Folders,
    private readonly kept: readonly RegExp[] = [],
  ) {}

  private get spellings(): Spelling[] {
    this.knownSpellings ??= entriesOf(this.folders)
      .flatMap(([name, paths]) => paths.map((path) => ({ name, path })))
      .filter(({ path }) => !isRoot(path) && !isHidden(path) && !splitPath(path))
      .sort((a, b) => b.path.length - a.path.length)
      .map(({ name, path }) => ({ name, word: wordOf(path), pattern: patternOf(path) }));
    return this.knownSpellings;
  }

  /** Tells whether the text may name one of the folders, even as a part of some other word. */
  readonly mayBeIn = (text: string): boolean => this.spellings.some(({ word }) => text.includes(word));

  readonly put = (given: string): string => {
    let text = given;
    for (const { name, word, pattern } of this.spellings) {
      if (!text.includes(word)) continue;
      const before = text;
      let keptMatches: RegExpExecArray[] | undefined;
      text = text.replace(pattern, (match: string, folder: string, rest: string, at: number) => {
        keptMatches ??= this.kept.flatMap((one) => [...before.matchAll(one)]);
        if (keptMatches.some(({ 0: kept, index }) => kept && index < at + folder.length && at < index + kept.length))
          return match;
        this.used.add(name);
        return placeholderOf(name, /%2F|%5C/.test(folder)) + withForwardSlashes(rest, folder);
      });
    }
    return text;
  };

  /** Puts the folders back. In JSON they are escaped to fit their string, and all else keeps its spelling. */
  readonly fill = (text: string): string => mapStrings(text, (plain) => this.fillPlain(plain));

  fillPlain(text: string): string {
    return text.replace(PLACEHOLDERS, (match, scheme = "", name: FolderName, isEncoded, rest: string, at: number) => {
      const given = this.folders[name]?.[0];
      if (!given || isHidden(given)) return match;
      const folder = rest && isRoot(given) ? given.slice(0, -1) : given;
      if (isEncoded) return scheme + encodeURIComponent(folder) + rest;
      if (scheme) return scheme + encodeURI(folder.replace(/^(?=[A-Za-z]:)/, "/")) + rest;
      // Within a command or a sentence, a backslash could be taken for an escape. Windows takes either slash.
      const isNative = ON_WINDOWS.test(folder) && at === 0 && match === text;
      return isNative ? (folder + rest).replaceAll("/", "\\") : folder + rest;
    });
  }
}

/** Rewrites a text that `isWanted` picks. If it is JSON, its strings are rewritten instead, at any depth. */
export function mapStrings(text: string, rewrite: (plain: string) => string, isWanted = holdsPlaceholder): string {
  if (!isWanted(text)) return text;
  const isJson = parseJsonText(/^\s*"/.test(text) ? `[${text}]` : text) !== undefined;
  if (!isJson) return rewrite(text);
  return text.replace(JSON_STRING, (string) => {
    if (!isWanted(string)) return string;
    const plain: string = JSON.parse(string);
    const rewritten = mapStrings(plain, rewrite, isWanted);
    return rewritten === plain ? string : JSON.stringify(rewritten);
  });
}

function wordOf(path: string): string {
  const words = path.replace(/^[A-Za-z]:/, "").match(/[\w.-]+/g) ?? [];
  return words.reduce((longest, word) => (word.length >= longest.length ? word : longest), "");
}

/** The groups are the folder and, on Windows, the rest of the path. */
function patternOf(path: string): RegExp {
  const isOnWindows = ON_WINDOWS.test(path);
  const slash = isOnWindows ? WINDOWS_SLASH : SLASH;
  const [, letter, below = path] = /^([A-Za-z]):(.*)/s.exec(path) ?? [];
  // A file URL has a slash before the drive, and Git Bash writes `/c/` for it.
  const letters = letter && `[${letter.toUpperCase()}${letter.toLowerCase()}]`;
  const drive = letters ? `(?:/?${letters}(?::|%3A)|/${letters})` : "";
  const segments = below.split("/").map((segment) => [...segment].map(characterPattern).join(""));
  return new RegExp(
    `${PATH_START}(${drive}${segments.join(slash)})${SEGMENT_END}(${isOnWindows ? WINDOWS_REST : ""})`,
    "g",
  );
}

/** Matches a character as itself, and as a shell, JSON or a URL would escape it. */
function characterPattern(character: string): string {
  if (/[\w.-]/.test(character)) return literalPattern([character]);
  const inJson = character
    .split("")
    .map((unit) => String.raw`\\{1,8}u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const inUrl = [...new TextEncoder().encode(character)].map((byte) => `%${byte.toString(16).toUpperCase()}`);
  return String.raw`(?:\\{0,8}${literalPattern([character])}|${inJson.join("")}|${inUrl.join("")}${character === " " ? "|\\+" : ""})`;
}

/** The rest of a Windows path is parted as its folder is. Other backslashes are escapes, and stay. */
function withForwardSlashes(rest: string, folder: string): string {
  const slash = /\\+(?![\\/])|%5C/.exec(folder)?.[0];
  return slash ? rest.replaceAll(slash, slash === "%5C" ? "%2F" : "/") : rest;
}
