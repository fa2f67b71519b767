import { existsSync } from "node:fs";
import type { Command } from "commander";

/** The words that the user types, and the command that they mean. No alias shows in --help. */
export type Alias = [words: string[], meaning: string[]];

/** These are the commands of agentrial, a similar tool, each with the one of ours that does its job. */
const ALIASES: Alias[] = [
  [["compare"], ["diff"]],
  [["baseline"], ["record", "--from"]],
  [["snapshot", "update"], ["record"]],
  [["snapshot", "check"], ["check"]],
];

const extraAliases = new WeakMap<Command, readonly Alias[]>();

export function setExtraAliases(program: Command, aliases: readonly Alias[]): void {
  extraAliases.set(program, aliases);
}

/** Rewrites the command line in our own spelling. `agentdiff A B` means `diff A B`. */
export function withoutAliases(args: readonly string[], program: Command): readonly string[] {
  const aliases = [...ALIASES, ...(extraAliases.get(program) ?? [])];
  const [alias, meaning] = aliases.find(([words]) => words.every((word, i) => args[i] === word)) ?? [];
  if (!alias) return isPath(args[0], program) ? ["diff", ...args] : args;
  const [command, flag] = meaning!;
  const rest = args.slice(alias.length);
  // The flag's value is the first word that is neither a flag nor the value of one.
  const at = rest.findIndex((word, i) => !word.startsWith("-") && !/^-[^=]+$/.test(rest[i - 1] ?? ""));
  if (!flag || rest.includes("--help")) return [command!, ...rest];
  return [command!, ...rest.toSpliced(at === -1 ? rest.length : at, 0, flag)];
}

/** A first word that cannot be a path is left to be reported as a mistyped command. */
function isPath(first: string | undefined, { commands }: Command): boolean {
  if (first === undefined || first === "help" || commands.some((command) => command.name() === first)) return false;
  return first === "-" || (!first.startsWith("-") && (/[./\\]/.test(first) || existsSync(first)));
}
