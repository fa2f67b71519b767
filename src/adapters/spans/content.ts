// What tracers record as a span's input and output, brought to turns, arguments and results.
import { UserError } from "../../model/errors.js";
import { isObject, type Json, stringifyJson } from "../../model/json.js";
import { jsonProblem } from "../../model/payload.js";
import { decoded } from "../../model/python-literal.js";
import { type Field, listOf, objectOf } from "../fields.js";
import { toolMessageIn } from "../messages/dialects/langchain.js";
import { dialectOf, readItems } from "../messages/read-items.js";
import type { ModelTurn, Turn } from "../messages/turns.js";
import type { Outcome } from "../step-list.js";
import { fromJsonText } from "../values.js";
import type { Meaning } from "./span.js";

/** The turns in a model call's input or output, if it holds messages in a known dialect. */
function turnsIn(content: Field): Turn[] | undefined {
  const value = decoded(content);
  const { generations, messages, contents, input, output } = objectOf(value);
  const items = Array.isArray(generations)
    ? generations.flat().map((one) => objectOf(one).message ?? { role: "assistant", content: objectOf(one).text ?? "" })
    : isObject(value) && dialectOf(value)
      ? [value]
      : (messages ?? contents ?? input ?? output ?? value);
  if (typeof items !== "object" || !items) return undefined;
  // LangChain sends a batch of one conversation.
  const list = Array.isArray(items) ? (isObject(listOf(items[0])[0]) ? items[0] : items) : [items];
  try {
    return readItems(list, []);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

export function historyOf(meaning: Meaning): Turn[] {
  const content = meaning.history?.() ?? meaning.input;
  return (
    turnsIn(content) ??
    (typeof content === "string" && decoded(content) === content ? [{ kind: "user", text: content }] : [])
  );
}

export interface Reply extends ModelTurn {
  /** Whether it seems to hold tool calls that could not be read, as when a tracer cut it short. */
  isUnread?: boolean;
}

/** Output in no known dialect is kept whole as the text, so that a change in it still shows. */
export function replyOf({ output }: Meaning): Reply | undefined {
  if (output === undefined || output === null) return undefined;
  const [reply, ...others] = turnsIn(output)?.filter((turn) => turn.kind === "model") ?? [];
  if (!reply) {
    const text = typeof output === "string" ? output : jsonProblem(output) ? "" : stringifyJson(output);
    return {
      kind: "model",
      text,
      calls: [],
      isUnread: /^\s*[[{]/.test(text) && /tool_?(?:call|use)|function_?call/i.test(text),
    };
  }
  for (const other of others) {
    reply.text += other.text;
    reply.calls.push(...other.calls);
    reply.tokens ??= other.tokens;
  }
  return reply;
}

const CALLBACK_KEYS = ["input_str", "inputs", "tags", "metadata", "kwargs"];

/** Decorators record a function's whole signature, and LangChain's callbacks their own. */
export function toolArguments(input: Field): Field {
  const value = decoded(input);
  if (!isObject(value)) return value;
  if (
    "input_str" in value &&
    Object.keys(value).length > 1 &&
    Object.keys(value).every((key) => CALLBACK_KEYS.includes(key))
  )
    return isObject(value.inputs) ? value.inputs : decoded(value.input_str);
  if (!Array.isArray(value.args) || !isObject(value.kwargs)) return value;
  // A list in place of an object lets the model's own request name the arguments.
  if (!value.args.length) return value.kwargs;
  return Object.keys(value.kwargs).length ? [...value.args, value.kwargs] : value.args;
}

export function toolOutcome({ output }: Meaning, error: string | undefined): Outcome & { callId?: string } {
  const value: Field = typeof output === "string" && output.startsWith('"') ? fromJsonText(output) : decoded(output);
  const inner: Json | undefined = isObject(value) && "output" in value && "kwargs" in value ? value.output : value;
  const message = toolMessageIn(inner);
  return {
    content: message ? message.content : (inner ?? undefined),
    failed: error !== undefined || Boolean(message?.failed),
    message: error,
    callId: message?.callId,
  };
}
