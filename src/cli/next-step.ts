import type { Report, SuiteReport } from "../core/schemas/report.js";
import { shownDivergence } from "../reporters/divergence.js";
import type { NextStep } from "../reporters/options.js";
import type { Io } from "./io.js";
import { launcherOf } from "./launcher.js";

/** The flags that say where a report goes and in what form, with how many values each takes. */
const OUTPUT_FLAGS = new Map([
  ["--format", 1],
  ["--out", 1],
  ["-o", 1],
  ["--output-file", 1],
  ["--output", 1],
  ["--pr", 1],
  ["--pr-key", 1],
  ["--json", 0],
  ["--explain", 0],
  ["--tree", 0],
]);

/** Suggests the command that shows more than this report does. It keeps the arguments, so that the same rules apply. */
export function nextStepAfterDiff(report: Report | SuiteReport, io: Io, isDetailed: boolean): NextStep | undefined {
  const scenarios = report.kind === "agentdiff_suite_report" ? report.scenarios : [report];
  if (
    !scenarios.some(
      (one) => one.kind === "agentdiff_report" && (!one.passed || one.warnings.length || shownDivergence(one)),
    )
  )
    return undefined;
  const same = [...launcherOf(io), ...withoutOutputFlags(io.args)];
  if (!isDetailed) return { purpose: "to see the cause and the steps", command: [...same, "--explain", "--tree"] };
  return { purpose: "to get every changed value", command: [...same, "--format", "json"] };
}

function withoutOutputFlags(args: readonly string[]): string[] {
  const kept: string[] = [];
  for (let i = 0; i < args.length; i++) {
    const [flag, value] = args[i]!.split("=");
    const values = OUTPUT_FLAGS.get(flag!);
    if (values === undefined) kept.push(args[i]!);
    else if (value === undefined) i += values;
  }
  return kept;
}
