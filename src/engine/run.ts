import { canonicalText, sameValue } from "../core/canonical.js";
import { repliesAsAnswers } from "../core/dialogue.js";
import type { JsonObject } from "../core/json.js";
import { type AgentTrace, isAnsweredModelCall, type TraceStep } from "../core/schemas/trace.js";
import { type Access, AccessTable } from "./access.js";
import type { Symbols } from "./align/align.js";
import { unwrap } from "./failures.js";
import type { Masking } from "./masking.js";
import { type Origin, traceOrigins } from "./origins.js";
import { Renames } from "./renames.js";
import { type WorkspaceCall, workspaceCalls } from "./shell/workspace-calls.js";

export const NO_PARENT = -1;

/**
 * A run is a trace prepared for comparison with the others that `prepareRuns` was given. Each payload has two forms.
 * The shown form is canonical and masked, and the compared form also has its ids renamed. Results are large and most
 * are never needed, so they are converted on demand.
 */
export class Run implements Symbols {
  readonly signature: Int32Array;
  readonly call: Int32Array;
  readonly work: Int32Array;
  /** This holds each step's arguments in compared form. */
  readonly inputs: JsonObject[] = [];
  readonly renames = new Renames();
  private readonly outputs = new Map<number, JsonObject | null>();
  private knownOrigins?: Map<string, Origin>;
  private knownTurnReplies?: (string | undefined)[];
  private isPartial?: boolean;
  private knownParents?: Int32Array;
  private knownWorkspace?: Map<number, WorkspaceCall>;

  constructor(
    readonly trace: AgentTrace,
    /** These are the trace's steps, with the status `error` on calls whose result reports a failure. */
    readonly steps: TraceStep[],
    private readonly masking: Masking,
    private readonly accessTable = new AccessTable(),
  ) {
    this.signature = new Int32Array(steps.length);
    this.call = new Int32Array(steps.length);
    this.work = new Int32Array(steps.length);
  }

  isTool(i: number): boolean {
    return this.steps[i]!.step_type === "tool_call";
  }

  /** Says whether a tool call is a write, and on what evidence. */
  access(i: number): Access {
    return this.accessTable.of(this.steps[i]!);
  }

  /** Returns the calls that run commands, edit files or read them, by step. */
  workspace(): Map<number, WorkspaceCall> {
    this.knownWorkspace ??= workspaceCalls(this.trace, this.inputs);
    return this.knownWorkspace;
  }

  /** Tells whether the run executes commands or edits files, as a coding agent does. */
  isCoding(): boolean {
    for (const { tool } of this.workspace().values()) if (tool !== "look") return true;
    return false;
  }

  shownInput(i: number): JsonObject {
    const { input_payload, name } = this.steps[i]!;
    return this.masking.input(input_payload, name);
  }

  shownOutput(i: number): JsonObject | null {
    const { output_payload, name } = this.steps[i]!;
    if (!this.outputs.has(i)) this.outputs.set(i, this.masking.output(output_payload, name));
    return this.outputs.get(i)!;
  }

  output(i: number): JsonObject | null {
    return this.renames.inResult(this.shownOutput(i));
  }

  errorMessage(i: number): string | null {
    const message = this.steps[i]!.error_message;
    return message && this.renames.inResult(this.masking.text(canonicalText(message)));
  }

  shownAnswer(): JsonObject | null {
    return this.masking.output(this.trace.final_output, "answer", "final_output");
  }

  answer(): JsonObject | null {
    return this.renames.inResult(this.shownAnswer());
  }

  /** Returns the reply that the user got in each turn of a conversation. Any other run has none. */
  turnReplies(): (string | undefined)[] {
    this.knownTurnReplies ??= repliesAsAnswers(this.trace).map((reply) => {
      const text = unwrap(this.renames.inResult(this.masking.output(reply, "answer", "final_output")));
      return typeof text === "string" ? text : undefined;
    });
    return this.knownTurnReplies;
  }

  /**
   * Returns the replies to the user before the final one, by step. A reply is the text of a model call that is directly
   * followed by another model call, since the user's turn came between them.
   */
  replies(): Map<number, string> {
    const replies = new Map<number, string>();
    for (let i = 0; i + 1 < this.steps.length; i++) {
      if (this.steps[i]!.step_type !== "llm_call" || this.steps[i + 1]!.step_type !== "llm_call") continue;
      const text = unwrap(this.output(i));
      if (typeof text === "string") replies.set(i, text);
    }
    return replies;
  }

  origins(): Map<string, Origin> {
    this.knownOrigins ??= traceOrigins(this);
    return this.knownOrigins;
  }

  /**
   * Tells whether the totals leave out model calls whose usage was not recorded. Such totals would look like a saving.
   */
  hasPartialUsage(): boolean {
    if (this.isPartial === undefined) {
      const counted = this.steps.reduce((total, step) => total + (step.tokens?.total_tokens ?? 0), 0);
      const isSum = counted > 0 && counted === this.trace.total_tokens?.total_tokens;
      const calls = isSum ? this.steps.filter(isAnsweredModelCall) : [];
      this.isPartial = calls.some((step) => step.tokens) && calls.some((step) => !step.tokens);
    }
    return this.isPartial;
  }

  /** Returns the position of each step's parent, or `NO_PARENT`. */
  parents(): Int32Array {
    if (this.knownParents) return this.knownParents;
    this.knownParents = new Int32Array(this.steps.length).fill(NO_PARENT);
    if (this.steps.some((step) => step.parent_id !== null)) {
      const positions = new Map<string | null, number>(this.steps.map((step, i) => [step.step_id, i]));
      for (const [i, step] of this.steps.entries()) this.knownParents[i] = positions.get(step.parent_id) ?? NO_PARENT;
    }
    return this.knownParents;
  }

  /** Returns the model call that asked for this tool call, or `NO_PARENT` if the trace does not say. */
  requestingModelCall(i: number): number {
    const parent = this.parents()[i]!;
    return this.isTool(i) && this.steps[parent]?.step_type === "llm_call" ? parent : NO_PARENT;
  }
}

export function sameOutput(a: Run, i: number, b: Run, j: number): boolean {
  return sameValue(a.steps[i]!.output_payload, b.steps[j]!.output_payload) || sameValue(a.output(i), b.output(j));
}

export function sameError(a: Run, i: number, b: Run, j: number): boolean {
  return a.steps[i]!.status === b.steps[j]!.status && a.errorMessage(i) === b.errorMessage(j);
}

/** Tells whether two steps have the same arguments, result, status and error message. */
export function sameWork(a: Run, i: number, b: Run, j: number): boolean {
  return a.call[i] === b.call[j] && sameError(a, i, b, j) && sameOutput(a, i, b, j);
}
