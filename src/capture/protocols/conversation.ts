// Finds the prompts, tool calls and tool results in a model request of any protocol.
import { type Field, idOf, listOf, objectOf, textOf, textOrEmpty } from "../../adapters/fields.js";
import { blocksAsValue } from "../../adapters/messages/dialects/bedrock.js";
import { isObject, type Json, type JsonObject, mapEntries } from "../../core/json.js";

export const INSTRUCTION_KEYS = ["system", "instructions", "systemInstruction", "system_instruction"];
export const CONVERSATION_KEYS = ["messages", "input", "contents", "prompt"];
/** A message keeps its blocks under one of these keys. */
export const BLOCK_KEYS = ["content", "parts"];
/** In Gemini's Interactions API, steps of these types come from the model or from its own tools. */
const MODEL_STEP =
  /^(?:model_output|thought|(?:code_execution|file_search|google_\w+|mcp_server_tool|processing|retrieval|tool_search|url_context)_result)$/;

export interface ToolResult {
  id: string | undefined;
  name: string | undefined;
  content: Field;
  /** This is the message or block without its content. */
  rest: JsonObject;
}

export function isPromptKey(key: string): boolean {
  return INSTRUCTION_KEYS.includes(key) || CONVERSATION_KEYS.includes(key) || key === "promptVariables";
}

/** Returns the name and the definition of an item in a list of tools. Bedrock wraps each in an object of one key. */
export function toolIn(item: Json): [name: string | undefined, definition: Json] {
  const { name, role, function: inner, toolSpec, systemTool, cachePoint } = objectOf(item);
  const definition = inner ?? toolSpec ?? systemTool ?? item;
  if (cachePoint) return ["cachePoint", item];
  return [role ? undefined : textOf(name ?? objectOf(definition).name), definition];
}

/** Reads a message or block as a tool's result. Returns undefined if it is something else. */
export function toolResultIn(item: Json): ToolResult | undefined {
  if (!isObject(item)) return undefined;
  const wrapped = item.functionResponse ?? item.function_response;
  if (isObject(wrapped)) {
    const { response, ...rest } = wrapped;
    return { id: idOf(rest.id), name: textOf(rest.name), content: response, rest };
  }
  if (isObject(item.toolResult)) {
    const { content, ...rest } = item.toolResult;
    return { id: idOf(rest.toolUseId), name: undefined, content: blocksAsValue(content), rest };
  }
  if (item.type === "function_result") {
    const { result, ...rest } = item;
    return { id: idOf(item.call_id), name: textOf(item.name), content: result, rest };
  }
  const isResult =
    item.role === "tool" || item.role === "function" || /^tool_result$|_call_output$/.test(textOrEmpty(item.type));
  if (!isResult || item.parts) return undefined;
  const { content, output, ...rest } = item;
  const id = idOf(item.tool_call_id ?? item.tool_use_id ?? item.call_id);
  return { id, name: textOf(item.name ?? item.tool_name), content: content ?? output, rest };
}

/** Returns the tool calls that a message or block repeats from the model's reply. */
export function callsIn(item: Json): { id: string | undefined; name: string }[] {
  const { tool_calls, functionCall, function_call, toolUse, type } = objectOf(item);
  const own = /^tool_use$|_call$/.test(textOrEmpty(type)) ? item : (functionCall ?? function_call ?? toolUse);
  return [...listOf(tool_calls), ...(own ? [own] : [])].map(objectOf).map((call) => ({
    id: idOf(call.call_id ?? call.id ?? call.toolUseId),
    name: textOrEmpty(call.name ?? objectOf(call.function ?? call.custom).name ?? type),
  }));
}

/** Rewrites the words that the program or its user wrote, and not those of the model or of tools. */
export function mapPrompts(value: Json, rewrite: (text: string) => string): Json {
  if (typeof value === "string") return rewrite(value);
  if (Array.isArray(value)) return value.map((item) => mapPrompts(item, rewrite));
  if (!isObject(value) || value.role === "assistant" || value.role === "model") return value;
  if (MODEL_STEP.test(textOrEmpty(value.type)) || toolResultIn(value) || callsIn(value).length) return value;
  return mapEntries(value, (item, key) =>
    /^(?:role|type|id|cache_control)$/.test(key) ? item : mapPrompts(item, rewrite),
  );
}
