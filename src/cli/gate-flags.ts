import { showValue } from "../core/display.js";
import { suggestion, UserError } from "../core/errors.js";
import { FINDING_CODES } from "../core/rules.js";
import type { Settings } from "../core/schemas/settings.js";

export interface GateFlags {
  failOn?: string[];
  exact?: boolean;
  maxDivergence?: number;
  maxCostDelta?: number;
  maxLoops?: number;
  maxRecoveryRatio?: number;
  maxToolRepeats?: number;
  allowIdenticalLoops?: boolean;
  window?: number;
  alpha?: number;
  staleDays?: number;
  minTrials?: number;
  trials?: number;
  maxTrials?: number;
  detect?: number;
}

/** `--fail-on` takes this status as well as the finding codes. */
const INCONCLUSIVE = "inconclusive";

export function failsOnInconclusive({ failOn = [] }: GateFlags): boolean {
  return failOn.map(knownCode).includes(INCONCLUSIVE);
}

/** Gives the gate's flags in the config's shape, so that one function can resolve both. */
export function settingsFromFlags(flags: GateFlags): Settings {
  const codes = [...(flags.failOn ?? []), ...(flags.exact ? ["not_exact"] : [])]
    .map(knownCode)
    .filter((code) => code !== INCONCLUSIVE);
  return {
    gate: {
      alpha: flags.alpha,
      min_trials: flags.minTrials ?? flags.trials,
      max_trials: flags.maxTrials,
      detect: flags.detect,
    },
    cli: {
      stale_baseline_days: flags.staleDays,
      max_divergence: flags.maxDivergence,
      max_cost_delta: flags.maxCostDelta,
      max_loops: flags.maxLoops,
      max_recovery_ratio: flags.maxRecoveryRatio,
    },
    invariants: {
      max_tool_repeats: flags.maxToolRepeats,
      fail_on_identical_loops: flags.allowIdenticalLoops ? false : undefined,
    },
    compare: flags.window === undefined ? {} : { window: flags.window },
    rules: Object.fromEntries(codes.map((code) => [code, "block"])),
  };
}

/** A mistyped code is an error, since it would silently block nothing. */
function knownCode(word: string): string {
  const code = word.toLowerCase().replaceAll("-", "_");
  const known = [...FINDING_CODES, INCONCLUSIVE];
  if (known.includes(code)) return code;
  throw new UserError(`--fail-on: there is no finding code ${showValue(word)}.${suggestion(code, known)}`);
}
