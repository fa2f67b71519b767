import { listOf, objectOf, textOrEmpty } from "../../adapters/fields.js";
import { anthropic } from "../../adapters/messages/dialects/anthropic.js";
import type { JsonObject } from "../../core/json.js";
import { StreamedBlocks } from "./blocks.js";
import type { Protocol } from "./protocol.js";

const ON_VERTEX = /(?<!count-tokens):(?:streamR|r)awPredict$/;

export const anthropicProtocol: Protocol = {
  // On Vertex AI the model is named in the path, where counting tokens passes for a model too.
  matches: ({ path }, body) =>
    Array.isArray(body.messages) &&
    (path.endsWith("/messages") ? "model" in body : "anthropic_version" in body && ON_VERTEX.test(path)),
  assemble,
  isClosing: ({ type }) => type === "message_stop",
  reply: (response) => (Array.isArray(response.content) ? { ...response, role: "assistant" } : undefined),
  dialect: anthropic,
};

function assemble(events: JsonObject[]): JsonObject {
  const message = objectOf(events.find(({ type }) => type === "message_start")?.message);
  const usage = { ...objectOf(message.usage) };
  const blocks = new StreamedBlocks();
  for (const event of events) {
    if (event.type === "content_block_start") blocks.start(event.index, { ...objectOf(event.content_block) });
    const [block, { text, partial_json }] = [blocks.at(event.index), objectOf(event.delta)];
    if (block && text) block.text = textOrEmpty(block.text) + textOrEmpty(text);
    if (block && partial_json) block.input = textOrEmpty(block.input) + textOrEmpty(partial_json);
    // These counts are running totals, so the last one holds.
    for (const [key, count] of Object.entries(objectOf(event.usage))) if (count) usage[key] = count;
  }
  const stop_reason = events.map(({ delta }) => objectOf(delta).stop_reason).findLast(Boolean) ?? null;
  const content = [...listOf(message.content), ...blocks.all];
  return "role" in message || content.length ? { ...message, content, usage, stop_reason } : {};
}
