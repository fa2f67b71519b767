// Brings a request into the form in which it is compared with recorded ones.
import { resultOf } from "../../adapters/values.js";
import { canonical } from "../../core/canonical.js";
import { isObject, type Json, type JsonObject, mapEntries, mapLeaves } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { decodeIfStructured } from "../../core/python-literal.js";
import { type RecordedRequest, upstreamOf } from "../../core/schemas/cassette.js";
import type { Masking } from "../../engine/masking.js";
import {
  BLOCK_KEYS,
  CONVERSATION_KEYS,
  callsIn,
  isPromptKey,
  type ToolResult,
  toolResultIn,
} from "../protocols/conversation.js";
import { isModelRequest, MODEL_IN_PATH, modelInPathOf } from "../protocols/model-calls.js";
import { isHashedPrompt } from "./hashed-prompts.js";

/**
 * A tool's result is put under this key, and then under the tool's name. The key cannot clash, since no canonical key
 * holds a CR.
 */
export const RESULT_KEY = "\rresult";
export const TOOL_KEYS = ["tools", "functions"];

/**
 * `[compare] ignore` is meant for payloads, so it is never applied to a prompt, a tool's schema or the model's name.
 */
export function comparableForm(request: RecordedRequest, masking: Masking): JsonObject {
  if (request.kind !== "http") {
    const endpoint = masking.text(`${upstreamOf(request)} CALL ${request.name}`);
    return { endpoint, body: comparablePayload(request.input, request.name, masking) };
  }
  const { upstream, method, path, query = {}, headers = {}, body = null } = request;
  const isModelCall = isModelRequest(request);
  const model = isModelCall ? modelInPathOf(path) : undefined;
  return {
    endpoint: masking.text(`${upstream} ${method} ${model ? path.replace(MODEL_IN_PATH, "*") : path}`),
    query: masking.input(query, upstream),
    headers: masking.input({ headers }, upstream).headers ?? {},
    body: isModelCall
      ? modelRequest({ ...(model && { model }), ...(body as JsonObject) }, masking)
      : comparablePayload(body, upstream, masking),
  };
}

function comparablePayload(payload: Json, name: string, masking: Masking): JsonObject {
  return masking.input(isObject(payload) ? payload : { content: payload }, name);
}

function modelRequest(body: JsonObject, masking: Masking): JsonObject {
  const isFixed = ([key, value]: [string, Json]): boolean =>
    isPromptKey(key) ||
    TOOL_KEYS.includes(key) ||
    key === "model" ||
    (key === "toolConfig" && isObject(value) && "tools" in value);
  const entries = Object.entries(body);
  const settings = masking.input(Object.fromEntries(entries.filter((entry) => !isFixed(entry))), "request");
  const fixed = mapEntries(canonical(Object.fromEntries(entries.filter(isFixed))) as JsonObject, (value, key) =>
    mapLeaves(
      CONVERSATION_KEYS.includes(key) && Array.isArray(value) ? new Conversation(masking).arrange(value) : value,
      (leaf, name) => (typeof leaf === "string" ? comparableText(leaf, name, masking) : leaf),
    ),
  );
  return { ...fixed, ...settings };
}

function comparableText(text: string, key: string, masking: Masking): Json {
  const value = key === "arguments" ? decodeIfStructured(text) : text;
  if (isObject(value) && !jsonProblem(value)) return masking.input(value, "");
  return isHashedPrompt(text) ? text : masking.text(text);
}

/** Reads each tool's result as a value, and puts parallel results in the order of their calls. */
class Conversation {
  private readonly calls = new Map<string | undefined, { name: string; position: number }>();
  private position = 0;

  constructor(private readonly masking: Masking) {}

  arrange(items: readonly Json[]): Json[] {
    const arranged: Json[] = [];
    let parallel: ToolResult[] = [];
    const flush = (): void => {
      for (const result of parallel.sort((a, b) => this.order(a, b))) arranged.push(this.read(result));
      parallel = [];
    };
    for (const item of items) {
      const result = toolResultIn(item);
      if (result) parallel.push(result);
      else {
        flush();
        arranged.push(this.message(item));
      }
    }
    flush();
    return arranged;
  }

  private message(item: Json): Json {
    for (const { id, name } of callsIn(item)) this.calls.set(id, { name, position: this.position++ });
    if (!isObject(item)) return item;
    return mapEntries(item, (value, key) =>
      BLOCK_KEYS.includes(key) && Array.isArray(value) ? this.arrange(value) : value,
    );
  }

  /**
   * Results that have no id, and no name or the same one, are paired with their calls by position. So they keep their
   * order.
   */
  private order(a: ToolResult, b: ToolResult): number {
    const [first, second] = [a, b].map(({ id }) => (id === undefined ? undefined : this.calls.get(id)?.position));
    if (first !== undefined && second !== undefined) return first - second;
    const [x, y] = [a.id ?? a.name ?? "", b.id ?? b.name ?? ""];
    return x < y ? -1 : Number(x > y);
  }

  private read({ id, name, content = null, rest }: ToolResult): Json {
    const tool = name ?? (id === undefined ? undefined : this.calls.get(id)?.name) ?? "tool";
    const payload = this.masking.output({ result: resultOf(tool, content) }, tool);
    return { ...rest, [RESULT_KEY]: { [tool]: payload } };
  }
}
