// Gives a checkout what git does not track: the installed dependencies and the env files. Build output is left out,
// since it is made from the changed code.

import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isEnvFile } from "../../core/redaction/env-files.js";
import { kindOf } from "../store/folders.js";
import { pathWithin, type Repository } from "./repository.js";

const PYTHON_ENVIRONMENT_MARKERS = ["pyvenv.cfg", "conda-meta"];

export function linkInstalled(repository: Repository, checkout: string): void {
  /** A package of the repository's own workspace is part of the agent's code, so its link leads into the checkout. */
  const targetOf = (path: string): string => {
    const real = realpathSync(path);
    const inside = pathWithin(repository.top, real);
    return inside === undefined || inside.split("/").includes("node_modules") ? real : join(checkout, inside);
  };
  const linkPackages = (from: string, to: string): void => {
    mkdirSync(to);
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const [source, copy] = [join(from, entry.name), join(to, entry.name)];
      // Files are copied and `.cache` is left out, because a package manager or a compiler would write through a link
      // to them.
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
    if (isEnvFile(name) && kindOf(source) === "file") copyFileSync(source, copy);
    else if (name === "node_modules" && kindOf(source) === "folder") linkPackages(source, copy);
    else if (PYTHON_ENVIRONMENT_MARKERS.some((marker) => existsSync(join(source, marker)))) link(source, copy, source);
  }
}

/** On Windows a junction is the only link that needs no privilege, and it can lead only to a folder. */
function link(target: string, path: string, source: string): void {
  symlinkSync(target, path, kindOf(source) === "folder" ? "junction" : "file");
}
