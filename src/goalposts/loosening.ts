// Which way each setting must move for the gate to let more through.
import {
  DEFAULT_ALPHA,
  DEFAULT_MAX_TRIALS,
  DEFAULT_SAMPLE_RUNS,
  DEFAULT_STALE_DAYS,
  MAX_COST_INCREASE,
  MAX_DIVERGENCE,
  RECOVERY_RATIO,
} from "../gate/thresholds.js";
import { HARMLESS } from "../gate/traits/all.js";
import { sameValue } from "../model/canonical.js";
import type { Json } from "../model/json.js";

type Value = Json | undefined;

/** The spellings of each upper limit, and what holds where none is set: a limit takes the built-in rule's place. */
const CEILINGS: [keys: string[], builtIn: number][] = [
  [["max_divergence", "divergence_ceiling"], MAX_DIVERGENCE],
  [["max_cost_delta", "max_cost_increase_pct"], MAX_COST_INCREASE],
  [["max_recovery_ratio", "max_recovery_step_ratio"], RECOVERY_RATIO],
  [["max_loops"], 0],
  [["stale_baseline_days"], DEFAULT_STALE_DAYS],
  ...["max_wasted_effort", "max_tool_repeats", "step_count_std_dev", "max_cost", "max_latency_ms"].map(
    (key): [string[], number] => [[key], Number.POSITIVE_INFINITY],
  ),
];

/** With less of these, a change is harder to see or to confirm. */
const FLOORS = new Map([
  ["alpha", DEFAULT_ALPHA],
  ["min_trials", 1],
  ["max_trials", DEFAULT_MAX_TRIALS],
  ["sample_runs", DEFAULT_SAMPLE_RUNS],
]);

/** From the most lenient value to the strictest. */
const SCALES = new Map<string, Value[]>([
  ["fail_on_identical_loops", [false, undefined, true]],
  ["allow_loops", [true, undefined, false]],
  ["detect_loops", [false]],
  ["strict_tool_signatures", [undefined, true]],
  ["in_order", [undefined, true]],
]);

const EXEMPTIONS = ["allow_repeats", "ignore", "ignore_patterns", "rules"];
const ALTERNATIVES = ["output_contains_any", "contains_any"];
const DEMANDS = ["critical_tools", "watch", "step_expectations", "steps"];

/** `general` gives a value of the old config from outside its scenarios, by the setting's last key. */
export function loosens(path: readonly string[], old: Value, fresh: Value, general: (key: string) => Value): boolean {
  const key = path.at(-1)!;
  const table = path[0] === "scenario" ? path[2] : path[0];
  if (table === "env" || table === "input" || table === "pricing" || table === "capture") return false;
  if (table === "rules") return severityOf(key, fresh) < severityOf(key, old);

  const [keys, builtIn] = CEILINGS.find(([spellings]) => spellings.includes(key)) ?? [];
  if (keys) {
    const shared = path[0] === "scenario" ? keys.map(general).find((value) => value !== undefined) : undefined;
    const [before, after] = [old, fresh].map((value) => Number(value ?? shared ?? builtIn)) as [number, number];
    // A built-in rule waits for evidence, so it is more lenient than a limit of the same size.
    return after > before || (after === before && (fresh ?? shared) === undefined && key !== "stale_baseline_days");
  }
  if (FLOORS.has(key)) return Number(fresh ?? FLOORS.get(key)) < Number(old ?? FLOORS.get(key));
  if (SCALES.has(key)) return strictnessOf(key, fresh) < strictnessOf(key, old ?? general(key));
  if (key === "error_pattern") return fresh === "";
  if (EXEMPTIONS.includes(key)) return hasMore(fresh, old);
  if (ALTERNATIVES.includes(key)) return old !== undefined && (fresh === undefined || hasMore(fresh, old));
  return (table === "expected" || DEMANDS.includes(key)) && hasMore(old, fresh);
}

function severityOf(code: string, value: Value): number {
  if (value === undefined) return HARMLESS.has(code) ? 1 : 1.5;
  return ["off", "warn", "block"].indexOf(String(value));
}

/** A value that is not on its scale means the same as none. */
function strictnessOf(key: string, value: Value): number {
  const scale = SCALES.get(key)!;
  const rank = scale.indexOf(scale.includes(value) ? value : undefined);
  return rank === -1 ? scale.length : rank;
}

function hasMore(these: Value, those: Value): boolean {
  const [mine, theirs] = [these, those].map((value): Json[] => [value ?? []].flat() as Json[]);
  return mine!.some((item) => !theirs!.some((other) => sameValue(item, other)));
}
