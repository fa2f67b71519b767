import type { FindingCode } from "../model/codes.js";
import { ensure } from "../model/collections.js";
import { counted, showP } from "../model/wording.js";
import { rankTest } from "../stats/null-distribution.js";
import type { AlphaBudget, Sample } from "./budget.js";
import type { Confirmation } from "./confirmation.js";
import type { Observation } from "./judgement.js";
import type { Scenario } from "./scenario.js";
import { ERRATIC_KINDS } from "./thresholds.js";
import { ONLY_WARNS } from "./traits/all.js";
import { isFailure, persistentRarity, runsToReach } from "./traits/rarity.js";
import type { Group, Trait } from "./traits/trait.js";

/** The worst break of this kind by any baseline run in the suite against its siblings. 0 means that the suite is quiet. */
export type Noise = (code: FindingCode) => number;

/** Up to here an unconfirmed difference is worth a warning, and its p-value a place in the message. */
const WORTH_SHOWING = 0.1;
const MOST_RUNS_ADVISED = 200;

const HABITS: Partial<Record<FindingCode, string>> = {
  changed_argument: "A change in an argument's values",
  missing_tool: "A tool no longer called",
  new_tool: "A new tool",
  call_count: "Another number of calls",
  new_error: "A new failure of a tool",
  tool_loop: "A new identical-call loop",
  loops: "A new stagnant sequence or parent cycle",
  pass_rate: "Lost success",
  recovery_cascade: "Three times the recovery steps",
  cost_spike: "Cost above the baseline's band",
  divergence: "A route far from every baseline run",
  path_drift: "A changed route",
  step_count_band: "A length above the baseline's band",
  latency_spike: "Latency above the baseline's band",
  changed_answer: "A changed answer",
};
/** The kinds that must all be quiet for several new runs to block unconfirmed. */
const STEADY_KINDS = (Object.keys(HABITS) as FindingCode[]).filter(
  (code) => code !== "cost_spike" && !ONLY_WARNS.has(code),
);
/** These rules judge every run, even if no run so far gave them a trait. */
const ALWAYS_JUDGED: FindingCode[] = [
  "changed_argument",
  "missing_tool",
  "new_tool",
  "call_count",
  "new_error",
  "tool_loop",
  "loops",
];

/** Judges by what several baseline runs teach: by the test where the runs are enough for it, else by habits. */
export function judgeAgainstSeveralRuns(
  scenario: Scenario,
  confirmation: Confirmation,
  budget: AlphaBudget,
  noise: Noise,
): void {
  const { judgement, evidence, traits } = scenario;
  const { usual, fresh } = evidence;
  const { sampling } = scenario.input;
  const byTest = sampling ? sampling !== "unplanned" : confirmation.hasEnoughRuns;
  const mayBlockUnconfirmed = (trait: Trait): boolean => {
    const { code } = trait;
    if (byTest || ONLY_WARNS.has(code)) return false;
    if (fresh.length > 1) return !STEADY_KINDS.some(noise);
    const gravity = trait.gravity?.(fresh[0]!, usual) ?? 1;
    return gravity > noise(code) && (gravity > 1 || STEADY_KINDS.filter(noise).length < ERRATIC_KINDS);
  };

  for (const code of new Set([...ALWAYS_JUDGED, ...traits.map((trait) => trait.code)])) {
    judgement.declare(code, HABITS[code]!, effectOf(code, byTest, fresh.length, budget.alpha), "learned");
  }

  const ranOut =
    sampling === "complete" ||
    sampling === "out of budget" ||
    (sampling === "unplanned" && fresh.length >= evidence.policy.maxTrials);
  const samples = new Map<number, Sample>();
  for (const trait of traits) {
    const p = confirmation.pValues.get(trait);
    if (p !== undefined && p <= budget.alpha) {
      judgement.add(observe(trait, scenario, p), trait.isLarge?.(usual, fresh) ?? true);
      continue;
    }
    const breaking = fresh.filter((run) => trait.breaks(run, usual));
    const odd = fresh.filter((run) => trait.isOdd?.(run, usual));
    // A new value that every one of several runs has is as open a question as a broken habit.
    const showing = fresh.length > 1 && odd.length === fresh.length ? odd : breaking;
    const inEveryRun = showing.length === fresh.length;
    if (!showing.length || (!inEveryRun && isOverBandAsUsual(trait, usual, fresh))) {
      const own = confirmation.ownPValues.get(trait) ?? 1;
      const isSuggestive =
        own <= WORTH_SHOWING && trait.matters(usual, fresh) && trait.isLarge?.(usual, fresh) !== false;
      const rarity = persistentRarity(trait, usual, fresh);
      if (rarity && fresh.length > 1 && !ONLY_WARNS.has(trait.code)) {
        const runs = runsToReach(budget.forOneScenario / 2, rarity, usual, fresh, MOST_RUNS_ADVISED);
        judgement.addUnsettled(observe(trait, scenario, p), { runs, onEachSide: false }, ranOut && isFailure(trait));
      } else if (rarity || odd.length || isSuggestive) judgement.add(observe(trait, scenario, p), false);
    } else if (breaking.length === fresh.length && mayBlockUnconfirmed(trait))
      judgement.add(observe(trait, scenario), true);
    else if (ONLY_WARNS.has(trait.code) || (byTest && !inEveryRun)) judgement.add(observe(trait, scenario, p), false);
    else {
      const enough = ensure(samples, showing.length, () =>
        budget.sampleToConfirm(usual.length, showing.length / fresh.length),
      );
      const needed = { ...enough, runs: Math.max(enough.runs, fresh.length + 1) };
      judgement.addUnsettled(observe(trait, scenario, p), needed, inEveryRun && ranOut);
    }
  }
}

/** A band leaves some runs of any large sample outside. That is news only if there are more than in the baseline. */
function isOverBandAsUsual(trait: Trait, usual: Group, fresh: Group): boolean {
  if (!trait.band) return false;
  const overIn = (group: Group): number[] => group.map((run) => Number(trait.breaks(run, usual)));
  const before = overIn(usual);
  return before.includes(1) && rankTest(before, overIn(fresh), "greater") > WORTH_SHOWING;
}

function effectOf(code: FindingCode, byTest: boolean, newRuns: number, alpha: number): string {
  if (ONLY_WARNS.has(code)) return "warns";
  if (byTest) return `blocks if confirmed at alpha ${alpha}`;
  if (newRuns > 1) return `blocks if all ${counted(newRuns, "new run")} show it and the baseline is quiet`;
  return "blocks if the baseline is quiet";
}

function observe(trait: Trait, { evidence }: Scenario, p?: number): Observation {
  const { code, tool, argument } = trait;
  const { usual, fresh } = evidence;
  const { message, ...data } = trait.describe(usual, fresh);
  const run =
    fresh.find((one) => trait.breaks(one, usual) || trait.isOdd?.(one, usual)) ??
    fresh.find((one) => trait.matters(usual, [one]));
  const tested = p === undefined ? {} : { p_value: p };
  return {
    code,
    message: p === undefined || p > WORTH_SHOWING ? message : `${message} (${showP(p, evidence.policy.alpha)})`,
    tool,
    argument,
    run,
    ...data,
    ...tested,
  };
}
