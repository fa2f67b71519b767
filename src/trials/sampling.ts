// How many live runs `check` spends on a scenario.

import type { AlphaBudget } from "../gate/budget.js";
import { judgeAgainstOneRun } from "../gate/one-baseline.js";
import { type Case, judgedRuns, Scenario } from "../gate/scenario.js";
import { isFailure, rareFeatures } from "../gate/traits/rarity.js";
import type { Group, Trait } from "../gate/traits/trait.js";
import { UserError } from "../model/errors.js";
import type { AgentTrace } from "../model/trace.js";
import type { Feature } from "../stats/family.js";
import { rankTest } from "../stats/null-distribution.js";

/** Enough for a majority, or a median, to overrule one odd run. */
const RUNS_FOR_MAJORITY = 3;
/** Each view of cost can reach any p-value, so each takes some of the room that a perfect split has to spare. */
const MARGIN_WITH_COST = 6;

/** The sample size at which a test may block, fixed before any run. Undefined if the run limit is too low for one. */
export function plannedRuns(
  { baseline, policy }: Pick<Case, "baseline" | "policy">,
  budget: AlphaBudget,
): number | undefined {
  const size = judgedRuns(baseline, policy).length;
  if (size < 2 || budget.runsToConfirm(size) > policy.maxTrials) return undefined;
  const enough = budget.runsToConfirm(size, baseline.some((run) => run.total_tokens) ? MARGIN_WITH_COST : undefined);
  // Matching a large baseline lets a fault that shows in only some runs be confirmed too.
  return Math.min(policy.maxTrials, Math.max(enough, size, policy.minTrials));
}

export interface Source {
  /** Makes runs. It gives fewer than `count` only when the money has run out. */
  draw(count: number): Promise<AgentTrace[]>;
  /** How many runs it can make at once. */
  batch: number;
}

/** Runs a scenario for as long as a finding could still come to block. */
export async function sample(input: Omit<Case, "candidates">, source: Source, budget: AlphaBudget): Promise<Case> {
  const planned = plannedRuns(input, budget);
  const most = planned ?? input.policy.maxTrials;
  const candidates: AgentTrace[] = [];
  for (let count = input.policy.minTrials; candidates.length < most; count = source.batch) {
    const wanted = Math.min(count, most - candidates.length);
    const drawn = await source.draw(wanted);
    candidates.push(...drawn);
    if (!candidates.length) throw new UserError("the budget ran out before its first live run. Raise --budget.");
    if (!isInDoubt(new Scenario({ ...input, candidates }), planned, budget)) break;
    if (drawn.length < wanted) return { ...input, candidates, sampling: "out of budget" };
  }

  const sampling = planned === undefined ? "unplanned" : candidates.length === planned ? "complete" : "stopped early";
  return { ...input, candidates, sampling };
}

function isInDoubt(scenario: Scenario, planned: number | undefined, budget: AlphaBudget): boolean {
  const { evidence, judgement } = scenario;
  const { usual, fresh } = evidence;
  if (judgement.breaksInvariant) return false;
  if (!scenario.learns) judgeAgainstOneRun(evidence, judgement);
  // A numeric limit judges the median run, and one baseline run is judged by most new ones.
  if (judgement.blocks) return fresh.length < RUNS_FOR_MAJORITY;
  if (!scenario.learns) return fresh.length === 2;

  const traits = scenario.blockingTraits;
  // A failure in every run is followed to the end, even if the baseline fails too often for it to be confirmed.
  if (traits.some((trait) => isFailure(trait) && rareFeatures(trait, usual, fresh).length)) return true;
  if (planned === undefined) return traits.some((trait) => fresh.every((run) => trait.breaks(run, usual)));
  return traits.some((trait) =>
    fresh
      .slice(0, evidence.policy.minTrials)
      .flatMap((run) => suspicionsOf(trait, run, usual))
      .some((feature) => isPromising(feature, usual, fresh, planned, budget.forOneScenario)),
  );
}

function suspicionsOf(trait: Trait, run: number, usual: Group): Feature[] {
  const own = trait.suspicions?.(run, usual) ?? (trait.breaks(run, usual) ? trait.features : []);
  return [...own, ...rareFeatures(trait, usual, [run])];
}

/**
 * Whether the full sample would confirm the feature if the runs to come were like those so far, plus one at its worst.
 * Stopping early only to pass cannot raise the rate of false blocks, so this rule is free to be thrifty.
 */
function isPromising(
  { values, side }: Feature,
  usual: Group,
  fresh: Group,
  planned: number,
  threshold: number,
): boolean {
  const [before, seen] = [usual, fresh].map((group) => group.map((run) => values[run]!)) as [number[], number[]];
  const known = values.filter((value) => !Number.isNaN(value));
  const isBinary = known.every((value) => value === 0 || value === 1);
  const extremes = isBinary ? [1, 0] : [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  return extremes.slice(0, side === "greater" ? 1 : 2).some((extreme) => {
    const pattern = [extreme, ...seen];
    const coming = Array.from({ length: planned - seen.length }, (_, k) => pattern[k % pattern.length]!);
    return rankTest(before, [...seen, ...coming], side) <= threshold;
  });
}
