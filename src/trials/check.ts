import { AlphaBudget } from "../gate/budget.js";
import { asBroken, type BrokenCase, judgeSuite } from "../gate/evaluate.js";
import type { Policy } from "../gate/policy.js";
import { type Case, judgedRuns } from "../gate/scenario.js";
import { UserError, type Warn } from "../model/errors.js";
import type { SuiteReport } from "../model/report.js";
import type { AgentTrace } from "../model/trace.js";
import { counted, listed, showName } from "../model/wording.js";
import { plannedRuns, type Source, sample } from "./sampling.js";

export interface LiveCase extends Omit<Case, "candidates" | "sampling"> {
  run(): Promise<AgentTrace>;
}

/** Runs the scenarios one after another, each for as long as it is in doubt, and judges them together. */
export async function checkSuite(
  given: readonly (LiveCase | BrokenCase)[],
  policy: Policy,
  warn: Warn,
): Promise<SuiteReport> {
  const scenarios = given.filter((scenario) => "run" in scenario);
  const budget = alphaBudgetOf(scenarios, policy);
  const notes = outOfReach(scenarios, budget, policy.maxTrials);
  for (const note of notes) warn(note);

  const cases: (Case | BrokenCase)[] = given.filter((scenario) => "problem" in scenario);
  for (const { run, ...input } of scenarios) {
    cases.push(
      input.baseline.length
        ? await sample(input, sourceOf(run), budget).catch((error) => asBroken(input.name, error))
        : { name: input.name, problem: "there is no baseline run to compare. Record one." },
    );
  }
  const report = judgeSuite(cases, policy, { budget });
  report.notes.push(...notes);
  return report;
}

type Plan = Pick<Case, "name" | "baseline" | "policy">;

export function alphaBudgetOf(scenarios: readonly Plan[], { alpha }: Policy): AlphaBudget {
  return new AlphaBudget(
    alpha,
    scenarios.filter(({ baseline, policy }) => judgedRuns(baseline, policy).length > 1).length,
  );
}

/** A warning if the run limit leaves no room for a test of some scenarios. */
export function outOfReach(scenarios: readonly Plan[], budget: AlphaBudget, maxTrials: number): string[] {
  const short = scenarios.filter(
    (scenario) => scenario.baseline.length && !scenario.policy.strict && plannedRuns(scenario, budget) === undefined,
  );
  if (!short.length) return [];
  const enough = budget.baselineRunsFor(maxTrials);
  const fix = enough ? `Record ${enough} baseline runs, or raise max_trials.` : "Raise max_trials.";
  const names = listed(short.map(({ name }) => showName(name)));
  return [
    `${counted(maxTrials, "run")} cannot reach alpha ${budget.alpha} for ${names}, so no test stands behind a block there. ${fix}`,
  ];
}

/** Whatever the agent throws is its own problem, not a bug of ours. */
function sourceOf(run: LiveCase["run"]): Source {
  const draw = async (count: number): Promise<AgentTrace[]> => {
    const runs: AgentTrace[] = [];
    try {
      while (runs.length < count) runs.push(await run());
    } catch (error) {
      throw new UserError(`the run did not finish: ${error instanceof Error ? error.message : String(error)}`);
    }
    return runs;
  };
  return { draw, batch: 1 };
}
