import type { Command } from "commander";
import type { Packs } from "../../project/packs.js";
import type { Alias } from "../aliases.js";
import type { Io } from "../io.js";

export type Declare = (program: Command, io: Io, finish: (exitCode: number) => void) => void;

/** What the `declare.ts` of an extra exports. */
export interface Extra {
  declare: Declare;
  aliases?: Alias[];
  loadPacks?(): Promise<Packs>;
}

/** Separates a command's own words from those after `--`, which Commander puts into the same list. */
export function splitAtDashes(words: string[], { args }: Io): [own: string[], command: string[] | undefined] {
  const command = args.includes("--") ? args.slice(args.indexOf("--") + 1) : undefined;
  return [words.slice(0, words.length - (command?.length ?? 0)), command];
}
