// The work of `diff`: a verdict on runs that exist already, and any update of their baseline.

import { UserError, type Warn, withErrorPlace } from "../../core/errors.js";
import type { CreationReport, GateChange, Report, SuiteReport } from "../../core/schemas/report.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { evaluateScenario, evaluateScenarios } from "../../gate/evaluate.js";
import type { ScenarioRuns } from "../../gate/findings/measured-scenario.js";
import { resolvePolicy } from "../../gate/policy.js";
import { isBlocked } from "../../gate/verdict/status.js";
import { mayHaveDefaultSuites } from "../../project/config/find.js";
import type { Workspace } from "../../project/workspace.js";
import { ageOf } from "../baselines/age.js";
import type { Rotation } from "../baselines/rotation.js";
import { type DiffSides, type Pair, type PairedScenarios, pairSides } from "./pairs.js";

export interface DiffOptions extends Pick<DiffSides, "baseline" | "candidate" | "scenario" | "settings" | "overrides"> {
  /** Without a rotation, the baseline is never written. */
  rotation: Rotation | undefined;
  failOnInconclusive: boolean;
  gateChanges: GateChange[] | undefined;
}

export interface DiffResult {
  report: Report | SuiteReport | CreationReport;
  /** The first scenario's name, which the report of a single scenario does not hold. */
  name: string | undefined;
}

const CREATED: CreationReport = {
  kind: "agentdiff_baseline_created",
  schema_version: REPORT_VERSION,
  status: "pass",
  passed: true,
  summary: "There was no baseline, so nothing was evaluated.",
};

export async function runDiff(options: DiffOptions, workspace: Workspace): Promise<DiffResult> {
  const { settings, rotation, failOnInconclusive } = options;
  const pairing = await pairSides({
    ...options,
    suiteCases: await suiteCasesOf(settings, workspace),
    mayCreate: Boolean(rotation?.isRequested),
    mayUpdate: Boolean(rotation),
    load: (path) => workspace.loadRuns(path, settings),
    warn: workspace.warn,
  });
  const report = evaluatePairs(pairing, options, workspace.warn);
  // The update comes before the report is delivered, so that a failed write leaves no passing report behind.
  if (rotation && report && isBlocked(report, failOnInconclusive))
    workspace.tell(
      'No baseline is updated, since the candidate did not pass. If the change is intended, accept it with "agentdiff approve BASELINE CANDIDATE".',
    );
  else if (rotation) (await import("../baselines/rotation.js")).rotate(pairing.pairs, report, rotation, workspace.tell);
  return { report: report ?? CREATED, name: pairing.pairs[0]?.name };
}

/** Gives no report if there is no baseline yet, and the user has asked for one to be created. */
function evaluatePairs(
  { isSuite, pairs, errors }: PairedScenarios,
  { baseline, candidate, settings, overrides, rotation, gateChanges }: DiffOptions,
  warn: Warn,
): Report | SuiteReport | undefined {
  const runsOf = ({ path, name, policy, old, candidates }: Pair): ScenarioRuns[] =>
    old ? [{ name, baseline: old.runs, candidates, policy, ageInDays: ageOf(path, old, warn) }] : [];
  const scenarios = pairs.flatMap(runsOf);
  if (!scenarios.length && !errors.length) {
    if (rotation?.isRequested && pairs.length) return undefined;
    throw new UserError(
      `${baseline}: it holds no baseline, so there is nothing to compare. Add --update-baseline to create some.`,
    );
  }
  if (!isSuite)
    return withErrorPlace(`${baseline} and ${candidate}`, () => evaluateScenario(scenarios[0]!, gateChanges));
  const unrecorded = rotation?.isRequested ? [] : pairs.filter(({ old }) => !old).map(({ name }) => name);
  return evaluateScenarios([...scenarios, ...errors], resolvePolicy(settings, overrides), { unrecorded, gateChanges });
}

/** Two traces can be compared without the project's YAML suites, so a suite that cannot be read only warns. */
async function suiteCasesOf(settings: Settings, { root, warn }: Workspace): Promise<Map<string, ScenarioSettings>> {
  if (!settings.suites && !mayHaveDefaultSuites(root)) return new Map();
  try {
    const { scenarios } = await (await import("../../project/config/project.js")).openProject(root, settings);
    return new Map(scenarios.flatMap((one) => (one.suite ? [[one.name, one.settings] as const] : [])));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warn(`The expectations of YAML suites are not applied. ${error.message}`);
    return new Map();
  }
}
