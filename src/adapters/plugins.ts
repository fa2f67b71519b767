import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { resolve as resolveModule } from "import-meta-resolve";
import { showValue } from "../core/display.js";
import { UserError } from "../core/errors.js";
import type { Adapter } from "./adapter.js";

/** Tells a file's path from a package's name. */
export function isPath(specifier: string): boolean {
  return /^(?:\.{1,2}[/\\]|[/\\]|[A-Za-z]:[/\\])/.test(specifier);
}

/** Imports each module's default export as an adapter. Paths and packages resolve from the config file's folder. */
export async function importAdapters(specifiers: readonly string[], configFile: string): Promise<Adapter[]> {
  const adapters: Adapter[] = [];
  for (const specifier of specifiers) {
    const locate = (): string =>
      isPath(specifier) ? urlOf(configFile, "..", specifier) : resolveModule(specifier, urlOf(configFile));
    adapters.push(await importAdapter(`${configFile}: the plug-in ${showValue(specifier, 120)}`, locate));
  }
  return adapters;
}

export async function importAdapter(place: string, locate?: () => string): Promise<Adapter> {
  const exported = (await importDefault(place, locate)) as Partial<Adapter> | undefined;
  if (
    typeof exported?.name !== "string" ||
    typeof exported.detect !== "function" ||
    typeof exported.read !== "function"
  )
    throw new UserError(
      `${place} must export by default an object with a name, a detect function and a read function.`,
    );
  return exported as Adapter;
}

/**
 * Imports a module's default export. `place` names the module in errors, and is its path unless `locate` gives a URL.
 */
export async function importDefault(place: string, locate = (): string => urlOf(place)): Promise<unknown> {
  try {
    return (await import(locate())).default;
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND";
    const fix = isMissing ? ' Install the package, or start a path with "./".' : "";
    throw new UserError(
      `${place} cannot be loaded: ${String((error as Error).message ?? error).split(" imported from ")[0]}.${fix}`,
    );
  }
}

function urlOf(...path: string[]): string {
  return pathToFileURL(resolve(...path)).href;
}
