import { isObject, type Json, type JsonObject, type JsonPath } from "../../core/json.js";
import { decodeIfStructured } from "../../core/python-literal.js";
import { eachOf, type Field, objectOf, requireObject } from "../fields.js";
import { contentText } from "../values.js";
import { anthropic, isToolBlock } from "./dialects/anthropic.js";
import { autogen } from "./dialects/autogen.js";
import { bedrock } from "./dialects/bedrock.js";
import { gemini } from "./dialects/gemini.js";
import { genaiMessages } from "./dialects/genai-messages.js";
import { langchain } from "./dialects/langchain.js";
import { openaiChat } from "./dialects/openai-chat.js";
import { openaiResponses } from "./dialects/openai-responses.js";
import { pydanticAi } from "./dialects/pydantic-ai.js";
import { vercelAi } from "./dialects/vercel-ai.js";
import { type Dialect, type Turn, unknownShape } from "./turns.js";

/** Dialects are tried in this order, from the most specific to the most general. */
export const DIALECTS: readonly Dialect[] = [
  pydanticAi,
  autogen,
  langchain,
  vercelAi,
  openaiResponses,
  anthropic,
  bedrock,
  gemini,
  genaiMessages,
  openaiChat,
];

export function dialectOf(item: JsonObject): Dialect | undefined {
  return isPlainChat(item) ? openaiChat : DIALECTS.find((dialect) => dialect.claims(item));
}

/** Recognises a plain chat message quickly. Most messages are such, and need not be offered to each dialect. */
function isPlainChat({
  role,
  type,
  content,
  parts,
  tool_calls,
  additional_kwargs,
  toolInvocations,
}: JsonObject): boolean {
  if ((type ?? parts ?? additional_kwargs ?? toolInvocations) !== undefined || (content && typeof content !== "string"))
    return false;
  const first = Array.isArray(tool_calls) ? tool_calls[0] : undefined;
  return role === "user" || role === "tool" || (role === "assistant" && (!isObject(first) || "function" in first));
}

/** Each item is read in its own dialect, since a provider's replies are often kept among plain chat messages. */
export function forEachTurn(items: Field, path: JsonPath, visit: (turn: Turn) => void): void {
  let turns: Turn[] = [];
  eachOf(items, path, (item) => {
    const message = withBlocks(requireObject(asMessage(item)));
    const dialect = dialectOf(message);
    if (!dialect) throw unknownShape(message.type);
    dialect.read(message, turns);
    // The next item may add to a reply that comes in pieces.
    const last = turns[turns.length - 1];
    const open = last?.kind === "model" && last.isPiece ? turns.pop() : undefined;
    for (const turn of turns) visit(turn);
    turns = open ? [open] : [];
  });
  if (turns[0]) visit(turns[0]);
}

export function readItems(items: Field, path: JsonPath): Turn[] {
  const turns: Turn[] = [];
  forEachTurn(items, path, (turn) => turns.push(turn));
  return turns;
}

/**
 * Parses content that is Anthropic's blocks as JSON text, as a database often keeps them. Read as plain text, it would
 * lose its tool calls.
 */
function withBlocks(message: JsonObject): JsonObject {
  const { role, content } = message;
  if (typeof content !== "string" || content[0] !== "[" || (role !== "assistant" && role !== "user")) return message;
  const blocks = content.includes("tool_use") && decodeIfStructured(content);
  const isOwn = (block: Json): boolean =>
    isToolBlock(block) && (role === "user" ? "tool_use_id" : "id") in objectOf(block);
  return Array.isArray(blocks) && blocks.some(isOwn) ? { ...message, content: blocks } : message;
}

/** LangChain accepts a pair of a role and a text as a message. */
function asMessage(item: Json): Json {
  const isPair = Array.isArray(item) && item.length === 2 && typeof item[0] === "string";
  return isPair ? { role: item[0]!, content: contentText(item[1]) } : item;
}
