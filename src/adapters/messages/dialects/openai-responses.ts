import type { JsonObject } from "../../../core/json.js";
import { eachOf, idOf, objectOf, requireObject, requireText, textOf, textOrEmpty } from "../../fields.js";
import { endsAtLimit } from "../../length-limit.js";
import type { ToolRequest } from "../../step-list.js";
import { namespaceIn } from "../../tool-facts.js";
import { tokensOf } from "../../usage.js";
import { contentText } from "../../values.js";
import { addPiece, argumentsIn, type Dialect, refuseIfAction, type ToolsTurn, type Turn } from "../turns.js";

const ITEM_TYPE =
  /_call(?:_output|_result)?$|^(?:reasoning|compaction|program(?:_output)?|item_reference|tool_search_output|mcp_\w+)$/;
/** These items steer the model, and are neither its words nor its actions. */
const STEERING_TYPE =
  /^(?:additional_tools|compaction_trigger|configuration_update|current_time_reminder|reasoning_deadline|agent_message)$/;

export const openaiResponses: Dialect = {
  name: "openai_responses",
  description: "OpenAI Responses items and responses, and the OpenAI Agents SDK's item lists",
  claims: (item) =>
    isResponse(item) ||
    (typeof item.type === "string" && !("role" in item) && ITEM_TYPE.test(item.type)) ||
    STEERING_TYPE.test(textOrEmpty(item.type)) ||
    (Array.isArray(item.content) && objectOf(item.content[0]).type === "output_text"),
  read(item, turns) {
    if (!isResponse(item)) return readResponsesItem(item, turns);
    const own: Turn[] = [];
    eachOf(item.output, ["output"], (inner) => readResponsesItem(requireObject(inner), own));
    // A reasoning model may reach the length limit before it has written any output.
    if (!own.some(({ kind }) => kind === "model") && isCutOff(item)) addPiece(own, "");
    const replies = own.filter((turn) => turn.kind === "model");
    for (const reply of replies) Object.assign(reply, { isPiece: false, model: textOf(item.model) });
    // Where a whole tool loop was merged into one response, its usage is that of the last call.
    Object.assign(replies.at(-1) ?? {}, {
      tokens: tokensOf(item.usage),
      ...(item.status && { isCutOff: isCutOff(item) }),
    });
    for (const turn of own) turns.push(turn);
  },
};

function isResponse({ object, output, id }: JsonObject): boolean {
  return Array.isArray(output) && (object === "response" || (typeof id === "string" && id.startsWith("resp_")));
}

/** A content filter also makes a response incomplete, so its reason decides. An item has no reason, only a status. */
function isCutOff(item: JsonObject): boolean {
  return objectOf(item.incomplete_details).reason ? endsAtLimit(item) : item.status === "incomplete";
}

/** Reads one item. Nothing marks where a reply ends, so items join one reply until a result or a user's message. */
export function readResponsesItem(item: JsonObject, turns: Turn[]): void {
  const { type = "message", role } = item;
  const name = textOrEmpty(type);
  if (type === "message" && role === "assistant") addPiece(turns, contentText(item.content)).isCutOff = isCutOff(item);
  else if (type === "message")
    turns.push({ kind: role === "user" ? "user" : "system", text: contentText(item.content) });
  else if (type === "reasoning") addPiece(turns, "");
  else if (type === "mcp_list_tools" || type === "additional_tools")
    addListing(turns, { kind: "tools", tools: item.tools, namespace: namespaceIn(item) });
  else if (type === "mcp_approval_request") addPiece(turns, "", { ...responsesRequest(item), isUnrun: true });
  else if (name.endsWith("_call") || type === "program") addPiece(turns, "", responsesRequest(item));
  else if (name.endsWith("_output") || name.endsWith("_call_result")) {
    turns.push({
      kind: "result",
      callId: idOf(item.call_id ?? item.callId ?? item.id),
      content: item.output ?? item.result ?? item.tools ?? "",
      failed: item.status === "failed",
    });
  } else if (type !== "mcp_approval_response") refuseIfAction(type, item);
}

/** A list of tools may come between the pieces of one reply, so it is put before that reply and does not split it. */
function addListing(turns: Turn[], listing: ToolsTurn): void {
  const last = turns.at(-1);
  turns.splice(turns.length - Number(last?.kind === "model" && last.isPiece === true), 0, listing);
}

export function responsesRequest(item: JsonObject): ToolRequest {
  return { ...bareRequest(item), namespace: namespaceIn(item) };
}

function bareRequest(item: JsonObject): ToolRequest {
  const callId = idOf(item.call_id ?? item.callId);
  const id = callId ?? idOf(item.id);
  if (item.type === "function_call")
    return { id, name: requireText(item.name, "name"), arguments: argumentsIn(item, "arguments") };
  // The Agents SDK for JavaScript wraps the provider's own item.
  if (item.type === "hosted_tool_call" && /_call$/.test(textOf(objectOf(item.providerData).type) ?? ""))
    return bareRequest({ ...item, name: null, ...objectOf(item.providerData), providerData: null });
  if (item.type === "custom_tool_call")
    return { id, name: requireText(item.name, "name"), arguments: { input: argumentsIn(item, "input") ?? "" } };

  // Any other type is a built-in tool. The provider ran it, unless a call id shows that a result will follow.
  const { type, name, status, error, action, operation, output, outputs, result, results, ...rest } = item;
  const {
    id: _id,
    call_id,
    callId: _callId,
    container_id,
    server_label,
    providerData,
    index,
    fingerprint,
    ...fields
  } = rest;
  const content = output ?? outputs ?? results ?? result ?? undefined;
  return {
    id,
    name: textOf(name) ?? textOrEmpty(type).replace(/_call$/, ""),
    arguments: item.arguments ?? action ?? operation ?? fields,
    outcome: callId ? undefined : { content, failed: status === "failed" || Boolean(error), message: textOf(error) },
  };
}
