import { expectationsOf } from "../../../core/schemas/expectations.js";
import type { Settings } from "../../../core/schemas/settings.js";
import { REPORT_VERSION } from "../../../core/versions.js";
import { scenariosIn } from "../../../gate/policy.js";
import { type Ceilings, reliabilityScoreOf } from "../../../gate/report/reliability-score.js";
import type { PreparedRuns } from "../../../gate/runs/prepared-runs.js";
import type { ScoreReport } from "../schema.js";

/** A scenario's ceilings are its `max_cost` and `max_latency_ms`, unless `overrides` has others. */
export function scoreReport(
  suite: ReadonlyMap<string, PreparedRuns>,
  settings: Settings,
  overrides: Ceilings,
): ScoreReport {
  const scenarios = scenariosIn(settings);
  const ceilingsOf = (name: string): Ceilings => {
    const { max_cost, max_latency_ms } = expectationsOf(scenarios.get(name) ?? {});
    return { cost: overrides.cost ?? max_cost, latency: overrides.latency ?? max_latency_ms };
  };
  return { kind: "agentdiff_score", schema_version: REPORT_VERSION, ...reliabilityScoreOf(suite, ceilingsOf) };
}
