// Learns which tokens of a recording's requests will differ on every run.

import { canonicalText } from "../../core/canonical.js";
import { ensure } from "../../core/collections.js";
import { areSiblingNames, IN_TEMPORARY_FOLDER } from "../../core/folders/temporary-names.js";
import { forEachLeaf, isObject, type Json, type JsonLeaf } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { decodeIfStructured } from "../../core/python-literal.js";
import { type Cassette, payloadOf, type RecordedRequest, type Volatility } from "../../core/schemas/cassette.js";
import { isIdKey, leafText, looksLikeId } from "../../engine/identifiers.js";
import { formatOf, isTime } from "../../engine/times/spelling.js";
import { headersThatMayVary } from "../exchanges/request-headers.js";
import { rewriteBody } from "../exchanges/rewrite-body.js";
import { learnDurations } from "./durations.js";
import { type Counterpart, storedClock } from "./time-tolerance.js";
import { areOnOneDay, ownTime, type Period } from "./times.js";
import { areSiblingIds, TOKEN, tokensIn } from "./tokens.js";

/** This many tokens for each place are enough to find one that varies, and the limit keeps the search linear. */
const MAX_PER_PLACE = 50;
/** The names that stand directly in the temporary folder share this place, whatever words come before them. */
const TEMPORARY = "temporary";
const IS_IN_TEMPORARY_FOLDER = new RegExp(IN_TEMPORARY_FOLDER, "y");

/** Indexes the times and id-like tokens that a run's agent brought in itself. */
class TokenIndex {
  /** This holds every token of the run's requests and replies. */
  readonly all = new Set<string>();
  /**
   * A token's place is its key and the two words before it. A token that a reply gave first is replayed as it was, so
   * it is filed under the place "given" instead.
   */
  readonly byPlace = new Map<string, Set<string>>();
  readonly namedAsId = new Set<string>();
  private readonly given = new Set<string>();
  private readonly visited = new Set<Json>();

  constructor({ exchanges, output, turns = [] }: Recording) {
    const addReplyText = (text: string): string => {
      forEachToken(text, "", (token) => this.all.has(token) || this.given.add(token));
      return text;
    };
    for (const exchange of exchanges) {
      // An optional request is never compared, and MCP's handshake would otherwise bring in its version as a date.
      for (const [key, value] of exchange.optional ? [] : fieldsOf(exchange.request))
        for (const part of Array.isArray(value) ? value : [value]) this.addRequestPart(part, key);
      if (exchange.kind === "http") rewriteBody(exchange.response.body, addReplyText);
      else if (exchange.kind !== "observed") addReplyText(exchange.outcome ?? "");
    }
    for (const text of [...turns.map(({ reply }) => reply ?? ""), output]) this.addRequestPart(text, "output");
    for (const token of this.given) this.all.add(token);
  }

  private addRequestPart(part: Json, key: string): void {
    if (this.visited.has(part)) return;
    this.visited.add(part);
    forEachToken(part, key, (token, place, isNamedAsId) => {
      this.all.add(token);
      if (isNamedAsId) this.namedAsId.add(token);
      if (!isTime(token) && !(token.length >= 3 && (isNamedAsId || place === TEMPORARY || mayBeRandom(token)))) return;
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
    const inner = decodeIfStructured(leaf);
    if (inner !== leaf && !jsonProblem(inner)) {
      forEachToken(inner, key, visit);
      return;
    }
    for (const line of canonicalText(leafText(leaf) ?? "").split("\n")) {
      let [second, first] = ["", ""];
      for (const { 0: token, index } of line.matchAll(TOKEN)) {
        const isId = token === line ? isIdKey(key) : isIdKey(first) || line[index - 1] === "#";
        IS_IN_TEMPORARY_FOLDER.lastIndex = index;
        const isTemporary = (first === "temp" || first === "tmp") && IS_IN_TEMPORARY_FOLDER.test(line);
        visit(token, isTemporary ? TEMPORARY : `${key} ${second} ${first}`, isId);
        [second, first] = [
          first,
          (isTemporary && token !== "tmp") || (mayBeRandom(token) && !isIdKey(token)) ? "*" : token,
        ];
      }
    }
  };
  forEachLeaf(value, visitLeaf, root);
}

type Recording = Pick<Cassette, "exchanges" | "output" | "input" | "turns" | "clock" | "all_headers" | "durations">;

/**
 * A sibling is another run of the same task. If it was made before the agent was edited, only the tokens that `varied`
 * in it count. Otherwise the edit itself would be learned as something that varies.
 */
export interface Sibling extends Recording {
  varied?: Cassette["volatile"];
}

export function asEarlierSibling(cassette: Cassette): Sibling {
  const varied = [...cassette.volatile].filter(([, kind]) => kind !== "now" && kind !== "today");
  return { ...cassette, varied: new Map(varied) };
}

/**
 * A token is volatile if it is the run's own date or time. It is also volatile if no sibling has it, and a sibling has
 * a similar token of its own in the same place. Amounts and plain words never are. Runs made on one day cannot show
 * that a date is computed from today's, so the clock lists every nearby date that the agent brought in itself. With
 * `hidesPrompts` it does not, since the list would reveal them.
 */
export function learnVolatile(
  run: Recording,
  period: Period,
  siblings: readonly Sibling[],
  hidesPrompts = false,
): Pick<Cassette, "volatile" | "clock" | "durations"> {
  const [own, ...others] = [run, ...siblings].map((one) => new TokenIndex(one));
  const volatile = new Map<string, Volatility>();
  const times = new Map<string, Counterpart[]>();
  const inTask = new Set([run.input ?? "", ...(run.turns ?? []).map(({ user }) => user)].flatMap(tokensIn));
  for (const [place, tokens] of own!.byPlace) {
    const bySibling = others.map((other, i) =>
      [...(place === "given" ? [] : (other.byPlace.get(place) ?? []))]
        .filter((token) => !own!.all.has(token) && siblings[i]!.varied?.has(token) !== false)
        .slice(0, MAX_PER_PLACE),
    );
    const counterparts = bySibling.flat();
    for (const token of tokens) {
      const isUnique = others.every((other) => !other.all.has(token));
      const kind = isTime(token)
        ? timeVolatility(token, isUnique, counterparts, period)
        : isUnique && nameVolatility(token, place, counterparts, own!);
      if (kind && volatile.get(token) !== "timestamp" && volatile.get(token) !== "temporary") volatile.set(token, kind);
      if (kind === "timestamp") {
        const others = bySibling.map((tokens, i) => ({ tokens, clock: siblings[i]!.clock }));
        ensure(times, token, () => []).push(...others);
      } else if (kind !== "now" && isTime(token) && place !== "given" && !inTask.has(token) && !hidesPrompts)
        ensure(times, token, () => []);
    }
  }
  const clock = storedClock(times, period);
  const durations = learnDurations(run, siblings, hidesPrompts);
  return {
    volatile: new Map([...volatile].sort(([a], [b]) => (a < b ? -1 : 1))),
    ...(clock && { clock }),
    ...(durations.length > 0 && { durations }),
  };
}

function nameVolatility(token: string, place: string, counterparts: string[], own: TokenIndex): Volatility | undefined {
  if (place === TEMPORARY && counterparts.some((counterpart) => areSiblingNames(token, counterpart)))
    return "temporary";
  return counterparts.some((counterpart) => areGeneratedIds(token, counterpart, own)) ? "id" : undefined;
}

/** Quick runs may fall in the same second, so a time need not be unique if a counterpart is on the same day. */
function timeVolatility(
  token: string,
  isUnique: boolean,
  counterparts: string[],
  period: Period,
): Volatility | undefined {
  const varies = (counterpart: string): boolean =>
    isTime(counterpart) && formatOf(counterpart) === formatOf(token) && (isUnique || areOnOneDay(token, counterpart));
  const own = ownTime(token, period);
  return own !== "now" && counterparts.some(varies) ? "timestamp" : own;
}

function areGeneratedIds(token: string, counterpart: string, own: TokenIndex): boolean {
  const isNamed = own.namedAsId.has(token) && (/\d/.test(token + counterpart) || token.length >= 8);
  return (isNamed || looksLikeId(token) || looksLikeId(counterpart)) && areSiblingIds(token, counterpart);
}
