import { existsSync } from "node:fs";

/** The words that the user types, and the command that they mean. No alias shows in --help. */
export type Alias = [words: string[], meaning: string[]];

/** Each of agentrial's commands stands beside the one of ours that does its job. */
const ALIASES: Alias[] = [
  [["compare"], ["diff"]],
  [["baseline"], ["record", "--from"]],
  [["snapshot", "update"], ["record"]],
  [["snapshot", "check"], ["check"]],
];

/** Rewrites the command line in our own spelling. `agentdiff A B` means `diff A B`. */
export function withoutAliases(args: readonly string[], commands: readonly string[], ofExtras: readonly Alias[]): readonly string[] {
  const [alias, meaning] = [...ALIASES, ...ofExtras].find(([words]) => words.every((word, i) => args[i] === word)) ?? [];
  if (!alias) return isPath(args[0], commands) ? ["diff", ...args] : args;
  const [command, flag] = meaning!;
  const rest = args.slice(alias.length);
  // The flag's value is the first word that is neither a flag nor the value of one.
  const at = rest.findIndex((word, i) => !word.startsWith("-") && !/^-[^=]+$/.test(rest[i - 1] ?? ""));
  if (!flag || rest.includes("--help")) return [command!, ...rest];
  return [command!, ...rest.toSpliced(at === -1 ? rest.length : at, 0, flag)];
}

/** A first word that cannot be a path is left to be reported as a mistyped command. */
function isPath(first: string | undefined, commands: readonly string[]): boolean {
  if (first === undefined || first === "help" || commands.includes(first)) return false;
  return first === "-" || (!first.startsWith("-") && (/[./\\]/.test(first) || existsSync(first)));
}
