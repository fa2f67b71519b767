// Finds the project's files that JavaScript or TypeScript code imports. A pattern finds the imports, since it works on
// any syntax, and a match in a comment only watches a file too many.
import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createPathsMatcher, getTsconfig } from "get-tsconfig";
import { moduleResolve } from "import-meta-resolve";
import { objectOf, textOf } from "../../../adapters/fields.js";
import { type JsonObject, parseJsonText } from "../../../core/json.js";
import { foldersUp, isFile, type ProjectFiles, readSource, sourcesUnder } from "../project-files.js";

const EXTENSIONS = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];
const IMPORT =
  /\b(?:from|import|(?:import|require)\s*\(\s*(?:\/\*.*?\*\/\s*)?(?:new URL\()?)\s*(["'`])([^"'`\n]+)\1(?!\s*\+)/g;
/** This matches an import of a path that is worked out, and takes the folder with which that path begins, if any. */
const COMPUTED_IMPORT =
  /(?<![\w$.])(?:import|require)\((?!\s*(?:\/\*.*?\*\/\s*)?(?:new URL\()?(?:\)|(["'`])[^"'`$\n]*\1\s*[,)]))\s*(?:["'`](\.[^"'`$\n]*\/))?/g;

export function javascriptImports(code: string, importer: string, project: ProjectFiles): string[] {
  const named = [...code.matchAll(IMPORT)].flatMap(([, , specifier]) => resolveImport(specifier!, importer, project));
  const computed = [...code.matchAll(COMPUTED_IMPORT)].flatMap(([, , folder = "."]) =>
    sourcesUnder(resolve(dirname(importer), folder), EXTENSIONS).flatMap((path) => project.own(path, true) ?? []),
  );
  return [...named, ...computed];
}

function resolveImport(specifier: string, importer: string, project: ProjectFiles): string[] {
  const own = (paths: readonly string[], isRelative = false): string[] =>
    paths.flatMap(modulesAt).flatMap((path) => project.own(path, isRelative) ?? []);
  if (specifier.startsWith(".")) return own([resolve(dirname(importer), specifier.replace(/\?.*/, ""))], true);
  if (isAbsolute(specifier)) return own([specifier]);
  if (/^(?:node:|agentdiff(?:\/|$))/.test(specifier)) return [];
  return own([...aliasedPaths(specifier, importer), ...packagePaths(specifier, importer, project)]);
}

/** Lists the files that a path may stand for. A `.js` may be the `.ts` beside it, and loaders differ in which wins. */
export function modulesAt(path: string): string[] {
  const withExtensions = (stem: string): string[] => EXTENSIONS.map((extension) => `${stem}.${extension}`);
  const typed = path.replace(/\.([cm]?)jsx?$/, ".$1ts");
  const files = [path, typed, `${typed}x`, ...withExtensions(path), `${path}.json`].filter(isFile);
  if (files.length) return [...new Set(files)];
  const main = textOf(manifestIn(path).main);
  return [
    ...(main ? [join(path, main), ...withExtensions(join(path, main))] : []),
    ...withExtensions(join(path, "index")),
  ].filter(isFile);
}

export function manifestIn(folder: string): JsonObject {
  return objectOf(parseJsonText(readSource(join(folder, "package.json")) ?? ""));
}

/** Gives the real folder of the installed package that code in `folder` gets by this name. */
export function installedPackage(name: string, folder: string): string | undefined {
  const found = foldersUp(folder)
    .map((above) => join(above, "node_modules", name))
    .find(existsSync);
  return found && realpathSync(found);
}

const tsconfigs = new Map<string, unknown>();

function aliasedPaths(specifier: string, importer: string): string[] {
  try {
    const config = ["tsconfig.json", "jsconfig.json"].map((name) => getTsconfig(dirname(importer), name, tsconfigs));
    return config.flatMap((one) => (one && createPathsMatcher(one)?.(specifier)) ?? []);
  } catch {
    // The agent's loader cannot have used a config that is broken.
    return [];
  }
}

/** Resolves `#name`, the importer's own package, and a package that a workspace links to the project's own folder. */
function packagePaths(specifier: string, importer: string, project: ProjectFiles): string[] {
  const [, name = "", rest = ""] = /^((?:@[^/]+\/)?[^/]+)(.*)/.exec(specifier) ?? [];
  const folder = installedPackage(name, dirname(importer));
  if (folder?.split(/[\\/]/).includes("node_modules") && !project.has(folder)) return [];
  // Without `exports`, a path in a package is resolved as a relative one is.
  if (folder && !manifestIn(folder).exports) return [join(folder, rest)];
  return ["import", "require"].flatMap((condition) => {
    try {
      return fileURLToPath(moduleResolve(specifier, pathToFileURL(importer), new Set(["node", condition])));
    } catch (error) {
      // The error names a missing `.js`, which may stand for a `.ts`.
      const { url } = error as { url?: string };
      return url?.startsWith("file:") ? fileURLToPath(url) : [];
    }
  });
}
