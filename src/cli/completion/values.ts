// Finds the values that a flag or an argument can take. They follow from its declaration, so a new command needs
// nothing here.
import { readdirSync } from "node:fs";
import type { Argument, Option } from "commander";
import { FINDING_CODES } from "../../core/rules.js";
import { kindOf } from "../../project/store/folders.js";

export interface Candidate {
  word: string;
  description?: string;
}

export type Paths = "files" | "folders";

export interface Values {
  candidates?: Candidate[];
  paths?: Paths;
}

/** Most presses of Tab need no project, so the code that reads one is loaded on demand. */
const projectNames = () => import("./project-names.js");

export async function flagValues(flag: Option, typed: string, config: string | undefined): Promise<Values> {
  if (flag.argChoices) return oneOf(flag.argChoices);
  switch (flag.long) {
    case "--format":
      return oneOf(formatsIn(flag.description));
    case "--fail-on":
      return oneOf([...FINDING_CODES, "inconclusive"]);
    case "--adapter":
      return { candidates: await adapters() };
    case "--tag":
      return oneOf(await (await projectNames()).tagNames(config));
    case "--pack":
      return oneOf(await (await projectNames()).packNames(config));
    case "--input":
      if (typed.startsWith("@")) return oneOf(pathsInTypedFolder(typed.slice(1)).map((path) => `@${path}`));
  }
  const placeholder = /[<[](.*)/.exec(flag.flags)?.[1] ?? "";
  if (flag.long !== "--scenario" && !/scenario/.test(placeholder)) return { paths: pathsFor(placeholder) };
  return oneOf(await (await projectNames()).scenarioNames(config));
}

export async function argumentValues(argument: Argument, config: string | undefined): Promise<Values> {
  if (argument.argChoices) return oneOf(argument.argChoices);
  const name = argument.name();
  const names = /scenario|recording/.test(name) ? await (await projectNames()).scenarioNames(config) : [];
  return { ...oneOf(names), paths: pathsFor(name) ?? "files" };
}

function oneOf(words: readonly string[]): Values {
  return { candidates: words.map((word) => ({ word })) };
}

function pathsFor(placeholder: string): Paths | undefined {
  if (/\b(?:file|path)s?\b/.test(placeholder)) return "files";
  return /\b(?:folder|dir|directory)\b/.test(placeholder) ? "folders" : undefined;
}

/** Commands differ in their formats, and only a flag's help lists them, as in "terminal (default) or json". */
function formatsIn(description: string): string[] {
  return description
    .replace(/ \(.*?\)/g, "")
    .split(/,? or |, /)
    .filter((word) => /^\w+$/.test(word));
}

/** Plug-in adapters are left out, because finding their names would run their code. */
async function adapters(): Promise<Candidate[]> {
  const { BUILT_IN } = await import("../../adapters/registry.js");
  return [
    { word: "auto", description: "detect the format" },
    ...BUILT_IN.map(({ name, description }) => ({ word: name, description })),
  ];
}

/** Lists the paths for `--input @FILE`. Bash would complete a host name after the `@`. */
function pathsInTypedFolder(typed: string): string[] {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  try {
    return readdirSync(folder || ".")
      .filter((name) => !name.startsWith(".") || typed.startsWith(`${folder}.`))
      .map((name) => folder + name + (kindOf(folder + name) === "folder" ? "/" : ""));
  } catch {
    return [];
  }
}
