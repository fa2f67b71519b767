// Turns the bytes of a data file into rows, or says what kind of file it is and how to save it.

import { readFileSync } from "node:fs";
import { fileError, UserError, type Warn } from "../../../core/errors.js";
import { type HeaderTest, parseCsv } from "./csv.js";
import { parseJsonRows } from "./json-rows.js";
import type { Sheet } from "./sheet.js";

const SAVE = 'Save it as "CSV UTF-8", and name that file in cases.';
/** An .xlsx, .ods or .numbers file is a zip archive, and an .xls file is an OLE container. */
const WORKBOOK = /^(?:504b0304|d0cf11e0)/;
const UTF_16: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

export function readBytes(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw fileError(file, error);
  }
}

export function parseSheet(file: string, bytes: Buffer, kindOf: HeaderTest, warn: Warn): Sheet {
  // Git and spreadsheets convert line ends, also inside a cell, which must change neither a task nor its name.
  const text = unfenced(decode(bytes).replace(/\r\n?/g, "\n"));
  if (text.startsWith("version https://git-lfs."))
    throw new UserError('it is a Git LFS pointer, not the data. Run "git lfs pull", or keep the file out of LFS.');
  if (/\.ya?ml$/i.test(file)) throw new UserError("cases takes CSV or JSON Lines. List a YAML suite in suites.");
  const isJson = /\.(?:jsonl?|ndjson)$/i.test(file) || /^\s*\{\s*"/.test(text);
  return isJson ? parseJsonRows(file, text) : parseCsv(file, text, kindOf, warn);
}

/** Text that was pasted from a chat may still have its code fence. The lines stay, so that their numbers do. */
function unfenced(text: string): string {
  return text.startsWith("```") ? text.replace(/^```\w*/, "").replace(/\n```\s*$/, "\n") : text;
}

function decode(bytes: Buffer): string {
  const start = bytes.toString("hex", 0, 4);
  if (WORKBOOK.test(start)) throw new UserError(`it is a workbook or an archive, not text. ${SAVE}`);
  const encoding = UTF_16[start.slice(0, 4)] ?? "utf-8";
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const [before = ""] = new TextDecoder(encoding).decode(bytes).split("\ufffd", 1);
    const cause = "it is not UTF-8 text. A spreadsheet's plain CSV is in a local encoding, such as Windows-1252";
    throw new UserError(`line ${before.split(/\r\n?|\n/).length}: ${cause}. ${SAVE}`);
  }
  if (text.includes("\0")) throw new UserError(`it has zero bytes, as UTF-16 with no byte order mark does. ${SAVE}`);
  return text;
}
