import { showValue } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { FieldError } from "../fields.js";
import { type RunFacts, StepList, setOutcome } from "../step-list.js";
import { OpenCalls } from "./open-calls.js";
import type { ModelTurn, ResultTurn, Turn } from "./turns.js";

/** Builds a trace from turns. A model turn becomes an `llm_call` step, and then a `tool_call` step for each call. */
export class Conversation {
  readonly list = new StepList();
  private readonly open = new OpenCalls<TraceStep>();
  private prompts: JsonObject[] = [];
  private task?: string;
  private answer?: string;

  add(turn: Turn): void {
    if (turn.kind === "result") setOutcome(this.open.take(turn.callId, turn.name) ?? refuseOrphan(turn), turn);
    else if (turn.kind === "handoff") this.list.addHandoff(turn.to, turn);
    else if (turn.kind === "tools") this.list.hints.learn(turn.tools, turn.namespace);
    else if (turn.kind === "model") this.addReply(turn);
    else {
      this.prompts.push({ role: turn.kind, text: turn.text });
      if (turn.kind === "user") this.task ??= turn.text;
    }
  }

  toTrace(facts: RunFacts): AgentTrace {
    if (!this.list.steps.length)
      throw new UserError("no message is from the model. Save the conversation after the agent has run.");
    return this.list.toTrace({ ...facts, task: facts.task ?? this.task, answer: facts.answer ?? this.answer });
  }

  private addReply(turn: ModelTurn): void {
    const issuer = turn.isScripted ? undefined : this.list.addModelCall(turn, this.prompts);
    if (issuer && this.prompts.length) this.prompts = [];
    this.answer = turn.text;
    this.open.startTurn();
    const context = { agent: turn.agent };
    for (const call of turn.calls) {
      const step = this.list.addToolCall(call, issuer, context);
      if (call.outcome) continue;
      this.open.add(step, call.id, call.name);
      // Text that comes with a tool call is not the run's answer, unless the call's result came in the same reply.
      this.answer = undefined;
    }
  }
}

export function traceFromTurns(turns: readonly Turn[], facts: RunFacts): AgentTrace {
  const conversation = new Conversation();
  for (const turn of turns) conversation.add(turn);
  return conversation.toTrace(facts);
}

function refuseOrphan({ callId, name }: ResultTurn): never {
  const which = (callId ?? name) ? ` (${showValue(callId ?? name)})` : "";
  throw new FieldError(
    [],
    `has the result of a tool call${which} that no earlier message leaves open. ` +
      "Save the whole conversation, with the assistant's tool calls.",
  );
}
