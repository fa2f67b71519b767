import { ensure } from "../../core/collections.js";
import { isObject, type Json, type JsonObject, parseJsonText, stringifyJson } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { type Body, isStream, type StreamEvent } from "../../core/schemas/cassette.js";

/** Providers stream text a piece at a time under these keys. */
const STREAMED_TEXT_KEY =
  /^(?:content|text|arguments|input|partial_json|delta|thinking|reasoning(?:_content)?|refusal|response|stringValue)$/;

interface Piece {
  holder: JsonObject;
  key: string;
  event: number;
}

/** Returns an event's JSON value, or undefined for an event that is not JSON, such as `[DONE]`. */
export function eventValue({ data }: StreamEvent): Json | undefined {
  const value = parseJsonText(data);
  return value === undefined || jsonProblem(value) ? undefined : value;
}

/** Tells whether a piece of arguments begins another call, since those before it are whole JSON. */
export function beginsNewArguments(before: string, piece: string): boolean {
  return piece.trimStart()[0] === "{" && before.trimEnd().endsWith("}") && parseJsonText(before) !== undefined;
}

/**
 * Rewrites the text of a body. A secret or an id may be split over many events, so the pieces of each streamed text are
 * first joined. If `rewrite` changes the joined text, the first piece gets all of it. `rewriteMessage` is then applied
 * to each event's data, or to a text body as a whole. A text is also kept in one piece if `mustJoin` says so, for when
 * a piece alone could be misread.
 */
export function rewriteBody(
  body: Body,
  rewrite: (text: string) => string,
  rewriteMessage: (text: string) => string = rewrite,
  mustJoin?: (text: string) => boolean,
): Body {
  if (!isStream(body)) return typeof body === "string" ? rewriteMessage(body) : rewriteBytes(body, rewrite);
  const values = body.events.map(eventValue);
  const channels = new Map<string, Piece[]>();
  values.forEach((value, event) => {
    collectPieces(value, "", event, channels);
  });
  const changed = new Set<number>();
  for (const pieces of [...channels.values()].flatMap(textsIn)) {
    if (pieces.length < 2) continue;
    const whole = pieces.map(({ holder, key }) => holder[key]).join("");
    const rewritten = rewrite(whole);
    if (rewritten === whole && !mustJoin?.(whole)) continue;
    pieces.forEach(({ holder, key, event }, i) => {
      holder[key] = i ? "" : rewritten;
      changed.add(event);
    });
  }
  const events = body.events.map((event, i) => ({
    ...event,
    data: rewriteMessage(changed.has(i) ? stringifyJson(values[i]) : event.data),
    ...(event.id && { id: rewrite(event.id) }),
    ...(event.frame && { frame: event.frame.map((text) => rewriteFrame(text, rewrite)) }),
  }));
  return { ...body, events, ...(body.tail && { tail: rewrite(body.tail) }) };
}

/** Splits a channel where a text ends, since the arguments of several calls may come with the same marks. */
function textsIn(pieces: Piece[]): Piece[][] {
  if (!/^(?:arguments|input|partial_json|stringValue)$/.test(pieces[0]!.key)) return [pieces];
  const texts: Piece[][] = [];
  let before = "";
  for (const [i, piece] of pieces.entries()) {
    const [text, last] = [piece.holder[piece.key] as string, pieces[i - 1]];
    if (!last || (piece.key === "stringValue" ? !last.holder.willContinue : beginsNewArguments(before, text))) {
      texts.push([]);
      before = "";
    }
    texts.at(-1)!.push(piece);
    before += text;
  }
  return texts;
}

/** Leaves a closing `data:` as it is, since the event would be lost without it. */
function rewriteFrame(text: string, rewrite: (text: string) => string): string {
  const at = text.search(/data:? ?$|$/);
  return rewrite(text.slice(0, at)) + text.slice(at);
}

/**
 * Text in another charset still has its secrets and ids in ASCII. A body with NUL bytes is binary, and stays as it is.
 */
function rewriteBytes(bytes: Buffer, rewrite: (text: string) => string): Buffer {
  return bytes.includes(0) ? bytes : Buffer.from(rewrite(bytes.toString("latin1")), "latin1");
}

/** Groups the pieces of streamed text. Pieces belong together if they have the same path, type and indexes. */
function collectPieces(value: Json | undefined, place: string, event: number, channels: Map<string, Piece[]>): void {
  if (Array.isArray(value)) for (const item of value) collectPieces(item, place, event, channels);
  if (!isObject(value)) return;
  // A chat call names its type only in its first piece.
  const type = value.type === "function" || value.type === "custom" ? undefined : value.type;
  const index = value.index ?? value.contentBlockIndex ?? value.jsonPath;
  const marks = [type, index, value.output_index, value.content_index, value.summary_index, value.thought];
  const here = `${place} ${marks.map((mark) => (typeof mark === "object" ? "" : mark)).join()}`;
  for (const key in value) {
    const item = value[key];
    if (typeof item !== "string") collectPieces(item, `${here} ${key}`, event, channels);
    // An empty piece counts only where it ends an argument that Gemini streams.
    else if ((item || key === "stringValue") && STREAMED_TEXT_KEY.test(key))
      ensure(channels, `${here} ${key}`, () => []).push({ holder: value, key, event });
  }
}
