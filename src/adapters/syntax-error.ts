import { printParseErrorCode, visit } from "jsonc-parser";
import { showValue } from "../core/display.js";
import { UserError } from "../core/errors.js";
import { MAX_DEPTH } from "../core/limits.js";

const FIXES: Record<string, string> = {
  CommaExpected: "A comma is missing before it.",
  ColonExpected: "A colon is missing before it.",
  EndOfFileExpected: "Keep one JSON value in a file, or one on each line.",
  InvalidCharacter: "Write line breaks and tabs inside a string as \\n and \\t.",
  InvalidCommentToken: "Remove the comment.",
  InvalidEscapeCharacter: "Write a backslash inside a string as \\\\.",
  PropertyNameExpected: "A key in double quotes belongs here. Check for a comma too many.",
  UnexpectedEndOfString: "Close the string, and write line breaks inside it as \\n.",
  ValueExpected: "A value belongs here. Check for a comma too many.",
};

interface SyntaxProblem {
  offset: number;
  length: number;
  kind: string;
}

/** Builds an error that says where `text` stops being JSON, which `JSON.parse` does not always say. */
export function syntaxError(text: string, firstLine = 1): UserError {
  const { offset, length, kind } = firstProblem(text);
  const lineStart = offset ? text.lastIndexOf("\n", offset - 1) + 1 : 0;
  let line = firstLine;
  for (let at = text.indexOf("\n"); at !== -1 && at < lineStart; at = text.indexOf("\n", at + 1)) line++;
  const place = `line ${line}, column ${offset - lineStart + 1}`;
  const ahead = text.slice(offset, offset + 24).split("\n")[0]!;
  const oddNumber = /^(?:NaN|-?Infinity)/.exec(ahead);

  let problem = `this is not valid JSON at ${showValue(ahead)}. ${FIXES[kind] ?? "Write the file with a JSON library."}`;
  if (kind === "TooDeep")
    problem = `the nesting is more than ${MAX_DEPTH} levels deep, which is the limit. Flatten it.`;
  else if (oddNumber) problem = `${oddNumber[0]} is not valid JSON. Write null or a string in its place.`;
  else if (
    offset + length >= text.trimEnd().length &&
    !/^[\]}]/.test(ahead) &&
    offset > 0 &&
    kind !== "EndOfFileExpected"
  ) {
    problem = "the JSON is cut off. Check that the program that wrote it finished, and export it again.";
  }
  return new UserError(`${place}: ${problem}`);
}

function firstProblem(text: string): SyntaxProblem {
  let first: SyntaxProblem = { offset: 0, length: 0, kind: "" };
  let depth = 0;
  const stop = (found: SyntaxProblem): never => {
    first = found;
    throw found;
  };
  const enter = (offset: number): void => {
    // The visitor recurses, so its depth is limited. The limit is doubled to allow for the levels around a payload.
    if (++depth > 2 * MAX_DEPTH) stop({ offset, length: 1, kind: "TooDeep" });
  };
  const leave = (): void => void depth--;
  try {
    visit(
      text,
      {
        onObjectBegin: enter,
        onArrayBegin: enter,
        onObjectEnd: leave,
        onArrayEnd: leave,
        onError: (code, offset, length) => stop({ offset, length, kind: printParseErrorCode(code) }),
      },
      { disallowComments: true },
    );
  } catch (thrown) {
    if (thrown !== first) throw thrown;
  }
  return first;
}
