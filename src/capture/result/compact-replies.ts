// Removes the padding and indentation from a model's JSON replies. Some providers add it at random. No client can tell
// that it is gone, and without it a cassette is shorter and stays the same when it is recorded again.

import { parseJsonText } from "../../core/json.js";
import { type Exchange, isStream } from "../../core/schemas/cassette.js";
import { replyProtocolOf } from "../protocols/model-calls.js";

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
/** This matches OpenAI's `obfuscation` field, which holds random padding, or else a string, or else white space. */
const PIECE = new RegExp(String.raw`("obfuscation"\s*:\s*${STRING})|(${STRING})|\s+`, "g");
/** A longer text could hold a string that exhausts the regular expression's stack. */
const LONGEST_TO_COMPACT = 5_000_000;

/** Only a model's reply is compacted. The body from any other API stays as it is, since a tool may pass its text on. */
export function withCompactReply(exchange: Exchange): Exchange {
  if (exchange.kind !== "http") return exchange;
  const { request, response } = exchange;
  const { body } = response;
  if (!replyProtocolOf(request) || Buffer.isBuffer(body) || response.status >= 300) return exchange;
  const compacted = isStream(body)
    ? { ...body, events: body.events.map((event) => ({ ...event, data: compact(event.data) })) }
    : compact(body);
  return { ...exchange, response: { ...response, body: compacted } };
}

/** This works on the text and not on parsed JSON, so that numbers keep their spelling and keys their order. */
function compact(text: string): string {
  if (text.length > LONGEST_TO_COMPACT || parseJsonText(text) === undefined) return text;
  return text.trim().replace(PIECE, (_, padding, string) => {
    if (padding) return '"obfuscation":""';
    return string?.includes("\\") ? JSON.stringify(JSON.parse(string)) : (string ?? "");
  });
}
