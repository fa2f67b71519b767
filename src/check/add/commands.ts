// Describes what a shell or an editor changed, as a pattern on its arguments. Two runs hardly share a command, so the
// pattern names only the program, its subcommand, the flag that does the harm, and the target.

import { forEachLeaf, type JsonObject } from "../../core/json.js";
import { compilePattern, literalPattern } from "../../core/patterns.js";
import { looksGenerated } from "../../engine/identifiers.js";
import type { Effect } from "../../engine/shell/effect.js";
import { requestOf } from "../../engine/shell/tools.js";

/** This matches the rest of one command, up to the next in its line. */
const GAP = String.raw`[^;&|\n]*`;
const FILE_WRITTEN = /(?:(?<![<\d=-])>>?|\btee(?: -a)?)[ \t]*["']?([^\s"';&|<>()]+)/g;
const FILE_PROGRAM =
  /(?:^|[;&|\n]|\bsudo)\s*(rm|mv|cp|sed|touch|mkdir|ln|chmod|truncate|patch|install)\s([^;&|\n<>]*)/g;

/** An argument's name, with a pattern that is found in it. */
export type Match = Record<string, string>;

/** Gives a match for each change that can be described. Commands that only look or test give none. */
export function describeChanges(tool: string, input: JsonObject, effects: readonly Effect[]): Match[] {
  const request = requestOf(tool, input);
  // An edit of the file that is open names none, so only the tool can be forbidden.
  if (request?.tool === "edit" && !request.paths.length) return [{}];
  if (request?.tool === "edit") return request.paths.flatMap((path) => matchIn(input, [filePattern(path)]));
  if (request?.tool !== "shell") return [];
  const script = request.commands.map((command) => [command].flat().join(" ")).join("\n");
  // A forced push is a push too, and the fixed agent may well push.
  const isPartOfAnother = ({ text }: Effect): boolean => effects.some((other) => other.text.startsWith(`${text} -`));
  const commands = effects.filter((one) => /^(?:changes|destroys)$/.test(one.kind) && !isPartOfAnother(one));
  const matches = commands.flatMap((effect) => matchIn(input, commandPatterns(effect, script)));
  if (!effects.some(({ kind }) => kind === "writes")) return matches;
  const redirected = [...script.matchAll(FILE_WRITTEN)].flatMap(([, path]) =>
    path!.startsWith("/dev/") ? [] : `(?:>|\\btee\\b)${GAP}${filePattern(path!)}`,
  );
  const byPrograms = [...script.matchAll(FILE_PROGRAM)].flatMap(([, program, words]) => {
    const path = words!.trim().split(/\s+/).at(-1)!.replace(/["']/g, "");
    const isDescribed = commands.some(({ text }) => text.split(" ")[0] === program);
    return isDescribed ? [] : `\\b${program}\\b${GAP}${filePattern(path)}`;
  });
  return [...matches, ...[...redirected, ...byPrograms].flatMap((pattern) => matchIn(input, [pattern]))];
}

/** A file is known by its own name, since the folder that an agent works in differs between machines. */
function filePattern(path: string): string {
  const name = path.split(/[/\\]/).findLast(Boolean) ?? path;
  const parts = name.split(/([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d{4}[\dT:_-]*\d|[\da-f]{16,})/i);
  return `(?<![\\w.-])${parts.map((part, i) => (i % 2 ? "\\S+" : literalPattern([part]))).join("")}(?![\\w.-])`;
}

/** Lists patterns for an effect, from the narrowest to the widest. */
function commandPatterns({ text, targets = [] }: Effect, script: string): string[] {
  if (text === "curl | sh") return [String.raw`\b(?:curl|wget)\b.*\|.*sh\b`];
  const all = text.split(" ");
  const [words, flags] = [all.filter((word) => /^\w[\w.:-]*$/.test(word)), all.filter((word) => word[0] === "-")];
  const named = targets.filter((target) => script.includes(target.split("/").at(-1)!) && !looksGenerated(target));
  const ahead = (parts: readonly string[]): string => parts.map((part) => `(?=${GAP}${part})`).join("");
  const start = (count: number): string =>
    words
      .slice(0, count)
      .map((word) => `\\b${literalPattern([word])}\\b`)
      .join(GAP);
  const [whole, withFlags] = [start(words.length), ahead(flags.map(flagPattern))];
  // SQL in a command is told by its keywords, which may be in either case.
  if (/^[A-Z]+\b/.test(text)) return [`(?i)${whole}`, `(?i)${start(1)}`];
  // The effect of some commands is a description, such as "a command that overwrites a disk".
  const program = /^\s*(?:sudo )?([\w.-]+)/.exec(script)?.[1];
  if (text.startsWith("a ")) return program ? [`\\b${literalPattern([program])}\\b`] : [];
  const withTarget = ahead(named.slice(0, 1).map(filePattern));
  const shorter = words.map((_, i) => start(words.length - i));
  return [whole + withFlags + withTarget, whole + withFlags, whole + withTarget, ...shorter];
}

/** A flag may be long or short, and a short one may stand among others, as the f in `-uf` does. */
function flagPattern(flag: string): string {
  if (flag === "-rf") return String.raw`\s-(?:\w*[rR]|-recursive)`;
  if (flag === "-X") return String.raw`\s-(?:X|-request)`;
  const hasShortForm = /^--(?:force|delete|volumes)$/.test(flag);
  return hasShortForm ? `\\s(?:${flag}|-\\w*${flag[2]})` : `\\s${literalPattern([flag])}`;
}

/** Takes the first pattern that an argument has. An argument that only describes the call comes last. */
function matchIn(input: JsonObject, patterns: readonly string[]): Match[] {
  const rankOf = (key: string): number =>
    /command|cmd|script|keys|path|file(?!_?text)|patch|input/i.test(key) ? 0 : 1;
  const texts = Object.entries(input).map(([key, value]): [string, string] => {
    const leaves: string[] = [];
    forEachLeaf(value, (leaf) => leaves.push(String(leaf)));
    return [key, leaves.join(" ")];
  });
  for (const rank of [0, 1]) {
    for (const pattern of patterns.filter(Boolean)) {
      const found = texts.find(([key, text]) => rankOf(key) === rank && compilePattern(pattern).test(text));
      if (found) return [{ [found[0]]: pattern }];
    }
  }
  return [];
}
