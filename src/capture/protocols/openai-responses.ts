import { listOf, objectOf, textOrEmpty } from "../../adapters/fields.js";
import { openaiResponses } from "../../adapters/messages/dialects/openai-responses.js";
import type { Protocol } from "./protocol.js";

export const openaiResponsesProtocol: Protocol = {
  matches: (path, body) => path.endsWith("/responses") && ("model" in body || "prompt" in body),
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
