// What a baseline becomes when new runs are accepted.
import { NO_FILE } from "../../adapters/stamp.js";
import { canReplay } from "../../capture/replay/rerun.js";
import { counted, showName } from "../../core/display.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import { DEFAULT_SAMPLE_RUNS } from "../../core/thresholds.js";
import { approvalOf } from "../../gate/approval.js";
import { evaluateScenario } from "../../gate/evaluate.js";
import { dropUnreliableScores } from "../../gate/judge-scores.js";
import type { Policy } from "../../gate/policy.js";
import type { Baseline } from "../../project/store/baselines.js";
import { typedWord } from "../../reporters/safe-text.js";
import { tooManyFailures } from "../baselines/failing-runs.js";
import { type Advance, modeOf, windowSize } from "../baselines/update.js";

export interface Proposal extends Advance {
  policy: Policy;
  cassette?: Cassette;
}

export interface ApprovalPlan extends Proposal {
  /** Why the runs cannot be accepted, if they cannot. */
  refusal?: string;
  baseline: Baseline;
  replaces: boolean;
  /** How many runs the baseline should have. */
  wanted: number;
  /** The same, if `record` would not know it. */
  topUpSize?: number;
}

export function planApproval(proposal: Proposal, size: number | undefined): ApprovalPlan {
  const { name, scenario, old, fresh, policy } = proposal;
  const former = old?.runs ?? [];
  const { refusal: loop, breaksHabit = true } = old
    ? approvalOf({ name, baseline: former, candidates: fresh, policy })
    : {};
  const mode = modeOf(scenario, old);
  const window = (formerSize: number): number =>
    windowSize(mode, { sample_runs: size ?? scenario.sample_runs }, formerSize);
  const replaces = breaksHabit || mode === "strict";
  // The runs that confirmed a change are paid for, and a larger baseline makes the next check cheaper.
  const runs = replaces
    ? fresh.slice(-window(Math.max(former.length, fresh.length)))
    : [...former, ...fresh].slice(-window(former.length));
  const wanted = window(former.length);
  const heeded = dropUnreliableScores([...former, ...fresh]).runs;
  return {
    ...proposal,
    refusal: loop
      ? `A new loop cannot be approved: ${loop} If the tool polls, add it to [invariants] allow_repeats.`
      : (tooManyFailures(heeded.slice(0, former.length), heeded.slice(former.length)) ?? forbiddenCall(proposal)),
    baseline: { scenario: old?.envelope?.scenario ?? name, mode, runs, stamp: old ? old.stamp : NO_FILE },
    replaces,
    wanted,
    topUpSize: wanted === (scenario.sample_runs ?? DEFAULT_SAMPLE_RUNS) ? undefined : wanted,
  };
}

/** A forbidden call blocks whatever the baseline has, so to approve one would settle nothing. */
function forbiddenCall({ name, old, fresh, policy }: Proposal): string | undefined {
  if (!policy.forbidden) return undefined;
  const { violations } = evaluateScenario({ name, baseline: old?.runs ?? fresh, candidates: fresh, policy });
  const found = violations.find(({ code }) => code === "forbidden_tool");
  return found && `${found.message} If that is now allowed, change what is expected first.`;
}

export function sentenceOn(plan: ApprovalPlan): string {
  return `The baseline of ${showName(plan.name)}: ${outcomeOf(plan)}`;
}

/** What becomes of the baseline, in words that follow its name. */
export function outcomeOf({ baseline: { runs }, fresh, replaces, cassette }: ApprovalPlan): string {
  const done = replaces
    ? `replaced by ${counted(runs.length, "new run")}`
    : `${counted(Math.min(fresh.length, runs.length), "new run")} joined it, and it has ${runs.length}`;
  return `${done}.${cassette && canReplay(cassette) ? " Its cassette is renewed." : ""}`;
}

/** One command for baselines that are to have the same size. */
export function topUpCommand(plans: readonly ApprovalPlan[], agentdiff = "agentdiff"): string {
  const { topUpSize } = plans[0]!;
  return `${agentdiff} record ${plans.map(({ name }) => typedWord(name)).join(" ")} --top-up${topUpSize ? ` --runs ${topUpSize}` : ""}`;
}
