// Sets production beside the baseline in plain means. The detectors stay silent unless they are sure, and five baseline
// runs that pass cannot prove that 60% is a fall. So silence alone must not be reported as "no drift".

import { counted } from "../../core/display.js";
import { mean } from "../../core/statistics/summary.js";
import type { Level } from "./schema.js";
import { SIGNALS, type Signal } from "./signals.js";

/** Returns nothing for a signal that has no `notable` gap, or that production has not shown. */
export function levelOf(signal: Signal, values: Record<"baseline" | "learned" | "recent", number[]>): Level[] {
  if (!signal.notable || !values.recent.length) return [];
  const meanOf = (some: number[]): Level["recent"] => ({ value: mean(some), runs: some.length });
  const [baseline, learned] = [values.baseline, values.learned].map((some) => (some.length ? meanOf(some) : null));
  return [{ signal: signal.name, baseline: baseline!, learned: learned!, recent: meanOf(values.recent) }];
}

/** Tells whether the latest runs are so much worse than the baseline that it would matter, if it were no chance. */
export function looksWorse({ signal, baseline, recent }: Level): boolean {
  if (!baseline) return false;
  const { direction, notable } = signalNamed(signal);
  const [low, high] = direction === "up" ? [baseline.value, recent.value] : [recent.value, baseline.value];
  return high > low && high + 1e-9 >= low * (notable!.factor ?? 1) + (notable!.gap ?? 0);
}

export function levelSentence({ signal, baseline, recent }: Level): string {
  const { label, show } = signalNamed(signal);
  const against = baseline ? `, against ${show(baseline.value)} in ${counted(baseline.runs, "baseline run")}` : "";
  return `${label} is ${show(recent.value)} in the last ${counted(recent.runs, "run")}${against}.`;
}

function signalNamed(name: Level["signal"]): Signal {
  return SIGNALS.find((signal) => signal.name === name)!;
}
