// Reads the text of a CSV cell as the value that its key takes. No type is guessed, so 007 and 1.50 stay as they are.

import * as z from "zod";
import { showValue } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { type Json, parseJsonText } from "../../../core/json.js";
import { expectationsSchema } from "../../../core/schemas/expectations.js";
import { scenarioSchema } from "../../../core/schemas/settings.js";

type ReadCell = (text: string) => Json | undefined;

/** A text such as "[1]" or "[sic]" is no list, so only a quote after the bracket makes one. */
const LIST_OF_TEXTS = /^\[\s*(?:["'\u2018\u201c]|\]$)/;
const BOOLEANS: Record<string, boolean> = { true: true, yes: true, 1: true, false: false, no: false, 0: false };
const FORMULA_ERROR = /^#(?:N\/A|NAME\?|(?:REF|VALUE|NUM|NULL|SPILL|ERROR|DIV\/0)!)$/;

const READERS: [keys: string[], ReadCell][] = [
  [["input", "exact_match", "regex", "mode"], String],
  [["judge"], (text) => (/^\{\s*"/.test(text) ? json(text) : text)],
  [
    ["output_contains", "contains", "output_contains_any", "contains_any"],
    (text) => (LIST_OF_TEXTS.test(text) ? json(text) : text),
  ],
  [["tags", "watch", "expected_agents", "handoff_preserves"], words],
  [["forbidden_tools"], tools],
  [["tool_calls", "forbidden_calls"], calls],
  [["replies", "steps", "step_expectations"], (text) => [json(text) ?? []].flat()],
  [["turns"], turns],
  [["max_cost"], (text) => number(text.replace(/^\$\s*(?=\S)/, ""))],
  [["expected"], expectations],
];

/** Gives nothing for an empty list, which is how an export spells an empty cell. */
export function cellValue(path: readonly string[], text: string): Json | undefined {
  const [table, field] = path;
  if (field !== undefined && table !== "expected")
    return table === "user" && ["max_turns", "temperature", "timeout"].includes(field) ? number(text) : text;
  const key = field ?? table!;
  return (READERS.find(([keys]) => keys.includes(key))?.[1] ?? readerByType(key))(text);
}

function readerByType(key: string): ReadCell {
  const shape: Record<string, z.ZodOptional> = { ...scenarioSchema.shape, ...expectationsSchema.shape };
  const schema = shape[key]?.unwrap();
  return schema instanceof z.ZodNumber ? number : schema instanceof z.ZodBoolean ? boolean : json;
}

/** A formula that failed leaves its error as the cell's text, which would become the task or the expectation. */
export function refuseFormulaError(text: string): void {
  if (FORMULA_ERROR.test(text)) throw new UserError(`is ${text}, the error of a formula. Mend the cell.`);
}

function json(text: string): Json | undefined {
  const value = parseJsonText(text);
  if (value !== undefined) return Array.isArray(value) && !value.length ? undefined : value;
  const fix = /[\u2018\u201c']/.test(text)
    ? "Use straight double quotes."
    : 'Write it as in ["a", "b"] or [{"tool": "refund"}], with each quote doubled inside a quoted cell.';
  throw new UserError(`is ${showValue(text)}, which is not a JSON list or object. ${fix}`);
}

function words(text: string): Json | undefined {
  return text.startsWith("[") ? json(text) : text.split(/\s*[,;|\n]\s*/).filter(Boolean);
}

/** A cell such as `refund(amount=20)` or `bash curl` would be the name of no tool, and so would forbid nothing. */
function tools(text: string): Json | undefined {
  const names = words(text);
  const odd = text.startsWith("[") ? undefined : (names as string[]).find((name) => /[\s({"=]/.test(name));
  if (odd === undefined) return names;
  throw new UserError(
    `has ${showValue(odd)}, which is no plain name of a tool. Put commas between names, or use JSON.`,
  );
}

function calls(text: string): Json | undefined {
  const value = text.startsWith("{") ? json(text) : tools(text);
  return value && [value].flat().map((call) => (typeof call === "string" ? { tool: call } : call));
}

function turns(text: string): Json | undefined {
  if (LIST_OF_TEXTS.test(text) || /^\[\s*\{/.test(text)) return json(text);
  if (!text.includes("\n")) return [text];
  throw new UserError('has several lines, which may be one turn or more. Write ["...", "..."], or use Turn 1, Turn 2.');
}

/** A comma may be a decimal one. Before three digits, either mark may also group thousands. */
function number(text: string): number {
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(text))
    throw new UserError(`is ${text}, whose mark may be a decimal one or not. Write it with no mark between thousands.`);
  if (/^\d{1,3}(?:\s\d{3})+$/.test(text)) return Number(text.replace(/\s/g, ""));
  if (/^(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?$/i.test(text)) return Number(text.replace(",", "."));
  throw new UserError(`is ${showValue(text)}. It must be a plain number, such as 2000 or 0.05.`);
}

function boolean(text: string): boolean {
  if (Object.hasOwn(BOOLEANS, text.toLowerCase())) return BOOLEANS[text.toLowerCase()]!;
  throw new UserError(`is ${showValue(text)}. It must be true or false.`);
}

function expectations(text: string): Json | undefined {
  if (text.startsWith("{")) return json(text);
  throw new UserError("does not say how to compare. Name it output_contains, exact_match or judge.");
}
