// Reports the baselines and cassettes that a change added, removed or edited.

import { existsSync, readFileSync } from "node:fs";
import type { RunFile } from "../../adapters/load.js";
import { valueKey } from "../../core/canonical.js";
import { sha256 } from "../../core/digest.js";
import { counted, showName } from "../../core/display.js";
import { fileError, UserError, undefinedIfUserError } from "../../core/errors.js";
import type { Json } from "../../core/json.js";
import { isChangeOfBehaviour } from "../../core/rules.js";
import type { GateChange } from "../../core/schemas/report.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { evaluateScenario } from "../../gate/evaluate.js";
import { resolvePolicy, scenariosIn } from "../../gate/policy.js";
import { withMode } from "../../project/config/scenario.js";
import { cassettePathOf } from "../../project/store/folders.js";
import { cassetteBeside } from "../../project/store/recordings.js";

const MAX_DETAILS = 4;
/** These findings would appear whichever runs the baseline held, so they say nothing about a change to it. */
const UNRELATED_RULES_OFF: Settings = { rules: { unmet_expectation: "off", expectation_unknown: "off" } };

/** Maps each scenario's name to the path of its baseline. */
export type BaselineFiles = ReadonlyMap<string, string>;
export type LoadRuns = (path: string) => Promise<RunFile>;

/** `settings` are those from before the change. An edited baseline is evaluated by them. */
export async function baselineChanges(
  before: BaselineFiles,
  after: BaselineFiles,
  settings: Settings,
  load: LoadRuns,
): Promise<GateChange[]> {
  const changes: GateChange[] = [];
  for (const subject of new Set([...before.keys(), ...after.keys()])) {
    const [oldPath, newPath, name] = [before.get(subject), after.get(subject), showName(subject)];
    const add = (change: Partial<GateChange> & { message: string }): number =>
      changes.push({ kind: "baseline", subject, change: "changed", loosens: false, details: [], ...change });
    if (!oldPath) add({ change: "added", message: `The baseline of ${name} is new.` });
    else if (!newPath) add({ change: "removed", loosens: true, message: `The baseline of ${name} is removed.` });
    else {
      const { change, gained = [] } = haveSameText(oldPath, newPath)
        ? {}
        : await compareBaselines(subject, oldPath, newPath, settings, load);
      if (change) add(change);
      if (!haveSameText(cassettePathOf(oldPath), cassettePathOf(newPath)) && !(await recordsOneOf(gained, newPath))) {
        const message = `The cassette of ${name} changed, and is of no new baseline run. What replays it passes with no live run.`;
        add({ kind: "cassette", message });
      }
    }
  }
  return changes;
}

/**
 * Whether the baseline's cassette records one of `runs`. Those were just evaluated, so the cassette needs no entry of
 * its own.
 */
async function recordsOneOf(runs: readonly AgentTrace[], baseline: string): Promise<boolean> {
  const cassette = runs.length ? await cassetteBeside(baseline).catch(undefinedIfUserError) : undefined;
  return runs.some(({ trace_id }) => trace_id === cassette?.run_id);
}

/** Line ends are ignored, since a checkout may change them. Two missing files count as the same. */
export function haveSameText(...paths: [string, string]): boolean {
  const [first, second] = paths.map((path) => {
    try {
      return existsSync(path) ? readFileSync(path, "latin1").replaceAll("\r\n", "\n") : undefined;
    } catch (error) {
      throw fileError(path, error);
    }
  });
  return first === second;
}

/**
 * Returns the runs that a baseline gained, and as `change` what the old gate would have said of them. There is no
 * `change` if only the file's layout differs.
 */
async function compareBaselines(
  name: string,
  oldPath: string,
  newPath: string,
  settings: Settings,
  load: LoadRuns,
): Promise<{ change?: Pick<GateChange, "message" | "loosens" | "details">; gained?: AgentTrace[] }> {
  const subject = `The baseline of ${showName(name)}`;
  try {
    const [oldFile, newFile] = [await load(oldPath), await load(newPath)];
    const gained = newFile.runs.filter((run) => !oldFile.runs.some((other) => isSameRun(run, other)));
    const kept = newFile.runs.length - gained.length;
    const [oldMode, mode] = [oldFile, newFile].map(({ envelope }) => envelope?.mode ?? "statistical");
    const isSame = oldFile.runs.length === kept && oldFile.runs.every((run, i) => isSameRun(run, newFile.runs[i]!));
    if (isSame && !gained.length && mode === oldMode) return {};
    const policy = resolvePolicy(
      settings,
      UNRELATED_RULES_OFF,
      withMode(scenariosIn(settings).get(name) ?? {}, oldMode),
    );
    const report =
      gained.length &&
      !oldFile.scenarios &&
      evaluateScenario({ name, baseline: oldFile.runs, candidates: gained, policy });
    const findings = report
      ? [...report.violations, ...report.warnings].filter(
          (finding) => isChangeOfBehaviour(finding) || finding.code === "changed_answer",
        )
      : [];
    const details = findings.slice(0, MAX_DETAILS).map(({ code, message }) => `${code}: ${message}`);
    if (findings.length > MAX_DETAILS) details.push(`and ${counted(findings.length - MAX_DETAILS, "more finding")}`);
    if (mode !== oldMode) details.push(`mode: ${oldMode} -> ${mode}`);
    const runs = `${counted(gained.length, "new run")}, and ${kept} of the ${oldFile.runs.length} that it had`;
    const accepts = Boolean(report && report.status !== "pass");
    const message = `${subject} has ${runs}.${accepts ? " It accepts what the old one did not:" : ""}`;
    const loosens =
      accepts || (!gained.length && kept < oldFile.runs.length) || (oldMode === "strict" && mode !== oldMode);
    return { change: { message, loosens, details }, gained };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const message = `${subject} changed, and the two cannot be compared:`;
    return { change: { message, loosens: false, details: [error.message] } };
  }
}

/** An id alone proves nothing, since a run can be edited by hand. */
function isSameRun(a: AgentTrace, b: AgentTrace): boolean {
  return a.trace_id === b.trace_id && runDigest(a) === runDigest(b);
}

/** The digest leaves out the agent's name, which changes when the scenario is renamed. */
export function runDigest({ agent_name, ...run }: AgentTrace): string {
  return sha256(valueKey(run as unknown as Json));
}
