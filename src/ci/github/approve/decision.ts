// Works out what an approval would commit, and the verdict after it. It reads two commits and the check's file, and
// runs none of their code.

import { existsSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { loadFile, oneScenario } from "../../../adapters/load.js";
import { redactAndPrice } from "../../../adapters/redact-and-price.js";
import { type ApprovalPlan, approvalSentence, planApproval, topUpCommand } from "../../../check/approve/plan.js";
import { liveNamesIn, liveScenarios, proposalsOf } from "../../../check/approve/proposals.js";
import { baselineAdvice } from "../../../check/baselines/advice.js";
import { openSuite, reportOf, type Suite } from "../../../check/suite.js";
import { counted, showName, showValue } from "../../../core/display.js";
import { undefinedIfUserError, withErrorPlace } from "../../../core/errors.js";
import type { CheckRecord } from "../../../core/schemas/check-record.js";
import type { GateChange, ScenarioReport, SuiteReport } from "../../../core/schemas/report.js";
import type { Settings } from "../../../core/schemas/settings.js";
import { approvalOf } from "../../../gate/approval.js";
import { resolvePolicy, scenariosIn } from "../../../gate/policy.js";
import { isBlocked } from "../../../gate/verdict/status.js";
import { committedProject } from "../../../project/config/committed.js";
import { chooseScenarios } from "../../../project/config/project.js";
import { withRowNames } from "../../../project/config/rows.js";
import { type Snapshot, shortCommit } from "../../../project/git/snapshot.js";
import { parseCheck } from "../../../project/store/checks.js";
import { cassettePathOf } from "../../../project/store/folders.js";
import { writeBaseline } from "../../../project/store/recordings.js";
import { briefLine } from "../../../reporters/suite.js";
import type { LoadRuns } from "../../gate-changes/baselines.js";
import {
  fileChanges,
  type GateState,
  gateChanges,
  gateStateOf,
  projectGateState,
  sortedForReport,
} from "../../gate-changes/changes.js";
import { followRenames } from "../../gate-changes/renames.js";
import type { Files } from "../commits.js";
import { Refusal } from "./request.js";
import { verifiedRecord } from "./verify-record.js";

const COMMIT = /^[\da-f]{7,64}$/i;
/** A comment has at most 65,536 characters, which the rows of one data set could fill. */
const MAX_TOLD = 20;

export interface ApprovalInput {
  head: Snapshot;
  /** The files of the commit that the pull request started from. */
  base: Snapshot;
  /** The config and the gate's workflow, by their paths in the repository. */
  config: string;
  workflow: string;
  /** What the gate's own check is given: scenarios or suites, and tags. */
  selection: readonly string[];
  tags: readonly string[];
  checkFile: Uint8Array;
  /** The words that follow "/agentdiff approve" in the comment. */
  words: readonly string[];
}

export interface ApprovalDecision {
  files: Files;
  /** These sentences say what became of each baseline. */
  outcomes: string[];
  reportKey: string | undefined;
  report: SuiteReport;
}

/** Resolves to nothing if no scenario ran live, since there is then nothing to approve. */
export async function decideApproval(question: ApprovalInput): Promise<ApprovalDecision | undefined> {
  const { head, base, config, workflow } = question;
  const root = posix.dirname(config);
  const unverified = await parseCheck("The check's file", question.checkFile, head.at(root));
  const suiteFiles = question.selection.map((word) => posix.join(root, word).replace(/\/$/, ""));
  const project = await committedProject(head, config, suiteFiles);
  const load: LoadRuns = async (path) => {
    const file = await loadFile(path);
    const { runs, envelope } = withErrorPlace(path, () => oneScenario(file));
    return { envelope, runs: redactAndPrice(runs, project.settings, {}) };
  };
  const isScenario = (word: string): boolean =>
    project.scenarios.some(({ name, suite, row }) => [name, suite?.name, row?.dataSet].includes(word));
  const selection = question.selection.map((word, i) => (isScenario(word) ? word : head.at(suiteFiles[i]!)));
  const scenarios = chooseScenarios(project, selection, question.tags);
  const record = verifiedRecord(unverified, scenarios, project.settings, head);
  const open = (flags: Settings): Promise<Suite> => openSuite(scenarios, project.settings, flags, load);
  // The file's own flags could allow a loop, so they count only where they are stricter.
  const suite = await open({});
  if (suite.digest !== record.plan)
    throw new Refusal(`The check had other baselines or settings than ${shortCommit(head.commit)} has. Run it again.`);

  const words = withRowNames(question.words, liveNamesIn(record.scenarios), project.settings);
  const names = scenarioNames(words, record, head.commit);
  const proposals = proposalsOf(
    liveScenarios(record, names, () => {}),
    suite,
  );
  if (!proposals.length) return undefined;
  const before = await projectGateState(base, { folder: root, config }, suiteFiles);
  const plans = proposals.map((proposal) => planApproval(proposal, undefined));
  const { before: renamed } = await followRenames(before, gateStateOf(project), load);
  for (const plan of plans) await refuseFaults(plan, renamed, load);

  // This comes before the baselines are written: a block in another scenario may rest on the runs being approved.
  const unapproved = reportOf(record, suite, { spent: undefined, cassettes: "ignore" }).scenarios.filter(
    ({ name, passed }) => !passed && !plans.some((plan) => plan.name === name),
  );
  for (const { path, baseline, cassette } of plans) writeBaseline(path, baseline, cassette);
  head.copy((path) => path === workflow);
  const changes = await gateChanges(before, gateStateOf(project), load, {});
  const allChanges = sortedForReport([...changes, ...fileChanges(base, head.folder, [workflow])], base);
  const report = verdictAfter(record, [await open({}), await open(record.flags)], unapproved, allChanges);
  const written = plans.flatMap(({ path }) => [path, cassettePathOf(path)]).filter((path) => existsSync(path));
  return {
    files: new Map(written.map((path) => [head.pathOf(path)!, readFileSync(path)])),
    outcomes: [
      ...plans.slice(0, MAX_TOLD).flatMap(sentencesOn),
      ...(plans.length > MAX_TOLD ? [`The commit has ${counted(plans.length - MAX_TOLD, "more baseline")}.`] : []),
    ],
    reportKey: record.pr_key,
    report,
  };
}

function scenarioNames(words: readonly string[], { scenarios }: CheckRecord, head: string): string[] {
  const commits = words.filter((word) => COMMIT.test(word) && !scenarios.some(({ name }) => name === word));
  const other = commits.find((commit) => !head.startsWith(commit.toLowerCase()));
  if (other)
    throw new Refusal(`The head is ${shortCommit(head)} now, and not ${showValue(other)}. Read its report first.`);
  return words.filter((word) => !commits.includes(word));
}

/** A pull request cannot make its own loop approvable, by a setting or by a baseline that has the loop. */
async function refuseFaults(plan: ApprovalPlan, { settings, baselines }: GateState, load: LoadRuns): Promise<void> {
  const { name, old, candidates, refusal } = plan;
  if (refusal) throw new Refusal(`${showName(name)} is refused. ${refusal}`);
  const known = baselines.has(name) ? await load(baselines.get(name)!).catch(undefinedIfUserError) : undefined;
  const policy = resolvePolicy(settings, {}, scenariosIn(settings).get(name));
  const { refusal: newLoop } = approvalOf({ name, baseline: (known ?? old!).runs, candidates, policy });
  if (newLoop) {
    throw new Refusal(
      `${showName(name)} is refused. By the base's settings and baseline it has a new loop: ${newLoop} If the tool polls, merge its allow_repeats first.`,
    );
  }
}

/** Evaluates the runs against the new baselines. They may still block, since approving lifts no limit or error. */
function verdictAfter(
  record: CheckRecord,
  suites: readonly Suite[],
  unapproved: readonly ScenarioReport[],
  gateChanges: GateChange[],
): SuiteReport {
  const reports = suites.map((suite) =>
    reportOf(record, suite, { spent: undefined, cassettes: "ignore", gateChanges }),
  );
  const blocked = reports.find((report) => isBlocked(report, record.fail_on_inconclusive));
  if (!blocked && !unapproved.length) return reports.at(-1)!;
  const unsettled = blocked?.scenarios.filter(({ status }) => status !== "pass") ?? unapproved;
  const summary =
    blocked?.summary ?? `It blocks ${counted(unapproved.length, "scenario")} that the comment leaves out.`;
  throw new Refusal(`The check would still not pass, so nothing is committed. ${summary}`, [
    ...[...(blocked?.violations ?? []), ...(blocked?.warnings ?? [])].map(({ code, message }) => `${code}: ${message}`),
    ...unsettled.slice(0, 20).map((scenario) => `${showName(scenario.name)}: ${briefLine(scenario)}`),
  ]);
}

function sentencesOn(plan: ApprovalPlan): string[] {
  const { baseline, wanted, policy } = plan;
  const topUp = `To bring it up to ${wanted} runs, run ${showValue(topUpCommand([plan]), 200)}.`;
  return [
    approvalSentence(plan),
    ...baselineAdvice(baseline.runs, policy),
    ...(baseline.runs.length < wanted ? [topUp] : []),
  ];
}
