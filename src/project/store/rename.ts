// Moves a baseline and its cassette to another scenario's name. Both new files are written before the old ones are
// deleted, so a kill loses nothing, and the same move can be made again.
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { visit } from "jsonc-parser";
import { NO_FILE, stampOf } from "../../adapters/stamp.js";
import { fileError, UserError } from "../../core/errors.js";
import { refuseIfReplaced } from "./baselines.js";
import { cassettePathOf } from "./folders.js";
import { writeWholeSync } from "./write.js";

/**
 * Matches the JSON paths at which a baseline names its scenario. A run's `agent_name` is that name too, unless `--name`
 * gave it another.
 */
const NAME_PATH = /^(?:scenario|(?:runs\.\d+\.)?agent_name)$/;

interface Move {
  from: string;
  to: string;
  text: string;
  stamp: string;
  /** Whether the two paths are one file, as `Refund` and `refund` are on macOS and Windows. */
  isSameFile: boolean;
}

/**
 * Reads the files, and throws if a move would overwrite one. The cassette moves first, so that no command finds the new
 * baseline without it.
 */
export function planMoves([from, to]: [string, string], [oldName, newName]: [string, string]): Move[] {
  const baseline = moveOf(from, to, (text) => withName(text, oldName, newName));
  const [oldCassette, newCassette] = [cassettePathOf(from), cassettePathOf(to)];
  if (existsSync(oldCassette)) return [moveOf(oldCassette, newCassette, (text) => text), baseline];
  // If the new baseline exists too, this cassette is from an interrupted move, and is not in the way.
  if (existsSync(newCassette) && !existsSync(to)) throw alreadyExistsError(newCassette);
  return [baseline];
}

export function makeMoves(moves: readonly Move[]): void {
  for (const { from, to, text, stamp, isSameFile } of moves) {
    if (isSameFile) writeWholeSync(from, [text], () => refuseIfReplaced(from, stamp));
    else if (!existsSync(to) || textOf(to) !== text) writeWholeSync(to, [text], () => refuseIfReplaced(to, NO_FILE));
  }
  for (const { from, stamp, isSameFile } of moves) if (!isSameFile) refuseIfReplaced(from, stamp);
  for (const { from, to, isSameFile } of moves) {
    try {
      if (isSameFile) renameSync(from, to);
      else rmSync(from);
    } catch (error) {
      throw fileError(from, error);
    }
  }
}

function moveOf(from: string, to: string, rewrite: (text: string) => string): Move {
  const stamp = stampOf(from);
  const text = rewrite(textOf(from));
  const isSameFile = stampOf(to) === stamp;
  // If both names are in the folder and lead to one file, one is a link. Deleting the old name could then lose the
  // content.
  const isLink = isSameFile && [from, to].every((path) => readdirSync(dirname(to)).includes(basename(path)));
  if (isLink || (!isSameFile && existsSync(to) && textOf(to) !== text)) throw alreadyExistsError(to);
  return { from, to, text, stamp, isSameFile };
}

function alreadyExistsError(path: string): UserError {
  return new UserError(`${path} is there already, and rename overwrites nothing. Delete the one that you do not want.`);
}

/** The line ends and any byte-order mark are kept, so that git recognises the file as moved. */
function textOf(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    throw fileError(path, error);
  }
}

/**
 * Only the names are replaced in the text. Serialising the runs again would change the date, the layout and long
 * numbers.
 */
function withName(text: string, oldName: string, newName: string): string {
  const pieces: string[] = [];
  let end = 0;
  visit(text, {
    onLiteralValue(value, offset, length, _line, _column, pathOf) {
      if (typeof value !== "string" || value.normalize() !== oldName.normalize()) return;
      if (!NAME_PATH.test(pathOf().join("."))) return;
      pieces.push(text.slice(end, offset), JSON.stringify(newName));
      end = offset + length;
    },
  });
  return pieces.join("") + text.slice(end);
}
