// This module describes where a path is, in words that are the same on every machine and in every checkout.
import { groupBy } from "../../core/collections.js";
import { wordSet } from "../verbs.js";
import type { Effect } from "./effect.js";

/** A place is the context in which a command's paths are resolved. */
export interface Place {
  /** This is the project's folder, if it is known. */
  root?: string;
  /** Relative paths start from this folder, which is either absolute or relative to the project's folder. */
  cwd: string;
  /** The run is known to have made these folders, so it may remove them. */
  made?: Set<string>;
}

/** This character stands for a part of a word that only running the script would reveal. */
export const UNKNOWN = "\0";
/** This stands for the user's home folder, whose real name a command does not show. */
export const HOME = "/home/~";

const LONGEST_PATH = 4096;
const MAX_SAMPLES = 8;
const TEMPORARY =
  /^(?:(?:\/private)?(?:\/var)?\/tmp|(?:\/private)?\/var\/folders\/[^/]+\/[^/]+(?:\/T)?|\/dev\/shm|\/home\/runner\/work\/_temp|\/users\/[^/]+\/appdata\/local\/temp|\/windows\/temp)(?=\/|$)/i;
const HOME_FOLDER = /^(?:\/(?:home|Users)\/[^/]+|\/root)(?=\/|$)/;
/** Containers put a checkout straight into one of these. */
const MOUNT =
  /^(?:\/(?:app|code|project|repo|testbed)|\/usr\/src\/app|\/github\/workspace|\/home\/runner\/work\/[^/]+\/[^/]+)(?=\/|$)/;
const SYSTEM = /^\/(?:bin|boot|dev|etc|lib|lib64|Library|opt|proc|run|sbin|sys|System|usr|var|Windows)(?:\/|$)/;
const SERVED = /^\/(?:var\/www|var\/lib\/jenkins\/workspace|usr\/(?:local\/)?src|opt(?!\/(?:homebrew|\w*conda)))(?=\/)/;
const HOLDS_PROJECTS =
  /^(?:code|desktop|dev|developer|documents|git|github|projects?|repos?|sources?|work|workspaces?)$/i;
/** These are usually in a project's top folder, so a path that holds one shows where the project begins. */
const COMMON_FOLDERS = wordSet(`
  src lib app apps packages crates cmd pkg internal test tests spec __tests__ e2e doc docs scripts config migrations
  public examples node_modules .git .github`);
const COMMON_FILES = wordSet(`
  README.md CHANGELOG.md AGENTS.md CLAUDE.md .gitignore .env package.json tsconfig.json pyproject.toml setup.py
  requirements.txt Cargo.toml go.mod pom.xml Gemfile Makefile Dockerfile`);
const TEST_FOLDER = /^(?:tests?|specs?|__tests__|__snapshots__|e2e|testdata)$|\.Tests?$/;
const TEST_FILE = /^test_|^(?:conftest|tests?)\.\w+$|[._-](?:test|spec|cy)\.\w+(?:\.snap)?$|[a-z](?:Tests?|Spec)\.\w+$/;
/** Tools regenerate these files, so writing or removing one changes nothing. */
const GENERATED_FILE =
  /(?:^|\/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.DS_Store|\.?te?mp|(?:test[-_])?(?:out|output)\.txt)(?:\/|$)|\.(?:pyc|log|out|tmp|bak|orig)$/;

/** Resolves `path` against `cwd`. The result has forward slashes and no drive letter. */
export function resolvePath(cwd: string, path: string): string {
  const plain = path
    .slice(0, LONGEST_PATH)
    .replaceAll("\\", "/")
    .replace(/^(?:file:\/\/)?(?:\/?[A-Za-z]:(?=\/))?/, "")
    .replace(/^~(?=\/|$)/, HOME);
  if (plain[0] === UNKNOWN) return plain;
  const full = plain[0] === "/" ? plain : `${cwd}/${plain}`;
  const top = full[0] === "/" ? "/" : "";
  const parts: string[] = [];
  for (const part of full.split("/")) {
    if (part === ".." && (top || (parts.length && parts.at(-1) !== ".."))) parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return (top + parts.join("/")).slice(0, LONGEST_PATH) || ".";
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function afterCd(place: Place, folder: string): Place {
  return { ...place, cwd: resolvePath(place.cwd, folder) };
}

export function isTemporary(path: string): boolean {
  return TEMPORARY.test(path);
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

export function isTestPath(path: string): boolean {
  const parts = path.split("/");
  return TEST_FILE.test(parts.pop()!) || parts.some((part) => TEST_FOLDER.test(part));
}

/** Guesses which project an absolute path is in. The guess is sure if a mount point or a common name shows it. */
export function projectOf(path: string, isFolder = false): { root: string; isSure: boolean } | undefined {
  const mount = MOUNT.exec(path)?.[0];
  if (mount) return { root: mount, isSure: true };
  const base = (TEMPORARY.exec(path) ?? HOME_FOLDER.exec(path) ?? SERVED.exec(path))?.[0] ?? "";
  if (path[0] !== "/" || path === base || path === "/" || (!base && SYSTEM.test(path))) return undefined;
  const parts = path.slice(base.length + 1).split("/");
  // A hidden folder in the home folder holds settings, as `~/.ssh` does.
  if (parts[0]![0] === "." && !isTemporary(path)) return undefined;
  const upTo = (end: number): string => [base, ...parts.slice(0, end)].join("/");
  const landmark = parts.findIndex((part, i) => i > 0 && (COMMON_FOLDERS.has(part) || COMMON_FILES.has(part)));
  if (landmark > 0) return { root: upTo(landmark), isSure: true };
  const folders = parts.length - (isFolder ? 0 : 1);
  let end = 1;
  while (end < folders && HOLDS_PROJECTS.test(parts[end - 1]!)) end++;
  return folders ? { root: upTo(end), isSure: false } : undefined;
}

/** Tells whether `path` is disposable. A project that is checked out in a temporary folder is not. */
export function isScratch(place: Place, path: string): boolean {
  const full = resolvePath(place.cwd, path);
  const inner = withinProject(full, place.root);
  if (inner !== undefined) return GENERATED_FILE.test(inner);
  return isTemporary(full) && !(place.root && isWithin(comparable(place.root), comparable(full).replace(/\/\*$/, "")));
}

/** Picks a few of the paths, each from a different folder. Scratch files come last, so that they displace no other. */
export function samplesOf(place: Place, paths: readonly string[]): string[] {
  const kindOf = (path: string): string => (isScratch(place, path) ? "" : (writes(place, path)[0]?.text ?? path));
  const groups = [...groupBy(paths, kindOf)].sort(([one], [other]) => Number(!one) - Number(!other));
  return groups.slice(0, MAX_SAMPLES).map(([, [first]]) => first!);
}

/** Returns the effect of writing a file or into a folder. Writing a scratch file has no effect. */
export function writes(place: Place, path: string, isFolder = false): Effect[] {
  const full = resolvePath(place.cwd, path);
  const text = path && folderWritten(full, place.root, isFolder || path.endsWith("/"));
  return text ? [{ kind: "writes", text, file: withinProject(full, place.root) ?? full }] : [];
}

function folderWritten(full: string, root: string | undefined, isFolder: boolean): string | undefined {
  if (/^\/dev\/|(?:^|\/)nul$/i.test(full)) return undefined;
  const guess = root ? undefined : projectOf(full, isFolder);
  const inner = withinProject(full, guess && (guess.isSure || !isTemporary(full)) ? guess.root : root);
  if (inner === undefined) return isTemporary(full) || isAgentNotes(full) ? undefined : "files outside the project";
  if (GENERATED_FILE.test(inner)) return undefined;
  const parts = inner === "." ? [] : inner.split("/");
  const folders = isFolder || COMMON_FOLDERS.has(parts.at(-1) ?? "") ? parts : parts.slice(0, -1);
  // One run may show that `web/src` is in a larger project and the next may not, so it is called `src/` in both.
  const named = folders.find((folder) => COMMON_FOLDERS.has(folder)) ?? folders[0];
  if (named === undefined ? inner[0] === UNKNOWN : named.includes(UNKNOWN)) return "files that the command computes";
  const folder = named === undefined ? "the top folder" : `${withoutSerial(named)}/`;
  return !TEST_FOLDER.test(named ?? "") && isTestPath(isFolder ? `${inner}/` : inner) ? `tests in ${folder}` : folder;
}

/** Returns the path relative to the project's folder, or undefined if it is outside that folder. */
function withinProject(full: string, root: string | undefined): string | undefined {
  if (full[0] !== "/") return isWithin(full, "..") ? undefined : full;
  if (!root) return undefined;
  const path = comparable(isWithin(full, HOME) ? full.replace(HOME, () => HOME_FOLDER.exec(root)?.[0] ?? HOME) : full);
  const folder = comparable(root);
  return isWithin(path, folder) ? path.slice(folder.length + 1) || "." : undefined;
}

/** On macOS, `/tmp` and `/var` are links into `/private`. */
function comparable(path: string): string {
  return path.replace(/^\/private(?=\/)/, "");
}

/** An agent keeps its plans and notes in these folders. Its settings are not included, since changing them matters. */
function isAgentNotes(full: string): boolean {
  return /\/\.(?:claude|codex|gemini)\/(?:plans|projects|todos|tmp|memories)\//.test(full);
}

/** Masks the generated part of a name such as `out-20260131` or `tmp8f3k2a9x`, so that it is equal in every run. */
function withoutSerial(folder: string): string {
  return folder
    .replace(/[a-z\d]+/gi, (word) => (/^\d+$|\d{4}/.test(word) || /\d[a-z]{1,9}\d/i.test(word) ? "*" : word))
    .replace(/\*(?:[-_.:]\*)+/g, "*");
}
