// Words a replay's requests, misses and causes for a report.

import { showName } from "../../core/display.js";
import { formatPath, isObject, type Json, mapEntries, stringifyJson } from "../../core/json.js";
import { MASK } from "../../core/redaction/stand-ins.js";
import type { McpRequest, RecordedRequest } from "../../core/schemas/cassette.js";
import type { Cause, Miss, RequestName } from "../../core/schemas/replay-report.js";
import { mapPrompts } from "../protocols/conversation.js";
import { modelAskedIn, protocolOf } from "../protocols/model-calls.js";
import { ANSWER, CALL_TOOL, CONNECT } from "../transports/mcp/messages.js";
import { RESULT_KEY } from "./comparable.js";
import { isHashedPrompt } from "./hashed-prompts.js";
import type { IndexedRequest, MissedRequest, RequestChange, RequestPart } from "./request-changes.js";

export function describeRequest(request: RecordedRequest): string {
  if (request.kind === "mcp") return describeMcpRequest(request);
  if (request.kind !== "http")
    return `the ${request.kind === "wrapped" ? request.wrapper : "tool"} ${showName(request.name)}`;
  const { upstream, method, path } = request;
  const model = protocolOf(request) && modelAskedIn(request);
  return model ? `a call of ${showName(model)}` : `${method} ${path || "/"} at ${upstream}`;
}

function describeMcpRequest({ server, method, name }: McpRequest): string {
  const whose = `the MCP server ${showName(server)}`;
  if (method === CONNECT) return `the connection to ${whose}`;
  if (method === ANSWER) return `the answer to ${showName(name)} from ${whose}`;
  return `${method === CALL_TOOL ? "the tool " : ""}${showName(name)} of ${whose}`;
}

export function requestNameOf({ index, request }: IndexedRequest): RequestName {
  return { index, description: describeRequest(request) };
}

export function describeReordering([early, late]: [RecordedRequest, RecordedRequest]): string {
  return `The order differs: ${describeRequest(early)} now comes before ${describeRequest(late)}.`;
}

/** With `hidesPrompts`, the text of a prompt is left out of the causes. */
export function describeMiss(missed: MissedRequest, hidesPrompts: boolean): Miss {
  const request = requestNameOf(missed);
  return {
    request,
    nearest: missed.nearest ? requestNameOf(missed.nearest) : null,
    explanation: serverChange(missed) ?? `Request ${request.index + 1}, ${request.description}, ${reasonText(missed)}`,
    causes: missed.changes.map((change) => causeOf(change, hidesPrompts)),
  };
}

/** Words a miss that is a change in an MCP server, and no request of the agent's. */
function serverChange({ request, nearest, changes }: MissedRequest): string | undefined {
  if (request.kind !== "mcp") return undefined;
  const server = `The MCP server ${showName(request.server)}`;
  if (changes[0]?.part.kind === "tool_schema") return `${server} lists other tools than it did in the recording.`;
  if (request.method !== CONNECT) return undefined;
  if (changes.length) return `${server} is started otherwise than in the recording.`;
  return nearest
    ? `${server} uses HTTP with SSE, so a replay cannot go live later.`
    : `${server} is not in the recording.`;
}

function reasonText({ reason, nearest, changes }: MissedRequest): string {
  if (!nearest) return "is new: the recording has none like it.";
  const recorded = `recorded request ${nearest.index + 1}`;
  if (reason === "repeated") return `repeats ${recorded}, more often than the recording does.`;
  const how = reason === "changed" ? "differs from" : "is one more than the recording has. It is most like";
  const masksIn = (value: unknown): number => stringifyJson(value ?? null).split(MASK).length;
  const mayBeRedaction = changes.some(({ before, after }) => masksIn(before) !== masksIn(after));
  const hint = mayBeRedaction ? " Only one of them has a value redacted, so redaction may be the cause." : "";
  return `${how} ${recorded}.${hint}`;
}

function causeOf(change: RequestChange, hidesPrompts: boolean): Cause {
  const [kind, subject] = describePart(change.part);
  const isHidden = hidesPrompts && kind === "prompt";
  const shown = (value: Json): Json => withPlainKeys(isHidden ? withoutPromptText(value, change) : value);
  return {
    kind,
    subject,
    path: formatPath(change.path.map((key) => (key === RESULT_KEY ? "tool_result" : key))),
    ...(change.before !== undefined && { old_value: shown(change.before) }),
    ...(change.after !== undefined && { new_value: shown(change.after) }),
  };
}

function describePart(part: RequestPart): [kind: string, subject: string] {
  switch (part.kind) {
    case "endpoint":
      return ["endpoint", "what is called"];
    case "query":
      return ["parameter", `the query parameter ${showName(part.name)}`];
    case "header":
      return ["parameter", `the header ${showName(part.name)}`];
    case "parameter":
      return ["parameter", `the parameter ${formatPath(part.field)}`];
    case "argument":
      return ["argument", `the argument ${formatPath(part.field)}`];
    case "body_field":
      return ["argument", `the field ${formatPath(part.field)}`];
    case "model":
      return ["model", "the model"];
    case "tool_list":
      return ["tool_schema", "the list of tools"];
    case "tool_schema":
      return ["tool_schema", `the tool ${formatPath(part.field)}`];
    case "tool_result": {
      const field = formatPath(part.field);
      return ["tool_result", `the result of ${showName(part.tool)}${field && `, at ${field}`}`];
    }
    case "system_prompt":
      return ["prompt", "the system prompt"];
    case "prompt":
      return ["prompt", "the prompt"];
    case "message":
      return ["prompt", `message ${part.index + 1}${part.role && ` (${showName(part.role)})`}`];
  }
}

/**
 * Where both sides are texts, `TextMatcher.forDisplay` has replaced their lines with line numbers already. A message
 * that only one side has still holds its text.
 */
function withoutPromptText(value: Json, { before, after }: RequestChange): Json {
  const areTexts = typeof before === "string" && typeof after === "string" && !isHashedPrompt(before);
  return areTexts ? value : mapPrompts(value, () => "(hashed)");
}

function withPlainKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(withPlainKeys);
  if (!isObject(value)) return value;
  const { [RESULT_KEY]: result, ...rest } = value;
  return result === undefined ? mapEntries(value, withPlainKeys) : { tool_result: result, ...rest };
}
