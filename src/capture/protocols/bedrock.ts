// Reads Amazon Bedrock. Converse has a format of its own, and InvokeModel carries that of the model's maker.
import { listOf, objectOf, textOrEmpty } from "../../adapters/fields.js";
import { bedrock } from "../../adapters/messages/dialects/bedrock.js";
import { isObject, type Json, type JsonObject, mapEntries } from "../../core/json.js";
import { anthropicProtocol } from "./anthropic.js";
import { StreamedBlocks } from "./blocks.js";
import { openaiChatProtocol } from "./openai-chat.js";
import type { Protocol } from "./protocol.js";

const CONVERSE = /\/model\/.+\/converse(?:-stream)?$/;
const INVOKE = /\/model\/.+\/invoke(?:-with-response-stream)?$/;
/** Bedrock adds this field to the last chunk of any model's stream. */
const METRICS = "amazon-bedrock-invocationMetrics";

const converse: Protocol = {
  matches: ({ path }) => CONVERSE.test(path),
  assemble,
  isClosing: (event) => "messageStop" in event,
  reply({ output, stopReason = null, usage = null }) {
    const { message } = objectOf(output);
    return isObject(message) ? { ...message, role: "assistant", stopReason, metadata: { usage } } : undefined;
  },
  dialect: bedrock,
  readsRequests: true,
};

/** Of those for InvokeModel, the first that fits a body reads it. */
export const BEDROCK_PROTOCOLS: readonly Protocol[] = [
  converse,
  invoked(anthropicProtocol, (body) => "anthropic_version" in body),
  invoked(converse, isForNova),
  invoked(openaiChatProtocol, () => true),
];

function invoked(inner: Protocol, fits: (body: JsonObject) => boolean): Protocol {
  return {
    ...inner,
    matches: ({ path }, body) => Array.isArray(body.messages) && INVOKE.test(path) && fits(body),
    assemble(events) {
      const { inputTokenCount = null, outputTokenCount = null } = objectOf(events.at(-1)?.[METRICS]);
      const whole = inner.assemble(events);
      return { ...whole, usage: whole.usage ?? { inputTokens: inputTokenCount, outputTokens: outputTokenCount } };
    },
    isClosing: (event) => METRICS in event || inner.isClosing(event),
  };
}

/** Nova takes the messages of Converse, whose blocks name no type. */
function isForNova({ messages }: JsonObject): boolean {
  const [block] = listOf(objectOf(listOf(messages)[0]).content);
  return isObject(block) && !("type" in block);
}

function assemble(events: JsonObject[]): JsonObject {
  const blocks = new StreamedBlocks();
  const whole: JsonObject = {};
  for (const { messageStart, contentBlockStart, contentBlockDelta, messageStop, metadata } of events) {
    if (messageStart || contentBlockStart || contentBlockDelta || messageStop)
      whole.output ??= { message: { content: blocks.all } };
    const { start, delta, contentBlockIndex: index } = objectOf(contentBlockStart ?? contentBlockDelta);
    if (isObject(start))
      blocks.start(
        index,
        mapEntries(start, (fields) => ({ ...objectOf(fields) })),
      );
    // Text has no start, and a server that leaves the index out must not get it into the tool call before it.
    for (const [kind, piece] of Object.entries(objectOf(delta))) {
      const open = blocks.at(index);
      const block = open && kind in open ? open : blocks.start(index, {});
      block[kind] = withPiece(kind, block[kind], piece);
    }
    Object.assign(whole, objectOf(messageStop), objectOf(metadata));
  }
  return whole;
}

function withPiece(kind: string, before: Json | undefined, piece: Json): Json {
  const known = objectOf(before);
  if (kind === "text") return textOrEmpty(before) + textOrEmpty(piece);
  if (kind === "toolResult") return { ...known, content: [...listOf(known.content), ...listOf(piece)] };
  if (kind !== "toolUse") return piece;
  const { input = "" } = objectOf(piece);
  return { ...known, ...objectOf(piece), input: typeof input === "string" ? textOrEmpty(known.input) + input : input };
}
