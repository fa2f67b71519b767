import { isObject, type Json, type JsonObject } from "../../../core/json.js";
import {
  eachOf,
  type Field,
  FieldError,
  idOf,
  listOf,
  objectOf,
  requireObject,
  requireText,
  textOf,
  textOrEmpty,
} from "../../fields.js";
import { endsAtLimit } from "../../length-limit.js";
import type { ToolRequest } from "../../step-list.js";
import { namespaceIn } from "../../tool-facts.js";
import { tokensOf } from "../../usage.js";
import { contentText } from "../../values.js";
import { addResult, argumentsIn, type Dialect, type ResultTurn, refuseIfAction, type Turn } from "../turns.js";
import { isToolBlock, readToolBlock } from "./anthropic.js";
import { chatRequests } from "./openai-chat.js";
import { readResponsesItem, responsesRequest } from "./openai-responses.js";

type Speaker = "user" | "system" | "model" | "tool" | "nobody";

const BY_TYPE: [string, string, Speaker][] = [
  ["human", "Human", "user"],
  ["system", "System", "system"],
  ["ai", "AI", "model"],
  ["tool", "Tool", "tool"],
  ["function", "Function", "tool"],
  ["remove", "Remove", "nobody"],
];
const SPEAKERS = new Map<Field, Speaker>(
  BY_TYPE.flatMap(([type, name, speaker]) =>
    [type, `${name}Message`, `${name}MessageChunk`].map((key) => [key, speaker] as const),
  ),
);
/** Content blocks of these types repeat an entry of `tool_calls`. */
const REPEATED_CALL =
  /^(?:tool_use|tool_call(?:_chunk)?|invalid_tool_call|function_call|functionCall|custom_tool_call)$/;

export const langchain: Dialect = {
  name: "langgraph",
  aliases: ["langchain"],
  description: "LangGraph states and checkpoints, and LangChain message lists",
  claims: (item) => unwrapMessage(item) !== undefined,
  read(item, turns) {
    const { speaker, fields } = unwrapMessage(item)!;
    if (speaker === "model") readReply(fields, turns);
    else if (speaker === "tool") turns.push(resultOf(fields));
    else if (speaker !== "nobody") turns.push({ kind: speaker, text: contentText(fields.content) });
  },
};

/**
 * Returns a message's speaker and fields. It reads LangChain's three serialisations, and a reply to which a tracer
 * added a role.
 */
function unwrapMessage(item: JsonObject): { speaker: Speaker; fields: JsonObject } | undefined {
  const isConstructor = isObject(item.kwargs) && Array.isArray(item.id);
  const speaker = SPEAKERS.get(isConstructor ? listOf(item.id).at(-1) : (item.type ?? roleAsType(item)));
  if (!speaker) return undefined;
  const fields = objectOf(isConstructor ? item.kwargs : "content" in item ? item : (item.data ?? item));
  return isConstructor || "content" in fields || "tool_calls" in fields ? { speaker, fields } : undefined;
}

function roleAsType({ role, tool_calls, additional_kwargs }: JsonObject): string | undefined {
  if (role !== "assistant") return role === "ai" || role === "human" ? role : undefined;
  return additional_kwargs || (Array.isArray(tool_calls) && "args" in objectOf(tool_calls[0])) ? "ai" : undefined;
}

/** Returns the result in a `ToolMessage`, which tracers record in place of what the tool returned. */
export function toolMessageIn(value: Field): ResultTurn | undefined {
  const message = isObject(value) ? unwrapMessage(value) : undefined;
  return message?.speaker === "tool" && "tool_call_id" in message.fields ? resultOf(message.fields) : undefined;
}

function resultOf({ tool_call_id, name, content, status }: JsonObject): ResultTurn {
  return {
    kind: "result",
    callId: idOf(tool_call_id),
    name: textOf(name),
    content: content ?? "",
    failed: status === "error",
  };
}

function readReply(fields: JsonObject, turns: Turn[]): void {
  const metadata = objectOf(fields.response_metadata);
  const calls: ToolRequest[] = [];
  const results: Turn[] = [];
  if (Array.isArray(fields.content)) eachOf(fields.content, ["content"], (block) => readBlock(block, calls, results));
  const ranByProvider = calls.length;
  for (const key of ["tool_calls", "invalid_tool_calls"])
    eachOf(fields[key], [key], (call) => calls.push(...requestOf(requireObject(call))));
  if (calls.length === ranByProvider) calls.push(...rawRequests(fields));
  // `tool_calls` has no namespace, but the block that it repeats does.
  for (const block of listOf(fields.content).filter(isObject)) {
    const [id, namespace] = [idOf(block.call_id ?? block.id), namespaceIn(block)];
    const call = id && namespace ? calls.find((one) => one.id === id) : undefined;
    if (call) call.namespace = namespace;
  }
  turns.push(
    {
      kind: "model",
      text: contentText(fields.content),
      calls,
      tokens:
        tokensOf(fields.usage_metadata) ?? tokensOf(metadata.token_usage ?? metadata.tokenUsage ?? metadata.usage),
      model: textOf(metadata.model_name ?? metadata.model),
      agent: textOf(fields.name),
      isCutOff: endsAtLimit(metadata),
    },
    ...results,
  );
}

function requestOf(call: JsonObject): ToolRequest[] {
  if (isObject(call.function)) return chatRequests({ tool_calls: [call] });
  if (!("args" in call)) throw new FieldError(["args"], "is missing. Put the call's arguments there.");
  return [
    {
      id: idOf(call.id),
      name: call.name === null ? "(unnamed)" : requireText(call.name, "name"),
      arguments: call.args,
    },
  ];
}

/** Older versions keep calls only as the provider wrote them. */
function rawRequests({ additional_kwargs, content }: JsonObject): ToolRequest[] {
  const blocks = listOf(content)
    .map(objectOf)
    .filter(({ type }) => REPEATED_CALL.test(textOrEmpty(type)));
  if (!blocks.length) return chatRequests(objectOf(additional_kwargs));
  return blocks.map((block) => ({
    id: idOf(block.call_id ?? block.id),
    name: requireText(block.name, "content", "name"),
    arguments: argumentsIn(block, "input", "args", "arguments"),
  }));
}

/** Reads one content block. Tools that the provider ran appear only there, and not in `tool_calls`. */
function readBlock(block: Json, calls: ToolRequest[], results: Turn[]): void {
  const { type, id, name, args, tool_call_id, output, status } = objectOf(block);
  if (type === undefined || type === "text" || REPEATED_CALL.test(textOrEmpty(type))) return;
  if (type === "server_tool_call") calls.push({ id: idOf(id), name: requireText(name, "name"), arguments: args });
  else if (type === "server_tool_result") {
    addResult(
      { kind: "result", callId: idOf(tool_call_id), content: output, failed: status === "error" },
      calls,
      results,
    );
  } else if (isToolBlock(block)) readToolBlock(block as JsonObject, calls, results);
  else if (textOrEmpty(type).endsWith("_call")) calls.push(responsesRequest(block as JsonObject));
  else if (type === "mcp_list_tools") readResponsesItem(block as JsonObject, results);
  else refuseIfAction(type, block);
}
