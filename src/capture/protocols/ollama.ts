import { listOf, objectOf, textOrEmpty } from "../../adapters/fields.js";
import { openaiChat } from "../../adapters/messages/dialects/openai-chat.js";
import type { Protocol } from "./protocol.js";

export const ollamaProtocol: Protocol = {
  matches: ({ path }, body) => /\/api\/(?:chat|generate)$/.test(path) && "model" in body,
  assemble(lines) {
    const pieces = lines.map(({ message, response }) => objectOf(message ?? { content: response ?? "" }));
    const content = pieces.map((piece) => textOrEmpty(piece.content)).join("");
    const tool_calls = pieces.flatMap((piece) => listOf(piece.tool_calls));
    return lines.length ? { ...lines.at(-1), message: { content, tool_calls } } : {};
  },
  isClosing: ({ done }) => done === true,
  reply({ message, response, model = null, prompt_eval_count = null, eval_count = null, done_reason = null }) {
    if (message === undefined && response === undefined) return undefined;
    const usage = { prompt_tokens: prompt_eval_count, completion_tokens: eval_count };
    return { model, usage, choices: [{ message: message ?? { content: response! }, finish_reason: done_reason }] };
  },
  dialect: openaiChat,
};
