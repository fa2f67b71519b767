// From what a check saw to its report. `check` and `merge` both end here.

import { canReplay } from "../capture/replay/rerun.js";
import { sameValue } from "../core/canonical.js";
import { listed, showName } from "../core/display.js";
import type { Checked, ScenarioReport, SuiteReport } from "../core/schemas/report.js";
import { unwrap } from "../engine/failures.js";
import { evaluateScenarios, type ScenarioError } from "./evaluate.js";
import { dropUnreliableScores } from "./judge-scores.js";
import type { ScenarioRuns } from "./measured-scenario.js";
import type { CheckRecord, Examination } from "../project/store/checks.js";
import { writeCassette } from "../project/store/recordings.js";
import { strayAdvice } from "../check/baselines/advice.js";
import { commonFailures } from "../check/grading/expectations.js";
import { writeFindingIn, writeFindingOn } from "../check/stages/api-writes.js";
import { isMember, type Member, type Suite } from "../check/suite.js";

export function verdictOn(record: CheckRecord, suite: Suite): SuiteReport {
  const cases = record.scenarios.map((found) => caseOf(found, suite.members.get(found.name)!));
  const strays = record.stray_baselines?.map((stray) => ({ name: stray.name, advice: strayAdvice(stray) }));
  const report = evaluateScenarios(cases, suite.policy, { strays, isPart: record.shard.count > 1 });
  const byName = new Map(record.scenarios.map((found, i) => [found.name, { found, input: cases[i]! }]));
  for (const scenario of report.scenarios) {
    const { found, input } = byName.get(scenario.name)!;
    Object.assign(scenario, checked(scenario, found, input));
    if ("notes" in scenario) scenario.notes = [...found.notes, ...(found.outcome === "live" ? scenario.notes : [])];
  }
  report.notes.push(...record.notes);
  const outdated = passedWithCassette(report, record)
    .filter(({ cassette, explanation, causes }) => !cassette!.bypassed && (explanation ?? causes.length))
    .flatMap((found) => (hasDoubtfulWrite(found, report, suite) ? [] : found.name));
  return {
    ...report,
    spent: record.spent,
    outdated_cassettes: outdated,
    refreshed_cassettes: [],
  };
}

/**
 * Those that passed with all their screening runs, and none once a test has confirmed a fault. Any other may have passed by
 * luck, and a cassette of such a run would replay a regression for free.
 */
function passedWithCassette(report: SuiteReport, record: CheckRecord): Examination[] {
  const isConfirmed = [report, ...report.scenarios].some(({ violations }) =>
    violations.some(({ p_value }) => p_value !== undefined),
  );
  const passed = new Set(report.scenarios.flatMap(({ name, status }) => (status === "pass" ? name : [])));
  return record.scenarios.filter(
    ({ name, runs, sampling, cassette }) =>
      !isConfirmed && passed.has(name) && runs.length >= (sampling?.screening ?? 0) && cassette && canReplay(cassette),
  );
}

/** Whether a scenario's new cassette would bury a doubt about a write. */
function hasDoubtfulWrite(
  { name, runs, cassette, unjudged_apis }: Examination,
  report: SuiteReport,
  suite: Suite,
): boolean {
  if (unjudged_apis || [report, report.scenarios.find((one) => one.name === name)!].some(writeFindingIn)) return true;
  // Among many runs, one odd write may get no word, and yet be in the very run that the cassette holds.
  const run = runs.find(({ trace_id }) => trace_id === cassette!.run_id);
  return Boolean(run && writeFindingOn(run, suite.members.get(name) as Member));
}

/** A replay is judged against itself, so only the user's limits and a changed output can give a finding. */
function caseOf(found: Examination, member: Member | ScenarioError): ScenarioRuns | ScenarioError {
  const { name, outcome, runs, sampling, problem: [problem = "It could not run.", ...details] = [] } = found;
  if (!isMember(member)) return member;
  if (outcome === "error") return { name, problem, details };
  if (outcome === "missed") return { name, problem: found.explanation ?? "It did not replay.", isMiss: true };
  const { baseline, policy, ageInDays } = member;
  if (outcome === "replayed")
    return { name, policy, ageInDays, baseline: runs.slice(0, 1), candidates: runs.slice(1), siblings: baseline };
  const live = { name, ageInDays, baseline, candidates: runs, policy: { ...policy, minTrials: found.min_trials ?? 1 } };
  // Once the runs are approved, the controls and the replay speak of an agent that is no longer the baseline's.
  if (found.baseline !== member.digest)
    return { ...live, sampling: sampling && { ...sampling, control: "none", pairs: [] } };
  return { ...live, sampling, controls: found.controls, replayFailure: found.replay_failure };
}

function checked(
  report: ScenarioReport,
  { outcome, runs, explanation, causes, sampling, controls = [] }: Examination,
  input: ScenarioRuns | ScenarioError,
): Checked {
  const baseline = "baseline" in input ? input.baseline : [];
  const live = outcome === "live" ? dropUnreliableScores([...baseline, ...runs]).runs.slice(baseline.length) : [];
  const shown =
    report.kind === "agentdiff_report" && "baseline" in input
      ? [
          input.baseline.find(({ trace_id }) => trace_id === report.baseline_id),
          input.candidates.find(({ trace_id }) => trace_id === report.candidate_id),
        ]
      : [];
  const [old_value = null, new_value = null] = shown.map((run) => unwrap(run?.final_output ?? null));
  return {
    replayed: outcome === "replayed",
    live_runs: live.length,
    control:
      sampling?.control_note && sampling.control !== "untried"
        ? { kind: sampling.control, runs: controls.length }
        : undefined,
    went_live: explanation,
    causes,
    failures: commonFailures(live),
    answers: sameValue(old_value, new_value) ? null : { old_value, new_value },
  };
}

/** Renews the cassettes of the scenarios that passed live, and says so in the report. */
export function refreshCassettes(report: SuiteReport, record: CheckRecord, suite: Suite): void {
  const kept: string[] = [];
  for (const found of passedWithCassette(report, record)) {
    if (hasDoubtfulWrite(found, report, suite)) {
      kept.push(showName(found.name));
      continue;
    }
    const { scenario, file } = suite.members.get(found.name) as Member;
    writeCassette(scenario.baselinePath, found.cassette!, file);
    report.refreshed_cassettes!.push(found.name);
  }
  if (kept.length)
    report.notes.push(
      `Not renewed, since a write differs: the cassettes of ${listed(kept)}. If the change is intended, approve it.`,
    );
  report.outdated_cassettes = [];
}
