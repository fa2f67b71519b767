// This module reads a span's recorded input and output as turns, arguments and results.
import { UserError } from "../../core/errors.js";
import { isObject, type Json, stringifyJson } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { decodeIfStructured } from "../../core/python-literal.js";
import { type Field, listOf, objectOf } from "../fields.js";
import { toolMessageIn } from "../messages/dialects/langchain.js";
import { dialectOf, readItems } from "../messages/read-items.js";
import type { ModelTurn, ToolsTurn, Turn } from "../messages/turns.js";
import type { Outcome } from "../step-list.js";
import { fromJsonText } from "../values.js";
import type { SpanFacts } from "./span.js";

/** Returns the turns in a model call's input or output, if that holds messages in a known dialect. */
function turnsIn(content: Field): Turn[] | undefined {
  const value = decodeIfStructured(content);
  const { generations, messages, contents, input, output } = objectOf(value);
  const items = Array.isArray(generations)
    ? generations.flat().map(
        (one) =>
          objectOf(one).message ?? {
            role: "assistant",
            content: objectOf(one).text ?? "",
            finish_reason: objectOf(objectOf(one).generation_info).finish_reason ?? null,
          },
      )
    : isObject(value) && dialectOf(value)
      ? [value]
      : (messages ?? contents ?? input ?? output ?? value);
  if (typeof items !== "object" || !items) return undefined;
  // LangChain wraps the conversation in a batch of one.
  const list = Array.isArray(items) ? (isObject(listOf(items[0])[0]) ? items[0] : items) : [items];
  try {
    return readItems(list, []);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

export function historyOf(facts: SpanFacts): Turn[] {
  const content = facts.history?.() ?? facts.input;
  return (
    turnsIn(content) ??
    (typeof content === "string" && decodeIfStructured(content) === content ? [{ kind: "user", text: content }] : [])
  );
}

export interface Reply extends ModelTurn {
  /** Whether the reply seems to hold tool calls that could not be read, as when a tracer cut it short. */
  isUnread?: boolean;
  /** The lists of tools that the provider fetched from MCP servers. */
  listings?: ToolsTurn[];
}

/** Reads a model call's reply. Output in no known dialect is kept whole as its text, so that a change still shows. */
export function replyOf({ output, response }: SpanFacts): Reply | undefined {
  if (output === undefined || output === null) return undefined;
  const turns = turnsIn(output) ?? [];
  const [reply, ...others] = turns.filter((turn) => turn.kind === "model");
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
    reply.isCutOff = other.isCutOff;
  }
  return withDetails({ ...reply, listings: turns.filter((turn) => turn.kind === "tools") }, response);
}

/** A response is parsed only if it has one of these words, and most have none. */
const DETAILS = /length|max_(?:output_)?tokens|context_window|incomplete|namespace|server_(?:label|name)/i;

/** Adds why the reply ended, and each call's namespace, from the provider's response. Flattened messages omit both. */
function withDetails(reply: Reply, response: Field): Reply {
  const whole = typeof response !== "string" || DETAILS.test(response) ? replyOf({ output: response }) : undefined;
  if (!whole) return reply;
  const namespaces = new Map(whole.calls.map(({ id, name, namespace }) => [id ?? name, namespace]));
  for (const call of reply.calls) call.namespace ??= namespaces.get(call.id ?? call.name);
  return { ...reply, isCutOff: whole.isCutOff, listings: whole.listings };
}

/**
 * Returns the lists of tools that a model call or an agent was offered. Only their MCP annotations are needed and the
 * lists are long, so text that mentions no annotation is not parsed.
 */
export function toolsOffered({ tools, input }: SpanFacts): Field[] {
  const parsed = (value: Field): Field =>
    typeof value !== "string" ? value : /Hint|_hint/.test(value) ? decodeIfStructured(value) : undefined;
  return [listOf(parsed(tools)).map((tool) => parsed(tool) ?? null), objectOf(parsed(input)).tools];
}

const CALLBACK_KEYS = ["input_str", "inputs", "tags", "metadata", "kwargs"];

/**
 * Extracts a tool's arguments from a span's input. Decorators record `args` and `kwargs`, and LangChain's callbacks
 * record their own parameters around the arguments.
 */
export function toolArguments(input: Field): Field {
  const value = decodeIfStructured(input);
  if (!isObject(value)) return value;
  if (
    "input_str" in value &&
    Object.keys(value).length > 1 &&
    Object.keys(value).every((key) => CALLBACK_KEYS.includes(key))
  )
    return isObject(value.inputs) ? value.inputs : decodeIfStructured(value.input_str);
  if (!Array.isArray(value.args) || !isObject(value.kwargs)) return value;
  // Positional arguments are returned as a list, so that the model's request can supply their names later.
  if (!value.args.length) return value.kwargs;
  return Object.keys(value.kwargs).length ? [...value.args, value.kwargs] : value.args;
}

export function toolOutcome({ output }: SpanFacts, error: string | undefined): Outcome & { callId?: string } {
  const value: Field =
    typeof output === "string" && output.startsWith('"') ? fromJsonText(output) : decodeIfStructured(output);
  const inner: Json | undefined = isObject(value) && "output" in value && "kwargs" in value ? value.output : value;
  const message = toolMessageIn(inner);
  return {
    content: message ? message.content : (inner ?? undefined),
    failed: error !== undefined || Boolean(message?.failed),
    message: error,
    callId: message?.callId,
  };
}
