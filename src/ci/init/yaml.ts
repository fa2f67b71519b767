import { stringify } from "yaml";
import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";

/** Turns a user's text into one YAML value of a workflow, with quotes if it needs them. */
export function scalar(text: string): string {
  // GitHub expands an expression in any value, whether or not it is quoted.
  if (text.includes("${{"))
    throw new UserError(
      `${showValue(text, 100)} cannot stand in a workflow, since it reads as an expression. Rename it.`,
    );
  const isPlain = /^[\w./][\w./:@-]*$/.test(text) && stringify(text, { version: "1.1" }) === `${text}\n`;
  return isPlain ? text : JSON.stringify(text);
}

/** Joins the lines, each indented by so many spaces. Entries that are not strings are left out. */
export function indented(lines: readonly (string | false | undefined)[], spaces: number): string {
  const present = lines.flatMap((line) => (typeof line === "string" ? line.split("\n") : []));
  return present.map((line) => " ".repeat(spaces) + line).join("\n");
}

/** Returns a line of a script that puts a folder on the PATH of the later steps. */
export function onPath(folder: string): string {
  return `echo "${folder}" >> "$GITHUB_PATH"`;
}
