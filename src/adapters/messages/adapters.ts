// This module reads conversations in any dialect: a list of messages, a request with its reply, or a log of such
// exchanges.

import { isObject, type Json, type JsonObject } from "../../core/json.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import type { BuiltInAdapter } from "../adapter.js";
import { atPath, eachOf, FieldError, idOf, objectOf, textOf, wrongValue } from "../fields.js";
import { endsAtLimit } from "../length-limit.js";
import type { RunFacts } from "../step-list.js";
import { replyKey, Threads } from "../threads.js";
import { tokensOf } from "../usage.js";
import { Conversation, traceFromTurns } from "./conversation.js";
import { type FoundMessages, findLists, findReply, onlyList } from "./find-messages.js";
import { DIALECTS, dialectOf, forEachTurn, readItems } from "./read-items.js";
import type { Dialect, ModelTurn, Turn } from "./turns.js";
import { findUnreadCall } from "./unread-calls.js";

interface Entry {
  turns: Turn[];
  facts: RunFacts;
  /** Whether the entry is a request with its reply, which a later exchange may continue. */
  isExchange: boolean;
}

/**
 * These adapters share one reader. Each dialect has its own, so that `--adapter` and `agentdiff adapters` can name it.
 */
export const MESSAGE_ADAPTERS: readonly BuiltInAdapter[] = DIALECTS.map((dialect) => ({
  name: dialect.name,
  aliases: dialect.aliases,
  description: dialect.description,
  detect: (data) => mainDialect(data) === dialect,
  read: (data) => readConversations(data, dialect.name),
}));

function mainDialect(data: Json): Dialect | undefined {
  const first = isLog(data) ? data[0]! : data;
  const [list] = findLists(first);
  const items = [list, findReply(first, list)].flatMap((found) => found?.items.slice(0, 100) ?? []);
  const used = new Set(items.map((item) => dialectOf(objectOf(item))));
  return DIALECTS.find((dialect) => used.has(dialect));
}

/** Tells whether `data` is a list whose items each hold a conversation, and are not messages themselves. */
export function isLog(data: Json): data is Json[] {
  if (!Array.isArray(data) || !isObject(data[0]) || dialectOf(data[0])) return false;
  return threadOf(data[0]) !== undefined || findReply(data[0], undefined) !== undefined;
}

/** Returns the thread id of a LangGraph state. A thread's history has one such state for each of its steps. */
function threadOf(state: Json): string | undefined {
  const { values, checkpoint, config } = objectOf(state);
  return values ? idOf(objectOf(checkpoint).thread_id ?? objectOf(objectOf(config).configurable).thread_id) : undefined;
}

function readConversations(data: Json, format: string): AgentTrace[] {
  if (!isLog(data)) return [readOne(data, format)];
  const runs = new Map<string | Entry, Entry>();
  const threads = new Threads<Entry>();
  eachOf(data, [], (item) => {
    const thread = threadOf(item);
    if (thread !== undefined && !findLists(item).length) return;
    const entry = readEntry(item, format);
    const reply = entry.isExchange ? entry.turns.findLast(isModelTurn) : undefined;
    const request = reply ? entry.turns.slice(0, entry.turns.lastIndexOf(reply)) : [];
    const run = threads.runContinuedBy(request);
    if (run) {
      for (const turn of entry.turns.slice(request.findLastIndex(isModelTurn) + 1)) run.turns.push(turn);
      run.facts.success = entry.facts.success ?? run.facts.success;
      run.facts.isCutOff = entry.facts.isCutOff;
    } else if (thread === undefined) runs.set(entry, entry);
    else if (entry.turns.length > (runs.get(thread)?.turns.length ?? 0)) runs.set(thread, entry);
    if (reply) threads.addReply(run ?? entry, reply);
  });
  return [...runs.values()].map(({ turns, facts }) => traceFromTurns(turns, facts));
}

/**
 * Reads a single conversation. A list with no reply beside it is streamed into the trace, because collecting its turns
 * first would take a third more time.
 */
function readOne(data: Json, format: string): AgentTrace {
  const list = onlyList(findLists(data));
  if (!list || findReply(data, list)) {
    const { turns, facts } = readEntry(data, format);
    return traceFromTurns(turns, facts);
  }
  const conversation = new Conversation();
  for (const turn of toolsOffered(data)) conversation.add(turn);
  forEachTurn(list.items, list.path, (turn) => conversation.add(turn));
  const { steps } = conversation.list;
  refuseUnreadCalls(data, [list], () => steps.map(({ metadata }) => metadata?.call_id));
  return conversation.toTrace(
    factsOf(
      objectOf(data),
      format,
      steps.some(({ tokens }) => tokens),
    ),
  );
}

function factsOf(wrapper: JsonObject, format: string, hasOwnUsage: boolean): RunFacts {
  return {
    format,
    agent: textOf(wrapper.agent_name ?? wrapper.app_name ?? wrapper.appName),
    success: successOf(wrapper.success),
    isCutOff: [wrapper, wrapper.response, wrapper.result].some(endsAtLimit),
    tokens: hasOwnUsage ? undefined : tokensOf(wrapper.totalUsage ?? wrapper.usage),
  };
}

function readEntry(data: Json, format: string): Entry {
  const list = onlyList(findLists(data));
  const reply = findReply(data, list);
  if (!list && !reply) throw new FieldError([], 'has no list of messages. Save the list itself, or under "messages".');
  const [requestTurns, replyTurns] = [read(list), read(reply)];
  const turns = joinTurns(requestTurns, replyTurns);
  refuseUnreadCalls(data, [list, reply], () =>
    turns.filter(isModelTurn).flatMap(({ calls }) => calls.map(({ id }) => id)),
  );

  const wrapper = objectOf(data);
  const model = textOf(wrapper.model ?? objectOf(wrapper.request).model);
  for (const turn of replyTurns) if (turn.kind === "model") turn.model ??= model;
  const facts = factsOf(
    wrapper,
    format,
    turns.some((turn) => turn.kind === "model" && turn.tokens),
  );
  if (!list) facts.task = textOf(wrapper.prompt ?? objectOf(wrapper.input).prompt ?? wrapper.input);
  return { turns: [...toolsOffered(data), ...turns], facts, isExchange: replyTurns.filter(isModelTurn).length === 1 };
}

/** A logged request has its tools beside its messages. */
function toolsOffered(data: Json): Turn[] {
  const { tools, request, body } = objectOf(data);
  const offered = tools ?? objectOf(request ?? body).tools;
  return Array.isArray(offered) ? [{ kind: "tools", tools: offered }] : [];
}

function read(found: FoundMessages | undefined): Turn[] {
  if (!found) return [];
  if (Array.isArray(found.source)) return readItems(found.items, found.path);
  const turns: Turn[] = [];
  atPath(found.path, () => dialectOf(objectOf(found.source))!.read(objectOf(found.source), turns));
  return turns;
}

function isModelTurn(turn: Turn): turn is ModelTurn {
  return turn.kind === "model";
}

/** Appends the reply's turns to the request's. The reply may repeat the request's last messages, or all of them. */
function joinTurns(requestTurns: Turn[], replyTurns: Turn[]): Turn[] {
  const [before, after] = [requestTurns.filter(isModelTurn), replyTurns.filter(isModelTurn)];
  if (!after.length) return requestTurns;
  const isWhole = replyTurns[0]!.kind === "user" || replyTurns[0]!.kind === "system";
  if (isWhole && after.length >= before.length) return replyTurns;
  const repeats =
    after.length <= before.length &&
    before.slice(-after.length).every((turn, k) => replyKey(turn) === replyKey(after[k]!));
  if (!repeats || requestTurns.at(-1)?.kind !== replyTurns.at(-1)?.kind) return requestTurns.concat(replyTurns);
  const { tokens, model, isCutOff } = after.at(-1)!;
  if (isCutOff) before.at(-1)!.isCutOff = true;
  if (tokens) Object.assign(before.at(-1)!, { tokens, model });
  return requestTurns;
}

function refuseUnreadCalls(data: Json, parts: (FoundMessages | undefined)[], idsRead: () => unknown[]): void {
  let ids: Set<unknown> | undefined;
  const isRead = (id: Json | undefined): boolean => {
    ids ??= new Set(idsRead());
    return Boolean(id) && ids.has(id);
  };
  const unread = findUnreadCall(data, new Set(parts.map((part) => part?.source)), isRead);
  if (unread)
    throw new FieldError(
      unread,
      "is a tool call outside the conversation, and would be missed. Add it to the messages.",
    );
}

export function successOf(value: Json | undefined): boolean | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "boolean" || value === 0 || value === 1) return Boolean(value);
  throw wrongValue(["success"], value, "true or false");
}
