// Works out all the files that `init` creates, before any of them is written.

import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { objectOf } from "../../adapters/fields.js";
import { fileError } from "../../core/errors.js";
import type { CommandLine } from "../../core/schemas/cassette.js";
import { CONFIG_NAME } from "../../project/config/find.js";
import { pathWithin, type Repository } from "../../project/git/repository.js";
import { approveWorkflow, gateWorkflow, WORKFLOW_FOLDER } from "../github/names.js";
import { configText, exampleFiles } from "./config.js";
import { type Detection, detect } from "./detect.js";
import { manifestAt, type ProjectContext } from "./manifests.js";
import { pinnedSource } from "./source.js";
import { setupOf } from "./steps.js";
import { type Survey, survey } from "./survey/survey.js";
import { approveWorkflowText, gateWorkflowText } from "./workflows.js";

const DEFAULT_BUDGET = 5;

export interface InitOptions {
  command?: CommandLine;
  example?: boolean;
  scenario?: string;
  runs?: number;
  adapter?: string;
  withApprove?: boolean;
  package?: string;
  budget?: number;
  tokenService?: string;
  force?: boolean;
}

export interface Scaffold {
  detection: Detection;
  found: Survey;
  /** Each entry is a file's absolute path and its text. The config comes first. */
  files: [string, string][];
}

export function scaffold(context: ProjectContext, options: InitOptions): Scaffold {
  const { project, top, repository } = context;
  const { example = false, runs, adapter, budget = DEFAULT_BUDGET, tokenService } = options;
  const { detection, found } = examine(context, options);
  const source = options.package === undefined ? undefined : pinnedSource(options.package, context);
  const setup = setupOf(context, detection, source);
  const folder = pathWithin(top, project)!;
  const plan = {
    ...setup,
    folder,
    defaultBranch: defaultBranchOf(repository),
    keys: detection.keys,
    budget,
    tokenService,
  };
  const scenario = options.scenario ?? (example ? "refund" : "default");
  const command = options.command ?? detection.command;
  const files: [string, string][] = [
    [
      join(project, CONFIG_NAME),
      configText({ scenario, runs, adapter, command, framework: detection.framework, example, found }),
    ],
    ...(example ? exampleFiles() : []).map(([path, text]): [string, string] => [join(project, path), text]),
    [join(top, WORKFLOW_FOLDER, gateWorkflow(folder)), gateWorkflowText(plan)],
  ];
  if (options.withApprove) files.push([join(top, WORKFLOW_FOLDER, approveWorkflow(folder)), approveWorkflowText(plan)]);
  return { detection, found, files };
}

/** The workflow installs the packages of the agent's own language, so the agent is settled first. */
function examine(context: ProjectContext, { example, command, force }: InitOptions): Omit<Scaffold, "files"> {
  if (example || command) return { detection: detect(context, example ? "node" : command), found: {} };
  const config = join(context.project, CONFIG_NAME);
  if (!force && existsSync(config)) return { detection: detect(context, agentInConfig(config)), found: {} };
  const found = survey(context, detect(context, undefined));
  const detection = detect(context, found.service?.entry ?? found.agent);
  const { framework } = found.service ?? {};
  const { python } = detection;
  if (framework?.server && python && !python.dependencies.some((name) => framework.server!.test(name)))
    context.warn(
      "The service is started with uvicorn, which your dependencies do not name. Add it, unless one of them brings it.",
    );
  return { detection, found };
}

function agentInConfig(path: string): string | undefined {
  const { service, scenario } = manifestAt(path, () => {});
  const tables = [service, ...Object.values(objectOf(scenario))].map(objectOf);
  const agent = tables.map((table) => table.command ?? table.agent).find(Boolean);
  return agent ? [agent].flat().join(" ") : undefined;
}

/** The branch that is checked out is likely to be the one that adds the gate, so it is used only as a last resort. */
function defaultBranchOf(repository: Repository | undefined): string {
  const remote = repository?.tryOutput("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD");
  const conventional = ["refs/remotes/origin", "refs/heads"]
    .flatMap((place) => ["main", "master"].map((name) => `${place}/${name}`))
    .find((ref) => repository?.commitOf(ref));
  const ref = remote ?? conventional ?? repository?.tryOutput("symbolic-ref", "--quiet", "HEAD") ?? "main";
  return ref.replace(/^refs\/(?:remotes\/origin|heads)\//, "");
}

/**
 * Adds a folder to an ignore file, and keeps every byte that is there. It returns false if the folder was listed
 * already.
 */
export function ignoreFolder(path: string, folder: string): boolean {
  try {
    const text = existsSync(path) ? readFileSync(path, "latin1") : "";
    const entries = text.split("\n").map((line) => line.replace(/^(?:\xef\xbb\xbf)?(?:\*\*)?\/?|\/?\s*$/g, ""));
    if (entries.includes(folder)) return false;
    const end = text.includes("\r\n") ? "\r\n" : "\n";
    appendFileSync(path, `${text && !text.endsWith("\n") ? end : ""}${folder}/${end}`);
    return true;
  } catch (error) {
    throw fileError(path, error);
  }
}
