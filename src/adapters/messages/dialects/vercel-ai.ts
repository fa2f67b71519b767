import { isObject, type Json, type JsonObject } from "../../../core/json.js";
import {
  eachOf,
  type Field,
  idOf,
  listOf,
  objectOf,
  requireObject,
  requireText,
  textOf,
  textOrEmpty,
} from "../../fields.js";
import { endsAtLimit } from "../../length-limit.js";
import type { Outcome, ToolRequest } from "../../step-list.js";
import { namespaceIn } from "../../tool-facts.js";
import { tokensOf } from "../../usage.js";
import { contentText } from "../../values.js";
import {
  addPiece,
  addResult,
  argumentsIn,
  type Dialect,
  type ModelTurn,
  type ResultTurn,
  refuseIfAction,
  type Turn,
} from "../turns.js";

const OUTPUT_TYPES = /^(?:text|json|content|error-text|error-json|execution-denied)$/;

export const vercelAi: Dialect = {
  name: "vercel_ai",
  aliases: ["vercel_ai_messages"],
  description: "Vercel AI SDK results, steps, model messages and UI messages",
  claims: (item) =>
    isStep(item) ||
    ("role" in item &&
      ((Array.isArray(item.content) && item.content.some(isToolPart)) ||
        Array.isArray(item.toolInvocations) ||
        (Array.isArray(item.parts) && item.parts.some(isUiPart)))),
  read(item, turns) {
    if (isStep(item)) readStep(item, turns);
    else if (item.role === "user" || item.role === "system")
      turns.push({ kind: item.role, text: contentText(item.parts ?? item.content) });
    else if (item.parts || item.toolInvocations) readUiMessage(item, turns);
    else readParts(item.content, item.role === "assistant" ? newReply(turns) : undefined, turns, messageOutcome);
  },
};

function isStep(item: JsonObject): boolean {
  return "finishReason" in item && !("role" in item) && (Array.isArray(item.content) || Array.isArray(item.toolCalls));
}

function isToolPart(part: Json): boolean {
  return textOf(objectOf(part).type)?.startsWith("tool-") ?? false;
}

function isUiPart(part: Json): boolean {
  const { type, text } = objectOf(part);
  return (
    isToolPart(part) || type === "step-start" || type === "dynamic-tool" || (type !== undefined && text !== undefined)
  );
}

function newReply(turns: Turn[]): ModelTurn {
  const reply: ModelTurn = { kind: "model", text: "", calls: [] };
  turns.push(reply);
  return reply;
}

function requestOf(part: JsonObject, name: Field = part.toolName): ToolRequest {
  return {
    id: idOf(part.toolCallId),
    name: requireText(name, "toolName"),
    namespace: namespaceIn(part),
    arguments: argumentsIn(part, "input", "args", "rawInput"),
  };
}

function readParts(
  parts: Field,
  reply: ModelTurn | undefined,
  turns: Turn[],
  outcomeOf: (part: JsonObject) => Outcome,
): void {
  eachOf(parts, ["content"], (item) => {
    const part = requireObject(item);
    const { type } = part;
    if (type === "text" && reply) reply.text += contentText(part.text);
    else if (type === "tool-call" && reply) reply.calls.push(requestOf(part));
    else if (type === "tool-result" || type === "tool-error") {
      const result: ResultTurn = {
        kind: "result",
        callId: idOf(part.toolCallId),
        name: textOf(part.toolName),
        ...outcomeOf(part),
      };
      if (!part.preliminary) addResult(result, part.providerExecuted && reply ? reply.calls : [], turns);
    } else if (!textOrEmpty(type).startsWith("tool-approval")) refuseIfAction(type, part);
  });
}

/** In a message, a tool's output is tagged with its type. Version 4 of the SDK has a bare `result` instead. */
function messageOutcome({ output, result, isError }: JsonObject): Outcome {
  const { type, value, reason } = objectOf(output);
  if (!OUTPUT_TYPES.test(textOrEmpty(type))) return { content: output ?? result ?? null, failed: isError === true };
  return { content: value ?? reason ?? null, failed: /error|denied/.test(textOrEmpty(type)) };
}

function readStep(step: JsonObject, turns: Turn[]): void {
  const response = objectOf(step.response);
  const reply = Object.assign(newReply(turns), {
    tokens: tokensOf(step.usage),
    isCutOff: endsAtLimit(step),
    model: textOf(response.modelId ?? objectOf(step.model).modelId),
  });
  const typed = (type: string, parts: Field): Json[] => listOf(parts).map((part) => ({ type, ...objectOf(part) }));
  const parts = step.content ?? [
    { type: "text", text: step.text ?? "" },
    ...typed("tool-call", step.toolCalls),
    ...typed("tool-result", step.toolResults),
  ];
  readParts(parts, reply, turns, ({ type, output, result, error, toolCallId }) => {
    if (type === "tool-result") return { content: output ?? result ?? null, failed: false };
    // A thrown Error is saved as {}. Its text survives only in the message to the model.
    const sentResult = listOf(objectOf(listOf(response.messages).at(-1)).content)
      .map(objectOf)
      .find((part) => part.toolCallId === toolCallId && part.type === "tool-result");
    return { content: sentResult ? messageOutcome(sentResult).content : (error ?? null), failed: true };
  });
}

/** One UI message holds a whole tool loop, with a `step-start` before each reply and each result beside its call. */
function readUiMessage({ parts, toolInvocations, content }: JsonObject, turns: Turn[]): void {
  const all: Json = parts ?? [
    ...listOf(toolInvocations).map((toolInvocation) => ({ type: "tool-invocation", toolInvocation })),
    { type: "step-start" },
    { type: "text", text: content ?? "" },
  ];
  let reply: ModelTurn | undefined;
  eachOf(all, ["parts"], (item) => {
    const part = requireObject(item);
    const type = textOrEmpty(part.type);
    if (type === "step-start" && reply) reply.isPiece = false;
    else if (type === "text") reply = addPiece(turns, contentText(part.text));
    else if (isToolPart(part) || type === "dynamic-tool") {
      const call = isObject(part.toolInvocation) ? part.toolInvocation : part;
      const request = requestOf(call, call.toolName ?? type.slice("tool-".length));
      const failed = call.state === "output-error" || call.state === "output-denied";
      const result = call.errorText ?? call.output ?? call.result;
      reply = addPiece(turns, "", {
        ...request,
        outcome: failed || result !== undefined ? { content: result, failed } : undefined,
      });
    } else if (!type.startsWith("data-")) refuseIfAction(part.type, part);
  });
  if (reply) reply.isPiece = false;
}
