// Puts the recorded prompt, tools, model and parameters back into a model call of today's code.
import { objectOf, textOrEmpty } from "../../../adapters/fields.js";
import { type Json, type JsonObject, mapEntries } from "../../../core/json.js";
import type { Revert } from "../../../core/request-edits.js";
import { CONVERSATION_KEYS, INSTRUCTION_KEYS, isPromptKey, mapPrompts } from "../../protocols/conversation.js";
import type { ModelCall } from "../model-call.js";
import { shapeOf } from "./shapes.js";
import { applySplices } from "./splices.js";

export function applyRevert(call: ModelCall, { opening, modelInPath, fields, messages, lines }: Revert): ModelCall {
  if (opening !== undefined && opening !== openingOf(call.body)) return call;
  const revertText = (text: string): string => applySplices(text.split("\n"), lines).join("\n");
  const revertPart = (part: Json): Json => (mayHavePrompts(part) ? mapPrompts(part, revertText) : part);
  const body = mapEntries(call.body, (value, key) => {
    if (!isPromptKey(key)) return value;
    if (!isConversation(key, value)) return mapPrompts(value, revertText);
    // Lines are reverted only in today's own messages. A message that a splice puts in is already as it was recorded.
    const own = new Set(value);
    return applySplices(value, messages).map((part) => (own.has(part) ? revertPart(part) : part));
  });
  for (const [key, splices] of fields) {
    const today = fieldOf(call.body, key);
    const [field] = applySplices([today], splices);
    if (field === today) continue;
    delete body[key];
    Object.assign(body, field);
  }
  return {
    ...call,
    body,
    modelInPath: modelInPath && modelInPath.from === call.modelInPath ? modelInPath.to : call.modelInPath,
  };
}

/** Returns an object with that field alone, or an empty one if the body lacks it. */
export function fieldOf(body: JsonObject, key: string): JsonObject {
  return Object.hasOwn(body, key) ? { [key]: body[key]! } : {};
}

export function isConversation(key: string, value: Json | undefined): value is Json[] {
  return CONVERSATION_KEYS.includes(key) && Array.isArray(value);
}

/**
 * In OpenAI's Responses and Gemini's Interactions, an item with a type and no role comes from the model or from a tool,
 * unless the type says that it is an input.
 */
export function mayHavePrompts(message: Json): boolean {
  const { role, type } = objectOf(message);
  return role
    ? /^(?:system|developer|user)$/.test(textOrEmpty(role))
    : !type || /^(?:user_input|system_input|text)$/.test(textOrEmpty(type));
}

export function promptsIn(value: Json): string[] {
  const texts: string[] = [];
  mapPrompts(value, (text) => {
    texts.push(text);
    return text;
  });
  return texts;
}

/** Returns the shape of the prompt's first line, which tells the agents of one program apart. */
export function openingOf(body: JsonObject): string {
  const [first = ""] = promptsIn([...INSTRUCTION_KEYS, ...CONVERSATION_KEYS].map((key) => body[key] ?? null));
  return shapeOf(first.trim().split("\n", 1)[0]!);
}
