// Says where a test's baselines and cassette are kept.
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { digestOf } from "../../core/digest.js";
import { fileStemFor, kindOf } from "../../project/store/folders.js";

const ENDING = ".cassette.json";
/** File systems allow 255 bytes in a name, and an atomic write uses a longer name for its temporary file. */
export const LONGEST_NAME_BYTES = 200;
/** A character takes four bytes at most. */
const KEPT_CHARACTERS = 40;

export function folderOf(testFile: string): string {
  return join(dirname(testFile), "__trajectories__", basename(testFile));
}

/** A test that has no baseline may have a name of any length, so a long one is cut. */
export function cassettePathFor(testFile: string, name: string): string {
  const isShort = Buffer.byteLength(fileStemFor(name)) <= LONGEST_NAME_BYTES;
  const stem = isShort ? name : `${[...name].slice(0, KEPT_CHARACTERS).join("")} ${digestOf(name).slice(-12)}`;
  return join(folderOf(testFile), fileStemFor(stem) + ENDING);
}

export function cassettesOf(testFile: string): string[] {
  const folder = folderOf(testFile);
  const names = kindOf(folder) === "folder" ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(ENDING)).map((name) => join(folder, name));
}
