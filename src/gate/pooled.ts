import { counted, showNumber, showP, showPercentChange } from "../model/wording.js";
import { energyDistance, type Stratum, stratifiedTest } from "../stats/stratified.js";
import { mean, standardDeviation, sum } from "../stats/summary.js";
import type { AlphaBudget } from "./budget.js";
import { pooledCostSplit } from "./cost-split.js";
import type { Judgement, Observation } from "./judgement.js";
import type { Scenario } from "./scenario.js";
import { chooseSpend } from "./spend.js";
import { COST_BAND } from "./thresholds.js";
import { failureValues } from "./traits/outcomes.js";
import { logAmounts } from "./traits/resources.js";
import { type Group, valuesOf } from "./traits/trait.js";

/** The route's test aligns every pair of runs, so it takes no more than this many from each side. */
const MOST_RUNS_FOR_ROUTE = 20;
/** Keeps a scenario whose cost hardly varies from outweighing all the others. */
const LEAST_COST_SPREAD = 0.1;

interface Sample {
  scenario: Scenario;
  usual: Group;
  fresh: Group;
}

/** Looks for a change that is too slight in any one scenario to confirm, but runs through the suite. */
export function judgePooled(scenarios: readonly Scenario[], budget: AlphaBudget, judgement: Judgement): void {
  // Further runs are made because of what the first showed, so they would bias a pooled test.
  const samples = scenarios.map((scenario): Sample => {
    const { usual, fresh } = scenario.evidence;
    return {
      scenario,
      usual,
      fresh: scenario.input.sampling ? fresh.slice(0, scenario.input.policy.minTrials) : fresh,
    };
  });
  const report = (strata: Stratum[], describe: () => Observation, blocks: boolean): void => {
    if (!strata.length) return;
    const p = Math.min(1, (stratifiedTest(strata, budget.forPooledTest) * budget.alpha) / budget.forPooledTest);
    if (p > budget.alpha) return;
    const found = describe();
    judgement.add({ ...found, message: `${found.message} (${showP(p)})`, p_value: p }, blocks);
  };

  if (budget.scenarios > 1) {
    const judging = (code: Observation["code"]): Sample[] =>
      samples.filter(({ scenario }) => scenario.blockingTraits.some((trait) => trait.code === code));
    const failures = judging("pass_rate").flatMap((sample) =>
      sidesOf(sample, failureValues(sample.scenario.evidence.runs)),
    );
    report(
      failures.map((sides) => shiftStratum(sides, 1)),
      () => describeFailures(failures),
      true,
    );

    const costs = judging("cost_spike").flatMap((sample) => {
      const { evidence } = sample.scenario;
      return sidesOf(sample, logAmounts(chooseSpend(evidence)!, evidence.runs));
    });
    const rise = Math.exp(mean(costs.map(({ before, after }) => mean(after) - mean(before))));
    const weight = ({ before, after }: Sides): number =>
      1 / Math.max(LEAST_COST_SPREAD, standardDeviation([...before, ...after]));
    report(
      costs.map((sides) => shiftStratum(sides, weight(sides))),
      () => {
        const cost_split = pooledCostSplit(judging("cost_spike").map(({ scenario }) => scenario.evidence));
        return { ...describeCost(rise, costs.length), cost_split };
      },
      rise > COST_BAND.leastRise,
    );
  }

  const routes = samples.filter(
    ({ scenario, fresh }) => scenario.judgement.learns("path_drift") && (budget.scenarios > 1 || fresh.length > 1),
  );
  const across = routes.length > 1 ? ` across ${counted(routes.length, "scenario")}` : "";
  const message = `The routes differ from the baseline's by more than they do among themselves${across}`;
  report(routes.map(routeStratum), () => ({ code: "path_drift", message }), false);
}

interface Sides {
  before: number[];
  after: number[];
}

function sidesOf({ usual, fresh }: Sample, values: readonly number[]): Sides[] {
  const sides = { before: valuesOf(values, usual), after: valuesOf(values, fresh) };
  return sides.before.length && sides.after.length ? [sides] : [];
}

function shiftStratum({ before, after }: Sides, weight: number): Stratum {
  const values = [...before, ...after];
  return {
    runs: values.length,
    sampleSize: after.length,
    statistic: (sample) => weight * sum(sample.map((run) => values[run]!)),
  };
}

function routeStratum({ scenario, usual, fresh }: Sample): Stratum {
  const sample = fresh.slice(0, MOST_RUNS_FOR_ROUTE);
  const runs = [...usual.slice(-MOST_RUNS_FOR_ROUTE), ...sample];
  const distances = runs.map((a) => runs.map((b) => (a === b ? 0 : scenario.evidence.distance(a, b))));
  return { runs: runs.length, sampleSize: sample.length, statistic: energyDistance(distances) };
}

function describeFailures(scenarios: readonly Sides[]): Observation {
  const rate = (side: keyof Sides): number => 1 - mean(scenarios.map((sides) => mean(sides[side])));
  const [old_value, new_value] = [rate("before"), rate("after")];
  const message = `The pass rate across ${counted(scenarios.length, "scenario")}: ${showNumber(100 * old_value, 1)}% -> ${showNumber(100 * new_value, 1)}%`;
  return { code: "pass_rate", message, old_value, new_value };
}

function describeCost(rise: number, scenarios: number): Observation {
  const actual = 100 * (rise - 1);
  const message = `Cost across ${counted(scenarios, "scenario")}: ${showPercentChange(actual)} in the geometric mean`;
  return { code: "cost_spike", message, actual, limit: Math.round(100 * (COST_BAND.leastRise - 1)) };
}
