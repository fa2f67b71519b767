import { stringify } from "yaml";
import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";

/** Users' text as one value of a workflow. */
export function scalar(text: string): string {
  // GitHub expands these in any value, quoted or not.
  if (text.includes("${{"))
    throw new UserError(
      `${showValue(text, 100)} cannot stand in a workflow, since it reads as an expression. Rename it.`,
    );
  const isPlain = /^[\w./][\w./:@-]*$/.test(text) && stringify(text, { version: "1.1" }) === `${text}\n`;
  return isPlain ? text : JSON.stringify(text);
}

/** The lines that are there, each moved in by so many spaces. */
export function indented(lines: readonly (string | false | undefined)[], spaces: number): string {
  const present = lines.flatMap((line) => (typeof line === "string" ? line.split("\n") : []));
  return present.map((line) => " ".repeat(spaces) + line).join("\n");
}

/** A line of a script that lets the later steps find a folder's programs. */
export function onPath(folder: string): string {
  return `echo "${folder}" >> "$GITHUB_PATH"`;
}
