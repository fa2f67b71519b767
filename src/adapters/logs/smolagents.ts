import { isObject, type Json, type JsonObject, stringifyJson } from "../../core/json.js";
import { decodeIfStructured } from "../../core/python-literal.js";
import type { BuiltInAdapter } from "../adapter.js";
import {
  amountOf,
  atPath,
  eachOf,
  type Field,
  FieldError,
  listOf,
  objectOf,
  requireObject,
  someOfFirstItems,
  textOf,
} from "../fields.js";
import { endsAtLimit } from "../length-limit.js";
import { successOf } from "../messages/adapters.js";
import { traceFromTurns } from "../messages/conversation.js";
import { chatRequests } from "../messages/dialects/openai-chat.js";
import type { ModelTurn, Turn } from "../messages/turns.js";
import type { ToolRequest } from "../step-list.js";
import { tokensOf } from "../usage.js";
import { contentText } from "../values.js";

export const smolagents: BuiltInAdapter = {
  name: "smolagents",
  description: "smolagents memory steps and run results",
  detect: (data) => findSteps(data) !== undefined,
  read(data) {
    const found = findSteps(data);
    if (!found) throw new FieldError([], "has no smolagents steps. Save agent.memory.get_succinct_steps().");
    const turns: Turn[] = [];
    let answer: Field;
    eachOf(found.steps, found.path, (item) => {
      const step = requireObject(item);
      if (isAction(step) || "plan" in step) {
        const reply = replyOf(step);
        const final = reply.calls.find(({ name }) => name === "final_answer");
        answer =
          step.action_output ?? (final && (objectOf(decodeIfStructured(final.arguments)).answer ?? final.arguments));
        turns.push(reply);
      } else if ("task" in step) turns.push({ kind: "user", text: contentText(step.task) });
    });
    const { output, success } = objectOf(data);
    return [traceFromTurns(turns, { format: "smolagents", answer: output ?? answer, success: successOf(success) })];
  },
};

function isAction(step: JsonObject): boolean {
  return "model_output_message" in step || ("observations" in step && ("step_number" in step || "step" in step));
}

function findSteps(data: Json): { steps: Json[]; path: string[] } | undefined {
  if (someOfFirstItems(data, isAction)) return { steps: data, path: [] };
  const entry = Object.entries(objectOf(data)).find(([, steps]) => someOfFirstItems(steps, isAction));
  return entry && { steps: entry[1] as Json[], path: [entry[0]] };
}

function replyOf(step: JsonObject): ModelTurn {
  const message = objectOf(step.model_output_message);
  const raw = objectOf(message.raw);
  const error = isObject(step.error) ? (textOf(step.error.message) ?? stringifyJson(step.error)) : textOf(step.error);
  // A step whose tool failed lists no call, but the model's message still does.
  const listed = chatRequests(step);
  const calls = listed.length ? listed : atPath(["model_output_message"], () => chatRequests(message));
  // A callback, as in the web browser example, adds observations even to a step whose reply could not be parsed.
  if (step.observations && !calls.length && error === undefined)
    throw new FieldError(["tool_calls"], "is missing, though the step has observations. Save the steps as they are.");
  const seconds = amountOf(objectOf(step.timing).duration ?? step.duration, "duration");
  return {
    kind: "model",
    text: contentText(step.model_output ?? step.plan ?? message.content),
    calls: withOutcomes(calls, step.observations, error),
    tokens: tokensOf(raw.usage) ?? tokensOf(step.token_usage),
    model: textOf(raw.model),
    isCutOff: endsAtLimit(listOf(raw.choices)[0]),
    duration: seconds && seconds * 1e3,
    error: calls.length ? undefined : error,
  };
}

/**
 * Gives each call its result. smolagents joins the results of a step's calls with line breaks, and where they cannot be
 * split again, each call gets the whole text.
 */
function withOutcomes(calls: ToolRequest[], observations: Field, error: string | undefined): ToolRequest[] {
  const lines = calls.length > 1 && typeof observations === "string" ? observations.split("\n") : [];
  const blamed = calls.filter(({ name }) => error?.includes(`'${name}'`));
  return calls.map((call, i) => ({
    ...call,
    arguments:
      call.name === "python_interpreter" && !isObject(call.arguments) ? { code: call.arguments ?? "" } : call.arguments,
    outcome: {
      content: (lines.length === calls.length ? lines[i] : observations) ?? undefined,
      failed: error !== undefined && (!blamed.length || blamed.includes(call)),
      message: error,
    },
  }));
}
