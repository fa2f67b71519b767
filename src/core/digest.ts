import { createHash } from "node:crypto";
import { stringifyJson } from "./json.js";

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Enough of a value's hash to tell it from others. The order of its keys counts. */
export function digestOf(value: unknown, length = 16): string {
  return sha256(stringifyJson(value)).slice(0, length);
}
