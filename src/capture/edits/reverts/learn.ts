// Learns a revert by comparing a request that missed its replay with the recorded request that is most like it.
import { listOf, objectOf } from "../../../adapters/fields.js";
import { canonicalText } from "../../../core/canonical.js";
import { type Json, sortedJson } from "../../../core/json.js";
import type { Revert, Splice } from "../../../core/request-edits.js";
import type { Cassette, RecordedRequest } from "../../../core/schemas/cassette.js";
import type { Masking } from "../../../engine/masking.js";
import { BLOCK_KEYS, isPromptKey, mapPrompts, toolResultIn } from "../../protocols/conversation.js";
import { isModelRequest, protocolOf } from "../../protocols/model-calls.js";
import { comparableForm } from "../../replay/comparable.js";
import { matches } from "../../replay/differences.js";
import type { TextMatcher } from "../../replay/text-matcher.js";
import { modelCallOf } from "../model-call.js";
import { compareLists, splicesOf } from "./list-diff.js";
import { fieldOf, isConversation, mayHavePrompts, promptsIn } from "./revert.js";
import { shapeOf } from "./shapes.js";

/**
 * These fields refer to state that the provider kept for the recorded run, such as earlier answers. They are never put
 * back.
 */
const STATE_KEYS = [
  "previous_response_id",
  "previous_interaction_id",
  "continuation_token",
  "conversation",
  "container",
  "cachedContent",
];

/** Holds what the replay used to tell a real change from a value that may vary. */
export interface Comparison {
  matcher: TextMatcher;
  masking: Masking;
  volatile: Cassette["volatile"];
}

/**
 * The revert leaves out what cannot be put back, and the next replay then misses on that. Returns undefined if nothing
 * can be put back.
 */
export function learnRevert(
  recorded: RecordedRequest,
  missed: RecordedRequest,
  comparison: Comparison,
): Revert | undefined {
  if (!isModelRequest(recorded) || !isModelRequest(missed)) return undefined;
  if (protocolOf(missed) !== protocolOf(recorded)) return undefined;
  const [old, today] = [modelCallOf(recorded), modelCallOf(missed)];
  const [oldForm, form] = [recorded, missed].map((request) =>
    objectOf(comparableForm(request, comparison.masking).body),
  );
  const revert: Revert = { kind: "revert", fields: [], messages: [], lines: [] };
  if (old.modelInPath && today.modelInPath && old.modelInPath !== today.modelInPath)
    revert.modelInPath = { from: today.modelInPath, to: old.modelInPath };

  for (const key of Object.keys({ ...old.body, ...today.body })) {
    if (STATE_KEYS.includes(key) || matches(oldForm![key], form![key], comparison.matcher)) continue;
    const [before = null, after = null] = [old.body[key], today.body[key]];
    if (isConversation(key, before) && isConversation(key, after)) learnConversation(before, after, comparison, revert);
    else if (isPromptKey(key) && layoutOf(before) === layoutOf(after))
      revert.lines.push(...textSplices(before, after, comparison));
    else if ([before, after].every((value) => !isConversation(key, value) || value.every(isPrompt))) {
      const hunk = { start: 0, end: 1, to: [fieldOf(old.body, key)] };
      const splices = splicesOf([hunk], [fieldOf(today.body, key)], comparison.volatile);
      if (splices.length) revert.fields.push([key, splices]);
    }
  }
  const { modelInPath, fields, messages, lines } = revert;
  return modelInPath || fields.length || messages.length || lines.length ? revert : undefined;
}

function learnConversation(recorded: Json[], messages: Json[], comparison: Comparison, revert: Revert): void {
  const { pairs, hunks } = compareLists(recorded, messages, (message) => (isPrompt(message) ? layoutOf(message) : ""));
  revert.messages.push(...splicesOf(hunks, messages, comparison.volatile, isPrompt));
  for (const [i, j] of pairs) {
    // Once the model has spoken, a user's message may be how the agent passes on a tool's result.
    const mayBeResult = objectOf(messages[j]).role === "user" && !messages.slice(0, j).every(isPrompt);
    if (isPrompt(messages[j]!) && !mayBeResult)
      revert.lines.push(...textSplices(recorded[i]!, messages[j]!, comparison));
  }
}

/** Tells whether the program or its user wrote the whole message. */
function isPrompt(message: Json): boolean {
  const blocks = BLOCK_KEYS.flatMap((key) => listOf(objectOf(message)[key]));
  return mayHavePrompts(message) && !blocks.some(toolResultIn);
}

/**
 * Returns a prompt's structure without its words. If two prompts have the same layout, their texts pair up in order.
 */
function layoutOf(prompt: Json): string {
  return sortedJson(mapPrompts(prompt, (text) => (text.trim() ? "text" : "")));
}

function textSplices(recorded: Json, prompt: Json, { matcher, masking, volatile }: Comparison): Splice[] {
  const compared = (text: Json): string => masking.text(canonicalText(String(text)));
  const isSame = (old: Json, text: Json): boolean => matcher.sameText(compared(old), compared(text), new Map());
  const [oldTexts, texts] = [recorded, prompt].map((side) => promptsIn(JSON.parse(sortedJson(side))));
  return texts!.flatMap((text, i) => {
    if (isSame(oldTexts![i]!, text)) return [];
    const lines = text.split("\n");
    const { hunks } = compareLists(oldTexts![i]!.split("\n"), lines, (line) => shapeOf(compared(line)), isSame);
    return splicesOf(hunks, lines, volatile);
  });
}
