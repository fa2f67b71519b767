// Resolves flags, config and a scenario's settings into the one policy that the gate reads.

import { type Prohibition, prohibitionsIn } from "../core/call-rules.js";
import { UserError } from "../core/errors.js";
import { ToolNames, toolListConflict } from "../core/patterns.js";
import type { FindingCode } from "../core/rules.js";
import { type Expectations, expectationsOf } from "../core/schemas/expectations.js";
import type { ScenarioSettings, Settings, Severity } from "../core/schemas/settings.js";
import { DEFAULT_ALPHA, DEFAULT_MAX_TRIALS, DEFAULT_STALE_DAYS, RUNS_PER_DETECT } from "../core/thresholds.js";
import type { CompareSettings } from "../engine/prepare.js";

/** A value that the user set. `source` is the config file that it came from, or "flag". */
export interface UserSetting<T> {
  value: T;
  source: string;
}

/**
 * Everything that the gate needs from flags and config for one scenario. Where a limit is undefined, the built-in rule
 * applies.
 */
export interface Policy {
  compare: CompareSettings;
  pricing: Settings["pricing"];
  maxDivergence?: UserSetting<number>;
  maxCostIncrease?: UserSetting<number>;
  maxLoops?: UserSetting<number>;
  maxRecoveryRatio?: UserSetting<number>;
  maxWastedEffort?: UserSetting<number>;
  maxToolRepeats?: UserSetting<number>;
  stepCountDeviations?: UserSetting<number>;
  failOnIdenticalLoops?: UserSetting<boolean>;
  criticalTools?: UserSetting<ToolNames>;
  forbidden?: UserSetting<Prohibition[]>;
  expected: Expectations;
  /** This is set if the runs are taken as they were given, so that no pack or judge has graded them. */
  lacksGrader?: boolean;
  expectedAgents?: string[];
  handoffPreserves?: string[];
  allowRepeats: ToolNames;
  /** The tools that the user lists as writes, and as reads. */
  tools: { writes: ToolNames; reads: ToolNames };
  detectLoops: boolean;
  /** Whether only the baseline's first run counts. */
  strict: boolean;
  alpha: number;
  minTrials: number;
  maxTrials: number;
  /** The lowest frequency of a fault that `check` should make enough runs to see. */
  detect?: number;
  usesControls: boolean;
  staleDays: number;
  severityOf(code: FindingCode): UserSetting<Severity> | undefined;
}

/** Merges the two spellings of the config's table of scenarios, `[scenarios]` and `[scenario]`. */
export function scenariosIn(settings: Settings): Map<string, ScenarioSettings> {
  return new Map(Object.entries({ ...settings.scenarios, ...settings.scenario }));
}

/** A flag overrides the scenario's settings, which override the rest of the config. `flags` has the config's shape. */
export function resolvePolicy(settings: Settings, flags: Settings = {}, scenario: ScenarioSettings = {}): Policy {
  const file = settings.config_file ?? "settings";
  const choose = <T>(flag: T | undefined, ...configured: (T | undefined)[]): UserSetting<T> | undefined => {
    const value = flag ?? configured.find((option) => option !== undefined);
    return value === undefined ? undefined : { value, source: flag === undefined ? file : "flag" };
  };
  const { cli, assertions, invariants } = settings;
  const own = scenario.hard_invariants;
  const critical = new Set([...(invariants?.critical_tools ?? []), ...(own?.critical_tools ?? [])]);
  const minTrials = flags.gate?.min_trials ?? settings.gate?.min_trials ?? 1;
  const detect = flags.gate?.detect ?? settings.gate?.detect;
  const enoughTrials = Math.max(DEFAULT_MAX_TRIALS, 2 * minTrials, Math.ceil(RUNS_PER_DETECT / (detect ?? 1)));
  const loopsAllowed = assertions?.allow_loops;
  const expected = expectationsOf(scenario);
  const forbidden = prohibitionsIn(expected);
  // A test's own settings are merged over the config's, so the result may clash though neither does alone.
  const clash = toolListConflict(settings.tools);
  if (clash) throw new UserError(`tools ${clash}.`);
  const toolsIn = (list: "writes" | "reads", opposite: "writes" | "reads"): ToolNames => {
    const shared = settings.tools?.[list]?.filter((name) => !scenario.tools?.[opposite]?.includes(name));
    return new ToolNames([...(shared ?? []), ...(scenario.tools?.[list] ?? [])]);
  };

  return {
    compare: { ...settings.compare, ...flags.compare },
    pricing: settings.pricing,
    maxDivergence: choose(
      flags.cli?.max_divergence,
      scenario.tolerances?.divergence_ceiling,
      cli?.max_divergence,
      assertions?.max_divergence,
    ),
    maxCostIncrease: choose(
      flags.cli?.max_cost_delta,
      scenario.max_cost_increase_pct,
      cli?.max_cost_delta,
      assertions?.max_cost_increase_pct,
    ),
    maxLoops: choose(flags.cli?.max_loops, cli?.max_loops, loopsAllowed === false ? 0 : undefined),
    maxRecoveryRatio: choose(
      flags.cli?.max_recovery_ratio,
      cli?.max_recovery_ratio,
      assertions?.max_recovery_step_ratio,
    ),
    maxWastedEffort: choose(undefined, cli?.max_wasted_effort, assertions?.max_wasted_effort),
    // This is the only key for which [invariants] overrides the scenario, as it does in the Python AgentDiff.
    maxToolRepeats: choose(flags.invariants?.max_tool_repeats, invariants?.max_tool_repeats, own?.max_tool_repeats),
    stepCountDeviations: choose(undefined, scenario.tolerances?.step_count_std_dev),
    failOnIdenticalLoops: choose(
      flags.invariants?.fail_on_identical_loops,
      own?.fail_on_identical_loops,
      invariants?.fail_on_identical_loops,
    ),
    criticalTools: choose(undefined, critical.size ? new ToolNames([...critical]) : undefined),
    forbidden: choose(undefined, forbidden.length ? forbidden : undefined),
    expected,
    expectedAgents: scenario.expected_agents,
    handoffPreserves: scenario.handoff_preserves,
    allowRepeats: new ToolNames([...(invariants?.allow_repeats ?? []), ...(own?.allow_repeats ?? [])]),
    tools: { writes: toolsIn("writes", "reads"), reads: toolsIn("reads", "writes") },
    detectLoops: settings.compare?.detect_loops !== false,
    strict: scenario.mode === "strict",
    alpha: flags.gate?.alpha ?? settings.gate?.alpha ?? DEFAULT_ALPHA,
    minTrials,
    maxTrials: flags.gate?.max_trials ?? settings.gate?.max_trials ?? enoughTrials,
    detect,
    usesControls: settings.gate?.control ?? true,
    staleDays: flags.cli?.stale_baseline_days ?? cli?.stale_baseline_days ?? DEFAULT_STALE_DAYS,
    severityOf: (code) =>
      choose<Severity>(
        flags.rules?.[code],
        settings.rules?.[code],
        loopsAllowed && (code === "loops" || code === "tool_loop") ? "off" : undefined,
      ),
  };
}

/** Resolves the policy for runs that exist already, as in `diff` and the library. */
export function policyForTraces(settings: Settings, flags: Settings, scenario: ScenarioSettings | undefined): Policy {
  return { ...resolvePolicy(settings, flags, scenario), lacksGrader: true };
}

/** Whether the settings leave the built-in rule for a code switched on. */
export function isRuleEnabled(policy: Policy, code: FindingCode): boolean {
  const chosen = policy.severityOf(code)?.value;
  if (chosen === "off" || (code === "tool_loop" && policy.failOnIdenticalLoops)) return false;
  return policy.detectLoops || chosen !== undefined || (code !== "tool_loop" && code !== "loops");
}
