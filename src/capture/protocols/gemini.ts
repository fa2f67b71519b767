import { listOf, objectOf } from "../../adapters/fields.js";
import { gemini } from "../../adapters/messages/dialects/gemini.js";
import { withWholeCalls } from "./gemini-arguments.js";
import type { Protocol } from "./protocol.js";

export const geminiProtocol: Protocol = {
  matches: ({ path }) => /:(?:streamG|g)enerateContent$/.test(path),
  assemble(chunks) {
    const pieces = chunks.flatMap(({ candidates }) => listOf(candidates).map(objectOf)).filter(({ index }) => !index);
    const parts = withWholeCalls(pieces.flatMap(({ content }) => listOf(objectOf(content).parts)));
    const candidate = Object.assign({}, ...pieces, { content: { role: "model", parts } });
    return Object.assign({}, ...chunks, pieces.length ? { candidates: [candidate] } : {});
  },
  isClosing: ({ candidates, promptFeedback }) =>
    Boolean(objectOf(promptFeedback).blockReason) || listOf(candidates).some((one) => objectOf(one).finishReason),
  reply(response) {
    // A blocked prompt has no candidate.
    if (!response.candidates && !response.promptFeedback) return undefined;
    return { candidates: [], ...response, responseId: null };
  },
  dialect: gemini,
};
