// Finds what a team already has that could become scenarios: a file of cases, saved traces, and tests.

import { statSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "../../../adapters/document.js";
import { objectOf } from "../../../adapters/fields.js";
import { readRuns } from "../../../adapters/registry.js";
import { isPython, readSource, sourcesUnder } from "../../../capture/sources/project-files.js";
import { minBy } from "../../../core/collections.js";
import { undefinedIfUserError } from "../../../core/errors.js";
import { parseJsonText } from "../../../core/json.js";
import { portablePath } from "../../../project/store/paths.js";
import { captures, importsIn, moduleNameOf, type Source, type Sources, usesModel } from "./sources.js";

const MAX_FILES_READ = 30;
const MAX_FILE_BYTES = 5_000_000;
const CASES_PATH = /case|eval|golden|scenario|dataset|question|prompt|regression|test/i;
const TRACES_PATH = /trace|transcript|incident|conversation|(?:^|[\W_])(?:logs?|runs?|spans?|prod\w*)[\W_]/i;
/** A row gives its task by these columns. Any other needs a template. */
export const TASK_COLUMNS = ["turns", "input"];
const INPUT_COLUMNS = [...TASK_COLUMNS, "question", "query", "prompt", "message", "user_message", "user_input"];
const MOCK = /\b(?:mock|Mock|patch|monkeypatch|respx|vcr|nock|msw|Fake\w*Model|Mock\w+)\b/;

export interface CasesFile {
  path: string;
  /** This is the column that holds the user's words, in lower case. */
  column: string;
  lines: number;
}

export interface Materials {
  cases?: CasesFile;
  trace?: string;
  /** This is a test that calls the agent, and puts nothing in place of its model. */
  test?: string;
}

export function findMaterials(folder: string, sources: Sources): Materials {
  const paths = sourcesUnder(folder, ["csv", "CSV", "tsv", "jsonl", "ndjson", "json"])
    .map((file) => portablePath(folder, file))
    .filter((path) => !/(?:^|\/)baselines\//.test(path));
  const read = (pattern: RegExp, endings: RegExp): Source[] =>
    paths
      .filter((path) => pattern.test(path) && endings.test(path) && statSync(join(folder, path)).size <= MAX_FILE_BYTES)
      .slice(0, MAX_FILES_READ)
      .map((path) => ({ path, text: readSource(join(folder, path)) ?? "" }));
  // An exported trace has an input too.
  const tables = read(CASES_PATH, /(?<!\.json)$/)
    .filter((file) => !isTrace(file))
    .flatMap((file) => casesIn(file) ?? []);
  return {
    cases: minBy(tables, ({ column }) => Math.max(1, INPUT_COLUMNS.indexOf(column))),
    trace: read(TRACES_PATH, /json/).find(isTrace)?.path,
    test: testOfAgent(sources)?.path,
  };
}

/** Only the names of the columns are needed here, and a title may stand above them. */
function casesIn({ path, text }: Source): CasesFile | undefined {
  const lines = text.split(/[\r\n]/).filter((line) => /[^\s,;]/.test(line));
  const names = /json/.test(path.split(".").at(-1)!)
    ? Object.keys(objectOf(parseJsonText(lines[0] ?? "")))
    : lines.slice(0, 3).flatMap((line) => line.split(/[,;\t]/));
  const columns = names
    .map((name) => name.replaceAll('"', "").trim().toLowerCase().replace(/\s/g, "_"))
    .map((name) => (/^turn[_-]?1$/.test(name) ? "turns" : name));
  const column = INPUT_COLUMNS.find((one) => columns.includes(one));
  return column ? { path, column, lines: lines.length } : undefined;
}

function isTrace({ text }: Source): boolean {
  try {
    return readRuns(parseDocument(text).data, {}).some(({ steps }) => steps.length > 0);
  } catch (error) {
    return undefinedIfUserError(error) ?? false;
  }
}

function testOfAgent({ program, tests }: Sources): Source | undefined {
  const importing = (files: readonly Source[], targets: readonly Source[]): Source[] => {
    const modules = new Set(targets.map(moduleNameOf));
    return files.filter((file) => captures(importsIn(file).join("\n"), /([\w-]+)/g).some((word) => modules.has(word)));
  };
  const direct = program.filter(usesModel);
  const live = tests.filter(
    ({ path, text }) =>
      (isPython(path) ? /^\s*(?:async )?def test/m : /["']vitest["']/).test(text) &&
      !MOCK.test(text) &&
      !text.includes("agentdiff"),
  );
  return importing(live, [...direct, ...importing(program, direct)])[0];
}
