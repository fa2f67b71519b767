// This module masks secrets that have no name of their own, and are recognised by their position in a command, a table
// or a sentence.

import { type Json, parseJsonText } from "../json.js";
import { jsonProblem } from "../payload.js";
import { decodeIfStructured } from "../python-literal.js";
import { maskInCommands, maskInWords, mayRunProgram } from "./commands.js";
import { maskInProse } from "./prose.js";
import type { MaskSecret } from "./stand-ins.js";
import {
  type ColumnOf,
  rewriteEntries,
  rewriteHtmlTables,
  rewriteInserts,
  rewriteLoneColumns,
  rewritePaired,
  rewritePairs,
  rewriteRows,
  rewriteTables,
} from "./tables.js";

/** Most texts have none of these words, and so need no search for the secrets that they would point to. */
const MAY_NAME =
  /pass|pwd|secret|token|key|auth|cookie|credential|pin|otp|cv[vc]|(?:ion|ty|me|in|fa|or|ry|up|ur).?code|ssn|social|sess|phrase|seed|mnemonic|identified/i;
/** This matches a part of each word in `MAY_NAME`. It has few first letters to look for, so it is four times faster. */
const MAY_NAME_QUICKLY =
  /p(?:ass|wd|in|hrase)|s(?:e(?:cret|ss|ed)|sn|ocial)|k(?:e[yn]|ie)|c(?:ode|v[vc]|redential)|auth|otp|mnemonic|identified/i;
const SHORTEST_STATEMENT = "CVV 123".length;

export function mayHoldUnnamedSecret(text: string): boolean {
  return (
    text.length >= SHORTEST_STATEMENT && ((MAY_NAME_QUICKLY.test(text) && MAY_NAME.test(text)) || mayRunProgram(text))
  );
}

export function maskInText(text: string, columnOf: ColumnOf, mask: MaskSecret): string {
  const inCommands = maskInCommands(text.includes("</t") ? rewriteHtmlTables(text, columnOf) : text, mask);
  const inTables = text.includes("\n")
    ? rewriteLoneColumns(rewriteTables(inCommands, MAY_NAME, columnOf), columnOf)
    : inCommands;
  return maskInProse(rewritePairs(rewriteInserts(inTables, columnOf), columnOf), mask);
}

/**
 * Masks the secrets in a list that is a table's rows, a command's words, or names that alternate with values, as in
 * Node's `rawHeaders`.
 */
export function maskInList(list: Json[], columnOf: ColumnOf, mask: MaskSecret): Json[] {
  if (Array.isArray(list[0])) return rewriteEntries(rewriteRows(list, columnOf), columnOf);
  if (typeof list[0] !== "string") return list;
  const [at, word] = maskInWords(list, mask) ?? [];
  if (at !== undefined) return list.map((item, i) => (i === at ? word! : item));
  if (list.length % 2) return list;
  const paired = list.map((item, i) => {
    const name = i % 2 ? list[i - 1] : undefined;
    const isPair = typeof name === "string" && typeof item === "string" && MAY_NAME.test(name);
    return isPair ? rewritePaired(name, item, columnOf) : item;
  });
  return paired.some((item, i) => item !== list[i]) ? paired : list;
}

/** Parses text that is an encoded list or a JSON string. A table in one has escaped line breaks until it is parsed. */
export function listOrTextIn(text: string): Json | undefined {
  const isString = text[0] === '"';
  const list = isString ? parseJsonText(`[${text}]`) : decodeIfStructured(text);
  if (!Array.isArray(list) || jsonProblem(list)) return undefined;
  return !isString ? list : list.length === 1 ? list[0] : undefined;
}
