// Defines what is measured on a run, and how much of the false-alarm chance each signal gets.

import { canonicalText } from "../../core/canonical.js";
import { clip, showDollars, showDuration, showName, showNumber } from "../../core/display.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { endsInError, failureMarker, hasFailed } from "../../engine/failures.js";
import { Masking } from "../../engine/masking.js";
import { toolCounts, totalsOf } from "../../engine/metrics.js";
import { Run } from "../../engine/run.js";
import type { SignalName } from "./schema.js";

const MAX_NAME_LENGTH = 200;

/** A null value is unknown, and is not counted. */
export interface RunMeasurements {
  id: string;
  success: boolean | null;
  isBroken: boolean | null;
  cost: number | null;
  tokens: number | null;
  latency: number | null;
  errors: number | null;
  tools: Map<string, number> | null;
}

/**
 * `redact` is applied to the tool names and trace ids that an alarm shows, since redacting a trace leaves those as they
 * are.
 */
export function createMeasurer(
  { compare }: Settings,
  redact: (text: string) => string,
): (trace: AgentTrace) => RunMeasurements {
  const markFailure = failureMarker(compare?.error_pattern);
  const masking = new Masking(undefined, undefined);
  const nameOf = (text: string): string => clip(redact(canonicalText(text)), MAX_NAME_LENGTH);
  return (trace) => {
    const run = new Run(trace, trace.steps.map(markFailure), masking);
    const { cost_usd, tokens, latency_ms } = totalsOf(run);
    const hasTools = trace.unrecorded !== "tool_calls";
    const tools = new Map<string, number>();
    for (const [spelling, calls] of toolCounts(run)) {
      const name = nameOf(spelling);
      tools.set(name, (tools.get(name) ?? 0) + calls);
    }
    return {
      id: nameOf(trace.trace_id),
      success: trace.success ?? null,
      isBroken: isBroken(trace),
      cost: cost_usd,
      tokens,
      latency: latency_ms,
      errors: hasTools ? run.steps.filter((step, i) => run.isTool(i) && hasFailed(step)).length : null,
      tools: hasTools ? tools : null,
    };
  };
}

/**
 * Tells whether the agent crashed or its last model call failed. Spans do not record success, so only this shows an
 * outage in them.
 */
function isBroken(trace: AgentTrace): boolean | null {
  const { steps, metadata } = trace;
  if (endsInError(trace) || typeof metadata?.failure === "string") return true;
  const last = steps.findLast(({ step_type }) => step_type === "llm_call");
  return steps.length ? last !== undefined && hasFailed(last) : null;
}

export interface Signal {
  name: SignalName;
  tool?: string;
  label: string;
  direction: "up" | "down";
  /** This is the accepted chance of a false alarm in 1,000 runs. All tools share one such chance. */
  chance: number;
  /**
   * A rise by less than this factor is ignored. The detectors use ranks, so they would otherwise alarm when a steady
   * cost rose very slightly.
   */
  margin?: number;
  /**
   * If the latest runs are worse than the baseline by this much and no detector is sure, the monitor says that it cannot
   * tell. Smaller differences are usual between a steady agent and five of its runs.
   */
  notable?: { gap?: number; factor?: number };
  of(run: RunMeasurements): number | null;
  show(mean: number): string;
}

const perRun = (mean: number): string => `${showNumber(mean)} a run`;
const percent = (rate: number): string => `${showNumber(100 * rate, 1)}%`;
const whole = (count: number): string => showNumber(count, 0);

function callsIn({ tools }: RunMeasurements): number | null {
  return tools && [...tools.values()].reduce((total, calls) => total + calls, 0);
}

function bothWays(signal: Omit<Signal, "direction">): Signal[] {
  return (["up", "down"] as const).map((direction) => ({ ...signal, direction }));
}

/**
 * An improvement is not drift. The pass rate gets most of the false-alarm chance, since one run says so little about
 * it.
 */
export const SIGNALS: readonly Signal[] = [
  {
    name: "pass_rate",
    label: "The pass rate",
    direction: "down",
    chance: 0.028,
    notable: { gap: 0.15 },
    of: ({ success }) => (success === null ? null : Number(success)),
    show: percent,
  },
  {
    name: "run_errors",
    label: "The share of runs that end in an error",
    direction: "up",
    chance: 0.001,
    notable: { gap: 0.15 },
    of: ({ isBroken }) => (isBroken === null ? null : Number(isBroken)),
    show: percent,
  },
  {
    name: "cost",
    label: "Cost",
    direction: "up",
    chance: 0.003,
    margin: 1.1,
    notable: { factor: 1.5 },
    of: (run) => run.cost,
    show: showDollars,
  },
  {
    name: "tokens",
    label: "Token use",
    direction: "up",
    chance: 0.002,
    margin: 1.1,
    notable: { factor: 1.5 },
    of: (run) => run.tokens,
    show: whole,
  },
  {
    name: "latency",
    label: "Latency",
    direction: "up",
    chance: 0.003,
    margin: 1.2,
    notable: { factor: 2 },
    of: (run) => run.latency,
    show: showDuration,
  },
  {
    name: "tool_errors",
    label: "The number of failed tool calls",
    direction: "up",
    chance: 0.002,
    notable: { gap: 0.25, factor: 1.5 },
    of: (run) => run.errors,
    show: perRun,
  },
  ...bothWays({ name: "tool_calls", label: "The number of tool calls", chance: 0.001, of: callsIn, show: perRun }),
];

/** Without a name, the signals are those of a tool that has not been called yet. */
export function toolSignals(tool?: string): Signal[] {
  return bothWays({
    name: "tool_use",
    tool,
    label: `The use of ${showName(tool ?? "")}`,
    chance: 0.003,
    of: ({ tools }) => tools && (tools.get(tool!) ?? 0),
    show: perRun,
  });
}
