// Prints the answer to one press of Tab. The first line is `words`, `files` or `folders`, and the shell lists files and
// folders itself. The words follow, one on each line, in the form that the shell's script takes. Users keep saved
// copies of the scripts, so this format must not change.
import type { Command } from "commander";
import { printable } from "../../reporters/safe-text.js";
import { EXIT, type Io, print } from "../io.js";
import { quoteForBash, readBashLine } from "./bash-words.js";
import { type Offer, offerFor } from "./offer.js";
import type { Shell } from "./scripts.js";

/**
 * From zsh and fish, `args` are the words between `agentdiff` and the cursor. From bash, they are the line up to the
 * cursor, and the end of it that bash will replace.
 */
export async function printAnswer(program: Command, shell: Shell, args: string[], io: Io): Promise<number> {
  const words = shell === "bash" ? readBashLine(args[0] ?? "").words.slice(1) : args;
  const typed = words.at(-1) ?? "";
  const found = await offerFor(program, words.slice(0, -1), typed, io.env.HOME);
  // A control character in a name would break the lines, or reach the terminal.
  const candidates = found.candidates.filter(({ word }) => word && printable(word) === word);
  const offer = { ...found, candidates };
  const lines = shell === "bash" ? bashLines(offer, typed, args) : shell === "zsh" ? zshLines(offer) : fishLines(offer);
  await print(
    io,
    [offer.kind, ...lines].map((line) => `${line}\n`),
  );
  return EXIT.pass;
}

/** Bash inserts a line as it is, and replaces only what follows an open quote, a `=` or a `:`. */
function bashLines({ prefix, candidates }: Offer, typed: string, [line = "", replaced = ""]: string[]): string[] {
  const { words, quote } = readBashLine(line.slice(0, line.length - replaced.length));
  return candidates
    .map(({ word }) => prefix + word)
    .filter((word) => word.startsWith(typed))
    .map((word) => quoteForBash(word.slice(words.at(-1)!.length), quote));
}

function zshLines({ prefix, candidates }: Offer): string[] {
  const escaped = (text: string): string => printable(text).replace(/[\\:]/g, "\\$&");
  return [
    printable(prefix),
    ...candidates.map(({ word, description }) => escaped(word) + (description ? `:${escaped(description)}` : "")),
  ];
}

function fishLines({ prefix, candidates }: Offer): string[] {
  return candidates.map(({ word, description = "" }) => `${printable(prefix)}${word}\t${printable(description)}`);
}
