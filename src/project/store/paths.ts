import path, { type PlatformPath } from "node:path";

/** The way from `folder` to `file` with forward slashes, for a file that another system may read. */
export function portablePath(folder: string, file: string, { relative, sep }: PlatformPath = path): string {
  return relative(folder, file).replaceAll(sep, "/");
}
