// Decides whether new runs can be approved, and what their baseline then becomes.

import { counted, showName } from "../../core/display.js";
import { type Cassette, canReplay } from "../../core/schemas/cassette.js";
import type { SuiteReport } from "../../core/schemas/report.js";
import { DEFAULT_SAMPLE_RUNS } from "../../core/thresholds.js";
import { approvalOf } from "../../gate/approval.js";
import { forbiddenCallsIn } from "../../gate/incident.js";
import type { Policy } from "../../gate/policy.js";
import type { Baseline } from "../../project/store/baselines.js";
import { localShellWord } from "../../reporters/safe-text.js";
import { tooManyFailures } from "../baselines/failing-runs.js";
import { type BaselineUpdate, baselineSize, modeOf, updatedBaseline } from "../baselines/update.js";
import { MAX_TOLD_SCENARIOS } from "../running/progress.js";

/** One scenario's runs that are up for approval. */
export interface Proposal extends BaselineUpdate {
  policy: Policy;
  cassette?: Cassette;
  /** Gives the report of the check that made these runs, with its controls. Runs that are in files have none. */
  report?(): SuiteReport;
}

export interface ApprovalPlan extends Proposal {
  /** If this is set, the runs cannot be approved, and it says why. */
  refusal?: string;
  baseline: Baseline;
  /** This is true if the candidates replace the old runs, and false if they join them. */
  replaces: boolean;
  /** The number of runs that the baseline should have. */
  wanted: number;
  /** The --runs that a top-up needs to reach `wanted`. It is unset if `record` makes that many by default. */
  topUpSize?: number;
}

/** `size` is the --runs of `approve`, which overrides the scenario's `sample_runs`. */
export function planApproval(proposal: Proposal, size: number | undefined): ApprovalPlan {
  const { name, settings, old, candidates, policy } = proposal;
  const { refusal: newLoop, breaksHabit = true } = old
    ? approvalOf({ name, baseline: old.runs, candidates, policy })
    : {};
  const replaces = breaksHabit || modeOf(settings, old) === "strict";
  const update = { ...proposal, settings: { ...settings, sample_runs: size ?? settings.sample_runs } };
  const wanted = baselineSize(update);
  return {
    ...proposal,
    refusal: newLoop
      ? `A new loop cannot be approved: ${newLoop} If the tool polls, add it to [invariants] allow_repeats.`
      : (tooManyFailures(old?.runs ?? [], candidates, "together") ?? forbiddenCall(proposal)),
    baseline: updatedBaseline(update, replaces ? "replace" : "join"),
    replaces,
    wanted,
    topUpSize: wanted === (settings.sample_runs ?? DEFAULT_SAMPLE_RUNS) ? undefined : wanted,
  };
}

/** A forbidden call blocks whatever the baseline holds, so to approve one would settle nothing. */
function forbiddenCall({ name, old, candidates, policy }: Proposal): string | undefined {
  const [found] = forbiddenCallsIn({ name, baseline: old?.runs ?? candidates, candidates, policy });
  return found && `${found.message} If that is now allowed, change what is expected first.`;
}

export function approvalSentence(plan: ApprovalPlan): string {
  return `The baseline of ${showName(plan.name)}: ${describeUpdate(plan)}`;
}

/** Says what becomes of the baseline, in words that follow its name. */
export function describeUpdate({ baseline: { runs }, candidates, replaces, cassette }: ApprovalPlan): string {
  const done = replaces
    ? `replaced by ${counted(runs.length, "new run")}`
    : `${counted(Math.min(candidates.length, runs.length), "new run")} joined it, and it has ${runs.length}`;
  return `${done}.${cassette && canReplay(cassette) ? " Its cassette is renewed." : ""}`;
}

/** Gives one command that tops up all these baselines, which must want the same number of runs. */
export function topUpCommand(plans: readonly ApprovalPlan[], launcher = "agentdiff"): string {
  const { topUpSize } = plans[0]!;
  // With no name and no --runs, a top-up skips each baseline that is full, so a long list need not be spelt out.
  if (plans.length > MAX_TOLD_SCENARIOS && !topUpSize) return `${launcher} record --top-up`;
  return `${launcher} record ${plans.map(({ name }) => localShellWord(name)).join(" ")} --top-up${topUpSize ? ` --runs ${topUpSize}` : ""}`;
}
