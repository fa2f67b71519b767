// Words a report's summary and its notes.

import { counted, showPercent } from "../../core/display.js";
import { type FindingCode, RULES } from "../../core/rules.js";
import type { Sampling } from "../../core/schemas/check-record.js";
import { sum } from "../../core/statistics/summary.js";
import type { ScenarioDecision } from "../decide.js";
import { codesOf, watchOf } from "../differences.js";
import { frequencyMissed } from "../plan.js";

/**
 * Says how rare a fault could have gone unseen. `counts` has the number of candidates of each scenario that passed, and
 * `isPart` says that other scenarios did not pass.
 */
export function couldMissNote(counts: readonly number[], isPart = false): string {
  const missed = (runs: number): string => `under ${showPercent(frequencyMissed(runs))} of`;
  const [fewest, where] = [counts.reduce((a, b) => Math.min(a, b)), isPart ? " where it passed" : ""];
  if (counts.length === 1)
    return `With ${counted(fewest, "new run")}${where}, a fault that shows in ${missed(fewest)} runs could have been missed.`;
  return `A fault could have been missed${where} if it shows in ${missed(fewest)} one scenario's runs, or in ${missed(sum(counts))} every scenario's.`;
}

export function controlNote({ control, control_note: note }: Sampling): string | undefined {
  if (control === "none") return note && `There is no control, so the baseline decides. ${note}`;
  const caveat =
    control === "checkout_new_dependencies"
      ? " It runs on today's dependencies, so it cannot clear a change in those."
      : "";
  return note && `The control is ${note}.${caveat}`;
}

/** Words a built-in rule as a report lists it, as in "A new tool blocks in a write, and warns in a read". */
export function ruleText(code: FindingCode, { scenario, method, rulings: findings }: ScenarioDecision): string {
  const { baseline, candidates, policy, features } = scenario;
  const { condition, features: watches = {}, byAccess } = RULES[code];
  const [isOneRun, all] = [baseline.length === 1, Object.values(watches)];
  // Where a feature's weight replaces that of its rule, the report lists what holds for these runs.
  const own = byAccess
    ? []
    : features.filter((feature) => feature.weight && codesOf(feature).includes(code)).map(watchOf);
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
  if (!inForce.some((watch) => scenario.canBlock({ code, watch }) && (watch.gross || !isOneRun || method === "test")))
    return `${subject} ${inForce.some(({ severity }) => severity === "grave") ? "is inconclusive" : "warns"}`;
  if (method === "test") return `${subject} blocks if confirmed at alpha ${policy.alpha}`;
  if (isOneRun && byAccess) return `${subject} blocks in a write, and warns in a read`;
  if (isOneRun) return `${subject} blocks${code === "new_error" ? " if it is the tool's last call" : ""}`;
  return `${subject} blocks if ${candidates.length > 1 ? `all ${counted(candidates.length, "new run")} show it and ` : ""}the baseline is quiet`;
}
