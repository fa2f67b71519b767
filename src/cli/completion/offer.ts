// Decides whether commands, flags or values fit at the cursor.
import type { Command } from "commander";
import { listFlag } from "../flags.js";
import { type Position, positionAfter, splitFlag, withParents } from "./position.js";
import { argumentValues, type Candidate, flagValues, type Paths, type Values } from "./values.js";

export interface Offer {
  kind: "words" | Paths;
  /** The start of the typed word that comes before a candidate, such as `--format=`. */
  prefix: string;
  /** These are not filtered by what is typed, since zsh and fish have their own ways to match. */
  candidates: Candidate[];
}

export async function offerFor(
  program: Command,
  before: readonly string[],
  typed: string,
  home: string | undefined,
): Promise<Offer> {
  const at = positionAfter(program, before);
  if (at.isAfterDashes) return offerOf({ paths: "files" }, typed);
  // The shell has not expanded `~` or `$HOME` yet.
  const config = home ? at.config?.replace(/^(?:~|\$HOME)(?=\/)/, () => home) : at.config;

  const isFlag = typed.startsWith("-") && !at.needsValue;
  const [flag, value] = isFlag ? splitFlag(at.command, typed) : [at.flag, typed];
  if (flag && value !== undefined) {
    const item = flag.parseArg === listFlag ? value.slice(value.lastIndexOf(",") + 1) : value;
    return offerOf(await flagValues(flag, item, config), item, typed.slice(0, typed.length - item.length));
  }
  if (isFlag) return offerOf({ candidates: flagsOf(at.command) }, typed);
  return offerOf(await operandValues(at, typed, config), typed);
}

/** Where both names and paths fit, paths are offered only if no name matches, so that files do not bury the names. */
function offerOf({ candidates = [], paths }: Values, typed: string, prefix = ""): Offer {
  if (paths && !candidates.some(({ word }) => word.startsWith(typed))) return { kind: paths, prefix, candidates: [] };
  return { kind: "words", prefix, candidates };
}

async function operandValues(at: Position, typed: string, config: string | undefined): Promise<Values> {
  const { command, argumentCount, isAfterHelp } = at;
  const subcommands = argumentCount ? [] : command.createHelp().visibleCommands(command);
  if (subcommands.length) {
    return {
      candidates: subcommands.map((one) => ({ word: one.name(), description: one.summary() || one.description() })),
      // `agentdiff A B` means `diff A B`.
      paths: !command.parent && !isAfterHelp && /[./~]/.test(typed) ? "files" : undefined,
    };
  }
  if (isAfterHelp) return {};
  const declared = command.registeredArguments;
  const argument = declared[argumentCount] ?? declared.find(({ variadic }) => variadic);
  if (argument) return argumentValues(argument, config);
  return typed ? {} : { candidates: flagsOf(command) };
}

function flagsOf(command: Command): Candidate[] {
  // The program's own --version is of no use after a command.
  const owners = withParents(command).filter((owner) => owner === command || owner.parent);
  const flags = owners.flatMap((owner) => owner.createHelp().visibleOptions(owner));
  const described = new Map(
    flags.flatMap(({ short, long, description }) => [long, short].map((word) => [word, description])),
  );
  return [...described].flatMap(([word, description]) => (word ? { word, description } : []));
}
