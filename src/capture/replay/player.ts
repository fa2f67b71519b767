import { groupBy, minBy } from "../../core/collections.js";
import type { JsonObject } from "../../core/json.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import { type Cassette, type Exchange, type RecordedRequest, upstreamOf } from "../../core/schemas/cassette.js";
import type { Change } from "../../engine/changes.js";
import type { Masking } from "../../engine/masking.js";
import { redactRequest } from "../exchanges/redact.js";
import { withHeadersAsIn } from "../exchanges/request-headers.js";
import { rewriteBody } from "../exchanges/rewrite-body.js";
import type { ReplayFolders } from "../folders/replay-folders.js";
import { isModelRequest, isPoll } from "../protocols/model-calls.js";
import { isRead } from "../protocols/other-calls.js";
import { byNearness, Candidates } from "./candidates.js";
import { ComparableForms } from "./comparable.js";
import { differences, MatchedParts, matches } from "./differences.js";
import { withPromptsOf } from "./hashed-prompts.js";
import { requestsReferredTo, type SecretValues, secretsOf, withValues } from "./references.js";
import { type IndexedRequest, type MissedRequest, partAt } from "./request-changes.js";
import { type Bindings, TextMatcher } from "./text-matcher.js";

/** This many recorded requests, on each side of the replay's position, are tried as the nearest to a miss. */
const NEAREST_AMONG = 25;
const MAX_CAUSES = 20;

export interface PlayerOptions {
  redactor: Redactor;
  masking: Masking;
  /** This maps each placeholder in a recording, such as `[agentdiff:run-id]`, to this run's value. */
  placeholders: ReadonlyMap<string, string>;
  folders?: ReplayFolders;
  liveOnMiss: boolean;
  onMiss(): void;
}

/** Answers requests from a cassette. Each recorded answer is given once, the earliest first. */
export class Player {
  /** Only the first miss is kept, since what follows it is a consequence. */
  miss?: MissedRequest;
  /** This counts all the requests that got no answer. */
  missCount = 0;
  /** These are the indexes of the recorded exchanges that have been given, in the order of this run. */
  readonly used: number[] = [];
  readonly matcher: TextMatcher;
  private readonly unused: Set<number>;
  /** A service loads some things only for its first run, which any scenario's replay may be. */
  private readonly optionalReads: number[];
  private readonly candidates = new Map<string, Candidates>();
  private readonly recordedIds = new Map<string, string>();
  private readonly comparable: ComparableForms;
  /** Each form of a recorded request holds until the redactor learns more. */
  private readonly forms = new Map<number, { form: JsonObject; revision: number }>();
  private readonly matched = new MatchedParts();
  /**
   * Later replies take secrets from the requests at these indexes. Each gets its secrets once the agent has made it.
   */
  private readonly secretsSent = new Map<number, string[]>();

  constructor(
    readonly cassette: Cassette,
    private readonly options: PlayerOptions,
  ) {
    // A request from inside a wrapped function is not expected, so it must not take the turn of an equal one that is.
    const isNested = (index: number): number => Number(Boolean(cassette.exchanges[index]!.nested));
    const expected = [...cassette.exchanges.keys()].filter((index) => !cassette.exchanges[index]!.optional);
    this.unused = new Set(expected.sort((a, b) => isNested(a) - isNested(b)));
    this.optionalReads = cassette.exchanges.flatMap(({ optional, request }, i) =>
      optional && isRead(request) ? i : [],
    );
    if (!cassette.redaction_version) options.redactor.maskByNameAlone();
    this.matcher = new TextMatcher(cassette, options.redactor, options.folders);
    this.comparable = new ComparableForms(options.masking);
    const recording = { cassette, formOf: (index: number) => this.formOf(index), recordedIds: this.recordedIds };
    for (const [destination, indexes] of groupBy(this.unused, (at) => destinationOf(cassette.exchanges[at]!.request)))
      this.candidates.set(destination, new Candidates(indexes, recording));
    for (const index of requestsReferredTo(cassette)) this.secretsSent.set(index, []);
  }

  get mayGoLive(): boolean {
    return this.options.liveOnMiss;
  }

  get isLive(): boolean {
    return this.options.liveOnMiss && this.miss !== undefined;
  }

  /**
   * Returns the recorded exchange that matches the request, with its reply fitted to this run, or undefined on a miss.
   */
  answer<R extends RecordedRequest>(request: R): Extract<Exchange, { kind: R["kind"] }> | undefined;
  answer(given: RecordedRequest): Exchange | undefined {
    const { redactor } = this.options;
    const redact = (): RecordedRequest =>
      redactRequest(given.kind === "http" ? withHeadersAsIn(this.cassette, given) : given, redactor);
    const request = this.matcher.masksEchoes ? redactor.withEchoes(redact) : redact();
    const valuesFor = (answered: RecordedRequest): SecretValues => ({
      variables: redactor.secretVariables,
      secretsSent: (at) => this.secretsSent.get(at) ?? [],
      request: answered,
    });
    const form = this.comparable.of(request);
    // An older cassette may hold the hash of a prompt with text that we now mask. A hash cannot be redacted again, so
    // the unredacted prompt is tried too.
    const hasOldHashes = this.cassette.hashed_prompts && !this.matcher.masksEchoes;
    const forms = hasOldHashes ? [form, this.comparable.of(withPromptsOf(given, request))] : [form];
    const candidates = this.candidates.get(destinationOf(request));
    // An older recording may have any word in clear where the request has a mask, so its words say nothing.
    const spellings = this.matcher.masksEchoes ? [form, given as unknown as JsonObject] : undefined;
    for (const index of candidates?.inOrderFor(spellings) ?? []) {
      if (!forms.some((one) => this.acceptIfSame(this.formOf(index), one))) continue;
      const exchange = this.cassette.exchanges[index]!;
      const recorded = exchange.request;
      candidates!.remove(index);
      this.unused.delete(index);
      this.forms.delete(index);
      this.used.push(index);
      // Matching the request may have shown which of its words are secrets, so it is redacted again.
      if (this.secretsSent.has(index)) this.secretsSent.set(index, secretsOf(given, redact()));
      return this.forThisRun(exchange, valuesFor(recorded));
    }
    // A client may poll more often than the recording holds, and is then told the same again.
    const isRepeated = (index: number): boolean => matches(this.formOf(index), form, this.matcher);
    const spare = (isPoll(request) ? this.used.findLast(isRepeated) : undefined) ?? this.optionalReads.find(isRepeated);
    if (spare !== undefined) return this.forThisRun(this.cassette.exchanges[spare]!, valuesFor(request));
    this.missCount++;
    if (!this.miss) this.noteMiss(this.missOf(request, form));
    return undefined;
  }

  /** A transport calls this for a difference that it has found itself, such as in an MCP server's tools. */
  noteMiss(miss: MissedRequest): void {
    if (this.miss) return;
    this.miss = miss;
    this.options.onMiss();
  }

  /** Returns the last optional exchange that `isWanted` picks, with its reply fitted to this run. It is never a miss. */
  optionalAnswer(isWanted: (request: RecordedRequest) => boolean): Exchange | undefined {
    const exchange = this.cassette.exchanges.findLast(({ optional, request }) => optional && isWanted(request));
    const variables = this.options.redactor.secretVariables;
    return exchange && this.forThisRun(exchange, { variables, secretsSent: () => [], request: exchange.request });
  }

  /** Puts this run's ids, folders and other values into a recorded text. */
  readonly textForThisRun = (text: string): string =>
    this.matcher.rebind(text.replace(/\[agentdiff:[\w-]+\]/g, (name) => this.options.placeholders.get(name) ?? name));

  /** Returns the recorded requests that this run should have made, and has not. */
  neverMade(): IndexedRequest[] {
    return [...this.unused]
      .filter((index) => !this.cassette.exchanges[index]!.nested)
      .map((index) => this.indexed(index));
  }

  /** Returns the first two requests that may have side effects and that swapped places, in their new order. */
  reordering(): [RecordedRequest, RecordedRequest] | undefined {
    const acts = this.used.filter((index) => {
      const { request, nested, concurrent } = this.cassette.exchanges[index]!;
      return mayHaveSideEffect(request) && !nested && !concurrent;
    });
    const at = acts.findIndex((index, i) => index > acts[i + 1]!);
    return at === -1 ? undefined : [this.requestAt(acts[at]!), this.requestAt(acts[at + 1]!)];
  }

  /** Tells whether the form matches the recorded one, and if so binds its ids. */
  private acceptIfSame(recorded: JsonObject, form: JsonObject): boolean {
    const proposed: Bindings = new Map();
    if (!matches(recorded, form, this.matcher, proposed, this.matched)) return false;
    this.matcher.accept(proposed);
    this.matched.add(recorded, form);
    for (const [old, current] of proposed) this.recordedIds.set(current, old);
    return true;
  }

  /** Returns a recorded request, redacted again, since a recording may hold text that today's rules mask. */
  private requestAt(index: number): RecordedRequest {
    return redactRequest(this.cassette.exchanges[index]!.request, this.options.redactor);
  }

  private formOf(index: number): JsonObject {
    const { revision } = this.options.redactor;
    if (this.forms.get(index)?.revision !== revision)
      this.forms.set(index, { form: this.comparable.of(this.requestAt(index)), revision });
    return this.forms.get(index)!.form;
  }

  /** Optional exchanges are not counted, as they are not among a run's own requests either. */
  private indexed(index: number): IndexedRequest {
    const optional = this.cassette.exchanges.slice(0, index).filter((exchange) => exchange.optional);
    return { index: index - optional.length, request: this.requestAt(index) };
  }

  private forThisRun(exchange: Exchange, values: SecretValues): Exchange {
    const restore = this.textForThisRun;
    // An id may be split over a stream's events. A reference never is, and its value is escaped to fit its event.
    const restoreMessage = (text: string): string => withValues(restore(text), values);
    if (exchange.kind === "observed") return exchange;
    if (exchange.kind !== "http") return { ...exchange, outcome: exchange.outcome && restoreMessage(exchange.outcome) };
    const { response } = exchange;
    const headers = Object.entries(response.headers).map(([name, value]) => [name, restoreMessage(value)]);
    const body = rewriteBody(response.body, restore, restoreMessage);
    return { ...exchange, response: { ...response, headers: Object.fromEntries(headers), body } };
  }

  private missOf(request: RecordedRequest, form: JsonObject): MissedRequest {
    const asked = { index: this.used.length, request };
    const repeated = this.used.slice(-NEAREST_AMONG).find((index) => matches(this.formOf(index), form, this.matcher));
    if (repeated !== undefined) return { ...asked, reason: "repeated", nearest: this.indexed(repeated), changes: [] };
    const nearest = this.nearestTo(request, form);
    if (!nearest) return { ...asked, reason: "new", changes: [] };
    const forms = [this.formOf(nearest.index), form];
    return {
      ...asked,
      reason: this.unused.has(nearest.index) ? "changed" : "extra",
      nearest: this.indexed(nearest.index),
      changes: nearest.changes.map((change) => ({ ...change, part: partAt(change.path, request, forms) })),
    };
  }

  /**
   * Finds the most similar recorded request. It prefers those that are still to come, which the agent more likely
   * meant.
   */
  private nearestTo(request: RecordedRequest, form: JsonObject): { index: number; changes: Change[] } | undefined {
    const isOfItsKind = (index: number): boolean => kindOf(this.cassette.exchanges[index]!.request) === kindOf(request);
    const toCome = [...this.unused].filter(isOfItsKind);
    // Concurrent requests are in no order, so any of them may be the one that was meant.
    const inTurn = toCome.findIndex((index) => !this.cassette.exchanges[index]!.concurrent);
    const together = toCome.splice(0, inTurn === -1 ? toCome.length : inTurn);
    const waiting = [...byNearness(together, (index) => this.formOf(index), form), ...toCome].slice(0, NEAREST_AMONG);
    const indexes = waiting.length ? waiting : this.used.filter(isOfItsKind).slice(-NEAREST_AMONG);
    const candidates = indexes.map((index) => {
      const changes: Change[] = [];
      for (const change of differences(this.formOf(index), form, this.matcher))
        if (changes.push(change) === MAX_CAUSES) break;
      return { index, changes };
    });
    const weight = ({ path }: Change): number => (path[0] === "endpoint" ? MAX_CAUSES : 1);
    return minBy(candidates, ({ changes }) => changes.reduce((total, change) => total + weight(change), 0));
  }
}

function destinationOf(request: RecordedRequest): string {
  return `${request.kind} ${upstreamOf(request)}`;
}

/** A miss is compared only with requests of its kind. All model calls are of one kind, whatever their provider. */
function kindOf(request: RecordedRequest): string {
  return isModelRequest(request) ? "model" : upstreamOf(request);
}

function mayHaveSideEffect(request: RecordedRequest): boolean {
  if (request.kind === "http") return request.method !== "GET" && !isModelRequest(request);
  if (request.kind === "mcp") return request.method === "tools/call";
  return request.kind === "wrapped" && request.wrapper === "tool";
}
