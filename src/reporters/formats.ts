import { showValue } from "../core/display.js";
import { suggestion, UserError } from "../core/errors.js";

const FORMATS = ["terminal", "json", "markdown", "pr", "junit", "html"] as const;
export type Format = (typeof FORMATS)[number];

const ALIASES = new Map<string, Format>([
  ["text", "terminal"],
  ["pretty", "terminal"],
  ["md", "markdown"],
]);

export function parseFormat(name: string): Format {
  const word = name.trim().toLowerCase();
  const format = FORMATS.find((known) => known === word) ?? ALIASES.get(word);
  if (format) return format;
  throw new UserError(`There is no report format named ${showValue(name)}.${suggestion(word, FORMATS)}`);
}
