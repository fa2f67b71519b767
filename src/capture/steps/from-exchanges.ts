// Reads the steps that a run's HTTP exchanges show: each model call, the tools that it asked for, and their results.

import { objectOf, requireObject } from "../../adapters/fields.js";
import { OpenCalls } from "../../adapters/messages/open-calls.js";
import { readItems } from "../../adapters/messages/read-items.js";
import type { ResultTurn, Turn } from "../../adapters/messages/turns.js";
import { StepList, setOutcome, type ToolRequest } from "../../adapters/step-list.js";
import { argumentsOf, contentText } from "../../adapters/values.js";
import { sameValue } from "../../core/canonical.js";
import { ensure } from "../../core/collections.js";
import { UserError, type Warn, withErrorPlace } from "../../core/errors.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { type HttpRequest, payloadOf } from "../../core/schemas/cassette.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import type { TimedExchange, TimedHttpExchange } from "../exchanges/journal.js";
import { withFetchedReplies } from "../protocols/background.js";
import { CONVERSATION_KEYS, INSTRUCTION_KEYS } from "../protocols/conversation.js";
import { replyProtocolOf } from "../protocols/model-calls.js";
import { callsRemoteAgent, roleReader } from "../protocols/other-calls.js";
import type { Protocol } from "../protocols/protocol.js";
import { type Reply, replyIn } from "../protocols/replies.js";
import { describeRequest } from "../replay/wording.js";
import { requestStep } from "./api-requests.js";

/**
 * Google answers a bad key with status 400, and Anthropic does so for an account with no credit. Neither is the
 * request's fault.
 */
const ACCOUNT_TROUBLE = /api.key|credit balance|billing|quota|usage limit/i;
/** A failed request's retry is looked for among this many later exchanges. */
const RETRY_WINDOW = 200;
const MAX_UNREAD_NAMED = 5;

export interface ModelCallInDialogue {
  step: TraceStep;
  /** These are the user's words with which the request ends. A request that ends with a tool's result has none. */
  opening: string | undefined;
  start: number;
  end: number;
}

export class ExchangeSteps {
  readonly list = new StepList();
  readonly modelCalls: ModelCallInDialogue[] = [];
  task?: string;
  answer?: string;
  /** These say, each as a sentence without its full stop, which model calls may hold tool calls that were not read. */
  readonly unread = new Set<string>();
  /** This is set if spans of all the run's model calls would show the unread ones too. */
  canSpansShowUnread = true;
  /** This many of the steps are unread calls of an agent that runs elsewhere. */
  remoteAgentCalls = 0;
  /** This says why a model call failed for good, if the provider and not the request is to blame. */
  outage?: string;
  private readonly dropped: TimedHttpExchange[] = [];
  private lastAnswer = 0;
  /** This is the latest model call, if the model itself failed in it. */
  private unmade?: TraceStep;
  private open: TraceStep[] = [];
  private readonly turns = new Map<Json, Turn[]>();
  private readonly promptLines = new Set<string>();

  constructor(
    exchanges: readonly TimedExchange[],
    private readonly warn: Warn,
  ) {
    const roleOf = roleReader(exchanges.map(({ request }) => request));
    for (const [i, exchange] of withFetchedReplies(exchanges).entries()) {
      if (exchange?.kind !== "http" || exchange.optional) continue;
      const { request, response, start, end } = exchange;
      const protocol = replyProtocolOf(request);
      const role = protocol ? "model call" : roleOf(exchange);
      if (role === "api") requestStep(exchange, this.list, timing(start, end));
      else if (role === "unknown" && response.status < 300)
        this.noteUnread(request, "is an endpoint that agentdiff does not read", false);
      // A redirect is skipped, since the client sends the same request again.
      else if (role === "model call" && (response.status < 300 || response.status >= 400)) {
        const reply = withErrorPlace(`Request ${i + 1}, ${describeRequest(request)}`, () =>
          replyIn(exchange, protocol),
        );
        // A failed call that the client retried, as after a rate limit, says nothing of the agent and is not a step.
        const isRetried = (): boolean =>
          exchanges.slice(i + 1, i + RETRY_WINDOW).some((later) => sameValue(payloadOf(later.request), request.body));
        if (reply.failure === undefined || !isRetried()) this.addModelCall(exchange, reply, protocol);
        if (reply.unread) this.noteUnread(request, reply.unread, !protocol);
      }
    }
    this.addUnmadeCall();
    this.list.hints.mark(this.list.steps);
  }

  private addModelCall(exchange: TimedHttpExchange, reply: Reply, protocol: Protocol | undefined): void {
    const { request, response, start, end, isStalled } = exchange;
    const history = protocol ? this.historyOf(request, protocol) : [];
    this.settleFrom(history);
    this.list.hints.learn(objectOf(request.body).tools);
    for (const turn of [...history, ...reply.listings])
      if (turn.kind === "tools") this.list.hints.learn(turn.tools, turn.namespace);
    const issuer = this.list.addModelCall({ ...reply, ...timing(start, end) }, this.newPrompts(history));
    const last = history.findLast(({ kind }) => kind !== "system" && kind !== "tools");
    this.modelCalls.push({ step: issuer, opening: last?.kind === "user" ? last.text : undefined, start, end });
    if (!protocol && callsRemoteAgent(request)) this.remoteAgentCalls++;
    this.unmade = reply.error && !reply.failure ? issuer : undefined;
    for (const call of reply.calls) {
      const step = this.list.addToolCall(call, issuer, {});
      if (!call.outcome && !call.isUnrun) this.open.push(step);
    }
    this.settleFrom(reply.results);
    if (!protocol?.isUpkeep) this.answer = reply.calls.some((call) => !call.outcome) ? undefined : reply.text;
    const isRefusedAsWritten = [400, 404, 413, 422].includes(response.status) && !ACCOUNT_TROUBLE.test(reply.failure!);
    if (response.status && !reply.failure) this.lastAnswer = Math.max(this.lastAnswer, end);
    if (!response.status) this.dropped.push(exchange);
    else if (!isRefusedAsWritten) this.outage ??= isStalled ? "The model went silent in mid-answer." : reply.failure;
  }

  /** Returns the model calls that got no answer at all, and that began after the last answer. */
  get unanswered(): TimedHttpExchange[] {
    return this.dropped.filter(({ start }) => start >= this.lastAnswer);
  }

  /** A model that failed to write a tool call, and was not asked again, counts as a tool that ends failed. */
  private addUnmadeCall(): void {
    if (!this.unmade) return;
    const outcome = { content: undefined, failed: true, message: this.unmade.error_message! };
    this.list.addToolCall({ id: undefined, name: "invalid_tool_call", arguments: {}, outcome }, this.unmade, {});
  }

  private noteUnread(request: HttpRequest, reason: string, canSpansShow: boolean): void {
    const sentence = `${describeRequest(request).replace(/^a /, "A ")} ${reason}`;
    if (!this.unread.size) this.warn(`${sentence}. It is recorded and replayed, but its tool calls may be missed.`);
    if (this.unread.size < MAX_UNREAD_NAMED) this.unread.add(sentence);
    this.canSpansShowUnread &&= canSpansShow;
  }

  private historyOf({ body }: HttpRequest, protocol: Protocol): Turn[] {
    const fields = objectOf(body);
    const instructions = INSTRUCTION_KEYS.map((key) => contentText(objectOf(fields[key]).parts ?? fields[key]));
    const items = CONVERSATION_KEYS.flatMap((key) =>
      key === "prompt" && isObject(fields[key]) ? [] : (fields[key] ?? []),
    );
    return [
      ...instructions.flatMap((text): Turn | [] => (text ? { kind: "system", text } : [])),
      ...items.flatMap((item) => ensure(this.turns, item, () => this.read(item, protocol))),
    ];
  }

  /** Tool calls are read from the replies, so a message that cannot be read loses a tool's result at most. */
  private read(item: Json, { readsRequests, dialect }: Protocol): Turn[] {
    if (typeof item === "string") return [{ kind: "user", text: item }];
    try {
      if (!readsRequests) return readItems([item], []);
      const turns: Turn[] = [];
      dialect.read(requireObject(item), turns);
      return turns;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.warn("A request has a message of an unknown kind. If it is a tool's result, the trace lacks that result.");
      return [];
    }
  }

  /** Returns only the lines that no earlier request had, so that a prompt which grows is stored once. */
  private newPrompts(history: readonly Turn[]): JsonObject[] {
    return history.flatMap((turn) => {
      if ((turn.kind !== "user" && turn.kind !== "system") || this.promptLines.has(turn.text)) return [];
      if (turn.kind === "user") this.task ??= turn.text;
      const lines = turn.text.split("\n");
      const text = lines.filter((line) => !line || !this.promptLines.has(line)).join("\n");
      for (const line of [...lines, turn.text]) this.promptLines.add(line);
      return text.trim() ? { role: turn.kind, text } : [];
    });
  }

  /**
   * Gives each open tool call the result that a request's history has for it. Conversations interleave, and some
   * protocols have no call ids. So a result is first paired with the call that the same history repeats, and that call
   * with an open step. The newest results go first, since older ones have their steps already.
   */
  private settleFrom(history: readonly Turn[]): void {
    const repeated = new OpenCalls<ToolRequest>();
    const results: [ResultTurn, ToolRequest | undefined][] = [];
    for (const turn of history) {
      if (turn.kind === "result") results.push([turn, repeated.take(turn.callId, turn.name)]);
      if (turn.kind !== "model") continue;
      repeated.startTurn();
      for (const call of turn.calls) repeated.add(call, call.id, call.name);
    }
    for (const [result, call] of results.reverse()) {
      if (!this.open.length) return;
      const step = this.stepOf(result, call);
      if (!step) continue;
      setOutcome(step, result);
      this.open = this.open.filter((other) => other !== step);
    }
  }

  private stepOf({ callId }: ResultTurn, call: ToolRequest | undefined): TraceStep | undefined {
    const input = call && argumentsOf(call.name, call.arguments);
    const isSameCall = (step: TraceStep): boolean => step.name === call?.name && sameValue(step.input_payload, input);
    const withId = this.open.filter(({ metadata }) => callId !== undefined && metadata?.call_id === callId);
    return (
      withId.findLast(isSameCall) ??
      withId.findLast((step) => !call || step.name === call.name) ??
      this.open.findLast((step) => !(callId && step.metadata?.call_id) && isSameCall(step))
    );
  }
}

/** The start is not rounded, since it decides a step's order and turn, and a replay makes several steps a millisecond. */
export function timing(start: number, end: number): { start: number; duration: number } {
  return { start, duration: Math.round(10 * (end - start)) / 10 };
}
