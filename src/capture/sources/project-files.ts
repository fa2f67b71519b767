// Tells the project's own source files from installed ones, and reads them alike on every machine.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { repositoryAt } from "../../project/git/checkout.js";
import { pathWithin } from "../../project/git/repository.js";
import { packageFile } from "../../project/store/package.js";
import { portablePath } from "../../project/store/paths.js";

const INSTALLED = /(?:^|\/)(?:node_modules|site-packages|dist-packages|lib\/python\d[\d.]*)\//;
/** A search of a folder leaves these out, since they are not written by hand or differ between machines. */
const GENERATED_FOLDERS = "**/{node_modules,site-packages,__pycache__,venv,env,dist,build,target,vendor,coverage}/**";

export function isJavaScript(path: string): boolean {
  return /\.[cm]?[jt]sx?$/i.test(path);
}

export function isPython(path: string): boolean {
  return /\.py$/i.test(path);
}

/** A word of a command may be any text, for which `statSync` has several errors. */
export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** Follows the links in a folder's path, unless the folder is gone. */
export function realFolder(folder: string): string {
  return existsSync(folder) ? realpathSync(folder) : resolve(folder);
}

/** Lists a folder and all those above it. */
export function foldersUp(folder: string): string[] {
  return folder === dirname(folder) ? [folder] : [folder, ...foldersUp(dirname(folder))];
}

/** Reads a file without its line ends' spelling, which git may convert. A binary or unreadable file gives nothing. */
export function readSource(path: string): string | undefined {
  try {
    const text = isFile(path) ? readFileSync(path, "utf8") : undefined;
    return text?.includes("\0") ? undefined : text?.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  } catch {
    return undefined;
  }
}

/** Lists the files in and below a folder that have one of the extensions. */
export function sourcesUnder(folder: string, extensions: readonly string[]): string[] {
  const globs = extensions.map((extension) => `**/*.${extension}`);
  return globSync(globs, {
    cwd: folder,
    ignore: [GENERATED_FOLDERS],
    absolute: true,
    followSymbolicLinks: false,
  }).sort();
}

export class ProjectFiles {
  /** This is the agent's folder, from which a cassette's paths start. */
  readonly cwd: string;
  /** This is the top of the repository, or the agent's folder if there is none. */
  readonly top: string;
  private readonly ownBuild = packageFile("dist");
  private pythonProjects?: string[];
  private ignored?: Set<string>;

  /** `known` are the paths in a cassette. They count even in a copy of the project that has lost its `.git`. */
  constructor(
    cwd: string,
    private readonly known: ReadonlySet<string> = new Set(),
  ) {
    this.cwd = realFolder(cwd);
    this.top = foldersUp(this.cwd).find((folder) => existsSync(join(folder, ".git"))) ?? this.cwd;
  }

  /**
   * Gives the real path of a file if it is the project's own. With `isRelative`, a relative path from the project led
   * to it, so it is there on every machine even if it is not under the top.
   */
  own(path: string, isRelative = false): string | undefined {
    if (!isFile(path)) return undefined;
    const real = realpathSync(path);
    const name = this.nameOf(real);
    if (this.known.has(name)) return real;
    if (INSTALLED.test(name) || pathWithin(this.ownBuild, real) !== undefined) return undefined;
    return (isRelative || this.has(real)) && !this.isPersonal(real) ? real : undefined;
  }

  /**
   * A single file that git ignores, such as local_settings.py, differs between machines. A folder that it ignores is
   * mostly a build, which does not.
   */
  private isPersonal(path: string): boolean {
    if (!this.ignored) {
      const repository = existsSync(join(this.top, ".git")) ? repositoryAt(this.top, process.env) : undefined;
      const list = repository?.tryOutput(
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
      );
      this.ignored = new Set(list?.split("\0"));
    }
    return this.ignored.has(portablePath(this.top, path));
  }

  has(path: string): boolean {
    return pathWithin(this.top, path) !== undefined && !INSTALLED.test(`${this.nameOf(path)}/`);
  }

  nameOf(path: string): string {
    return portablePath(this.cwd, path) || ".";
  }

  pathOf(name: string): string {
    return resolve(this.cwd, name);
  }

  /** Lists the folders of the repository's Python packages, any of which may be installed from where it lies. */
  pythonProjectFolders(): string[] {
    const options = { cwd: this.top, ignore: [GENERATED_FOLDERS], deep: 4, followSymbolicLinks: false };
    this.pythonProjects ??= globSync("**/{pyproject.toml,setup.py}", options).map((file) =>
      join(this.top, dirname(file)),
    );
    return this.pythonProjects;
  }
}
