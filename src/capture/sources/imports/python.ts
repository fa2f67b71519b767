// Finds the project's files that Python code imports. It tries every folder that may be on the module path, since a
// file too many is only watched in vain.
import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { foldersUp, isFile, type ProjectFiles, sourcesUnder } from "../project-files.js";

const IMPORT = /(?:^|[:;])[ \t]*(?:from[ \t]+([\p{L}\p{N}_.]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|[^\n;]+)/gmu;
const IMPORT_CALL = /\b(?:import_module|__import__|run_module)\(\s*(?:(f?)["']([\w.]*)(["']\s*[,)])?)?/g;
const PATH_LOADER = /\b(?:spec_from_file_location|run_path|iter_modules|walk_packages)\(/;

export class PythonImports {
  private readonly folders: Set<string>;

  /** `modulePath` holds the folders that are known to be on the module path. */
  constructor(
    private readonly project: ProjectFiles,
    modulePath: readonly string[],
  ) {
    this.folders = new Set([project.cwd, ...modulePath]);
  }

  /** Takes note of the folders that a file puts on `sys.path`. */
  learnFolders(text: string, file: string): void {
    for (const [, call] of text.matchAll(/\bsys\.path\.(?:insert|append)\((.*)/g)) {
      const parts = [...call!.matchAll(/["']([^"']+)["']/g)].map(([, part]) => part!);
      // The expression may climb any number of folders before it adds these.
      for (const folder of foldersUp(dirname(file))) this.folders.add(resolve(folder, ...parts));
    }
  }

  in(code: string, importer: string): string[] {
    const statements = code.replaceAll("\\\n", " ").replace(/^([^"'#\n]*)#.*/gm, "$1");
    const modules = [...statements.matchAll(IMPORT)].flatMap(([, from, list]) => {
      const names = list!.split(",").flatMap((item) => /[\p{L}_][\p{L}\p{N}_.]*/u.exec(item)?.[0] ?? []);
      return from ? [from, ...names.map((name) => `${from.replace(/[^.]$/, "$&.")}${name}`)] : names;
    });
    const computed = [...code.matchAll(IMPORT_CALL)].flatMap(([, , name = "", isWhole]) => {
      if (isWhole) return this.filesOf(name, importer);
      // The name is worked out, so any module of the package with which it begins may be meant.
      const parent = name.replace(/\.?\w*$/, "");
      return this.under(parent ? this.placesOf(parent, importer).map((places) => places.at(-1)!) : [dirname(importer)]);
    });
    const loaded = PATH_LOADER.test(code) ? this.under([dirname(importer)]) : [];
    return [...modules.flatMap((name) => this.filesOf(name, importer)), ...computed, ...loaded];
  }

  /** Lists a module's file, and the `__init__.py` of each package above it. */
  filesOf(module: string, importer: string): string[] {
    if (/^agentdiff_(?:sdk|pytest)\b/.test(module)) return [];
    return this.placesOf(module, importer).flatMap((places) =>
      places
        .flatMap((place) => [`${place}.py`, join(place, "__init__.py")])
        .filter(hasExactName)
        .flatMap(
          (path) => this.project.own(path, module.startsWith(".") || dirname(places[0]!) === dirname(importer)) ?? [],
        ),
    );
  }

  /** For each folder on the module path, this gives where `a`, `a.b` and `a.b.c` would lie, without an extension. */
  private placesOf(module: string, importer: string): string[][] {
    const [, dots, rest] = /^(\.*)(.*)/.exec(module)!;
    const names = rest!.split(".").filter(Boolean);
    const above = foldersUp(dirname(importer));
    const placesIn = (folder: string): string[] => names.map((_, i) => join(folder, ...names.slice(0, i + 1)));
    if (dots) return above.slice(dots.length - 1, dots.length).map((folder) => (rest ? placesIn(folder) : [folder]));
    const homes = [...above, ...this.folders, ...this.project.pythonProjectFolders()];
    return [...new Set(homes.flatMap((folder) => [folder, join(folder, "src")]))].map(placesIn);
  }

  private under(folders: readonly string[]): string[] {
    const inside = folders.filter((folder) => this.project.has(folder));
    return inside.flatMap((folder) => sourcesUnder(folder, ["py"])).flatMap((path) => this.project.own(path) ?? []);
  }
}

/** On a file system that ignores case, `from shop import Payments` would find payments.py on some machines only. */
function hasExactName(path: string): boolean {
  const isListed = (one: string): boolean => readdirSync(dirname(one)).includes(basename(one));
  return isFile(path) && isListed(basename(path) === "__init__.py" ? dirname(path) : path);
}
