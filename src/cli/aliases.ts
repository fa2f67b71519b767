import { existsSync } from "node:fs";

/** agentrial's commands, as ours. */
const ALIASES: [string[], string[]][] = [
  [["compare"], ["diff"]],
  [["baseline"], ["record", "--from"]],
  [["snapshot", "update"], ["record"]],
  [["snapshot", "check"], ["check"]],
];

/** Makes `alias` another name for a command. Unlike Commander's own aliases, it does not show in `--help`. */
export function addAlias(alias: string, command: string): void {
  if (!ALIASES.some(([words]) => words[0] === alias)) ALIASES.push([[alias], [command]]);
}

/** The command line in our own spelling. `agentdiff A B` means `diff A B`. */
export function withoutAliases(args: readonly string[], commands: readonly string[]): readonly string[] {
  const [alias, meaning] = ALIASES.find(([words]) => words.every((word, i) => args[i] === word)) ?? [];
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
