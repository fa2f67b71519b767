import { counted } from "../core/display.js";
import type { ScenarioList } from "../core/schemas/scenario-list.js";
import type { RenderOptions } from "./options.js";
import { TerminalPage } from "./terminal-page.js";

export function renderScenarioList({ scenarios }: ScenarioList, options: RenderOptions): string {
  const page = new TerminalPage(options);
  const rows = [
    ["scenario", "suite", "tags", "defined in", "baseline"],
    ...scenarios.map(({ name, suite, tags, file, line, baseline, has_baseline }) => [
      name,
      suite ?? "",
      tags.join(", "),
      line === null ? file : `${file}:${line}`,
      has_baseline ? baseline : "none",
    ]),
  ];
  const isFilled = rows[0]!.map((_, column) => rows.slice(1).some((row) => row[column]));
  page.table(
    rows.map((row) => row.filter((_, column) => isFilled[column])),
    isFilled.length,
  );
  const unrecorded = scenarios.filter(({ has_baseline }) => !has_baseline).length;
  page.blank();
  page.paragraph(
    `${counted(scenarios.length, "scenario")}${unrecorded ? `, ${unrecorded} with no baseline. Make one with "agentdiff record SCENARIO"` : ""}.`,
  );
  return page.toString();
}
