// The table of web frameworks: how to tell each one's app, how it declares a route, and how it is started.

import { posix } from "node:path";
import { captures, foldersOf, type Source, type Sources } from "./sources.js";

/** These are the commands that go before a Python module's flags, and before a file of JavaScript or TypeScript. */
export interface Runners {
  python: string;
  node(file: string): string;
}

export interface Start {
  words: string[];
  env?: Record<string, string>;
  /** This is unset if the source does not show the port. */
  port: string | undefined;
}

export interface WebFramework {
  name: string;
  /** Finds the file that makes the app, by its path and its text. */
  file: RegExp;
  app: RegExp;
  /** Finds routes that may take a POST. Its groups are `path`, and the `router` that has the route. */
  route: RegExp;
  start(entry: Source, runners: Runners, sources: Sources): Start | undefined;
  /** This package starts the server, and the framework does not bring it along. */
  server?: RegExp;
}

const PORT = "{{port}}";
const PYTHON = /\.py$/;
const JAVASCRIPT = /\.[cm]?[jt]s$/;
const DECORATED =
  /^[ \t]*@(?<router>\w+)\.(?:post\(|(?:api_)?route\((?=[^()]*POST))\s*(?:path=)?["'](?<path>[^"'\n]*)["']/gm;
const CHAINED =
  /(?:\b(?!axios|http|client|request)(?<router>[\w$]+)|^[ \t]*)\.post(?:<[^()]*>)?\(\s*["'`](?<path>\/[^"'`\n]*)["'`]\s*,/gm;
const ASGI = { file: PYTHON, start: uvicorn, server: /^(?:uvicorn|fastapi-cli|langserve|langchain-cli)$/ };
const NODE = { file: JAVASCRIPT, route: CHAINED, start: nodeProgram };

/** The first that has a route to a model wins. */
export const WEB_FRAMEWORKS: readonly WebFramework[] = [
  { name: "FastAPI", ...ASGI, app: /= *(?:fastapi\.)?FastAPI\(/, route: DECORATED },
  {
    name: "LangServe",
    ...ASGI,
    app: /= *(?:fastapi\.)?FastAPI\(/,
    route: /^[ \t]*add_routes\(\s*(?<router>\w+)(?:(?:[^()]|\((?:[^()]|\([^()]*\))*\))*?path=["'](?<path>[^"']*))?/gm,
  },
  {
    name: "Starlette",
    ...ASGI,
    app: /= *Starlette\(/,
    route: /\bRoute\(\s*["'](?<path>[^"']*)["'](?=[^()]*POST)/g,
  },
  {
    name: "Flask",
    file: PYTHON,
    app: /= *(?:flask\.)?Flask\(/,
    route: DECORATED,
    start: ({ path }, { python }) => ({
      words: [...python.split(" "), "-m", "flask", "--app", path, "run", "--no-reload", "--port", PORT],
      port: PORT,
    }),
  },
  {
    name: "Django",
    file: /(?:^|\/)manage\.py$/,
    app: /DJANGO_SETTINGS_MODULE/,
    route: /\bpath\(\s*["'](?<path>[^"']*)["']\s*,(?!\s*include)/g,
    start: ({ path }, { python }) => ({
      words: [...python.split(" "), path, "runserver", "--noreload", PORT],
      port: PORT,
    }),
  },
  {
    name: "Next.js",
    file: /^(?:src\/)?app\/(?:.*\/)?route\.[jt]s$/,
    app: /\bPOST\b/,
    route: /^export (?:async function|function|const) POST\b/gm,
    // `next start` would serve the last build, whatever has changed since.
    start: () => ({ words: ["npx", "next", "dev", "--port", PORT], env: { NEXT_TELEMETRY_DISABLED: "1" }, port: PORT }),
  },
  { name: "Express", ...NODE, app: /\bexpress\(\)/ },
  { name: "Hono", ...NODE, app: /\bnew (?:OpenAPI)?Hono\b/ },
  { name: "Fastify", ...NODE, app: /\b[Ff]astify(?:["']\))?\(/ },
  {
    name: "node:http",
    ...NODE,
    app: /\bcreateServer\(/,
    route: /(?:\b(?:url|pathname) *[!=]==? *|\bcase )["'](?<path>\/[^"']*)["']|\bcreateServer\(/g,
  },
];

function uvicorn(entry: Source, { python }: Runners, sources: Sources): Start | undefined {
  const [factory] = captures(
    entry.text,
    /^def (\w+)\([^\n]*\n(?:(?:[ \t)].*)?\n)*?.*= *(?:\w+\.)?(?:FastAPI|Starlette)\(/gm,
  );
  const made = new RegExp(`^(\\w+)(?:: *\\w+)? *= *(?:\\w+\\.)?(?:FastAPI|Starlette|${factory})\\(`, "gm");
  const [variable] = captures(entry.text, made);
  if (!(variable ?? factory)) return undefined;
  const root = importRootOf(entry, sources);
  const module = posix.relative(root, entry.path).replace(/(?:\/__init__)?\.py$/, "");
  const flags = [...(variable ? [] : ["--factory"]), ...(root === "." ? [] : ["--app-dir", root])];
  const app = `${module.replaceAll("/", ".")}:${variable ?? factory}`;
  return { words: [...python.split(" "), "-m", "uvicorn", app, ...flags, "--port", PORT], port: PORT };
}

/** Finds the folder from which a Python file's imports of its neighbours work. */
function importRootOf({ path, text }: Source, { program }: Sources): string {
  const paths = program.map((file) => file.path).filter((other) => other !== path);
  const folders = foldersOf(path).slice(/^\s*from \./m.test(text) ? 1 : 0);
  const modules = captures(text, /^\s*(?:from|import) +(\w[\w.]*)/gm).map((name) => name.replaceAll(".", "/"));
  const isThere = (module: string): boolean =>
    paths.some((one) => one === `${module}.py` || one.startsWith(`${module}/`));
  return (
    folders.find((folder) => modules.some((module) => isThere(posix.join(folder, module)))) ??
    folders.find((folder) => !program.some((file) => file.path === `${folder}/__init__.py`)) ??
    "."
  );
}

/** The source is run, and not a script in package.json, which may serve an old build or restart on a change. */
function nodeProgram(entry: Source, { node }: Runners, sources: Sources): Start | undefined {
  const listens = /(?:\.listen|\bserve)\([\s\S]{0,120}/;
  const main = [entry, ...sources.program].find(({ path, text }) => JAVASCRIPT.test(path) && listens.test(text));
  // A library starts its server inside a function that it exports, and a program has a statement that runs.
  if (!main || !/^(?:(?:await |void |const \w+ = )?[\w$.]+\(|\(|try\b|if\b)/m.test(main.text)) return undefined;
  const call = listens.exec(main.text)![0];
  const [name = "PORT"] = captures(call, /\b(\w*port)\b(?! *:)/gi);
  const texts = [call.split(/=>|function/)[0]!, sources.definitionOf(name, main)?.text ?? ""];
  const variables = /\benv(?:\.|\[["'])(\w*PORT)\b|\b(\w*PORT)\b[^}]*\} = process\.env/g;
  const settings = sources.program.map(({ text }) => text);
  const [number] = texts.flatMap((text) => captures(text, /(?<![\d.])(\d{4,5})\b/g));
  const [variable] = [...texts, ...(number ? [] : settings)]
    .flatMap((text) => captures(text, variables))
    .filter((one) => /^(?:(?:APP|API|HTTP|SERVER|BACKEND)_)?PORT$/.test(one));
  const words = [...node(main.path).split(" "), main.path];
  return variable ? { words, env: { [variable]: PORT }, port: PORT } : { words, port: number };
}
