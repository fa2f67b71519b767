// The work of `why`, which finds the part of a change that brings the fault of the last check.

import { listed, showName } from "../../core/display.js";
import { UserError, undefinedIfUserError } from "../../core/errors.js";
import { ruleOf } from "../../core/rules.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { CheckRecord, ScenarioRecord } from "../../core/schemas/check-record.js";
import type { Finding, SuiteReport } from "../../core/schemas/report.js";
import type { WhyReport } from "../../core/schemas/why-report.js";
import { type FaultTest, faultTestOf } from "../../gate/fault.js";
import { byGravityAndEvidence, inReadingOrder, isSerious } from "../../gate/findings/reading-order.js";
import type { Project } from "../../project/config/project.js";
import { withRowNames } from "../../project/config/rows.js";
import { readChecks } from "../../project/store/checks.js";
import { cassetteBeside, readRecording } from "../../project/store/recordings.js";
import { findRun } from "../../project/store/runs.js";
import type { Workspace } from "../../project/workspace.js";
import { launchDigestOf, whatChanged } from "../running/same-agent.js";
import { runnerOf, workingFilesOf } from "../running/set-up.js";
import { whyNoReplay } from "../stages/replay.js";
import { isLoaded, type LoadedBaseline, loadSuite, reopenProject, reportOf, type Suite } from "../suite.js";
import { Investigation } from "./investigation.js";
import { FaultyCall } from "./one-request.js";
import { whyReportOf } from "./report.js";

export interface WhyOptions {
  /** The budget is in US dollars. */
  budget?: number;
  timeout?: number;
}

/** A finished check. */
export interface Checked {
  project: Project;
  suite: Suite;
  record: CheckRecord;
  report: SuiteReport;
}

interface Target {
  name: string;
  finding: Finding;
  showsFault: FaultTest;
}

/** Explains the fault of the named scenario in the last check, or else the gravest. */
export async function explainLastCheck(
  name: string | undefined,
  options: WhyOptions,
  workspace: Workspace,
): Promise<WhyReport> {
  const checks = await readChecks(workspace.store, workspace.root, "explain");
  const ranLive = (one: CheckRecord): boolean =>
    one.scenarios.some((own) => own.name === name && own.outcome === "live");
  const record = checks.find(ranLive) ?? checks[0]!;
  const { project, scenarioNamed } = await reopenProject(record, workspace);
  const suite = await loadSuite(
    record.scenarios.map((one) => scenarioNamed(one.name)),
    project,
    record.flags,
    workspace,
  );
  const checked = {
    project,
    suite,
    record,
    report: reportOf(record, suite, { spent: record.spent, cassettes: "list outdated" }),
  };
  const ran = record.scenarios.map((one) => one.name);
  const names = new Set(name === undefined ? ran : withRowNames([name], ran, project.settings));
  const target = targetIn(checked, names);
  if (!target) throw nothingToExplain(checked, names, name);

  const scenario = scenarioNamed(target.name);
  const { launch } = record.scenarios.find((one) => one.name === target.name)!;
  const files = workingFilesOf(project, workspace);
  const change =
    launch && launch !== launchDigestOf(scenario)
      ? "Its command, input or variables have changed since."
      : await whatChanged(
          scenario,
          { code: record.code, cassettes: [] },
          files,
          await runnerOf(project, {}, workspace),
        );
  if (change) throw new UserError(`The last check was not of today's agent. ${change} Run "agentdiff check" again.`);
  return explain(checked, target, options, workspace);
}

/** Explains the gravest fault of a check that has just blocked. A search that cannot be made must not cost the verdict. */
export async function explainCheck(
  checked: Checked,
  options: WhyOptions,
  workspace: Workspace,
): Promise<WhyReport | undefined> {
  const target = checked.report.status === "fail" ? targetIn(checked) : undefined;
  return target && explain(checked, target, options, workspace, true);
}

/** Takes the gravest finding that a single run can show, in the scenario with the most evidence for it. */
function targetIn({ report, record, suite }: Checked, names?: ReadonlySet<string>): Target | undefined {
  const live = report.scenarios.filter(
    (one) => one.kind === "agentdiff_report" && one.live_runs && (names?.has(one.name) ?? true),
  );
  // A fault that is spread thinly blocks the suite, and is only a warning in each scenario.
  const inSuite = new Set(report.violations.map(({ code }) => code));
  const choices = live.flatMap((one) =>
    inReadingOrder(one).flatMap((finding) => (isSerious(finding) || inSuite.has(finding.code) ? { one, finding } : [])),
  );
  for (const { one, finding } of choices.sort((a, b) => byGravityAndEvidence(a.finding, b.finding))) {
    const { baseline, policy } = suite.baselines.get(one.name) as LoadedBaseline;
    const own = record.scenarios.find(({ name }) => name === one.name)!;
    if (hasNewBaseline(own, suite)) continue;
    const candidates = own.runs;
    const showsFault =
      ruleOf(finding.code).nature !== "gap" && faultTestOf({ name: one.name, baseline, candidates, policy }, finding);
    if (showsFault && candidates.some(showsFault)) return { name: one.name, finding, showsFault };
  }
  return undefined;
}

function hasNewBaseline({ name, baseline }: ScenarioRecord, { baselines }: Suite): boolean {
  const loaded = baselines.get(name)!;
  return isLoaded(loaded) && loaded.digest !== baseline;
}

function nothingToExplain(
  { report, record, suite }: Checked,
  names: ReadonlySet<string>,
  name: string | undefined,
): UserError {
  const ran = report.scenarios.map((one) => showName(one.name));
  const chosen = report.scenarios.filter((one) => names.has(one.name));
  if (!chosen.length) return new UserError(`The last check did not run ${showName(name!)}. It ran ${listed(ran)}.`);
  const [renewed] = record.scenarios.filter((one) => names.has(one.name) && hasNewBaseline(one, suite));
  if (renewed)
    return new UserError(
      `The baseline of ${showName(renewed.name)} has changed since the last check, as by an approval. Run "agentdiff check" again.`,
    );
  const subject = name === undefined ? "The last check" : `In the last check, ${showName(name)}`;
  if (chosen.every(({ status }) => status === "pass") && (name !== undefined || report.status === "pass"))
    return new UserError(`${subject} passed, so there is no fault to explain.`);
  if (chosen.some(({ kind }) => kind === "agentdiff_replay_miss"))
    return new UserError(`${subject} made no live run, so no fault is known. Run "agentdiff check" without --offline.`);
  return new UserError(
    `${subject} has no finding that a live run shows against its baseline, so there is nothing to search for.`,
  );
}

async function explain(
  { project, suite, record }: Checked,
  { name, finding, showsFault }: Target,
  { budget, timeout }: WhyOptions,
  workspace: Workspace,
  reportsErrors = false,
): Promise<WhyReport> {
  const loaded = suite.baselines.get(name) as LoadedBaseline;
  const scenario = { ...loaded.scenario, timeout: timeout ?? loaded.scenario.timeout };
  const runner = await runnerOf(project, { budget }, workspace);
  const example = record.scenarios.find((one) => one.name === name)!.runs.find(showsFault)!;
  const subject = { scenario: name, finding, hidesPrompts: project.settings.redaction?.prompts === "hash" };
  workspace.tell(`${showName(name)}: looking for the cause of its ${finding.code}.`);
  let investigation: Investigation | undefined;
  const spent = (): WhyReport["spent"] => {
    const { live_runs, cost_usd } = runner.ledger.spent;
    return { model_calls: investigation?.modelCalls ?? 0, live_runs, cost_usd };
  };
  try {
    const cassette = await cassetteBeside(scenario.baselinePath);
    const obstacle = whyNoReplay(cassette, loaded.baseline);
    if (obstacle)
      throw new UserError(`The requests of ${showName(name)} cannot be compared with the recorded ones. ${obstacle}`);
    const own = await storedCassetteOf(example.trace_id, workspace);
    const faultyCall = own && FaultyCall.in(example, own, finding, showsFault);
    investigation = new Investigation(
      {
        scenario,
        cassette: cassette!,
        baseline: loaded.baseline,
        showsFault,
        example,
        exampleCassette: own,
        faultyCall,
      },
      runner,
      workspace.tell,
    );
    const evidence = await investigation.run();
    return whyReportOf(subject, evidence, spent());
  } catch (error) {
    if (!reportsErrors || !(error instanceof UserError)) throw error;
    return whyReportOf(subject, error, spent());
  } finally {
    await runner.stopServices();
  }
}

/** The run may have been pruned, or made on another machine by a shard. */
async function storedCassetteOf(id: string, { store }: Workspace): Promise<Cassette | undefined> {
  const read = async (): Promise<Cassette | undefined> => (await readRecording(findRun(store, id), {})).cassette;
  return read().catch(undefinedIfUserError);
}
