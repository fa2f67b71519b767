// Finds the command and the flag that the cursor is in. Commander's parser cannot, because it needs a complete line and
// then runs the command.
import type { Command, Option } from "commander";
import { withoutAliases } from "../aliases.js";

export interface Position {
  command: Command;
  /** The number of the command's arguments that come before the cursor. */
  argumentCount: number;
  /** The flag whose value the next word may be. */
  flag?: Option;
  /** Whether that flag takes the next word even if it starts with a dash. */
  needsValue: boolean;
  isAfterDashes: boolean;
  isAfterHelp: boolean;
  config?: string;
}

export function positionAfter(program: Command, words: readonly string[]): Position {
  const at: Position = {
    command: program,
    argumentCount: 0,
    needsValue: false,
    isAfterDashes: false,
    isAfterHelp: false,
  };
  const giveValue = (value: string): void => {
    if (at.flag?.long === "--config") at.config = value;
    if (!at.flag?.variadic) at.flag = undefined;
    at.needsValue = false;
  };
  for (const word of withoutAliases(words, program)) {
    const isFlag = /^-./.test(word);
    if (at.needsValue || (at.flag && !isFlag)) giveValue(word);
    else if (word === "--") return { ...at, flag: undefined, isAfterDashes: true };
    else if (isFlag) {
      const [flag, value] = splitFlag(at.command, word);
      at.flag = flag?.required || flag?.optional ? flag : undefined;
      at.needsValue = flag?.required ?? false;
      if (value === undefined) continue;
      giveValue(value);
      at.flag = undefined;
    } else {
      const subcommands = at.argumentCount ? [] : at.command.commands;
      const named = subcommands.find((command) => [command.name(), ...command.aliases()].includes(word));
      if (named) at.command = named;
      else if (word === "help" && subcommands.length) at.isAfterHelp = true;
      else at.argumentCount++;
    }
  }
  return at;
}

/** Splits `--out=FILE` into the declared flag and its value. A word without `=` has no value. */
export function splitFlag(command: Command, word: string): [flag: Option | undefined, value: string | undefined] {
  const [, name = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
  const flags = withParents(command).flatMap(({ options }) => options);
  return [flags.find(({ long, short }) => name === long || name === short), value];
}

/** Returns the command and then its parents, since a command also takes its parents' flags. */
export function withParents(command: Command): Command[] {
  return [command, ...(command.parent ? withParents(command.parent) : [])];
}
