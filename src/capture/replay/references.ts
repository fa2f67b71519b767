// A replayed agent needs the real value of a secret that the model passes to a tool. So where a replay can find the
// value again, a recorded reply says where, in the mask's place:
//   [REDACTED.env.SHOP_PASSWORD]   in that variable
//   [REDACTED.request.2.0]         the first secret of the third request
//   [REDACTED.word.17]             a word of the request that it answers, which nothing there marks as a secret

import { ensure } from "../../core/collections.js";
import {
  forEachLeaf,
  isObject,
  type Json,
  type JsonLeaf,
  mapLeaves,
  parseJsonText,
  stringifyJson,
} from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { mapMasks } from "../../core/redaction/hidden-values.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import { MASK } from "../../core/redaction/stand-ins.js";
import { type Cassette, type Exchange, payloadOf, type RecordedRequest } from "../../core/schemas/cassette.js";
import type { TimedExchange } from "../exchanges/journal.js";
import { redactReply } from "../exchanges/redact.js";
import { isModelRequest } from "../protocols/model-calls.js";

const OPENING = "[REDACTED.";
/** The groups are the source, how the value is spelled in the reply, and the last digits of a card number. */
const REFERENCE = /\[REDACTED\.(env\.\w+|request\.\d+\.\d+|word\.\d+)(?:\.(number|url|json|digits))?\](\*\d{4})?/g;
const SCHEME = /^(?:basic|bearer|token) /i;
const WORD = /[^\s"'`,;:=()[\]{}]+/g;

const SPELLINGS: Record<string, (value: string) => string> = {
  url: (value) => encodeURIComponent(value.replace(/\p{Cs}/gu, "")),
  json: (value) => JSON.stringify(value).slice(1, -1),
  digits: (value) => (/^[\d -]+$/.test(value) ? value.replace(/\D/g, "") : value),
};

/** Maps each spelling of a secret to the place where a replay can find it again. */
class SecretSources {
  private readonly bySpelling = new Map<string, string>();

  add(value: string, source: string): void {
    for (const [name, spell] of Object.entries(SPELLINGS)) this.bySpelling.set(spell(value), `${source}.${name}`);
    this.bySpelling.set(value, source);
  }

  of(hidden: JsonLeaf): string | undefined {
    const source = this.bySpelling.get(String(hidden));
    return source && typeof hidden !== "string" ? `${source.replace(/\.digits$/, "")}.number` : source;
  }
}

/**
 * Returns the secrets of a request, in order. Requests share their messages, so `known` caches the secrets of each
 * message.
 */
export function secretsOf(
  given: RecordedRequest,
  redacted: RecordedRequest,
  known = new Map<Json, string[]>(),
): string[] {
  const [before, after] = [partsOf(given), partsOf(redacted)];
  return after.flatMap((part, i) => {
    const find = (): string[] => {
      const secrets: string[] = [];
      mapMasks(before[i], part, (hidden, mask) => {
        secrets.push(String(hidden));
        return mask;
      });
      return secrets;
    };
    return ensure(known, before[i] ?? null, find);
  });
}

function partsOf(request: RecordedRequest): Json[] {
  const payload = payloadOf(request) ?? null;
  const address = request.kind === "http" ? [request.path, request.query ?? null] : [request.name];
  return [...address, ...(isObject(payload) ? Object.values(payload).flat() : [payload])];
}

/** Returns the words of a request. They are sorted, so that the order of the keys in a file does not matter. */
export function wordsOf(request: RecordedRequest): string[] {
  const words = new Set<string>();
  forEachLeaf(payloadOf(request) ?? null, (leaf) => {
    for (const word of String(leaf).match(WORD) ?? []) words.add(word).add(word.replace(/[.!?]$/, ""));
  });
  return [...words].sort();
}

/**
 * Replaces the masks in replies by references, where a replay can find the value. `redacted` holds the exchanges of
 * `given` after redaction. Each variable that is referred to is added to the redactor's `seenVariables`.
 */
export function withReferences(
  given: readonly TimedExchange[],
  redacted: readonly TimedExchange[],
  redactor: Redactor,
): TimedExchange[] {
  const [variables, sent] = [new SecretSources(), new SecretSources()];
  for (const [name, value] of redactor.secretVariables) if (/^\w+$/.test(name)) variables.add(value, `env.${name}`);
  const known = new Map<Json, string[]>();
  const added = new Set<string>();
  return redacted.map((exchange, at) => {
    const { request, nested, optional } = given[at]!;
    if (nested || optional) return exchange;
    const isOfModel = isModelRequest(request);
    for (const [i, secret] of secretsOf(request, exchange.request, known).entries()) {
      if (secret.includes(MASK)) continue;
      // A model call is the better source. A request to an API may come from inside a wrapped function, and so not be
      // made in a replay.
      if (!isOfModel && added.has(secret)) continue;
      if (isOfModel) added.add(secret);
      sent.add(secret, `request.${at}.${i}`);
    }
    let words: string[] | undefined;
    const wordSource = (hidden: JsonLeaf): string | undefined => {
      if (!isOfModel || redactor.hashesPrompts) return undefined;
      words ??= wordsOf(exchange.request);
      const index = words.indexOf(String(hidden));
      return index === -1 ? undefined : `word.${index}${typeof hidden === "string" ? "" : ".number"}`;
    };
    const refer = (hidden: JsonLeaf, mask: string): string => {
      // A stream's text is redacted whole and then again in its event, so this may be a reference already.
      if (typeof hidden === "string" && /^(?:\w+ )?\[REDACTED\.[\w.]+\]$/.test(hidden)) return hidden;
      const source = variables.of(hidden) ?? sent.of(hidden) ?? wordSource(hidden);
      if (source?.startsWith("env.")) redactor.seenVariables.add(source.split(".")[1]!);
      if (source) return `${OPENING}${source}]${mask.slice(MASK.length)}`;
      const scheme = SCHEME.exec(String(hidden))?.[0];
      const rest = scheme ? refer(String(hidden).slice(scheme.length), mask) : mask;
      return rest === mask ? mask : scheme + rest;
    };
    if (!replyTextOf(exchange).includes(MASK)) return exchange;
    const withSources = (text: string, masked: string): string => mapMasks(text, masked, refer) as string;
    return { ...redactReply(given[at]!, redactor, withSources), request: exchange.request } as TimedExchange;
  });
}

function replyTextOf(exchange: Exchange): string {
  if (exchange.kind !== "http") return (exchange.kind !== "observed" && exchange.outcome) || "";
  const { headers, body } = exchange.response;
  return JSON.stringify([headers, Buffer.isBuffer(body) ? "" : body]);
}

/** Returns the indexes of the requests whose secrets a replay must keep. */
export function requestsReferredTo({ exchanges }: Cassette): number[] {
  const references = exchanges.flatMap((exchange) => [
    ...replyTextOf(exchange).matchAll(/\[REDACTED\.request\.(\d+)/g),
  ]);
  return references.map(([, index]) => Number(index));
}

/** Holds the places where a replay finds the values that references point at. */
export interface SecretValues {
  variables: ReadonlyMap<string, string>;
  /** Returns `secretsOf` the request that matched the recorded one at `index`. */
  secretsSent(index: number): readonly string[];
  /** This is the recorded request that is being answered. */
  request: RecordedRequest;
}

/** Replaces the references in a recorded reply by their values. A value that this replay lacks becomes a mask again. */
export function withValues(text: string, values: SecretValues): string {
  if (!text.includes(OPENING)) return text;
  const value = parseJsonText(text);
  if (value === undefined || jsonProblem(value))
    return text.replace(REFERENCE, (_, source: string, spelling = "", digits = "") => {
      const found = valueFrom(source, values);
      return found === undefined ? MASK + digits : (SPELLINGS[spelling]?.(found) ?? found);
    });
  const restore = (leaf: JsonLeaf): Json => {
    if (typeof leaf !== "string") return leaf;
    const restored = withValues(leaf, values);
    const isNumber = /^\[REDACTED\.[\w.]+\.number\][*\d]*$/.test(leaf);
    return (isNumber && (parseJsonText(`[${SPELLINGS.digits!(restored)}]`) as Json[] | undefined)?.[0]) || restored;
  };
  return stringifyJson(mapLeaves(value, restore));
}

function valueFrom(source: string, { variables, secretsSent, request }: SecretValues): string | undefined {
  const [kind, first, second] = source.split(".");
  if (kind === "env") return variables.get(first!);
  return kind === "word" ? wordsOf(request)[Number(first)] : secretsSent(Number(first))[Number(second)];
}
