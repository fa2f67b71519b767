import type { Sampling } from "../model/check-record.js";
import type { FindingCode } from "../model/codes.js";
import { ensure } from "../model/collections.js";
import { UserError } from "../model/errors.js";
import type { AgentTrace } from "../model/trace.js";
import { Evidence } from "./evidence.js";
import { Judgement } from "./judgement.js";
import type { Policy } from "./policy.js";
import { ONLY_WARNS, traitsOf } from "./traits/all.js";
import type { Trait } from "./traits/trait.js";
import { judgeUnknowns } from "./unknowns.js";
import { judgeUserLimits } from "./user-limits.js";

/** What the gate is given for one scenario. */
export interface Case {
  name: string;
  baseline: readonly AgentTrace[];
  candidates: readonly AgentTrace[];
  policy: Policy;
  /** The baseline's age, if it is known. */
  ageInDays?: number;
  /**
   * Set by `check`. A test may block only on a sample of the planned size. "unplanned" means that the run limit left no
   * room for a test, so habits decide.
   */
  sampling?: Sampling;
}

/** One scenario on its way to a verdict. The user's limits are applied at once. */
export class Scenario {
  readonly evidence: Evidence;
  readonly judgement: Judgement;
  /** The traits that the learned rules judge. One baseline run teaches none. */
  readonly traits: Trait[];
  private readonly knownBreaks = new Map<FindingCode, number>();

  constructor(readonly input: Case) {
    const { candidates, policy } = input;
    const baseline = judgedRuns(input.baseline, policy);
    if (!baseline.length || !candidates.length) {
      throw new UserError(
        `there is no ${baseline.length ? "candidate" : "baseline"} run to compare. Give at least one.`,
      );
    }
    const traces = [...baseline, ...candidates];
    const isStepless = traces.every((trace) => !trace.steps.length);
    // An agent may answer with no tool at all. Several such runs can still be compared by what else they record.
    if (isStepless && (traces.length === 2 || !traces.some(isComparable))) {
      throw new UserError(
        "steps is empty in every run, so there is nothing to compare. Check that the agent's steps are recorded.",
      );
    }
    this.evidence = new Evidence(baseline, candidates, policy);
    this.judgement = new Judgement(policy);
    if (baseline.length < input.baseline.length)
      this.judgement.notes.push("The mode is strict, so only the baseline's first run counts.");
    if (isStepless)
      this.judgement.notes.push("No run has a step, so only success, cost, latency and the answer are judged.");
    if (this.evidence.pricingNote) this.judgement.notes.push(this.evidence.pricingNote);
    judgeUserLimits(this.evidence, this.judgement);
    judgeUnknowns(this.evidence, this.judgement);
    this.traits = this.learns ? traitsOf(this.evidence).filter(({ code }) => this.judgement.learns(code)) : [];
  }

  get learns(): boolean {
    return this.evidence.baseline.length > 1;
  }

  /** The traits that evidence can make block. Only they spend any of `alpha`, or any runs. */
  get blockingTraits(): Trait[] {
    return this.traits.filter(
      ({ code }) => !ONLY_WARNS.has(code) && this.input.policy.severityOf(code)?.value !== "warn",
    );
  }

  /** The gravity of the worst break of this kind by a baseline run against its siblings, or 0 if there is none. */
  ownWorstBreak(code: FindingCode): number {
    return ensure(this.knownBreaks, code, () => {
      const { usual } = this.evidence;
      const traits = this.blockingTraits.filter((trait) => trait.code === code);
      let worst = 0;
      for (const run of usual) {
        const siblings = usual.filter((other) => other !== run);
        for (const trait of traits)
          if (trait.breaks(run, siblings)) worst = Math.max(worst, trait.gravity?.(run, siblings) ?? 1);
      }
      return worst;
    });
  }
}

export function judgedRuns(baseline: readonly AgentTrace[], policy: Policy): readonly AgentTrace[] {
  return policy.strict ? baseline.slice(0, 1) : baseline;
}

export function isComparable({ steps, success, total_tokens, total_latency_ms, final_output }: AgentTrace): boolean {
  return steps.length > 0 || (success ?? total_tokens ?? total_latency_ms ?? final_output) !== null;
}
