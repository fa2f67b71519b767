import type { FindingCode } from "../model/codes.js";
import type { Finding, Rule, Status } from "../model/report.js";
import type { Sample } from "./budget.js";
import type { Policy } from "./policy.js";

/** A finding before its severity is settled. */
export type Observation = Omit<Finding, "severity" | "code"> & {
  code: FindingCode;
  /** A new run that shows it, by its position in `Evidence.runs`. */
  run?: number;
};

/** Causes come before their effects, so that the first finding is the one to read. */
const READING_ORDER: readonly string[] = [
  "forbidden_tool",
  "changed_argument",
  "missing_tool",
  "new_tool",
  "tool_order",
  "new_error",
  "tool_loop",
  "loops",
  "tool_repeats",
  "call_count",
  "pass_rate",
  "recovery_cascade",
  "wasted_effort",
  "divergence",
  "step_count_band",
  "cost_spike",
  "latency_spike",
  "calls_unknown",
  "unreliable_judge",
  "success_unknown",
  "cost_unknown",
  "no_baseline",
  "stale_baseline",
  "not_exact",
  "path_drift",
  "changed_answer",
] satisfies FindingCode[];

/** The limits that judge the median run. */
const BY_MEDIAN: readonly string[] = [
  "divergence",
  "loops",
  "recovery_cascade",
  "wasted_effort",
  "cost_spike",
  "step_count_band",
] satisfies FindingCode[];

/** Collects one scenario's findings together with the rules that judged it. */
export class Judgement {
  readonly rules: Rule[] = [];
  readonly notes: string[] = [];
  private readonly found: Finding[] = [];
  private readonly limited = new Set<FindingCode>();
  private readonly blocked = new Set<string>();
  private readonly examples = new Map<Finding, number>();
  private unsettled?: "inconclusive" | "error";

  constructor(private readonly policy: Policy) {}

  /** Applies a limit that the user set. It always blocks, and it takes the place of the learned rule for its code. */
  limit(code: FindingCode, description: string, source: string, observations: readonly Observation[]): void {
    this.limited.add(code);
    this.invariant(code, description, source, observations);
  }

  /** Applies a rule of the user's that always blocks, beside the learned ones. */
  invariant(code: string, description: string, source: string, observations: readonly Observation[]): void {
    this.rules.push({ code, description, source });
    for (const observation of observations) {
      this.blocked.add(subjectOf(observation));
      this.record(observation, true);
    }
  }

  /** Whether a rule that the user did not set is to judge `code`. */
  learns(code: FindingCode): boolean {
    if (this.limited.has(code) || this.policy.severityOf(code)?.value === "off") return false;
    if (code === "tool_loop" && this.policy.failOnIdenticalLoops) return false;
    return (
      this.policy.detectLoops ||
      this.policy.severityOf(code) !== undefined ||
      (code !== "tool_loop" && code !== "loops")
    );
  }

  /** Names a rule that the user did not set. `effect` is what it does unless the user changed the code's severity. */
  declare(code: FindingCode, condition: string, effect: string, source: "default" | "learned"): void {
    if (!this.learns(code)) return;
    const chosen = this.policy.severityOf(code);
    const description = `${condition} ${chosen ? `${chosen.value}s` : effect}`;
    this.rules.push({ code, description, source: chosen?.source ?? source });
  }

  /** Adds what a declared rule found, unless a rule of the user's has blocked the same thing. */
  add(observation: Observation, blocks: boolean): void {
    if (!this.learns(observation.code) || this.blocked.has(subjectOf(observation))) return;
    const chosen = this.policy.severityOf(observation.code);
    this.record(observation, chosen ? chosen.value === "block" : blocks);
  }

  private record({ run, ...observation }: Observation, blocks: boolean): void {
    const finding: Finding = { severity: blocks ? "hard" : "soft", ...observation };
    this.found.push(finding);
    if (run !== undefined) this.examples.set(finding, run);
  }

  exampleOf(finding: Finding): number | undefined {
    return this.examples.get(finding);
  }

  /**
   * Adds a finding that the runs cannot settle, with the sample that would. If `check` has run out of runs
   * on it, the scenario is an error: to pass would hide a fault that every run showed.
   */
  addUnsettled(observation: Observation, needed?: Sample, ranOut = false): void {
    const [count, isOpen] = [this.found.length, !this.policy.severityOf(observation.code)];
    const sample = needed && `${needed.runs} ${needed.onEachSide ? "runs on each side" : "new runs"}`;
    const advice = needed
      ? { message: `${observation.message}; ${sample} would settle it`, runs_needed: needed.runs }
      : {};
    this.add(isOpen ? { ...observation, ...advice } : observation, false);
    if (isOpen && this.found.length > count) this.unsettled = ranOut ? "error" : (this.unsettled ?? "inconclusive");
  }

  has(code: FindingCode): boolean {
    return this.found.some((finding) => finding.code === code);
  }

  get blocks(): boolean {
    return this.found.some((finding) => finding.severity === "hard");
  }

  /** Whether something blocks that no further run could take back. */
  get breaksInvariant(): boolean {
    return this.found.some(({ severity, code }) => severity === "hard" && !BY_MEDIAN.includes(code));
  }

  get status(): Status {
    return this.blocks ? "fail" : (this.unsettled ?? "pass");
  }

  /** In reading order. */
  findings(): { violations: Finding[]; warnings: Finding[] } {
    // A sequence of identical calls is one loop, though two rules see it.
    const isEcho = ({ code, tool, severity }: Finding): boolean =>
      code === "loops" &&
      this.found.some((other) => other.code === "tool_loop" && other.tool === tool && other.severity === severity);
    const sorted = this.found
      .filter((finding) => !isEcho(finding))
      .sort((a, b) => READING_ORDER.indexOf(a.code) - READING_ORDER.indexOf(b.code));
    return {
      violations: sorted.filter((finding) => finding.severity === "hard"),
      warnings: sorted.filter((finding) => finding.severity === "soft"),
    };
  }
}

/** What a finding is about: the same in every run that shows it. */
export function subjectOf({ code, tool, argument }: Pick<Finding, "code" | "tool" | "argument">): string {
  return JSON.stringify([code, tool, argument?.replace(/\[\d+\]/g, "[]")]);
}
