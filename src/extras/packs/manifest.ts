// Reads what a pack brings from its package.json, without running any of its code.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, resolve } from "node:path";
import { globSync } from "tinyglobby";
import * as z from "zod";
import { parseDocument } from "../../adapters/document.js";
import { objectOf } from "../../adapters/fields.js";
import { isPath } from "../../adapters/plugins.js";
import { showName, showValue } from "../../core/display.js";
import { suggestion, UserError, undefinedIfUserError, withErrorPlace } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { checkVersion } from "../../core/read-trace.js";
import type { Settings } from "../../core/schemas/settings.js";
import { closedObject, validate } from "../../core/validate.js";
import { readText } from "../../project/store/read.js";

const PACK_VERSION = "1.0.0";

const globs = z.array(z.string().min(1)).optional();
const manifestSchema = z.object({
  version: z.string().optional(),
  description: z.string().optional(),
  agentdiff: closedObject({
    schema_version: z.string().optional(),
    suites: globs,
    expectations: globs,
    adapters: globs,
  }),
});

export interface Pack {
  name: string;
  package: string;
  version: string | null;
  description: string;
  /** The remaining fields are lists of files. */
  suites: string[];
  expectations: string[];
  adapters: string[];
}

export function configuredPacks(root: string, settings: Settings): Pack[] {
  return Object.keys(settings.packs ?? {}).map((name) => packNamed(name, root, settings));
}

export function packNamed(name: string, root: string, { packs = {}, config_file = "agentdiff.toml" }: Settings): Pack {
  if (!Object.hasOwn(packs, name)) {
    const known = Object.keys(packs);
    throw new UserError(
      `${config_file} names no pack ${showValue(name)}, and no other may load.${known.length ? suggestion(name, known) : " Add a [packs.NAME] table."}`,
    );
  }
  const specifier = packs[name]!.package ?? name;
  const folder = folderOf(specifier, root);
  if (folder === undefined)
    throw new UserError(
      `The pack ${showName(name)} is not there: ${showValue(specifier, 120)} has no package.json. Install it, or start a folder's path with "./".`,
    );
  const data = packageIn(folder);
  return withErrorPlace(join(folder, "package.json"), () => {
    if (!data.agentdiff) throw new UserError('it has no "agentdiff" field, so the package is not a pack.');
    checkVersion(objectOf(data.agentdiff).schema_version ?? PACK_VERSION, PACK_VERSION, "pack");
    const { version = null, description = "", agentdiff } = validate(manifestSchema, data);
    const filesOf = (key: "suites" | "expectations" | "adapters"): string[] => {
      const files = (agentdiff[key] ?? []).flatMap((glob) => {
        const found = globSync(glob, { cwd: folder, expandDirectories: false }).sort();
        if (!found.length) throw new UserError(`agentdiff.${key} has ${showValue(glob)}, which matches no file.`);
        return found.map((file) => join(folder, file));
      });
      return [...new Set(files)];
    };
    const files = { suites: filesOf("suites"), expectations: filesOf("expectations"), adapters: filesOf("adapters") };
    return { name, package: specifier, version, description, ...files };
  });
}

/** Lists the project's dependencies that are packs, and that the config does not name. */
export function unusedPacks(root: string, { packs = {} }: Settings): string[] {
  const readable = (folder: string | undefined): JsonObject => {
    try {
      return folder === undefined ? {} : packageIn(folder);
    } catch (error) {
      return undefinedIfUserError(error) ?? {};
    }
  };
  const { dependencies, devDependencies } = readable(root);
  const used = Object.entries(packs).map(([name, table]) => table.package ?? name);
  return Object.keys({ ...objectOf(dependencies), ...objectOf(devDependencies) }).filter(
    (name) => !used.includes(name) && readable(folderOf(name, root)).agentdiff,
  );
}

/** Node's own resolver would refuse a package that does not export its package.json. */
function folderOf(specifier: string, root: string): string | undefined {
  const parents = isPath(specifier) ? [root] : createRequire(resolve(root, "package.json")).resolve.paths(specifier);
  const folders = (parents ?? []).map((parent) => relative(".", resolve(parent, specifier)) || ".");
  return folders.find((folder) => existsSync(join(folder, "package.json")));
}

function packageIn(folder: string): JsonObject {
  const path = join(folder, "package.json");
  const text = readText(path);
  return objectOf(withErrorPlace(path, () => parseDocument(text)).data as JsonObject);
}
