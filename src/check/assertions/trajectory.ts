// Compares a test's runs with that test's own baseline, for both Vitest's matcher and pytest's fixture.
import { existsSync } from "node:fs";
import { conflictLine, MergeConflict } from "../../adapters/conflicts.js";
import { parseDocument } from "../../adapters/document.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { approvalOf } from "../../gate/approval.js";
import { evaluateScenario } from "../../gate/evaluate.js";
import { resolvePolicy } from "../../gate/policy.js";
import { writeEnvelope } from "../../project/store/baselines.js";
import { scenarioNameOf } from "../../project/store/folders.js";
import { readText } from "../../project/store/read.js";
import { renderTerminal } from "../../reporters/terminal.js";
import type { Subject } from "./subject.js";

/** Says which baselines may be written: all of them, only missing ones, or none. */
export type Update = "all" | "new" | "none";

/**
 * Gives the test's failure message, or nothing if the runs match or have become the baseline. `updateFlag` is the flag
 * of the test runner that allows an update.
 */
export function trajectoryMismatch(
  { runs, settings, read }: Subject,
  path: string,
  update: Update,
  updateFlag: string,
): string | undefined {
  const name = scenarioNameOf(path);
  const write = (): undefined => {
    if (!runs.some(({ steps }) => steps.length))
      throw new UserError("trace: it has no step, so it would match any other such run.");
    writeEnvelope(path, { scenario: name, mode: "statistical", runs, stamp: undefined });
  };
  if (!existsSync(path))
    return update === "none"
      ? `There is no baseline at ${path}. Run the test with ${updateFlag}, and commit it.`
      : write();

  const text = readText(path);
  const line = conflictLine(text);
  if (line && update === "all") return write();
  if (line) throw new UserError(`${path}: ${new MergeConflict(line, `Run the test with ${updateFlag}.`).message}`);
  const baseline = withErrorPlace(path, () => read(parseDocument(text).data));
  const input = { name, baseline, candidates: runs, policy: resolvePolicy(settings) };
  const report = evaluateScenario(input);
  if (update !== "all")
    return report.passed
      ? undefined
      : `${renderTerminal(report, {})}\nIf the change is intended, update ${path} with ${updateFlag}.`;
  const { refusal } = approvalOf(input);
  if (refusal) return `A new loop cannot become the baseline: ${refusal}`;
  const isCurrent = report.passed && report.highest_divergence === 0 && baseline.length === runs.length;
  return isCurrent && report.warnings.every(({ code }) => code === "latency_spike") ? undefined : write();
}
