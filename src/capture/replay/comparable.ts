// Brings a request into the form in which it is compared with recorded ones.
import { resultOf } from "../../adapters/values.js";
import { canonical } from "../../core/canonical.js";
import { ensure } from "../../core/collections.js";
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

export function comparableForm(request: RecordedRequest, masking: Masking): JsonObject {
  return new ComparableForms(masking).of(request);
}

/** Gives the forms of one run's requests. Requests that share a message share its form too, which is made once. */
export class ComparableForms {
  private readonly items = new Map<Json, Item>();
  private readonly parts = new Map<Json, Json>();

  constructor(private readonly masking: Masking) {}

  /**
   * `[compare] ignore` is meant for payloads, so it is never applied to a prompt, a tool's schema or the model's name.
   */
  of(request: RecordedRequest): JsonObject {
    const { masking } = this;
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
        ? this.modelRequest({ ...(model && { model }), ...(body as JsonObject) })
        : comparablePayload(body, upstream, masking),
    };
  }

  private modelRequest(body: JsonObject): JsonObject {
    const { masking } = this;
    const isFixed = ([key, value]: [string, Json]): boolean =>
      isPromptKey(key) ||
      TOOL_KEYS.includes(key) ||
      key === "model" ||
      (key === "toolConfig" && isObject(value) && "tools" in value);
    const entries = Object.entries(body);
    const settings = masking.input(Object.fromEntries(entries.filter((entry) => !isFixed(entry))), "request");
    const formOf = (part: Json): Json => ensure(this.parts, part, () => withComparableTexts(canonical(part), masking));
    const itemFor = (part: Json): Item => ensure(this.items, part, () => itemOf(canonical(part), masking));
    const fixed = mapEntries(Object.fromEntries(entries.filter(isFixed)), (value, key) => {
      if (!Array.isArray(value)) return formOf(value);
      return CONVERSATION_KEYS.includes(key)
        ? new Conversation(masking).arrange(value.map(itemFor))
        : value.map(formOf);
    });
    return { ...fixed, ...settings };
  }
}

function comparablePayload(payload: Json, name: string, masking: Masking): JsonObject {
  return masking.input(isObject(payload) ? payload : { content: payload }, name);
}

function withComparableTexts(value: Json, masking: Masking): Json {
  return mapLeaves(value, (leaf, key) => (typeof leaf === "string" ? comparableText(leaf, key, masking) : leaf));
}

function comparableText(text: string, key: string, masking: Masking): Json {
  const value = key === "arguments" ? decodeIfStructured(text) : text;
  if (isObject(value) && !jsonProblem(value)) return masking.input(value, "");
  return isHashedPrompt(text) ? text : masking.text(text);
}

/** An item holds what can be read off a message or block without the conversation around it. */
type Item = Message | Result;

interface Message {
  calls: ReturnType<typeof callsIn>;
  blocks: [key: string, items: Item[]][];
  /** This is the form that it had last. Its blocks are arranged anew for each request, since they may hold results. */
  form: Json;
}

interface Result extends ToolResult {
  /** A result's form depends on its tool, which an earlier message may name. */
  formsByTool: Map<string, Json>;
}

function itemOf(value: Json, masking: Masking): Item {
  const result = toolResultIn(value);
  if (result) return { ...result, formsByTool: new Map() };
  const blocks: Message["blocks"] = [];
  const setBlocksAside = (field: Json, key: string): Json => {
    if (!BLOCK_KEYS.includes(key) || !Array.isArray(field)) return field;
    blocks.push([key, field.map((block) => itemOf(block, masking))]);
    return [];
  };
  const rest = isObject(value) ? mapEntries(value, setBlocksAside) : value;
  return { calls: callsIn(value), blocks, form: withComparableTexts(rest, masking) };
}

/** Reads each tool's result as a value, and puts parallel results in the order of their calls. */
class Conversation {
  private readonly calls = new Map<string | undefined, { name: string; position: number }>();
  private position = 0;

  constructor(private readonly masking: Masking) {}

  arrange(items: readonly Item[]): Json[] {
    const arranged: Json[] = [];
    let parallel: Result[] = [];
    const flush = (): void => {
      for (const result of parallel.sort((a, b) => this.order(a, b))) arranged.push(this.read(result));
      parallel = [];
    };
    for (const item of items) {
      if ("formsByTool" in item) parallel.push(item);
      else {
        flush();
        arranged.push(this.message(item));
      }
    }
    flush();
    return arranged;
  }

  private message(message: Message): Json {
    for (const { id, name } of message.calls) this.calls.set(id, { name, position: this.position++ });
    for (const [key, items] of message.blocks) {
      const [form, blocks] = [message.form as Record<string, Json[]>, this.arrange(items)];
      if (blocks.some((block, i) => block !== form[key]![i])) message.form = { ...form, [key]: blocks };
    }
    return message.form;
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

  private read({ id, name, content = null, rest, formsByTool }: Result): Json {
    const tool = name ?? (id === undefined ? undefined : this.calls.get(id)?.name) ?? "tool";
    return ensure(formsByTool, tool, () => {
      const payload = this.masking.output({ result: resultOf(tool, content) }, tool);
      return withComparableTexts({ ...rest, [RESULT_KEY]: { [tool]: payload } }, this.masking);
    });
  }
}
