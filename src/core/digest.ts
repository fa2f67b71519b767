import { createHash } from "node:crypto";
import { stringifyJson } from "./json.js";

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Returns the start of the SHA-256 of a value's JSON. The order of the value's keys affects the result. */
export function digestOf(value: unknown, length = 16): string {
  return sha256(stringifyJson(value)).slice(0, length);
}
