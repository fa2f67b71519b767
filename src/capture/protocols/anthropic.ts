import { objectOf, textOrEmpty } from "../../adapters/fields.js";
import { anthropic } from "../../adapters/messages/dialects/anthropic.js";
import type { Json, JsonObject } from "../../core/json.js";
import type { Protocol } from "./protocol.js";

export const anthropicProtocol: Protocol = {
  matches: (path, body) => path.endsWith("/messages") && Array.isArray(body.messages) && "model" in body,
  assemble,
  isClosing: ({ type }) => type === "message_stop",
  reply: (response) => (Array.isArray(response.content) ? { ...response, role: "assistant" } : undefined),
  dialect: anthropic,
};

function assemble(events: JsonObject[]): JsonObject {
  const message = objectOf(events.find(({ type }) => type === "message_start")?.message);
  const usage = { ...objectOf(message.usage) };
  const blocks = new Map<Json | undefined, JsonObject>();
  for (const event of events) {
    if (event.type === "content_block_start") blocks.set(event.index, { ...objectOf(event.content_block) });
    const [block, { text, partial_json }] = [blocks.get(event.index), objectOf(event.delta)];
    if (block && text) block.text = textOrEmpty(block.text) + textOrEmpty(text);
    if (block && partial_json) block.input = textOrEmpty(block.input) + textOrEmpty(partial_json);
    // These counts are running totals, so the last one holds.
    for (const [key, count] of Object.entries(objectOf(event.usage))) if (count) usage[key] = count;
  }
  const stop_reason = events.map(({ delta }) => objectOf(delta).stop_reason).findLast(Boolean) ?? null;
  return "role" in message || blocks.size ? { ...message, content: [...blocks.values()], usage, stop_reason } : {};
}
