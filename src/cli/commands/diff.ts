import type { RotationFlags } from "../../check/baselines/rotation.js";
import { compareSides } from "../../check/diff/pairs.js";
import { UserError } from "../../core/errors.js";
import type { CreationReport } from "../../core/schemas/report.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { isBlocked } from "../../gate/status.js";
import { mayHaveUsualSuites } from "../../project/config/find.js";
import { loadInput, loadSettings } from "../../project/workspace.js";
import { deliverCreated, deliverVerdict, exitCodeOf, formatOf, type ReportFlags } from "../deliver.js";
import type { InputFlags } from "../flags.js";
import { failsOnInconclusive, flagSettings, type GateFlags } from "../gate-flags.js";
import { EXIT, type Io, warner } from "../io.js";
import { nextStep } from "../next-step.js";
import { outputFile } from "../output.js";
import { isUpdatable, rootOf } from "../workspace.js";

interface DiffFlags extends InputFlags, ReportFlags, GateFlags, RotationFlags {
  baseline?: string;
  scenario?: string;
}

/** The report when the only thing to do is to create the baseline. */
const CREATED: CreationReport = {
  kind: "agentdiff_baseline_created",
  schema_version: REPORT_VERSION,
  status: "pass",
  passed: true,
  summary: "There was no baseline, so nothing was judged.",
};

export async function diff(paths: readonly string[], flags: DiffFlags, io: Io): Promise<number> {
  const settings = await loadSettings(flags.config, io);
  const candidate = paths.at(-1)!;
  const baseline = flags.baseline ?? (paths.length > 1 ? paths[0] : settings.cli?.baseline);
  const rotates = Boolean(flags.updateBaseline) || (flags.baselineRotation ?? "manual") !== "manual";
  if (baseline === undefined)
    throw new UserError("diff needs two sides. Give BASELINE CANDIDATE, or name the baseline with --baseline.");
  if (baseline === "-" && candidate === "-")
    throw new UserError("Only one side can come from stdin. Name a file for the other.");
  if (rotates && !isUpdatable(baseline))
    throw new UserError("Only a baseline in a file can be updated. Name one with --baseline.");
  if (flags.maxDrift !== undefined && flags.baselineRotation !== "staged")
    warner(io)("--max-drift applies only with --baseline-rotation staged. To limit TDI, use --max-divergence.");
  const format = formatOf(flags, settings);
  const failOnInconclusive = failsOnInconclusive(flags);
  const out = outputFile(flags, [baseline, candidate, flags.config]);
  const hasBase = (flags.baseRef ?? flags.baselineConfig) !== undefined;
  const changes = hasBase
    ? await (await import("../../ci/gate-changes/since-base.js")).diffChanges(baseline, settings, flags, io)
    : undefined;

  const outcome = await compareSides({
    baseline,
    candidate,
    scenario: flags.scenario,
    settings,
    cases: await suiteCases(settings, flags, io),
    overrides: flagSettings(flags),
    mayCreate: Boolean(flags.updateBaseline),
    updates: rotates,
    load: (path) => loadInput(path, flags, settings, io),
    warn: warner(io),
  });
  const { report } = outcome;
  // First, so that a baseline which cannot be written leaves no passing report behind.
  const blocked = report !== undefined && isBlocked(report, failOnInconclusive);
  if (rotates) (await import("../../check/baselines/rotation.js")).rotate(outcome, flags, blocked, io);
  if (!report) {
    await deliverCreated(CREATED, { format, out }, io);
    if (flags.pr)
      await (await import("../../ci/github/pull-request.js")).postNotice("no baseline", CREATED.summary, flags, io);
    return EXIT.pass;
  }
  report.gate_changes = changes;
  const inDetail = format === "pr" || format === "html" || Boolean(flags.pr) || Boolean(flags.explain && flags.tree);
  const next = rotates && report.passed ? undefined : nextStep(report, io, inDetail);
  await deliverVerdict(report, { format, out, name: outcome.baselines[0]?.name, failOnInconclusive, next }, flags, io);
  return exitCodeOf(report, failOnInconclusive, flags);
}

/** Two traces can be compared without the project's suites, so one that cannot be read only warns. */
async function suiteCases(settings: Settings, flags: DiffFlags, io: Io): Promise<Map<string, ScenarioSettings>> {
  const root = rootOf(flags);
  if (!settings.suites && !mayHaveUsualSuites(root)) return new Map();
  try {
    const { scenarios } = await (await import("../../project/config/project.js")).openProject(root, settings);
    return new Map(scenarios.flatMap((one) => (one.suite ? [[one.name, one.settings] as const] : [])));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warner(io)(`The expectations of YAML suites are not applied. ${error.message}`);
    return new Map();
  }
}
