// Turns a finding into a question that can be asked of any run: does this run show it too?

import { minBy } from "../core/collections.js";
import type { Finding } from "../core/schemas/report.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { shareOf } from "../core/statistics/two-shares.js";
import type { Difference } from "./findings/differences.js";
import { MeasuredScenario, type ScenarioRuns } from "./findings/measured-scenario.js";
import { describeDifference } from "./wording/differences.js";

export type FaultTest = (run: AgentTrace) => boolean;

/** Returns nothing for a finding that no single run shows, such as a stale baseline. */
export function faultTestOf(input: ScenarioRuns, finding: Finding): FaultTest | undefined {
  const scenario = new MeasuredScenario({ ...input, controls: [] });
  const isOfFinding = ({ code, tool, argument }: Partial<Finding>): boolean =>
    code === finding.code && tool === finding.tool && argument === finding.argument;

  // One finding may stand for several differences, such as a value that is gone and one that is new.
  const differences = scenario.differences.flat().filter((one) => one.code === finding.code);
  const described = differences
    .map((one) => [one, describeDifference(one)] as const)
    .filter(([, found]) => isOfFinding(found));
  const rise = ({ baseline, candidates }: Difference): number => shareOf(candidates) - shareOf(baseline);
  const [difference] =
    minBy(
      described,
      ([one, { message }]) => -rise(one) - Number(finding.message.startsWith(message.replace(/\.$/, ""))),
    ) ?? [];
  if (difference)
    return (run) => difference.of(new MeasuredScenario({ ...input, controls: [run] }, scenario).controls[0]!) === 1;

  const breaksRule = (measured: MeasuredScenario): boolean =>
    measured.userRules.some(({ violations }) => violations.some(isOfFinding));
  if (!breaksRule(scenario)) return undefined;
  return (run) => breaksRule(new MeasuredScenario({ ...input, candidates: [run], controls: [] }));
}
