import { listOf, objectOf, textOf, textOrEmpty } from "../../adapters/fields.js";
import { openaiChat } from "../../adapters/messages/dialects/openai-chat.js";
import { contentText } from "../../adapters/values.js";
import { sameValue } from "../../core/canonical.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { beginsNewArguments } from "../exchanges/rewrite-body.js";
import type { Protocol } from "./protocol.js";

/** This protocol also covers the older completions API, whose choices are bare text. */
export const openaiChatProtocol: Protocol = {
  matches: ({ path }, body) =>
    path.endsWith("/completions") && (Array.isArray(body.messages) || ("prompt" in body && "model" in body)),
  assemble,
  isClosing: ({ choices }) => listOf(choices).some((one) => objectOf(one).finish_reason),
  reply(response) {
    const choice = listOf(response.choices)[0];
    if (!isObject(choice)) return undefined;
    return {
      ...response,
      choices: [{ ...choice, message: { content: choice.text ?? null, ...objectOf(choice.message) } }],
    };
  },
  dialect: openaiChat,
};

function assemble(chunks: JsonObject[]): JsonObject {
  const response: JsonObject = {};
  const calls: JsonObject[] = [];
  const message: JsonObject = { content: "", tool_calls: calls };
  const whole: JsonObject = { message };
  // Mistral on Bedrock sends each piece as a message. Other servers send a message only to repeat their deltas.
  const hasDeltas = chunks.some(({ choices }) => objectOf(listOf(choices)[0]).delta);
  for (const chunk of chunks) {
    // Groq sends the usage under a key of its own.
    const usage = chunk.usage ?? objectOf(chunk.x_groq).usage;
    if (usage) response.usage = usage;
    if (chunk.model) response.model = chunk.model;
    const choice = listOf(chunk.choices).find((one) => !objectOf(one).index);
    if (!isObject(choice)) continue;
    response.choices = [whole];
    if (choice.finish_reason) whole.finish_reason = choice.finish_reason;
    const delta = objectOf(hasDeltas ? choice.delta : choice.message);
    message.content += contentText(delta.content ?? choice.text) + textOrEmpty(delta.refusal);
    if (isObject(delta.function_call)) message.function_call = withPiece(message.function_call, delta.function_call);
    for (const piece of listOf(delta.tool_calls)) addCallPiece(calls, objectOf(piece));
  }
  return response;
}

/** Adds a streamed piece to its tool call. Some servers leave out the index or the id, or give every call the same. */
function addCallPiece(calls: JsonObject[], piece: JsonObject): void {
  const [id, index] = [textOf(piece.id), piece.index ?? null];
  const isAtIndex = (known: JsonObject): boolean => index === null || known.index === index;
  let call = calls.findLast((known) => isAtIndex(known) && known.id === id && id) ?? calls.findLast(isAtIndex);
  if (!call || (id && call.id && id !== call.id) || beginsNewCall(call, piece)) {
    // A second call of the same tool shows only in its arguments, which may come after its name.
    const { name } = objectOf(call?.function);
    call = { index, ...(name && piece.function ? { function: { name } } : {}) };
    calls.push(call);
  }
  if (id) call.id = id;
  for (const key of ["function", "custom"]) if (isObject(piece[key])) call[key] = withPiece(call[key], piece[key]);
}

function beginsNewCall(call: JsonObject, piece: JsonObject): boolean {
  const [known, next] = [objectOf(call.function), objectOf(piece.function)];
  if (textOf(known.name) && textOf(next.name) && known.name !== next.name)
    return call.index === null || Boolean(known.arguments);
  // Under one id, the same arguments again are a server's repetition.
  if (call.id && sameValue(known.arguments, next.arguments)) return false;
  if (isObject(known.arguments)) return isObject(next.arguments);
  return beginsNewArguments(textOrEmpty(known.arguments), textOrEmpty(next.arguments));
}

function withPiece(before: Json | undefined, piece: JsonObject): JsonObject {
  const known = objectOf(before);
  const joined = (key: string): Json =>
    isObject(piece[key]) ? piece[key] : textOrEmpty(known[key]) + textOrEmpty(piece[key]);
  return { name: textOf(piece.name) ?? known.name ?? null, arguments: joined("arguments"), input: joined("input") };
}
