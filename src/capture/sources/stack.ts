import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import type { Place } from "./code-reader.js";

const FRAME = /^\s*at (?:async )?(?:.*? \()??((?:file:|node:|\/|[A-Za-z]:[\\/]|\\\\).*?):(\d+):\d+\)?$/;
const LOADER = /^node:internal\/modules\/|[\\/]node_modules[\\/](?:jiti|vite|vite-node|jest-runtime)[\\/]/;

/** Reads a JavaScript stack up to the loader of the module. What lies beyond that differs from loader to loader. */
export function placesInStack(stack: string): Place[] {
  const places: Place[] = [];
  // A class's field is set up before its constructor's first line, so that frame names no call.
  for (const frame of stack.replace(/(<instance_members_initializer>.*)\n\s*at new .*/g, "$1").split("\n")) {
    const [, where, line] = FRAME.exec(frame) ?? [];
    if (!where) continue;
    if (LOADER.test(where)) break;
    const file = where.startsWith("file:///") ? fileURLToPath(where) : where;
    if (isAbsolute(file)) places.push({ file, line: Number(line) });
  }
  return places;
}
