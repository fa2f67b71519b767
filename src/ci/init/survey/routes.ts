// Lists an app's routes, each with its whole path and the code that handles it.

import { isPython } from "../../../capture/sources/project-files.js";
import { ensure } from "../../../core/collections.js";
import { blockAt, captures, importOf, itemsAt, moduleNameOf, type Source, type Sources } from "./sources.js";
import type { WebFramework } from "./web-frameworks.js";

/** This stands for a prefix that the source does not spell out. Like a path's parameter, it is the user's to fill. */
const UNKNOWN = "/<prefix>";
const MOUNT =
  /(?:\b([\w$]+)\.(?:include_router|register_blueprint|register|use|route|mount)|\bpath(?=\([^()]*include))\(/g;
const MAX_MOUNTS = 4;

export interface Route {
  path: string;
  /** This is the code that declares the route, and then the handler that it names, if any. */
  handler: Source;
}

export function routesOf({ name, file: files, route }: WebFramework, sources: Sources): Route[] {
  const isByFile = name === "Next.js";
  const prefixes = new Map<string, string>();
  return sources.program
    .filter((file) => !isByFile || files.test(file.path))
    .flatMap((file) =>
      [...file.text.matchAll(route)].map(({ index, groups: { router, path = "" } = {} }) => {
        const block = blockAt(file.text, index);
        // A guard such as `if (url !== "/chat") return` comes before the code that handles the route.
        const declared = /^[^\n]*(?:url|pathname) *!=/.test(block) ? file.text.slice(index) : block;
        const prefix = ensure(prefixes, `${file.path}:${router}`, () => prefixOf(file, router, sources, 0));
        const whole = isByFile ? pathOfFile(file) : [prefix, path].filter(Boolean).join("/");
        return {
          path: tidy(name === "LangServe" ? `${whole}/invoke` : whole, file),
          handler: withNamedHandler({ path: file.path, text: declared }, file, sources),
        };
      }),
    );
}

/** In Node's frameworks, "/" below the prefix "/chat" is "/chat". In Python's it is "/chat/". */
function tidy(whole: string, file: Source): string {
  const path = `/${whole}`.replace(/\/+/g, "/");
  return isPython(file.path) ? path : path.replace(/(?<=.)\/$/, "");
}

/** A folder in parentheses is no part of a path. */
function pathOfFile({ path }: Source): string {
  return path.replace(/^(?:src\/)?app|\/\([^/]*\)|\/route\.\w+$/g, "");
}

/** A declaration of a line or two names its handler, as in `app.post("/chat", auth, chat)`. */
function withNamedHandler(declared: Source, file: Source, sources: Sources): Source {
  if (/^\s*(?:@|export )/.test(declared.text) || /(?:=>|\))\s*\{/.test(declared.text)) return declared;
  const names = captures(declared.text.replace(/"[^"]*"|'[^']*'/g, ""), /[\s(.=]([\w$]+)(?=\.as_view|\s*[,)]|\(req)/g);
  const handler = names
    .map((name) => sources.definitionOf(name, file))
    .findLast((one) => one && /\breq|\bc\b/.test(one.text));
  return handler ?? declared;
}

/** Gives the path below which a router's routes are served: its own prefix, after those of all that mount it. */
function prefixOf(file: Source, router: string | undefined, sources: Sources, depth: number): string {
  const made = router ? sources.definitionOf(router, file) : undefined;
  const home = made ? sources.program.find(({ path }) => path === made.path)! : file;
  const isOwn = made && (home === file || importOf(router!, file));
  const [own] = isOwn ? captures(made.text, /(?:prefix *=|\.basePath\() *([^,)\n]+)/g) : [];
  const mount = depth < MAX_MOUNTS ? mountOf(isOwn ? home : file, router, sources) : undefined;
  const outer = mount ? prefixOf(mount.file, mount.router, sources, depth + 1) : "";
  // In Flask, the prefix that a blueprint is registered with replaces its own.
  const isReplaced = mount?.prefix && made?.text.includes("Blueprint(");
  const parts = [
    mount?.prefix && textOf(mount.prefix, mount.file, sources),
    own && !isReplaced && textOf(own, home, sources),
  ];
  return [outer, ...parts].filter(Boolean).join("/");
}

interface Mount {
  file: Source;
  router: string | undefined;
  /** This is an expression. */
  prefix: string | undefined;
}

function mountOf(target: Source, targetRouter: string | undefined, sources: Sources): Mount | undefined {
  for (const file of sources.program) {
    for (const { index, 0: call, 1: router } of file.text.matchAll(MOUNT)) {
      const items = itemsAt(file.text, index + call.length - 1);
      const isTarget = (item: string): boolean => {
        if (file === target) return item === targetRouter && item !== router;
        if (/^(?:["'`{]|\w+ *=)|=>/.test(item)) return false;
        return namesFile(referenceOf(item, file), target);
      };
      const at = items.findIndex(isTarget);
      if (at === -1) continue;
      const [named] = captures(items.join(","), /prefix *[=:] *([^,}\n]+)/g);
      const isPathFirst = at > 0 && /^["'`]|^[\w.]*(?:prefix|path|base)\w*$/i.test(items[0]!);
      return { file, router, prefix: named ?? (isPathFirst ? items[0] : undefined) };
    }
  }
  return undefined;
}

/** Says where an argument such as `chat.router` comes from, as in "api.chat.router" or "./routes/chat.js". */
function referenceOf(argument: string, file: Source): string {
  const [name = "", ...members] = argument.replace(/\(.*/s, "").split(".");
  const statement = /^(?:include|require|import)$/.test(name) ? argument : importOf(name, file);
  const [, module, names] = /^\s*from +(\S+) +import([\s\S]*)/.exec(statement) ?? [];
  const [original] = captures(names ?? "", new RegExp(`(\\w+) as ${name.replace(/\W/g, "")}\\b`, "g"));
  return module ? [module, original ?? name, ...members].join(".") : (/["']([^"']*)/.exec(statement)?.[1] ?? argument);
}

/** Every Django app has a urls.py, so that file is known by its folder too. */
function namesFile(reference: string, file: Source): boolean {
  const name = moduleNameOf(file);
  const wanted = name === "urls" ? [...file.path.split("/").slice(-2, -1), name].join(".") : name;
  const module = `.${reference.replace(/(?:\/index)?(?:\.[cm]?[jt]s)?$/, "").replaceAll("/", ".")}`;
  // In Python, the last word of a reference may be the router's own name.
  return [module, module.replace(/\.\w+$/, "")]
    .slice(0, isPython(file.path) ? 2 : 1)
    .some((one) => one.endsWith(`.${wanted}`));
}

/** Gives the text that an expression stands for, if it is a literal or a constant with one. */
function textOf(expression: string, file: Source, sources: Sources): string {
  const literal = /^["'`]([^"'`$]*)["'`]$/.exec(expression.trim())?.[1];
  const constant = sources.definitionOf(expression.trim().split(".").at(-1)!, file)?.text ?? "";
  return literal ?? /= *["'`]([^"'`$]*)["'`]/.exec(constant)?.[1] ?? UNKNOWN;
}
