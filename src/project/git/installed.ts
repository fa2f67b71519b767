// Gives a checkout what git does not have: the installed dependencies and the env files. Build output is left out,
// since it is today's code.
import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { kindOf } from "../store/folders.js";
import { pathWithin, type Repository } from "./repository.js";

const ENV_FILE = /^\.env|\.env$/;
const SIGNS_OF_A_PYTHON_ENVIRONMENT = ["pyvenv.cfg", "conda-meta"];

export function linkInstalled(repository: Repository, checkout: string): void {
  /** A package of the repository's own workspace is code, so the checkout's copy is the one to run. */
  const targetOf = (path: string): string => {
    const real = realpathSync(path);
    const inside = pathWithin(repository.top, real);
    return inside === undefined || inside.split("/").includes("node_modules") ? real : join(checkout, inside);
  };
  const linkPackages = (from: string, to: string): void => {
    mkdirSync(to);
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const [source, copy] = [join(from, entry.name), join(to, entry.name)];
      // A package manager or a compiler would write through a link to its own records or cache.
      if (entry.name === ".cache" || !existsSync(source)) continue;
      if (entry.isFile()) copyFileSync(source, copy);
      else if (/^(?:@|\.bin$)/.test(entry.name) && kindOf(source) === "folder") linkPackages(source, copy);
      else link(targetOf(source), copy, source);
    }
  };

  for (const path of repository.paths("ls-files", "--others", "--directory")) {
    const [source, copy] = [repository.top, checkout].map((top) => join(top, path.replace(/\/$/, ""))) as [
      string,
      string,
    ];
    const name = basename(source);
    if (kindOf(dirname(copy)) !== "folder" || lstatSync(copy, { throwIfNoEntry: false })) continue;
    if (ENV_FILE.test(name) && kindOf(source) === "file") copyFileSync(source, copy);
    else if (name === "node_modules" && kindOf(source) === "folder") linkPackages(source, copy);
    else if (SIGNS_OF_A_PYTHON_ENVIRONMENT.some((sign) => existsSync(join(source, sign)))) link(source, copy, source);
  }
}

/** On Windows only a junction needs no privilege, and it must be of a folder. */
function link(target: string, path: string, like: string): void {
  symlinkSync(target, path, kindOf(like) === "folder" ? "junction" : "file");
}
