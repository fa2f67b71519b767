// Finds an agent that is not a script: a web service that calls a model, or a function that takes a history.

import { isPython } from "../../../capture/sources/project-files.js";
import { minBy } from "../../../core/collections.js";
import { type Fields, fieldsOf } from "./fields.js";
import { type Route, routesOf } from "./routes.js";
import { blockAt, captures, itemsAt, MODEL_CALL, type Source, type Sources, usesModel } from "./sources.js";
import { type Runners, type Start, WEB_FRAMEWORKS, type WebFramework } from "./web-frameworks.js";

const AGENT_WORD = /chat|agent|assistant|\bask\b|\bbot\b|invoke|completion|respond|reply/i;
const AGENT_PATH =
  /\b(?:chat(?:bot)?|agent|assistant|ask|invoke|completions?)(?:\W(?:stream|send|messages?|run))?\/?$/i;
const PARAMETER_IN_PATH = /[{<[]|\/:/;
const FUNCTION =
  /^(?:(?:async )?def ([a-z]\w*)|export (?:async )?function\*? ([\w$]+)|export const ([\w$]+) *= *(?:async *)?)\(/gm;
const HISTORY = /^(?:messages|history|conversation|chat_?history)\b/i;
const RUNS_ITSELF =
  /^(?:if __name__|(?:for|while|await|void|print|console|asyncio)\b|\()|process\.argv|import\.meta\.main|require\.main/;
const BUILDS = /^(?:const )?\w+ = (?:build|create|make|load|get)/;
const CALL_DEPTH = 3;
/** What a chain takes and gives is in its types, which only running it would show. */
const LANGSERVE_FIELDS: Fields = { others: ["input"], isForm: false, hasParts: false, reply: { output: "output" } };

export interface FoundService {
  framework: WebFramework;
  /** This is the file that makes the app. */
  entry: string;
  start: Start;
  route: Route;
  /** This is false if the path has a part that the user must fill in. */
  isPathKnown: boolean;
  fields: Fields;
}

export function findService(sources: Sources, runners: Runners): FoundService | undefined {
  for (const framework of WEB_FRAMEWORKS) {
    const entry = sources.program.find(({ path, text }) => framework.file.test(path) && framework.app.test(text));
    if (!entry || !hasModel(entry, sources)) continue;
    const start = framework.start(entry, runners, sources);
    const routes = routesOf(framework, sources).filter(
      ({ handler }) => isPython(handler.path) === isPython(entry.path),
    );
    const found = routes.flatMap((route) => {
      const fields = framework.name === "LangServe" ? LANGSERVE_FIELDS : fieldsOf(route.handler, sources);
      const [callsModel, isNamed] = [reachesModel(route.handler, sources), AGENT_PATH.test(route.path)];
      const takesText = Boolean(fields.input ?? fields.history);
      // A contact form takes a message too, and `record` would post to it.
      if (!callsModel && !(isNamed && (takesText || fields === LANGSERVE_FIELDS))) return [];
      const isPathKnown = !PARAMETER_IN_PATH.test(route.path);
      // Each merit outweighs all those after it.
      const merits = [takesText, callsModel, isPathKnown, isNamed, route.path !== "/", "output" in fields.reply];
      const rank = -Number.parseInt([...merits, !/stream/.test(route.path)].map(Number).join(""), 2);
      return { route, fields, isPathKnown, rank };
    });
    const best = minBy(found, ({ rank }) => rank);
    if (start && best) return { framework, entry: entry.path, start, ...best };
  }
  return undefined;
}

/** Gives a function that can be called with a history alone, as `FILE:NAME`. */
export function findHistoryFunction(sources: Sources): string | undefined {
  const found = sources.program
    .filter((file) => !isScript(file))
    .flatMap((file) =>
      [...file.text.matchAll(FUNCTION)].flatMap((match) => {
        const target = `${file.path}:${match.slice(1).find(Boolean)}`;
        const [first = "", ...others] = itemsAt(file.text, match.index + match[0].length - 1);
        const takesHistory = HISTORY.test(first) && others.every((one) => /^\*|^\w+\?|=(?!>)/.test(one));
        const code = { path: file.path, text: blockAt(file.text, match.index) };
        return takesHistory &&
          AGENT_WORD.test(target.replace(/\W|_/g, " ")) &&
          hasModel(file, sources) &&
          reachesModel(code, sources)
          ? { target, code }
          : [];
      }),
    );
  // A loop that runs the tools calls a function that asks the model once, and both take the history.
  const called = new Set(found.flatMap(({ code }) => captures(code.text.replace(/^.*/, ""), /\b(\w+)\(/g)));
  return (found.find(({ target }) => !called.has(target.split(":").at(-1)!)) ?? found[0])?.target;
}

/** Tells whether running a file does something, and does not only define things. */
export function isScript({ text }: Source): boolean {
  const own = captures(text, /^(?:export )?(?:async )?(?:def|function) (\w+)/gm);
  const lines = text.split("\n").filter((line) => /^(?!(?:export|async|def|function|class)\b)[\w(]/.test(line));
  const callsOwn = (line: string): boolean => captures(line, /\b(\w+)\(/g).some((name) => own.includes(name));
  return lines.some((line) => RUNS_ITSELF.test(line) || (callsOwn(line) && !BUILDS.test(line)));
}

function hasModel({ path }: Source, { program }: Sources): boolean {
  return program.some((file) => isPython(file.path) === isPython(path) && usesModel(file));
}

function reachesModel(code: Source, sources: Sources): boolean {
  return sources.withCallees(code, CALL_DEPTH).some(({ text }) => MODEL_CALL.test(text));
}
