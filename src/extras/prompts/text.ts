// Normalises a prompt's text, so that it is the same whether it comes from a file or from a run that sent it.

import { objectOf } from "../../adapters/fields.js";
import { ownTime } from "../../capture/replay/times.js";
import { canonicalText } from "../../core/canonical.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import { Redactor } from "../../core/redaction/redactor.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { Masking } from "../../engine/masking.js";
import { TIME } from "../../engine/times/spelling.js";

const TIMES = new RegExp(TIME, "g");
const HASHED = /^hash:[\da-f]{32}$/;

/** Tells whether `[redaction] prompts = "hash"` has replaced the prompt with its hash. */
export function isHashed(text: string): boolean {
  return HASHED.test(text);
}

export class PromptNormaliser {
  private readonly masking: Masking;
  private readonly redactor: Redactor;

  constructor({ compare, redaction }: Settings, env: Environment) {
    this.masking = new Masking([], compare?.ignore_patterns);
    this.redactor = new Redactor(redaction, env);
  }

  ofFile(path: string, content: string): string {
    if (!content.trim()) throw new UserError(`${path}: it is empty. Name a file that holds a prompt.`);
    const redacted = this.redactor.text(content);
    return this.normalise(this.redactor.hashesPrompts ? this.redactor.hash(redacted) : redacted);
  }

  /** Returns a list, since a run of several agents has a system prompt for each. */
  ofRun({ steps, total_latency_ms = 0 }: AgentTrace): string[] {
    const texts = steps.flatMap(({ metadata: { prompts, start_ms } = {} }) => {
      const system = [prompts ?? []]
        .flat()
        .map(objectOf)
        .filter(({ role }) => role === "system");
      const text = system.map((prompt) => (typeof prompt.text === "string" ? prompt.text : "")).join("\n\n");
      return this.normalise(typeof start_ms === "number" ? maskTimeOfRun(text, start_ms, total_latency_ms) : text);
    });
    return [...new Set(texts.filter(Boolean))];
  }

  private normalise(text: string): string {
    return isHashed(text) ? text : this.masking.text(canonicalText(text)).trim();
  }
}

/**
 * Replaces the date or time at which the run was made with "[now]", or each day would bring a new version. A date with
 * no year is kept, since it is more often part of an instruction.
 */
function maskTimeOfRun(text: string, start: number, duration: number): string {
  const period = { start: start - duration, end: start + duration };
  return text.replace(TIMES, (token) => (/\d{4}/.test(token) && ownTime(token, period) ? "[now]" : token));
}
