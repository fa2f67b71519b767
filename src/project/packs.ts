// What the rest of the product needs from packs. extras/packs implements it, and the command line passes that in.
import type { JsonObject } from "../core/json.js";
import type { Redactor } from "../core/redaction/redactor.js";
import type { Agent } from "../core/schemas/cassette.js";
import type { Settings } from "../core/schemas/settings.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import type { Project } from "./config/project.js";

export interface Packs {
  /** Lists the adapter modules of the configured packs, each with the package that brings it. */
  adapterFiles(root: string, settings: Settings): { file: string; source: string }[];
  /** Lists every file that is brought by a pack inside the project, as opposed to an installed one. */
  localFiles(root: string, settings: Settings): string[];
  /** Adds one pack's scenarios, which become the only ones to choose from. `agent` overrides the configured agent. */
  addScenarios(project: Project, pack: string, agent: Agent | undefined): Project;
  loadExpectations(root: string, settings: Settings): Promise<CustomExpectations>;
}

/** The expectations that packs bring. `wanted` is a scenario's `expected.custom` table. */
export interface CustomExpectations {
  refuseUnknown(wanted: JsonObject): void;
  /** Resolves to the reasons why the run falls short. */
  unmet(run: AgentTrace, wanted: JsonObject, redactor: Redactor): Promise<string[]>;
}
