import type { Rotation } from "../../check/baselines/rotation.js";
import { runDiff } from "../../check/diff/diff.js";
import { UserError } from "../../core/errors.js";
import { isUpdatable } from "../../project/workspace.js";
import { deliverCreated, deliverVerdict, exitCodeOf, formatOf, type ReportFlags } from "../deliver.js";
import { failsOnInconclusive, type GateFlags, settingsFromFlags } from "../gate-flags.js";
import { EXIT, type Io } from "../io.js";
import { nextStepAfterDiff } from "../next-step.js";
import { outputFile } from "../output.js";
import { workspaceOf } from "../workspace.js";

interface DiffFlags extends ReportFlags, GateFlags {
  baseline?: string;
  scenario?: string;
  updateBaseline?: boolean;
  baselineRotation?: Rotation["policy"];
  maxDrift?: number;
}

export async function diff(paths: readonly string[], flags: DiffFlags, io: Io): Promise<number> {
  const workspace = workspaceOf(flags, io);
  const settings = await workspace.loadSettings();
  const candidate = paths.at(-1)!;
  const baseline = flags.baseline ?? (paths.length > 1 ? paths[0] : settings.cli?.baseline);
  const rotation = rotationOf(flags);
  if (baseline === undefined)
    throw new UserError("diff needs two sides. Give BASELINE CANDIDATE, or name the baseline with --baseline.");
  if (baseline === "-" && candidate === "-")
    throw new UserError("Only one side can come from stdin. Name a file for the other.");
  if (rotation && !isUpdatable(baseline))
    throw new UserError("Only a baseline in a file can be updated. Name one with --baseline.");
  if (flags.maxDrift !== undefined && flags.baselineRotation !== "staged")
    workspace.warn("--max-drift applies only with --baseline-rotation staged. To limit TDI, use --max-divergence.");
  const format = formatOf(flags, settings);
  const failOnInconclusive = failsOnInconclusive(flags);
  const out = outputFile(flags, [baseline, candidate, flags.config]);
  const hasBase = (flags.baseRef ?? flags.baselineConfig) !== undefined;
  const gateChanges = hasBase
    ? await (await import("../../ci/gate-changes/since-base.js")).diffChanges(baseline, settings, flags, workspace)
    : undefined;

  const overrides = settingsFromFlags(flags);
  const { report, name } = await runDiff(
    { baseline, candidate, scenario: flags.scenario, settings, overrides, rotation, failOnInconclusive, gateChanges },
    workspace,
  );
  if (report.kind === "agentdiff_baseline_created") {
    await deliverCreated(report, { format, out }, flags, io);
    return EXIT.pass;
  }
  const isDetailed = format === "pr" || format === "html" || Boolean(flags.pr) || Boolean(flags.explain && flags.tree);
  const next = rotation && report.passed ? undefined : nextStepAfterDiff(report, io, isDetailed);
  await deliverVerdict(report, { format, out, name, failOnInconclusive, next }, flags, io);
  return exitCodeOf(report, failOnInconclusive, flags);
}

/** Gives nothing unless the flags allow the baseline to be written. */
function rotationOf({
  updateBaseline = false,
  baselineRotation = "manual",
  maxDrift,
}: DiffFlags): Rotation | undefined {
  if (!updateBaseline && baselineRotation === "manual") return undefined;
  return { policy: baselineRotation, isRequested: updateBaseline, maxDrift };
}
