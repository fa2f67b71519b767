import { existsSync } from "node:fs";
import { ensure } from "../../core/collections.js";
import type { ListedScenario, ScenarioList } from "../../core/schemas/scenario-list.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { cassettePathOf } from "../store/folders.js";
import { readText } from "../store/read.js";
import { caseLines, type Lines, tableLines } from "./lines.js";
import type { Scenario } from "./project.js";

export function listScenarios(scenarios: readonly Scenario[], config: string | undefined): ScenarioList {
  const linesByFile = new Map<string, Lines>();
  const placeOf = ({
    name,
    agent,
    suite,
    row,
    settings,
    baselinePath,
  }: Scenario): Pick<ListedScenario, "file" | "line"> => {
    if (row) return { file: row.file, line: row.line };
    const isConfigured = Boolean(settings.command ?? settings.agent) || "service" in agent;
    const file = suite?.file ?? (isConfigured ? config : undefined);
    if (file === undefined) return { file: cassettePathOf(baselinePath), line: null };
    const lines = ensure(linesByFile, file, () =>
      suite ? caseLines(file, readText(file)) : tableLines(readText(file)),
    );
    return { file, line: lines.get(name) ?? null };
  };
  return {
    kind: "agentdiff_scenario_list",
    schema_version: REPORT_VERSION,
    scenarios: scenarios.map((scenario) => ({
      name: scenario.name,
      tags: [...new Set(scenario.settings.tags)],
      suite: scenario.suite?.name ?? null,
      ...placeOf(scenario),
      baseline: scenario.baselinePath,
      has_baseline: existsSync(scenario.baselinePath),
    })),
  };
}
