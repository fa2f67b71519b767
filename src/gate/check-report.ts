// The gate's entry for `check` and `merge`: from the record of a check to its finished report.

import { sameValue } from "../core/canonical.js";
import { listed, showName } from "../core/display.js";
import { canReplay } from "../core/schemas/cassette.js";
import type { CheckRecord, ScenarioRecord } from "../core/schemas/check-record.js";
import type { CheckDetails, Finding, ScenarioReport, Spent, SuiteReport } from "../core/schemas/report.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { unwrap } from "../engine/failures.js";
import { evaluateScenario, evaluateScenarios, type SuiteOptions } from "./evaluate.js";
import { isComparable, type MeasuredScenario, type ScenarioRuns } from "./findings/measured-scenario.js";
import { judgeIncident, type OpenIncident } from "./incident.js";
import type { Policy } from "./policy.js";
import { commonFailures } from "./runs/failure-reasons.js";
import type { ScenarioError } from "./scenario-error.js";

/** What the gate needs to know of one scenario, beside its new runs. */
export interface ScenarioBaseline extends Omit<ScenarioRuns, "candidates"> {
  /** The digest changes whenever the baseline's runs do. */
  digest: string;
}

export interface CheckReportOptions extends Pick<SuiteOptions, "strays" | "gateChanges"> {
  spent: Spent | undefined;
  /** Says whether the report lists the cassettes that live runs outdate, or lists them for the caller to renew. */
  cassettes: "list outdated" | "renew" | "ignore";
}

type Baselines = ReadonlyMap<string, ScenarioBaseline | OpenIncident | ScenarioError>;

export function evaluateCheck(
  record: CheckRecord,
  baselines: Baselines,
  policy: Policy,
  { strays, gateChanges, spent, cassettes }: CheckReportOptions,
): SuiteReport {
  const records = new Map(record.scenarios.map((one) => [one.name, one]));
  const report = evaluateScenarios(
    record.scenarios.map((one) => scenarioRunsOf(one, baselines.get(one.name)!)),
    policy,
    {
      strays,
      notes: record.notes,
      isShard: record.shard.count > 1,
      detailsOf: (own, measured) => checkDetailsOf(records.get(own.name)!, own, measured),
    },
  );
  const { outdated, renewed, notes } = cassetteOutcome(cassettes, report, record, baselines);
  return {
    ...report,
    notes: [...report.notes, ...notes],
    spent,
    outdated_cassettes: outdated,
    refreshed_cassettes: renewed,
    gate_changes: gateChanges,
  };
}

function scenarioRunsOf(
  record: ScenarioRecord,
  loaded: ScenarioBaseline | OpenIncident | ScenarioError,
): ScenarioRuns | ScenarioError {
  const { name, outcome, runs, sampling, problem: [problem = "It could not run.", ...details] = [] } = record;
  if ("incident" in loaded && outcome === "incident") return judgeIncident(loaded, runs);
  if ("problem" in loaded && !("incident" in loaded)) return loaded;
  if ("incident" in loaded || outcome === "error") return { name, problem, details };
  if (outcome === "missed") return { name, problem: record.explanation ?? "It did not replay.", isMiss: true };
  const { baseline, policy, ageInDays } = loaded;
  // A replay is compared with its own recording, so only the user's limits and a changed output can give a finding.
  if (outcome === "replayed")
    return { name, policy, ageInDays, baseline: runs.slice(0, 1), candidates: runs.slice(1), siblings: baseline };
  const live = {
    name,
    ageInDays,
    baseline,
    candidates: runs,
    policy: { ...policy, minTrials: record.min_trials ?? 1 },
  };
  // If the baseline has changed since, as by an approval, the controls and the replay no longer apply to it.
  if (record.baseline !== loaded.digest)
    return { ...live, sampling: sampling && { ...sampling, control: "none", pairs: [] } };
  return {
    ...live,
    sampling,
    controls: record.controls,
    replayFailure: record.replay_failure,
    unseenServers: record.unseen_servers,
  };
}

/** Gives the fields that a scenario's report has only in a check: how it was run, and what the runs said. */
function checkDetailsOf(
  { outcome, runs, explanation, causes, sampling, controls = [], notes }: ScenarioRecord,
  report: ScenarioReport,
  measured: MeasuredScenario | undefined,
): CheckDetails & { notes?: string[] } {
  const isLive = outcome === "live";
  // The gate's own copies of the runs count no failure that only an unreliable judge saw.
  const liveRuns = isLive ? (measured?.candidates.map(({ run }) => run.trace) ?? runs) : [];
  const shown =
    report.kind === "agentdiff_report"
      ? [
          measured!.input.baseline.find(({ trace_id }) => trace_id === report.baseline_id),
          measured!.input.candidates.find(({ trace_id }) => trace_id === report.candidate_id),
        ]
      : [];
  const [old_value = null, new_value = null] = shown.map((run) => unwrap(run?.final_output ?? null));
  return {
    replayed: outcome === "replayed",
    live_runs: outcome === "incident" ? runs.length : liveRuns.length,
    control:
      sampling?.control_note && sampling.control !== "untried"
        ? { kind: sampling.control, runs: controls.length }
        : undefined,
    went_live: explanation,
    causes,
    failures: commonFailures(liveRuns),
    answers: sameValue(old_value, new_value) ? null : { old_value, new_value },
    ...("notes" in report && { notes: [...notes, ...(isLive ? report.notes : [])] }),
  };
}

function cassetteOutcome(
  action: CheckReportOptions["cassettes"],
  report: SuiteReport,
  record: CheckRecord,
  baselines: Baselines,
): { outdated: string[]; renewed: string[]; notes: string[] } {
  const passed = action === "ignore" ? [] : passedWithCassette(report, record);
  const isSafe = (one: ScenarioRecord): boolean =>
    !hasDoubtfulWrite(one, report, baselines.get(one.name) as ScenarioBaseline);
  if (action !== "renew") {
    const missed = passed.filter((one) => !one.cassette!.bypassed && (one.explanation ?? one.causes.length));
    return { outdated: missed.filter(isSafe).map(({ name }) => name), renewed: [], notes: [] };
  }
  const renewed = passed.filter(isSafe).map(({ name }) => name);
  const kept = passed.flatMap(({ name }) => (renewed.includes(name) ? [] : showName(name)));
  const note = `Not renewed, since a write differs: the cassettes of ${listed(kept)}. If the change is intended, approve it.`;
  return { outdated: [], renewed, notes: kept.length ? [note] : [] };
}

/**
 * Gives the scenarios that passed with all their screening runs, and none once a test has confirmed a fault. Any other
 * may have passed by luck, and a cassette of such a run would replay a regression as a pass.
 */
function passedWithCassette(report: SuiteReport, record: CheckRecord): ScenarioRecord[] {
  const isConfirmed = [report, ...report.scenarios].some(({ violations }) =>
    violations.some(({ p_value }) => p_value !== undefined),
  );
  const passed = new Set(report.scenarios.flatMap(({ name, status }) => (status === "pass" ? name : [])));
  return record.scenarios.filter(
    ({ name, runs, sampling, cassette }) =>
      !isConfirmed && passed.has(name) && runs.length >= (sampling?.screening ?? 0) && cassette && canReplay(cassette),
  );
}

/** Tells whether renewing a scenario's cassette would hide a doubt about a write from every later check. */
function hasDoubtfulWrite(
  { name, runs, cassette, unjudged_apis }: ScenarioRecord,
  report: SuiteReport,
  baseline: ScenarioBaseline,
): boolean {
  if (unjudged_apis || [report, report.scenarios.find((one) => one.name === name)!].some(writeFindingIn)) return true;
  // Among many runs, one odd write may get no finding, and yet be in the very run that the cassette holds.
  const run = runs.find(({ trace_id }) => trace_id === cassette!.run_id);
  return Boolean(run && writeFindingOn(run, baseline));
}

/** Compares one run with the baseline, and gives the first finding about a write, if there is one. */
export function writeFindingOn(run: AgentTrace, { name, baseline, policy }: ScenarioBaseline): Finding | undefined {
  const runs = [...baseline, run];
  if (runs.every(({ steps }) => !steps.length) || !runs.some(isComparable)) return undefined;
  return writeFindingIn(evaluateScenario({ name, baseline, candidates: [run], policy }));
}

function writeFindingIn({ violations, warnings }: Record<"violations" | "warnings", Finding[]>): Finding | undefined {
  return [...violations, ...warnings].find(({ write }) => write);
}
