import type { FlameReport } from "../../core/schemas/figures.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { flameGraphOf } from "../../engine/route-tree.js";
import type { PreparedRuns } from "../runs/prepared-runs.js";

export function flameReportOf(suite: ReadonlyMap<string, PreparedRuns>): FlameReport {
  const scenarios = [...suite].map(([name, { runs }]) => ({ name, ...flameGraphOf(runs) }));
  return { kind: "agentdiff_flame_graph", schema_version: REPORT_VERSION, scenarios };
}
