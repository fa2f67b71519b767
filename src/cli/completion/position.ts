// Where the cursor stands in the program. Commander's own parser cannot say: it wants a whole line, and acts on it.
import type { Command, Option } from "commander";
import { withoutAliases } from "../aliases.js";

export interface Position {
  command: Command;
  /** How many of the command's arguments are given. */
  argumentCount: number;
  /** The flag that the next word can be a value of. */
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
  const commands = program.commands.map((command) => command.name());
  for (const word of withoutAliases(words, commands)) {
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

/** The flag that a word names, and the value that is attached as in `--out=FILE`. */
export function splitFlag(command: Command, word: string): [flag: Option | undefined, value: string | undefined] {
  const [, name = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
  const flags = lineageOf(command).flatMap(({ options }) => options);
  return [flags.find(({ long, short }) => name === long || name === short), value];
}

/** The command, then its parents, whose flags it takes too. */
export function lineageOf(command: Command): Command[] {
  return [command, ...(command.parent ? lineageOf(command.parent) : [])];
}
