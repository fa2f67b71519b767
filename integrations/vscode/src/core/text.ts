// Names and messages come from the project and its agent, so the editor must show them as plain text.
import { UserError } from "../../../../src/core/errors.js";
import { printable } from "../../../../src/reporters/safe-text.js";

/** Escapes text for a label or a notification, where `[a](command:b)` would be a link and `$(c)` an icon. */
export function escapeLabel(text: string): string {
  return printable(text).replace(/(?<=[\]$])\(/g, "\u200a(");
}

/** Escapes lines for a test's message or for its output, which the editor shows in a terminal. */
export function plainLines(lines: readonly string[], lineBreak = "\n"): string {
  return lines.map(printable).join(lineBreak);
}

export function errorLines(error: unknown): string[] {
  return error instanceof UserError ? [error.message, ...error.details] : [String(error)];
}
