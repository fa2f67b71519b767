// Learns which tokens of a recording's requests will differ on every run.

import { canonicalText } from "../../core/canonical.js";
import { ensure } from "../../core/collections.js";
import { forEachLeaf, isObject, type Json, type JsonLeaf } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { decoded } from "../../core/python-literal.js";
import {
  type Cassette,
  type Exchange,
  payloadOf,
  type RecordedRequest,
  type Volatility,
} from "../../core/schemas/cassette.js";
import { isIdKey, leafText, looksLikeId } from "../../engine/identifiers.js";
import { formatOf, isTime } from "../../engine/times/spelling.js";
import { headersThatMayVary } from "../exchanges/request-headers.js";
import { rewriteBody } from "../exchanges/rewrite-body.js";
import { type Rival, storedClock } from "./time-tolerance.js";
import { areOnOneDay, ownTime, type Period } from "./times.js";
import { areSiblingIds, TOKEN, tokensIn } from "./tokens.js";

/** Enough to find one that varies, and it keeps the search linear. */
const MOST_PER_PLACE = 50;

/** The times and id-like tokens that a run's agent brought in itself. */
class Sightings {
  /** Every token of its requests and responses. */
  readonly all = new Set<string>();
  /** By the key and the words before them. What a response gave is replayed as it was, so it is not here. */
  readonly byPlace = new Map<string, Set<string>>();
  readonly namedAsId = new Set<string>();
  private readonly given = new Set<string>();
  private readonly visited = new Set<Json>();

  constructor(exchanges: readonly Exchange[], output: string) {
    const addReplyText = (text: string): string => {
      forEachToken(text, "", (token) => this.all.has(token) || this.given.add(token));
      return text;
    };
    for (const exchange of exchanges) {
      for (const [key, value] of fieldsOf(exchange.request))
        for (const part of Array.isArray(value) ? value : [value]) this.addRequestPart(part, key);
      if (exchange.kind === "http") rewriteBody(exchange.response.body, addReplyText);
      else if (exchange.kind === "wrapped") addReplyText(exchange.outcome ?? "");
    }
    this.addRequestPart(output, "output");
    for (const token of this.given) this.all.add(token);
  }

  private addRequestPart(part: Json, key: string): void {
    if (this.visited.has(part)) return;
    this.visited.add(part);
    forEachToken(part, key, (token, place, isNamedAsId) => {
      this.all.add(token);
      if (isNamedAsId) this.namedAsId.add(token);
      if (!isTime(token) && !(token.length >= 3 && (isNamedAsId || mayBeRandom(token)))) return;
      // The model may name today's date by itself, before or after the agent does.
      ensure(this.byPlace, this.given.has(token) ? "given" : place, () => new Set()).add(token);
    });
  }
}

function fieldsOf(request: RecordedRequest): [key: string, value: Json][] {
  const payload = payloadOf(request) ?? null;
  const fields: [string, Json][] = isObject(payload) ? Object.entries(payload) : [["body", payload]];
  if (request.kind !== "http") return [["path", request.name], ...fields];
  const headers = Object.entries(headersThatMayVary(request));
  return [["path", request.path], ["query", request.query ?? null], ...fields, ...headers];
}

function mayBeRandom(token: string): boolean {
  return /\d/.test(token) || token.length >= 8;
}

function forEachToken(value: Json, root: string, visit: (token: string, place: string, isId: boolean) => void): void {
  const visitLeaf = (leaf: JsonLeaf, key: string): void => {
    const inner = decoded(leaf);
    if (inner !== leaf && !jsonProblem(inner)) {
      forEachToken(inner, key, visit);
      return;
    }
    for (const line of canonicalText(leafText(leaf) ?? "").split("\n")) {
      let [second, first] = ["", ""];
      for (const { 0: token, index } of line.matchAll(TOKEN)) {
        const isId = token === line ? isIdKey(key) : isIdKey(first) || line[index - 1] === "#";
        visit(token, `${key} ${second} ${first}`, isId);
        [second, first] = [first, mayBeRandom(token) && !isIdKey(token) ? "*" : token];
      }
    }
  };
  forEachLeaf(value, visitLeaf, root);
}

type Recording = Pick<Cassette, "exchanges" | "output" | "input" | "clock" | "all_headers">;

/** A run of the same task. If it was made before an edit, only what `varied` there counts, or the edit would. */
export interface Sibling extends Recording {
  varied?: Cassette["volatile"];
}

export function asEarlierSibling(cassette: Cassette): Sibling {
  const varied = [...cassette.volatile].filter(([, kind]) => kind === "id" || kind === "timestamp");
  return { ...cassette, varied: new Map(varied) };
}

/**
 * A token is volatile if it is the run's own date or time, or if no other run has it and one has a like token of its
 * own in the same place. Amounts and plain words never are. Runs of one day cannot show that a date is computed from
 * today, so any that the agent brought in itself may be. With `hidesPrompts` those are not listed, as that would show them.
 */
export function learnVolatile(
  run: Recording,
  period: Period,
  siblings: readonly Sibling[],
  hidesPrompts = false,
): Pick<Cassette, "volatile" | "clock"> {
  const [own, ...others] = [run, ...siblings].map(({ exchanges, output }) => new Sightings(exchanges, output));
  const volatile = new Map<string, Volatility>();
  const times = new Map<string, Rival[]>();
  const inTask = new Set(tokensIn(run.input ?? ""));
  for (const [place, tokens] of own!.byPlace) {
    const bySibling = others.map((other, i) =>
      [...(place === "given" ? [] : (other.byPlace.get(place) ?? []))]
        .filter((token) => !own!.all.has(token) && siblings[i]!.varied?.has(token) !== false)
        .slice(0, MOST_PER_PLACE),
    );
    const rivals = bySibling.flat();
    for (const token of tokens) {
      const isUnique = others.every((other) => !other.all.has(token));
      const kind = isTime(token)
        ? timeVolatility(token, isUnique, rivals, period)
        : isUnique && rivals.some((rival) => areFreshIds(token, rival, own!)) && "id";
      if (kind && volatile.get(token) !== "timestamp") volatile.set(token, kind);
      if (kind === "timestamp") {
        const others = bySibling.map((tokens, i) => ({ tokens, clock: siblings[i]!.clock }));
        ensure(times, token, () => []).push(...others);
      } else if (kind !== "now" && isTime(token) && place !== "given" && !inTask.has(token) && !hidesPrompts)
        ensure(times, token, () => []);
    }
  }
  const clock = storedClock(times, period);
  return { volatile: new Map([...volatile].sort(([a], [b]) => (a < b ? -1 : 1))), ...(clock && { clock }) };
}

/** Quick runs may share a second, so a time on one day with its rival need not be unique. */
function timeVolatility(token: string, isUnique: boolean, rivals: string[], period: Period): Volatility | undefined {
  const varies = (rival: string): boolean =>
    isTime(rival) && formatOf(rival) === formatOf(token) && (isUnique || areOnOneDay(token, rival));
  const own = ownTime(token, period);
  return own !== "now" && rivals.some(varies) ? "timestamp" : own;
}

function areFreshIds(token: string, rival: string, own: Sightings): boolean {
  const isNamed = own.namedAsId.has(token) && (/\d/.test(token + rival) || token.length >= 8);
  return (isNamed || looksLikeId(token) || looksLikeId(rival)) && areSiblingIds(token, rival);
}
