import { listOf, objectOf, textOrEmpty } from "../../adapters/fields.js";
import { openaiResponses } from "../../adapters/messages/dialects/openai-responses.js";
import type { JsonObject } from "../../core/json.js";
import { isAtProvider } from "./hosts.js";
import type { Protocol } from "./protocol.js";

export const openaiResponsesProtocol: Protocol = {
  matches: (request, body) => request.path.endsWith("/responses") && isCall(body, isAtProvider(request)),
  assemble(events) {
    if (!events.length) return {};
    const response = objectOf(events.findLast((event) => event.response)?.response);
    // A stream that was cut short has only the items that were finished.
    const finished = events.flatMap(({ type, item }) => (type === "response.output_item.done" && item) || []);
    return listOf(response.output).length ? response : { ...response, output: finished };
  },
  isClosing: ({ type }) => /^response\.(?:completed|done|incomplete|failed)$/.test(textOrEmpty(type)),
  reply: (response) => (Array.isArray(response.output) ? { ...response, object: "response" } : undefined),
  dialect: openaiResponses,
};

/** A compaction's output repeats earlier messages and tool calls, so only its usage is read. */
export const openaiCompactionProtocol: Protocol = {
  ...openaiResponsesProtocol,
  matches: ({ path }, body) => path.endsWith("/responses/compact") && "model" in body,
  reply: (response) =>
    Array.isArray(response.output) ? { ...response, object: "response", output: [{ type: "reasoning" }] } : undefined,
  isUpkeep: true,
};

/** A survey's API has responses too, and these may name a model or a prompt. */
function isCall(body: JsonObject, isAtProvider: boolean): boolean {
  const has = (...keys: string[]): boolean => keys.some((key) => key in body);
  if (isAtProvider) return has("model", "prompt", "input");
  const hasStoredPrompt = textOrEmpty(objectOf(body.prompt).id).startsWith("pmpt_");
  return hasStoredPrompt || (has("model") && has("input", "instructions", "previous_response_id", "conversation"));
}
