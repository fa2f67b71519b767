import type { Command } from "commander";
import type { Io } from "../io.js";

export type Declare = (program: Command, io: Io, finish: (exitCode: number) => void) => void;

/** A command's own words, and those after `--`, which Commander puts among them. */
export function splitAtDashes(words: string[], { args }: Io): [own: string[], command: string[] | undefined] {
  const command = args.includes("--") ? args.slice(args.indexOf("--") + 1) : undefined;
  return [words.slice(0, words.length - (command?.length ?? 0)), command];
}
