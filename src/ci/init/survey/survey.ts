// Decides, from a project's files alone, what the first scenario should run and with which tasks.

import { join } from "node:path";
import { counted } from "../../../core/display.js";
import { type Detection, runnersOf } from "../detect.js";
import type { ProjectContext } from "../manifests.js";
import { type FoundService, findHistoryFunction, findService, isScript } from "./agents.js";
import { type CasesFile, findMaterials, type Materials, TASK_COLUMNS } from "./materials.js";
import { Sources } from "./sources.js";

/** `record` pays for several runs of each row, so a longer file is for the user to switch on. */
const MAX_LINES_OF_CASES = 50;
const MAX_INNER_PROJECTS = 10;

export interface Survey extends Materials {
  service?: FoundService;
  /** This is a function that takes a history, as `FILE:NAME`. */
  agent?: string;
  /** If the file of cases cannot be used as it is, this says what to do first. */
  casesAdvice?: string;
  /** This folder is a project of its own, and has a service. */
  innerService?: string;
}

export function survey(context: ProjectContext, detection: Detection): Survey {
  const sources = new Sources(context.project);
  const runners = runnersOf(detection);
  const script = sources.program.find(({ path }) => path === detection.script);
  const service = findService(sources, runners);
  const agent = service || (script && isScript(script)) ? undefined : findHistoryFunction(sources);
  const innerService =
    (service ?? agent ?? script)
      ? undefined
      : sources.innerProjects
          .slice(0, MAX_INNER_PROJECTS)
          .find((folder) => findService(new Sources(join(context.project, folder)), runners));
  const materials = findMaterials(context.project, sources);
  const readsInput =
    Boolean(service ?? agent) ||
    (Boolean(script) && sources.program.some(({ text }) => text.includes("AGENTDIFF_INPUT")));
  const casesAdvice = materials.cases && adviceOn(materials.cases, context, readsInput);
  return { ...materials, service, agent, casesAdvice, innerService };
}

function adviceOn(
  { path, column, lines }: CasesFile,
  { repository, project }: ProjectContext,
  readsInput: boolean,
): string | undefined {
  const steps = [
    !TASK_COLUMNS.includes(column) && `check that its column "${column}" holds what a user says`,
    !readsInput && `have the agent read its task from ${column === "turns" ? "stdin" : "AGENTDIFF_INPUT"}`,
    repository?.tryOutput("check-ignore", "--", join(project, path)) && "let git track it",
    lines > MAX_LINES_OF_CASES &&
      `mind the cost, since it has ${counted(lines, "line")} and each row is run several times`,
  ];
  return steps.filter(Boolean).join(", and ") || undefined;
}
