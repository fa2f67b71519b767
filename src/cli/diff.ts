import { settingChanges } from "../config/changes.js";
import { UserError } from "../model/errors.js";
import type { CreationReport, Report, SuiteReport } from "../model/report.js";
import { REPORT_VERSION } from "../model/versions.js";
import { parseFormat } from "../reporters/formats.js";
import { render, renderCreated } from "../reporters/render.js";
import { kindOf } from "../store/folders.js";
import { isRunReference } from "../store/runs.js";
import { compareSides } from "./comparison.js";
import type { InputFlags, OutputFlags } from "./flags.js";
import { failsOnInconclusive, flagSettings, type GateFlags } from "./gate-flags.js";
import { loadInput, loadSettings } from "./input.js";
import { EXIT, type Io, tell, wantsColor, warner } from "./io.js";
import { nextStep } from "./next-step.js";
import { deliver, outputFile } from "./output.js";
import type { RotationFlags } from "./rotate.js";

interface DiffFlags extends InputFlags, OutputFlags, GateFlags, RotationFlags {
  baseline?: string;
  scenario?: string;
  baselineConfig?: string;
  explain?: boolean;
  tree?: boolean;
  failOnRegression?: boolean;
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
  if (rotates && (baseline === "-" || isRunReference(baseline) || kindOf(baseline) === "other"))
    throw new UserError("Only a baseline in a file can be updated. Name one with --baseline.");
  if (flags.maxDrift !== undefined && flags.baselineRotation !== "staged")
    warner(io)("--max-drift applies only with --baseline-rotation staged. To limit TDI, use --max-divergence.");
  const format = parseFormat(flags.json ? "json" : (flags.format ?? settings.cli?.format ?? "terminal"));
  const out = outputFile(flags, [baseline, candidate, flags.config]);
  const earlierSettings = flags.baselineConfig === undefined ? settings : await loadSettings(flags.baselineConfig, io);

  const outcome = await compareSides({
    baseline,
    candidate,
    scenario: flags.scenario,
    settings,
    overrides: flagSettings(flags),
    mayCreate: Boolean(flags.updateBaseline),
    load: (path) => loadInput(path, flags, settings, io),
    warn: warner(io),
  });
  const { report } = outcome;
  // First, so that a baseline which cannot be written leaves no passing report behind.
  if (rotates)
    await (await import("./rotate.js")).rotate(outcome, flags, report !== undefined && isBlocked(report, flags), io);
  if (report) {
    report.notes.unshift(
      ...settingChanges(earlierSettings, settings).map((change) => `A setting changed since the baseline: ${change}`),
    );
    const options = {
      explain: flags.explain,
      tree: flags.tree,
      name: outcome.baselines[0]?.name,
      failOnInconclusive: failsOnInconclusive(flags),
      color: !out && wantsColor(io),
      columns: out ? undefined : io.stdout.columns,
      next:
        rotates && report.passed
          ? undefined
          : nextStep(report, io.args, format === "pr" || Boolean(flags.explain && flags.tree)),
    };
    await deliver(render(report, format, options), out, io);
    if (out) tell(io, `${report.status.toUpperCase()}  ${report.summary} The report is in ${out}.`);
  } else await deliver(renderCreated(CREATED, format), out, io);

  return report ? exitCodeOf(report, flags) : EXIT.pass;
}

function isBlocked({ passed, status }: Report | SuiteReport, flags: DiffFlags): boolean {
  return !passed || (status === "inconclusive" && failsOnInconclusive(flags));
}

function exitCodeOf(report: Report | SuiteReport, flags: DiffFlags): number {
  if (report.status === "error") return EXIT.couldNotRun;
  return isBlocked(report, flags) && flags.failOnRegression !== false ? EXIT.regression : EXIT.pass;
}
