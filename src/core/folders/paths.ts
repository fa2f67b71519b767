// Finds absolute paths in text, and names the placeholders that stand for folders.

/** If two of these are one folder, it is stored under the earlier name. */
export const FOLDER_NAMES = ["project", "home", "temp", "repository", "cwd"] as const;
export type FolderName = (typeof FOLDER_NAMES)[number];

/** The groups are the folder's name, and a suffix that is there if the path was URL-encoded. */
export const PLACEHOLDER = String.raw`\[agentdiff:(${FOLDER_NAMES.join("|")})(-url)?\]`;
const ANY_PLACEHOLDER = new RegExp(PLACEHOLDER);

/**
 * A path does not start inside another path, a URL or a closing tag. It may follow an escaped line break, a colour
 * code, a one-letter flag, an encoded space or sign, or a scheme such as `file://`.
 */
export const PATH_START = String.raw`(?=[/\\%]|[A-Za-z][:%])(?:(?<![\w\u00c0-\u024f.~/\\<*)\]}%-])|(?<=\\[nrt]|\[[\d;]{0,12}m|\s-[A-Za-z]|%(?:0A|2[027C]|3D)|:(?:\\{0,8}/|%2F){2}|%3A%2F%2F)|(?<=/)(?=%2F))`;
/** A folder's name ends here, so `/app` is found neither in `/application` nor in `/app.py`. */
export const SEGMENT_END = String.raw`(?![\w\u00c0-\u024f@+~-]|\.+[\w-])`;
/** This matches what is left of a path, without the full stop of its sentence. */
export const PATH_REST = String.raw`(?:[^\s"'\x60\\<>|,;:=()[\]{}*?&]{0,4096}(?<!\.))?`;
/** This matches a path that starts with a placeholder, a slash or a drive. */
export const PATH = String.raw`(?:${PLACEHOLDER}|${PATH_START}(?:/|%2F|[A-Za-z]:[\\/]))${PATH_REST}`;
const PATHS = new RegExp(PATH, "g");
const PATHS_WITH_SPACES = new RegExp(String.raw`${PATH}(?:(?: [^\s/"']{1,40}){1,3}(?:/${PATH_REST})?){1,3}`, "g");

export function placeholderOf(name: FolderName, isEncoded = false): string {
  return `[agentdiff:${name}${isEncoded ? "-url" : ""}]`;
}

export function holdsPlaceholder(text: string): boolean {
  return ANY_PLACEHOLDER.test(text);
}

/** Splits a path into the folder that its placeholder names and the rest. A path without one gives undefined. */
export function splitPath(path: string): [name: FolderName, rest: string] | undefined {
  const match = ANY_PLACEHOLDER.exec(path);
  return match?.index === 0 ? [match[1] as FolderName, path.slice(match[0].length)] : undefined;
}

export function pathsIn(text: string): string[] {
  return text.match(PATHS) ?? [];
}

/** A text does not show whether a path ends at a space, so this lists it both ways. */
export function possiblePathsIn(text: string): string[] {
  const paths = pathsIn(text);
  return paths.length ? [...paths, ...(text.match(PATHS_WITH_SPACES) ?? [])] : paths;
}

export function mapPaths(text: string, rewrite: (path: string) => string): string {
  return text.replace(PATHS, (path) => rewrite(path));
}

/** Lists a path and the folders above it, nearest first. */
export function ancestorsOf(path: string): string[] {
  const ends = [...path.matchAll(/(?!^)\/|$/g)].map(({ index }) => index);
  return ends.reverse().map((end) => path.slice(0, end));
}
