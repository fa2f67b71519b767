// Knows, for each setting, which way it must move for the gate to let more through.

import { DEFAULT_MIN_ALPHA, DEFAULT_MIN_SCORE } from "../../check/grading/judge/rubric.js";
import { CallRule, unmatchedExpectations } from "../../core/call-rules.js";
import { sameValue } from "../../core/canonical.js";
import { ensure, mapPair } from "../../core/collections.js";
import { isObject, type Json } from "../../core/json.js";
import { ToolNames } from "../../core/patterns.js";
import { type FindingCode, ruleOf } from "../../core/rules.js";
import { DEFAULT_MAX_TURNS } from "../../core/schemas/conversation.js";
import { type ExpectedCall, type ExpectedStep, expectationsOf } from "../../core/schemas/expectations.js";
import { DEFAULT_SETTLE_SECONDS } from "../../core/schemas/service.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import {
  DEFAULT_DEVIATIONS,
  DEFAULT_SAMPLE_RUNS,
  MAX_COST_INCREASE,
  MAX_DIVERGENCE,
  RECOVERY_RATIO,
} from "../../core/thresholds.js";
import { AccessTable } from "../../engine/access.js";
import { type Policy, resolvePolicy, scenariosIn } from "../../gate/policy.js";

type Value = Json | undefined;
/** Returns true if going from `before` to `after` loosens the gate. */
type LooseningTest<T> = (before: T, after: T) => boolean;

/**
 * Makes the test for an upper limit, which loosens when it rises. A user's limit replaces the built-in rule, whose own
 * limit is `builtIn`. That rule waits for confirmation, so it is laxer than a user's limit of the same size.
 */
function loosensIfRaised(
  limitOf: (policy: Policy) => { value: number } | undefined,
  builtIn = Number.MAX_VALUE,
): LooseningTest<Policy> {
  return (before, after) => {
    const [oldLimit, newLimit] = [limitOf(before)?.value, limitOf(after)?.value];
    return newLimit === undefined ? oldLimit !== undefined && oldLimit <= builtIn : newLimit > (oldLimit ?? builtIn);
  };
}

const loosensIfFalls =
  <T>(rankOf: (side: T) => number): LooseningTest<T> =>
  (before, after) =>
    rankOf(after) < rankOf(before);

/** One edit may change each of a data set's rows, and listing the tables again for each would take quadratic time. */
const TABLES = new WeakMap<Settings, Map<string, ScenarioSettings>>();

const FORBIDDING_KEYS = ["forbidden_tools", "forbidden_calls"];

/**
 * These keys are compared in the resolved policy, since several keys can set one thing and one may override another.
 */
const POLICY_TESTS: [keys: string[], LooseningTest<Policy>][] = [
  [["max_divergence", "divergence_ceiling"], loosensIfRaised((policy) => policy.maxDivergence, MAX_DIVERGENCE)],
  [["max_cost_delta", "max_cost_increase_pct"], loosensIfRaised((policy) => policy.maxCostIncrease, MAX_COST_INCREASE)],
  [
    ["max_recovery_ratio", "max_recovery_step_ratio"],
    loosensIfRaised((policy) => policy.maxRecoveryRatio, RECOVERY_RATIO),
  ],
  [["max_loops", "allow_loops"], loosensIfRaised((policy) => policy.maxLoops, 0)],
  [["allow_loops"], loosensIfFalls((policy) => severityRank(policy, "loops"))],
  [["max_wasted_effort"], loosensIfRaised((policy) => policy.maxWastedEffort)],
  [["max_tool_repeats"], loosensIfRaised((policy) => policy.maxToolRepeats)],
  [["step_count_std_dev"], loosensIfRaised((policy) => policy.stepCountDeviations)],
  // The same key also says how far a limit on cost is widened.
  [
    ["step_count_std_dev"],
    loosensIfFalls((policy) =>
      policy.maxCostIncrease ? -(policy.stepCountDeviations?.value ?? DEFAULT_DEVIATIONS) : 0,
    ),
  ],
  [["stale_baseline_days"], loosensIfFalls((policy) => -policy.staleDays)],
  [["alpha"], loosensIfFalls((policy) => policy.alpha)],
  [["min_trials"], loosensIfFalls((policy) => policy.minTrials)],
  [["max_trials"], loosensIfFalls((policy) => policy.maxTrials)],
  [["detect"], loosensIfFalls((policy) => -(policy.detect ?? 1))],
  // Without a control, a fault that comes and goes cannot be confirmed.
  [["control"], loosensIfFalls((policy) => Number(policy.usesControls))],
  [["mode"], loosensIfFalls((policy) => Number(policy.strict))],
  [["detect_loops"], loosensIfFalls((policy) => Number(policy.detectLoops))],
  [["fail_on_identical_loops"], loosensIfFalls((policy) => Number(policy.failOnIdenticalLoops?.value ?? 0.5))],
  [["critical_tools"], (before, after) => namesMore(before.criticalTools?.value, after.criticalTools?.value)],
  [["allow_repeats"], (before, after) => namesMore(after.allowRepeats, before.allowRepeats)],
  [["writes"], (before, after) => namesMore(before.tools.writes, after.tools.writes) || losesWrite(before, after)],
  [["reads"], (before, after) => namesMore(after.tools.reads, before.tools.reads) || losesWrite(before, after)],
  [FORBIDDING_KEYS, forbidsLess],
];

/** These keys are compared by their own values. */
const VALUE_TESTS: [keys: string[], LooseningTest<Value>][] = [
  [["max_cost", "max_latency_ms"], loosensIfFalls((value) => -Number(value ?? Number.MAX_VALUE))],
  [["min_score"], loosensIfFalls((value) => Number(value ?? DEFAULT_MIN_SCORE))],
  // A judge that falls short of `min_alpha` cannot block, so a higher value is laxer.
  [["min_alpha"], loosensIfFalls((value) => -Number(value ?? DEFAULT_MIN_ALPHA))],
  [["sample_runs"], loosensIfFalls((value) => Number(value ?? DEFAULT_SAMPLE_RUNS))],
  [["strict_tool_signatures", "in_order"], loosensIfFalls((value) => Number(value ?? false))],
  // A user's pattern replaces the built-in ones.
  [["error_pattern"], (before, after) => after === "" || before === undefined],
  [["ignore", "ignore_patterns", "rules", "pass_through"], (before, after) => hasMore(after, before)],
  [
    ["output_contains_any", "contains_any"],
    (before, after) => before !== undefined && (!after || hasMore(after, before)),
  ],
  [["watch", "tags"], hasMore],
  [["tool_calls"], expectsFewerCalls],
  [["step_expectations", "steps"], expectsLessOfSteps],
];

/** Whether changing the setting at `path` from `oldValue` to `newValue` is known to let more through. */
export function loosens(
  path: readonly string[],
  [oldValue, newValue]: Value[],
  sides: readonly [Settings, Settings],
): boolean {
  const key = path.at(-1)!;
  const table = path[0] === "scenario" ? path[2] : path[0];
  if (table === "service")
    return key === "settle" && Number(newValue ?? DEFAULT_SETTLE_SECONDS) < Number(oldValue ?? DEFAULT_SETTLE_SECONDS);
  if (table === "turns") return [newValue ?? []].flat().length < [oldValue ?? []].flat().length;
  if (table === "user")
    return key === "max_turns"
      ? Number(newValue ?? DEFAULT_MAX_TURNS) < Number(oldValue ?? DEFAULT_MAX_TURNS)
      : key === "instructions" && !newValue;
  if (table === "env" || table === "input" || (table === "capture" && key !== "pass_through")) return false;
  if (table === "pricing") return newValue === 0 || Number(newValue) < Number(oldValue);
  // The keys of `custom` belong to a pack, whatever the same keys mean elsewhere.
  if (table === "expected" && path[3] === "custom") return hasMore(oldValue, newValue);
  const own = VALUE_TESTS.find(([keys]) => keys.includes(key));
  if (own || (table === "expected" && !FORBIDDING_KEYS.includes(key))) return (own?.[1] ?? hasMore)(oldValue, newValue);

  const tests =
    table === "rules"
      ? [loosensIfFalls((policy: Policy) => severityRank(policy, key as FindingCode))]
      : POLICY_TESTS.flatMap(([keys, test]) => (keys.includes(key) ? test : []));
  const tables = sides.map((settings) => ensure(TABLES, settings, () => scenariosIn(settings)));
  const affected = path[0] === "scenario" ? [path[1]] : [undefined, ...tables[0]!.keys()];
  return affected.some((name) => {
    const [before, after] = sides.map((settings, i) => resolvePolicy(settings, {}, tables[i]!.get(name!)));
    return tests.some((test) => test(before!, after!));
  });
}

/** Ranks a code's severity. Unless the code is harmless, its default lies between "warn" and "block". */
function severityRank(policy: Policy, code: FindingCode): number {
  const chosen = policy.severityOf(code)?.value;
  return chosen ? ["off", "warn", "block"].indexOf(chosen) : ruleOf(code).nature === "harmless" ? 1 : 1.5;
}

/** Whether `these` may name a tool that `those` do not. */
function namesMore(these = new ToolNames(), those = new ToolNames()): boolean {
  return these.names.some((name) => !those.covers(name));
}

/** Where both lists match a tool, the longer pattern wins. So even a wider `writes` can lose a tool to `reads`. */
function losesWrite(before: Policy, after: Policy): boolean {
  const [oldTable, newTable] = mapPair([before, after], ({ tools }) => new AccessTable(tools));
  const names = [before, after].flatMap(({ tools }) => [...tools.writes.names, ...tools.reads.names]);
  return names.some((name) => {
    const call = { name, input_payload: {} } as TraceStep;
    return oldTable.of(call).isWrite && !newTable.of(call).isWrite;
  });
}

function forbidsLess(before: Policy, after: Policy): boolean {
  const [oldRules, newRules] = mapPair(
    [before, after],
    ({ forbidden }) => forbidden?.value.map(({ rule }) => rule) ?? [],
  );
  return oldRules.some((rule) => !newRules.some((other) => other.covers(rule)));
}

/**
 * Each expected call must be met by a call of its own. So each old entry needs its own new entry that asks at least as
 * much.
 */
function expectsFewerCalls(before: Value, after: Value): boolean {
  const [oldRules, newRules] = mapPair([before, after], (calls) =>
    ((calls ?? []) as ExpectedCall[]).map((one) => new CallRule(one)),
  );
  return (
    unmatchedExpectations(oldRules.map((rule) => [...newRules.keys()].filter((i) => rule.covers(newRules[i]!))))
      .length > 0
  );
}

function expectsLessOfSteps(before: Value, after: Value): boolean {
  const [oldSteps, newSteps] = mapPair([before, after], (steps) =>
    expectationsOf({ steps: (steps ?? []) as ExpectedStep[] }).steps!.map((step) => {
      const { expected_tool, tool_name, params_contain, params_match, ...rest } = step;
      const rule = new CallRule({ tool: expected_tool ?? tool_name ?? "*", params_contain, params_match });
      return { rule, rest: rest as Json };
    }),
  );
  return oldSteps.some(
    ({ rule, rest }) => !newSteps.some((other) => rule.covers(other.rule) && implies(other.rest, rest)),
  );
}

/** Whether some item of `these` is not implied by one of `those`. */
function hasMore(these: Value, those: Value): boolean {
  const [mine, theirs] = [these, those].map((value): Json[] => [value ?? []].flat() as Json[]);
  return mine!.some((item) => !theirs!.some((other) => implies(other, item)));
}

/** An entry with more keys asks for everything that an entry with only some of them does. */
function implies(strong: Value, weak: Json): boolean {
  if (!isObject(strong) || !isObject(weak)) return strong !== undefined && sameValue(strong, weak);
  return Object.entries(weak).every(([key, value]) => implies(strong[key], value));
}
