// Lists the rules that applied to a scenario, as its report shows them.

import { counted, showPercent } from "../../core/display.js";
import { FINDING_CODES, type FindingCode, RULES } from "../../core/rules.js";
import type { Rule } from "../../core/schemas/report.js";
import type { Feature } from "../features/feature.js";
import { codesOf, featureRuleOf, possibleDifferencesOf } from "../findings/differences.js";
import type { ScenarioDecision } from "../verdict/scenario-decision.js";

/** Lists the user's rules, followed by the built-in rules that had something to check in these runs. */
export function rulesOf(decision: ScenarioDecision): Rule[] {
  const { scenario, findings } = decision;
  const { baseline, candidates, policy } = scenario;
  const isMeasured = (feature: Feature): boolean =>
    possibleDifferencesOf(feature, scenario).some(({ candidates: { known } }) => known) &&
    (feature.kind !== "threw" || candidates.some(feature.of));
  const unmeasured = scenario.features.filter((feature) => !feature.tool && !isMeasured(feature)).flatMap(codesOf);
  const measured = new Set(scenario.features.flatMap(codesOf));
  const builtIn = FINDING_CODES.filter((code) => {
    const { condition, features, listedIfMeasured } = RULES[code];
    const applies = features
      ? !unmeasured.includes(code) && (!listedIfMeasured || measured.has(code))
      : findings.some((one) => one.code === code);
    return condition && applies && scenario.usesBuiltInRule(code);
  });
  return [
    ...scenario.userRules.map(({ violations, ...rule }) => rule),
    ...builtIn.map((code) => {
      const isLearned = baseline.length > 1 && RULES[code].features;
      return {
        code,
        description: ruleText(code, decision),
        source: policy.severityOf(code)?.source ?? (isLearned ? "learned" : "default"),
      };
    }),
  ];
}

/** Words a built-in rule as a report lists it, as in "A new tool blocks in a write, and warns in a read". */
function ruleText(code: FindingCode, { scenario, method, findings }: ScenarioDecision): string {
  const { baseline, candidates, policy, features } = scenario;
  const { condition, features: featureRules = {}, dependsOnAccess } = RULES[code];
  const [isOneRun, all] = [baseline.length === 1, Object.values(featureRules)];
  // Where a feature's weight replaces that of its rule, the report lists what holds for these runs.
  const own = dependsOnAccess
    ? []
    : features.filter((feature) => feature.weight && codesOf(feature).includes(code)).map(featureRuleOf);
  const effect = all[0]?.leastEffect;
  let limit = "";
  if (effect?.scale === "limit") limit = ` over ${isOneRun ? effect.overOneRun : effect.overSeveral}`;
  if (effect?.scale === "band")
    limit = isOneRun ? ` up over ${showPercent(effect.band.riseOverOneRun! - 1)}` : " above the baseline's band";
  const subject =
    (code === "cost_spike" ? features.find(({ kind }) => kind === "cost")!.resource!.label : condition) + limit;
  const chosen = policy.severityOf(code)?.value;
  if (chosen) return `${subject} ${chosen}s`;
  if (!all.length && findings.some((one) => one.code === code && one.outcome === "open"))
    return `${subject} is inconclusive`;
  const inForce = own.length ? own : all;
  if (
    !inForce.some(
      (featureRule) =>
        scenario.canBlock({ code, featureRule }) && (featureRule.blocksAgainstOneRun || !isOneRun || method === "test"),
    )
  )
    return `${subject} ${inForce.some(({ severity }) => severity === "grave") ? "is inconclusive" : "warns"}`;
  if (method === "test") return `${subject} blocks if confirmed at alpha ${policy.alpha}`;
  if (isOneRun && dependsOnAccess) return `${subject} blocks in a write, and warns in a read`;
  if (isOneRun) return `${subject} blocks${code === "new_error" ? " if it is the tool's last call" : ""}`;
  return `${subject} blocks if ${candidates.length > 1 ? `all ${counted(candidates.length, "new run")} show it and ` : ""}the baseline is quiet`;
}
