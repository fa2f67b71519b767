// The work of `approve`: it makes baselines of runs that exist already, with no model call.

import { existsSync } from "node:fs";
import { ensure, groupBy } from "../../core/collections.js";
import { listed, showName } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { evaluateScenarios } from "../../gate/evaluate.js";
import { defaultBaselinePath } from "../../project/store/baselines.js";
import { markRejected } from "../../project/store/checks.js";
import { isTraceName, kindOf } from "../../project/store/folders.js";
import { writeBaseline } from "../../project/store/recordings.js";
import { isUpdatable, type Workspace } from "../../project/workspace.js";
import { localShellWord } from "../../reporters/safe-text.js";
import { baselineAdvice } from "../baselines/advice.js";
import { pairSides } from "../diff/pairs.js";
import { MAX_TOLD_SCENARIOS } from "../running/progress.js";
import { checkedProposals } from "./checked-runs.js";
import { type ApprovalPlan, describeUpdate, type Proposal, planApproval, topUpCommand } from "./plan.js";
import { type Reviewer, review } from "./review.js";

export interface ApproveOptions {
  /** The number of runs that a baseline keeps. */
  runs?: number;
  scenario?: string;
  /** If this is set, it is asked about each change, and only the scenarios that it accepts are approved. */
  reviewer?: Reviewer;
}

/**
 * Resolves to the plans that were written. Without a reviewer, nothing is written if any scenario is refused.
 * `words` name scenarios of the last check, or else a baseline and a candidate as `diff` takes them.
 */
export async function approveRuns(
  words: readonly string[],
  options: ApproveOptions,
  workspace: Workspace,
): Promise<ApprovalPlan[] | "refused"> {
  const { tell, warn } = workspace;
  const [first = ""] = words;
  const isScenario = existsSync(defaultBaselinePath(workspace.root, first));
  const areSides = words.length === 2 && !isScenario && (kindOf(first) !== "missing" || isTraceName(first));
  const proposals = await (areSides
    ? proposalsOfSides(words, options, workspace)
    : checkedProposals([...words, ...(options.scenario ? [options.scenario] : [])], workspace));
  const all = proposals.map((proposal) => planApproval(proposal, options.runs));
  const allowed = all.filter(({ refusal }) => !refusal);
  const refused = all.filter(({ refusal }) => refusal);
  for (const { name, refusal } of refused.slice(0, MAX_TOLD_SCENARIOS))
    tell(`${showName(name)} is refused. ${refusal}`);
  tellOfRest("Also refused", refused, workspace);
  if (allowed.length < all.length && !(options.reviewer && allowed.length)) {
    tell(`No baseline has changed.${allowed.length ? " To approve the others, name them, or add --interactive." : ""}`);
    return "refused";
  }
  if (!all.length) tell("There is nothing new to approve.");
  const plans = options.reviewer ? await reviewed(allowed, options.reviewer, areSides, workspace) : allowed;

  const advice = new Map<string, string[]>();
  for (const [i, plan] of plans.entries()) {
    const { path, name, policy, cassette, baseline } = plan;
    writeBaseline(path, baseline, cassette);
    if (i < MAX_TOLD_SCENARIOS) tell(`${path}: ${describeUpdate(plan)}`);
    for (const line of baselineAdvice(baseline.runs, policy)) ensure(advice, line, () => []).push(showName(name));
  }
  tellOfRest("Also approved", plans, workspace);
  for (const [line, names] of advice) warn(`${listed(names)}: ${line}`);
  suggestTopUps(plans, areSides, workspace);
  return plans;
}

function tellOfRest(label: string, plans: readonly ApprovalPlan[], { tell }: Workspace): void {
  const names = plans.slice(MAX_TOLD_SCENARIOS).map(({ name }) => showName(name));
  if (names.length) tell(`${label}: ${listed(names)}.`);
}

/** Resolves to the plans that the reviewer accepts. */
async function reviewed(
  plans: readonly ApprovalPlan[],
  reviewer: Reviewer,
  areSides: boolean,
  { store, root, tell }: Workspace,
): Promise<ApprovalPlan[]> {
  if (!plans.length) return [];
  const inputs = plans.map(({ name, old, candidates, policy }) => ({
    name,
    baseline: old?.runs ?? candidates,
    candidates,
    policy,
  }));
  const reports = areSides
    ? [evaluateScenarios(inputs, plans[0]!.policy)]
    : [...new Set(plans.map(({ report }) => report!()))];
  const { accepted, rejected, skipped } = await review(reports, new Set(plans.map(({ name }) => name)), reviewer);
  if (!areSides) await markRejected(store, root, rejected);
  if (rejected.length) tell(`Rejected, so their baselines stay: ${listed(rejected.map(showName), 8)}.`);
  if (skipped.length) tell(`Skipped, so they still wait: ${listed(skipped.map(showName), 8)}.`);
  const names = new Set(accepted);
  return plans.filter(({ name }) => names.has(name));
}

async function proposalsOfSides(
  [baseline, candidate]: readonly string[],
  { scenario }: ApproveOptions,
  workspace: Workspace,
): Promise<Proposal[]> {
  if (!isUpdatable(baseline!)) throw new UserError("Only a baseline in a file can be updated. Name one first.");
  const settings = await workspace.loadSettings();
  const { pairs, errors } = await pairSides({
    baseline: baseline!,
    candidate: candidate!,
    scenario,
    settings,
    overrides: {},
    mayCreate: false,
    mayUpdate: true,
    load: (path) => workspace.loadRuns(path, settings),
    warn: workspace.warn,
  });
  if (errors[0]) throw new UserError(errors[0].problem, errors[0].details);
  return pairs;
}

/** Suggests `record --top-up`. A check stops once a change is confirmed, so a replaced baseline often has one run. */
function suggestTopUps(plans: readonly ApprovalPlan[], areSides: boolean, { tell, host }: Workspace): void {
  const short = plans.filter(({ baseline, wanted }) => baseline.runs.length < wanted);
  const groups = groupBy(short, ({ path, wanted, topUpSize }) => (areSides ? path : `${wanted} ${topUpSize}`));
  for (const group of groups.values()) {
    const [{ wanted }, file] = [group[0]!, localShellWord(group[0]!.path)];
    const command = areSides
      ? `${host.launcher} record --from ${file} MORE_RUNS --out ${file}`
      : topUpCommand(group, host.launcher);
    tell(`To bring ${group.length > 1 ? "them" : "it"} up to ${wanted} runs:  ${command}`);
  }
}
