import { type Json, parseJsonText } from "./json.js";

const LOOKS_LIKE_PYTHON = /^\s*(?:[[(]\s*)*(?:\{\s*(?:'|-?\d)|'|True\b|False\b|None\b)/;
/** An unclosed string takes the rest of the text, which keeps the search linear. */
const TOKEN = /'[^'\\]*(?:\\.[^'\\]*)*'?|"[^"\\]*(?:\\.[^"\\]*)*"?|True|False|None|, ?\)|[()]|(?<=[{,] ?)-?\d+(?=:)/gs;
const WORDS: Record<string, string> = { True: "true", False: "false", None: "null", "(": "[" };
/** Longer text is rarely a literal, and one long string in it could exhaust the regular expression's stack. */
const MAX_LENGTH = 1_000_000;

/** Parses a dict or list that Python's `repr` wrote. Many frameworks log arguments and results that way. */
export function parsePythonLiteral(text: string): Json | undefined {
  if (text.length > MAX_LENGTH || !/^\s*[[{]/.test(text) || !LOOKS_LIKE_PYTHON.test(text)) return undefined;
  return parseJsonText(text.replace(TOKEN, asJson));
}

function asJson(token: string): string {
  if (token === ")" || token[0] === ",") return "]";
  if (token[0] !== "'" && token[0] !== '"') return WORDS[token] ?? `"${token}"`;
  return `"${token.slice(1, -1).replace(/\\x[\da-f]{2}|\\U[\da-f]{8}|\\.|"/g, unescaped)}"`;
}

function unescaped(piece: string): string {
  if (piece.length <= 2) return piece === '"' ? '\\"' : piece === "\\'" ? "'" : piece;
  const code = Number.parseInt(piece.slice(2), 16);
  return code > 0x10ffff ? piece : JSON.stringify(String.fromCodePoint(code)).slice(1, -1);
}

/** Parses text that is an object or a list, in JSON or as a Python literal. Any other value is returned as it is. */
export function decodeIfStructured<T extends Json | undefined>(value: T): T | Json {
  return typeof value === "string" ? (parseJsonText(value) ?? parsePythonLiteral(value) ?? value) : value;
}
