import { type JsonObject, stringifyJson } from "../../../core/json.js";
import {
  eachOf,
  type Field,
  idOf,
  objectOf,
  requireObject,
  requireText,
  textOf,
  textOrEmpty,
  wrongValue,
} from "../../fields.js";
import { tokensOf } from "../../usage.js";
import { contentText } from "../../values.js";
import { addPiece, argumentsIn, type Dialect, refuseIfAction, type Turn } from "../turns.js";

/** Messages of these types are skipped, because they repeat another message or are not an agent's action. */
const SKIPPED_TYPE = /^(?:ToolCallSummaryMessage|ModelClientStreamingChunkEvent|SelectSpeakerEvent|MemoryQueryEvent)$/;

const RESULTS: Field[] = ["ToolCallExecutionEvent", "ToolCallResultMessage", "FunctionExecutionResultMessage"];

export const autogen: Dialect = {
  name: "autogen",
  description: "AutoGen task results, message lists and saved team state",
  claims: ({ type, source }) =>
    typeof type === "string" &&
    (type === "FunctionExecutionResultMessage" ||
      (typeof source === "string" && /(?:Message|Event)(?:\[.*)?$/.test(type))),
  read(item, turns) {
    const { type, content } = item;
    const agent = textOf(item.source);
    if (RESULTS.includes(type)) readResults(content, turns);
    else if (type === "ThoughtEvent") addPiece(turns, contentText(content));
    else if (type === "HandoffMessage") turns.push({ kind: "handoff", to: requireText(item.target, "target"), agent });
    else if (type === "CodeExecutionEvent") {
      const { output, exit_code } = objectOf(item.result);
      turns.push({
        kind: "result",
        callId: undefined,
        name: "code_execution",
        content: output,
        failed: Boolean(exit_code),
      });
    } else if (isReply(item)) readReply(item, turns);
    else if (!SKIPPED_TYPE.test(textOrEmpty(type))) {
      refuseIfAction(type, item);
      if (!textOrEmpty(type).endsWith("Event")) turns.push({ kind: "user", text: contentText(content) });
    }
  },
};

/** Tells whether a model wrote the message. A message from a person or a program has no usage. */
function isReply({ type, models_usage }: JsonObject): boolean {
  const isByModel = type === "ToolCallRequestEvent" || type === "AssistantMessage" || type === "CodeGenerationEvent";
  return isByModel || (Boolean(models_usage) && type !== "ToolCallSummaryMessage");
}

function readReply({ type, content, source, models_usage, code_blocks }: JsonObject, turns: Turn[]): void {
  const isCalls = Array.isArray(content) && "name" in objectOf(content[0]);
  if (type === "ToolCallRequestEvent" && !isCalls)
    throw wrongValue(["content"], content, "a list of calls, each with a name");
  const text = isCalls ? "" : typeof content === "string" ? content : stringifyJson(content ?? "");
  // A thought comes as an event of its own, before the reply that it is part of.
  const reply = Object.assign(addPiece(turns, text), {
    isPiece: false,
    agent: textOf(source),
    tokens: tokensOf(models_usage),
  });
  if (code_blocks) reply.calls.push({ id: undefined, name: "code_execution", arguments: { code_blocks } });
  if (!isCalls) return;
  eachOf(content, ["content"], (item) => {
    const call = requireObject(item);
    reply.calls.push({
      id: idOf(call.id),
      name: requireText(call.name, "name"),
      arguments: argumentsIn(call, "arguments"),
    });
  });
}

function readResults(results: Field, turns: Turn[]): void {
  eachOf(results, ["content"], (item) => {
    const { call_id, name, content, is_error } = requireObject(item);
    turns.push({
      kind: "result",
      callId: idOf(call_id),
      name: textOf(name),
      content: content ?? "",
      failed: is_error === true,
    });
  });
}
