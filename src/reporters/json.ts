import { isObject, stringifyJson } from "../core/json.js";
import { printable } from "./safe-text.js";

/** Each field of these objects takes a line of its own. */
const NESTED = ["first_divergence", "leading_divergence", "groups"];

/**
 * Yields a report as JSON in pieces, since a long run's report is more than one string can hold. Each item of a list
 * takes one line, which keeps it readable and easy to grep.
 */
export function* renderJson(report: object): Generator<string> {
  yield* objectPieces(report, "");
  yield "\n";
}

function* objectPieces(object: object, indent: string): Generator<string> {
  let separator = "{";
  for (const [key, value] of Object.entries(object)) {
    if (value === undefined) continue;
    yield `${separator}\n${indent}  ${JSON.stringify(key)}: `;
    separator = ",";
    if (NESTED.includes(key) && isObject(value)) yield* objectPieces(value, `${indent}  `);
    else if (Array.isArray(value) && value.length) yield* listPieces(value, `${indent}  `, key === "scenarios");
    else yield printable(stringifyJson(value));
  }
  yield `\n${indent}}`;
}

function* listPieces(items: readonly object[], indent: string, areReports: boolean): Generator<string> {
  for (const [i, item] of items.entries()) {
    yield `${i ? "," : "["}\n${indent}  `;
    if (areReports && isObject(item)) yield* objectPieces(item, `${indent}  `);
    else yield printable(stringifyJson(item));
  }
  yield `\n${indent}]`;
}
