// The work of `init`: it writes the config and the workflows, and says what to do next.

import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { listed } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { CONFIG_NAME, findConfig } from "../../project/config/find.js";
import { Repository } from "../../project/git/repository.js";
import { kindOf } from "../../project/store/folders.js";
import { readText } from "../../project/store/read.js";
import { writeWhole } from "../../project/store/write.js";
import type { Workspace } from "../../project/workspace.js";
import { addAttributes, missingAttributes } from "./attributes.js";
import { nextSteps } from "./next-steps.js";
import { type InitOptions, ignoreFolder, scaffold } from "./scaffold.js";

const HOW_TO_OVERWRITE = "Edit or delete what you want anew, or add --force to overwrite it all.";

export async function initProject(options: InitOptions, workspace: Workspace): Promise<void> {
  const { env, tell, warn, host } = workspace;
  const project = realpathSync(".");
  const repository = Repository.find(project, env);
  const warnings = repository
    ? []
    : ["This is no git repository, so the workflow takes this folder for the top of one."];
  const outer = findConfig(project);
  if (outer && dirname(outer) !== project)
    warnings.push(
      `This starts a second project, inside that of ${relative(project, outer)}. If you meant that one, delete these files: its commands work from here too.`,
    );
  const site = { project, top: repository?.top ?? project, repository, warn: (line: string) => warnings.push(line) };
  const plan = scaffold(site, options);
  const { detection, files } = plan;
  const planned = new Map(files.map(([path, text]) => [relative(project, path), text]));
  const existing = [...planned.keys()].filter((path) => kindOf(path) !== "missing");
  const kept = options.force ? [] : existing;
  // GitLab documents only the file at the top of the repository.
  const attributesFile = relative(project, join(site.top, ".gitattributes"));
  const attributes = missingAttributes(attributesFile);
  refuseUnusedFlags(options, [...planned.keys()], kept);
  if (kept.length === planned.size && !attributes.length)
    throw new UserError(`There is nothing to write, since you have ${listed(kept, 6)}. ${HOW_TO_OVERWRITE}`);

  const { framework, language } = detection;
  tell(`Project: ${[framework.name, language].filter(Boolean).join(", ")}`);
  if (options.force && existing.includes(CONFIG_NAME))
    await keepCopy(CONFIG_NAME, planned.get(CONFIG_NAME)!, workspace);
  for (const [path, text] of planned) {
    if (!kept.includes(path)) await writeWhole(path, [text]);
    tell(`  ${kept.includes(path) ? "kept " : "wrote"}  ${path}`);
  }
  // A Python project that installed agentdiff with npm may not ignore node_modules yet.
  const hasPackages =
    existsSync("node_modules") && !repository?.tryOutput("check-ignore", "--", join(project, "node_modules"));
  for (const folder of [".agentdiff", ...(hasPackages ? ["node_modules"] : [])])
    if (ignoreFolder(".gitignore", folder)) tell(`  added  ${folder}/ to .gitignore`);
  if (attributes.length) {
    addAttributes(attributesFile, attributes);
    tell(`  added  baselines and cassettes to ${attributesFile}`);
  }
  for (const line of new Set(warnings)) warn(line);
  for (const line of ["", ...nextSteps(options, plan, kept.includes(CONFIG_NAME), host.launcher)]) tell(line);
}

/** Refuses a flag whose value belongs in a file that is kept, since it would silently do nothing. */
function refuseUnusedFlags(options: InitOptions, paths: readonly string[], kept: readonly string[]): void {
  const gate = paths.at(options.withApprove ? -2 : -1)!;
  const { command, example, scenario, runs, adapter, budget, tokenService } = options;
  const needs: [string, Record<string, unknown>][] = [
    [
      CONFIG_NAME,
      { "The command": command, "--example": example, "--scenario": scenario, "--runs": runs, "--adapter": adapter },
    ],
    [
      gate,
      {
        "--budget": budget,
        "--token-service": tokenService,
        "--package": options.withApprove ? undefined : options.package,
      },
    ],
  ];
  for (const [path, flags] of needs) {
    const [flag] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
    if (flag && kept.includes(path))
      throw new UserError(`${flag} goes into ${path}, which is there already. ${HOW_TO_OVERWRITE}`);
  }
}

/** A config holds the user's own scenarios, which `init` cannot write again, so --force saves a copy. */
async function keepCopy(path: string, replacement: string, { tell }: Workspace): Promise<void> {
  const text = readText(path);
  if (text === replacement) return;
  let copy = `${path}.old`;
  for (let n = 2; existsSync(copy); n++) copy = `${path}.old${n}`;
  await writeWhole(copy, [text]);
  tell(`  saved  the old ${path} as ${copy}`);
}
