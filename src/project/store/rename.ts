// Moves a baseline and its cassette to another scenario's name. The new pair is whole before the old one goes, so after a
// kill nothing is lost, and the same move can be made again.
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { visit } from "jsonc-parser";
import { NO_FILE, stampOf } from "../../adapters/stamp.js";
import { fileError, UserError } from "../../core/errors.js";
import { refuseIfReplaced } from "./baselines.js";
import { cassettePathOf } from "./folders.js";
import { writeWholeNow } from "./write.js";

/** Where a baseline names its scenario. A run goes by that name unless `--name` gave it another. */
const NAME_PLACE = /^(?:scenario|(?:runs\.\d+\.)?agent_name)$/;

interface Move {
  from: string;
  to: string;
  text: string;
  stamp: string;
  /** Whether the two paths are one file, as `Refund` and `refund` are on macOS and Windows. */
  isSameFile: boolean;
}

/** Reads the files, and refuses to overwrite any. The cassette comes first, since a baseline is what others look for. */
export function planMoves([from, to]: [string, string], [oldName, newName]: [string, string]): Move[] {
  const baseline = moveOf(from, to, (text) => withName(text, oldName, newName));
  const [oldCassette, newCassette] = [cassettePathOf(from), cassettePathOf(to)];
  if (existsSync(oldCassette)) return [moveOf(oldCassette, newCassette, (text) => text), baseline];
  // Beside a baseline that has been copied, it is the cassette of a move that was cut short.
  if (existsSync(newCassette) && !existsSync(to)) throw inTheWay(newCassette);
  return [baseline];
}

export function makeMoves(moves: readonly Move[]): void {
  for (const { from, to, text, stamp, isSameFile } of moves) {
    if (isSameFile) writeWholeNow(from, [text], () => refuseIfReplaced(from, stamp));
    else if (!existsSync(to) || textOf(to) !== text) writeWholeNow(to, [text], () => refuseIfReplaced(to, NO_FILE));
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
  // Two entries of the folder that lead to one file are a link, which deleting the old one could leave empty.
  const entries = readdirSync(dirname(to));
  const isLink = isSameFile && [from, to].every((path) => entries.includes(basename(path)));
  if (isLink || (!isSameFile && existsSync(to) && textOf(to) !== text)) throw inTheWay(to);
  return { from, to, text, stamp, isSameFile };
}

function inTheWay(path: string): UserError {
  return new UserError(`${path} is there already, and rename overwrites nothing. Delete the one that you do not want.`);
}

/** The line ends and any byte-order mark stay, so that git sees a file that has moved. */
function textOf(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    throw fileError(path, error);
  }
}

/** Only the names are replaced in the text. Writing the runs anew would change the date, the layout and long numbers. */
function withName(text: string, oldName: string, newName: string): string {
  const pieces: string[] = [];
  let end = 0;
  visit(text, {
    onLiteralValue(value, offset, length, _line, _column, pathOf) {
      if (typeof value !== "string" || value.normalize() !== oldName.normalize()) return;
      if (!NAME_PLACE.test(pathOf().join("."))) return;
      pieces.push(text.slice(end, offset), JSON.stringify(newName));
      end = offset + length;
    },
  });
  return pieces.join("") + text.slice(end);
}
