import { readFileSync } from "node:fs";
import { fileError } from "../../core/errors.js";

/** With LF line ends, so that what a checkout does to them changes no input. */
export function readText(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    throw fileError(path, error);
  }
}
