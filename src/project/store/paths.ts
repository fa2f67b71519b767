import path, { type PlatformPath } from "node:path";

/** Returns the relative path with forward slashes, so that it can be stored and then read on another system. */
export function portablePath(folder: string, file: string, { relative, sep }: PlatformPath = path): string {
  return relative(folder, file).replaceAll(sep, "/");
}
