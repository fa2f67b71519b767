// Stores prompts as hashes. Each line is hashed alone, so that a miss can name the line. A line's volatile tokens are
// written beside its hash, so that a replay can put them back before it hashes its own line.

import { canonicalText } from "../../core/canonical.js";
import { ensure } from "../../core/collections.js";
import { type Json, type JsonObject, parseJsonText } from "../../core/json.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import { MASK } from "../../core/redaction/stand-ins.js";
import type { Cassette, Exchange, HttpRequest, RecordedRequest } from "../../core/schemas/cassette.js";
import type { Masking } from "../../engine/masking.js";
import { mapParts } from "../exchanges/shared-parts.js";
import { isPromptKey, mapPrompts } from "../protocols/conversation.js";
import { isModelRequest } from "../protocols/model-calls.js";
import { tokensIn } from "./tokens.js";

/** Slots are a line's volatile tokens, each with its position among all of the line's tokens. */
export type Slots = [number, string][];

const HASHED_LINE = /^(prompt-hash:[\da-f]{32})(?: (\[\[.*\]\]))?$/;

export function isHashedPrompt(text: string): boolean {
  return /^\n*prompt-hash:[\da-f]{32}/.test(text);
}

export function slotsIn(line: string, volatile: Pick<ReadonlySet<string>, "size" | "has">): Slots {
  return volatile.size ? [...tokensIn(line).entries()].filter(([, token]) => volatile.has(token)) : [];
}

export function hashLine(line: string, redactor: Redactor): string {
  return `prompt-${redactor.hash(`line ${line}`)}`;
}

export function parseHashedLine(line: string): { hash: string; slots: Slots } | undefined {
  const [, hash, slots = "[]"] = HASHED_LINE.exec(line) ?? [];
  return hash ? { hash, slots: ((parseJsonText(slots) ?? []) as Slots).filter(Array.isArray) } : undefined;
}

/** Hashes the prompts in a cassette. The run's input and scripted turns are prompts too, so they are replaced by a mask. */
export function withHashedPrompts({ input, ...cassette }: Cassette, redactor: Redactor, masking: Masking): Cassette {
  const hashText = (text: string): string => {
    const lines = masking.text(canonicalText(text)).split("\n");
    const hashed = lines.map((line) => {
      const slots = slotsIn(line, cassette.volatile);
      return line && hashLine(line, redactor) + (slots.length ? ` ${JSON.stringify(slots)}` : "");
    });
    return hashed.join("\n");
  };
  const known = new Map<Json, Json>();
  const hashPart = (part: Json, key: string): Json =>
    isPromptKey(key) ? ensure(known, part, () => mapPrompts(part, hashText)) : part;
  const exchanges = cassette.exchanges.map((exchange): Exchange => {
    if (exchange.kind !== "http" || !isModelRequest(exchange.request)) return exchange;
    const { request } = exchange;
    return { ...exchange, request: { ...request, body: mapParts(request.body, hashPart) } };
  });
  // A simulated user's messages are a model's replies, which a replay needs.
  const turns = cassette.turns?.map((turn) => (turn.simulated ? turn : { ...turn, user: MASK }));
  return { ...cassette, ...(input && { input: MASK }), ...(turns && { turns }), hashed_prompts: true, exchanges };
}

/**
 * Returns the redacted request with its prompts unredacted. The result is only for comparing with hashes, and must
 * never be shown.
 */
export function withPromptsOf(given: RecordedRequest, redacted: RecordedRequest): RecordedRequest {
  if (!isModelRequest(given) || redacted.kind !== "http") return redacted;
  const mapAll = ({ body }: HttpRequest, rewrite: (text: string) => string): JsonObject =>
    mapParts(body as JsonObject, (part, key) => (isPromptKey(key) ? mapPrompts(part, rewrite) : part));
  const texts: string[] = [];
  mapAll(given, (text) => {
    texts.push(text);
    return text;
  });
  let next = 0;
  return { ...redacted, body: mapAll(redacted, (text) => texts[next++] ?? text) };
}
