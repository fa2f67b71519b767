import { readFileSync } from "node:fs";
import { fileError } from "../model/errors.js";

export function readText(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw fileError(path, error);
  }
}
