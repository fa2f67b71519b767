import { isObject, type JsonObject } from "../../../core/json.js";
import {
  atPath,
  eachOf,
  idOf,
  listOf,
  objectOf,
  requireObject,
  requireText,
  textOf,
  textOrEmpty,
} from "../../fields.js";
import { endsAtLimit, isLengthLimit } from "../../length-limit.js";
import type { ToolRequest } from "../../step-list.js";
import { tokensOf } from "../../usage.js";
import { contentText, withoutWrapper } from "../../values.js";
import { addPiece, addResult, argumentsIn, type Dialect, type Turn, unknownShape } from "../turns.js";
import { refuseCallsIn } from "../unread-calls.js";

const ACTION_KEY = /tool|call|function|exec/i;
/** The model ends for one of these reasons when it fails to make a call. The response still has status 200. */
const FAILED_CALL =
  /MALFORMED_(?:FUNCTION_CALL|RESPONSE)|UNEXPECTED_TOOL_CALL|TOO_MANY_TOOL_CALLS|MISSING_THOUGHT_SIGNATURE/;

export const gemini: Dialect = {
  name: "gemini",
  aliases: ["google_adk", "adk"],
  description: "Gemini contents and responses, and Google ADK sessions",
  claims: (item) =>
    isContent(item) ||
    isContent(objectOf(item.content)) ||
    Array.isArray(item.candidates) ||
    ("author" in item && ("invocation_id" in item || "invocationId" in item)),
  read(item, turns) {
    // The pieces of a streamed reply are skipped, because the whole reply follows them.
    if (item.partial === true) return;
    if ("parts" in item) return readContent(item, {}, turns);
    const holder = Array.isArray(item.candidates) ? objectOf(item.candidates[0]) : item;
    const path = holder === item ? ["content"] : ["candidates", 0, "content"];
    atPath(path, () => readContent(objectOf(holder.content), { grounding: groundingOf(holder), ...item }, turns));
  },
};

/** Other formats have `parts` too, but name each part's kind. */
function isContent({ parts }: JsonObject): boolean {
  return Array.isArray(parts) && parts.every((part) => isObject(part) && !("type" in part || "part_kind" in part));
}

function groundingOf(holder: JsonObject): JsonObject {
  return objectOf(holder.groundingMetadata ?? holder.grounding_metadata);
}

/** `event` is the response, or the ADK event, that holds the content. */
function readContent(content: JsonObject, event: JsonObject, turns: Turn[]): void {
  const { role, parts } = content;
  if (!parts) refuseCallsIn(content);
  const calls: ToolRequest[] = [];
  const results: Turn[] = [];
  eachOf(parts, ["parts"], (part) => readPart(requireObject(part), calls, results));
  const grounding = objectOf(event.grounding);
  const queries = listOf(grounding.webSearchQueries ?? grounding.web_search_queries);
  if (queries.length && !calls.some(({ name }) => name === "google_search")) {
    const outcome = { content: undefined, failed: false };
    calls.unshift({ id: undefined, name: "google_search", arguments: { queries }, outcome });
  }

  const text = contentText(parts);
  const tokens = tokensOf(event.usageMetadata ?? event.usage_metadata);
  const { finishReason, finish_reason } = objectOf(listOf(event.candidates)[0]);
  const error =
    textOf(event.errorMessage ?? event.error_message) ??
    FAILED_CALL.exec(textOrEmpty(finishReason ?? finish_reason))?.[0];
  const isModel = role
    ? role === "model" || role === "assistant"
    : "candidates" in event || ((event.author ?? "user") !== "user" && Boolean(text || error));
  // A tool's result may have the model's role too, so the role alone does not make a reply.
  if (calls.length || (isModel && (text || !results.length))) {
    const model = textOf(event.modelVersion ?? event.model_version);
    // Each chunk of a streamed response repeats the usage so far, and the last says why it finished.
    const isPiece = Boolean(event.responseId ?? event.response_id) && !(finishReason ?? finish_reason);
    const reply = addPiece(turns, text);
    reply.isCutOff = isLengthLimit(finishReason ?? finish_reason) || endsAtLimit(event);
    for (const call of calls) reply.calls.push(call);
    Object.assign(reply, { tokens: tokens ?? reply.tokens, model, error, agent: textOf(event.author), isPiece });
  } else if (text) turns.push({ kind: role === "system" ? "system" : "user", text });
  for (const result of results) turns.push(result);
}

/** Names a tool that Google runs itself. A web search has the same name however the response reports it. */
function hostedToolOf({ toolType, tool_type }: JsonObject): string | undefined {
  return textOf(toolType ?? tool_type)
    ?.toLowerCase()
    .replace(/^tooltype\.|_web$/g, "");
}

function readPart(part: JsonObject, calls: ToolRequest[], results: Turn[]): void {
  const call = part.functionCall ?? part.function_call;
  const response = part.functionResponse ?? part.function_response;
  const code = part.executableCode ?? part.executable_code;
  const ran = part.codeExecutionResult ?? part.code_execution_result;
  const hosted = part.toolCall ?? part.tool_call;
  const hostedResponse = part.toolResponse ?? part.tool_response;
  if (isObject(call))
    calls.push({ id: idOf(call.id), name: requireText(call.name, "name"), arguments: argumentsIn(call, "args") });
  else if (isObject(response)) {
    const content = withoutWrapper(response.response, "output", "result") ?? null;
    results.push({ kind: "result", callId: idOf(response.id), name: textOf(response.name), content, failed: false });
  } else if (isObject(code))
    calls.push({ id: undefined, name: "code_execution", arguments: { code: code.code ?? "" } });
  else if (isObject(ran)) {
    const outcome = { content: ran.output ?? "", failed: (ran.outcome ?? "OUTCOME_OK") !== "OUTCOME_OK" };
    addResult({ kind: "result", callId: undefined, name: "code_execution", ...outcome }, calls, results);
  } else if (isObject(hosted)) {
    const name = requireText(hosted.toolName ?? hosted.tool_name ?? hostedToolOf(hosted), "toolCall", "toolType");
    calls.push({ id: idOf(hosted.id), name, arguments: argumentsIn(hosted, "args") });
  } else if (isObject(hostedResponse)) {
    const [callId, content] = [idOf(hostedResponse.id), hostedResponse.response ?? null];
    addResult({ kind: "result", callId, name: hostedToolOf(hostedResponse), content, failed: false }, calls, results);
  } else for (const key in part) if (part[key] !== null && ACTION_KEY.test(key)) throw unknownShape(undefined, key);
}
