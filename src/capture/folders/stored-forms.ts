// Gives a run's trace and cassette the placeholders with which they are stored, and fills them in for a launch.

import { entriesOf, type Folders, hidden, isRoot } from "../../core/folders/folders.js";
import { splitPath } from "../../core/folders/paths.js";
import { Placeholders } from "../../core/folders/placeholders.js";
import { mapTexts, mapTraceTexts, type RewriteText } from "../../core/folders/texts.js";
import type { Json } from "../../core/json.js";
import { compilePattern } from "../../core/patterns.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import type { Agent, Cassette, Exchange, RecordedRequest } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import type { Launch } from "../../project/config/launch.js";
import { rewriteBody } from "../exchanges/rewrite-body.js";
import { wordsOf } from "../replay/references.js";
import { withWorkingTreeFirst } from "./own-folders.js";

const WORD_REFERENCE = /(?<=\[REDACTED\.word\.)\d+/g;

/**
 * The trace and the cassette must be redacted already. A checkout's run stands for the agent in the working tree, so
 * its trace names the working tree's folders first.
 */
export function withPlaceholders(
  run: { trace: AgentTrace; cassette: Cassette; redactor: Redactor },
  { workingTree }: Pick<Launch, "workingTree">,
  folders: Folders,
  { compare }: Settings,
): { trace: AgentTrace; cassette: Cassette } {
  const kept = (compare?.ignore_patterns ?? []).map((source) => compilePattern(source, "g"));
  const named = workingTree ? withWorkingTreeFirst(folders, workingTree) : folders;
  return {
    trace: storedTrace(run.trace, new Placeholders(named, kept), run.redactor),
    cassette: storedCassette(run.cassette, folders, kept),
  };
}

/** A trace names its folders in clear until it joins a baseline, since `expected` is applied to the real paths. */
function storedTrace(given: AgentTrace, placeholders: Placeholders, redactor: Redactor): AgentTrace {
  const trace = mapTraceTexts(given, placeholders.put);
  // An expectation may name a folder that holds one of those that were found.
  for (const name of placeholders.used)
    for (const [outer] of placeholders.folders[name]!.flatMap((path) => (splitPath(path) ? [splitPath(path)!] : [])))
      placeholders.used.add(outer);
  const folders = foldersIn(placeholders);
  return folders ? { ...trace, metadata: { ...trace.metadata, folders: redactor.payload(folders) } } : trace;
}

function storedCassette(cassette: Cassette, own: Folders, kept: readonly RegExp[]): Cassette {
  const [inRequests, inReplies] = [new Placeholders(own, kept), new Placeholders(own)];
  // A temporary file that a command line names is not made again in another machine's temporary folder.
  const { temp, ...lasting } = own;
  const inLaunch = new Placeholders(lasting);
  const exchanges = mapRequests(cassette.exchanges, inRequests.put).map((exchange) =>
    mapReply(exchange, inReplies.put, inReplies.mayBeIn),
  );
  const stored = {
    ...cassette,
    agent: mapAgent(cassette.agent, inLaunch.put),
    ...(cassette.input && { input: inLaunch.put(cassette.input) }),
    ...(cassette.turns && { turns: mapTexts(cassette.turns, inReplies.put) }),
    output: inReplies.put(cassette.output),
    exchanges,
  };
  const folders = foldersIn(inRequests, inReplies, inLaunch);
  return folders ? { ...stored, folders: hidden(folders) } : stored;
}

/** Lists the folders that were found, and any that is the root, whose paths stay as they are. */
function foldersIn(...all: Placeholders[]): Folders | undefined {
  const entries = entriesOf(all[0]!.folders).filter(
    ([name, [first]]) => isRoot(first!) || all.some(({ used }) => used.has(name)),
  );
  return entries.length ? Object.fromEntries(entries) : undefined;
}

/** A line for the shell is left alone, since another folder might need quotes. */
export function mapAgent(agent: Agent, rewrite: RewriteText): Agent {
  if ("function" in agent) return { function: rewrite(agent.function) };
  return "command" in agent && Array.isArray(agent.command) ? { command: agent.command.map(rewrite) } : agent;
}

export function mapRequest(request: RecordedRequest, rewrite: RewriteText, known?: Map<Json, Json>): RecordedRequest {
  return mapTexts(request as unknown as Json, rewrite, known) as unknown as RecordedRequest;
}

/** A reply may refer to a word of its request by number, so those numbers are kept right. */
export function mapRequests(exchanges: readonly Exchange[], rewrite: RewriteText): Exchange[] {
  const known = new Map<Json, Json>();
  return exchanges.map((exchange) => {
    const request = mapRequest(exchange.request, rewrite, known);
    if (request === exchange.request) return exchange;
    const renumber = (index: string): string =>
      String(wordsOf(request).indexOf(rewrite(wordsOf(exchange.request)[Number(index)] ?? ""))).replace("-1", index);
    const refersToWord = replyTextsOf(exchange).some((text) => text.includes("[REDACTED.word."));
    const renumbered = refersToWord
      ? mapMessages(exchange, (text) => text.replace(WORD_REFERENCE, renumber))
      : exchange;
    return { ...renumbered, request } as Exchange;
  });
}

/** Returns the text of a reply, or of each of its events. */
export function replyTextsOf(exchange: Exchange): string[] {
  if (exchange.kind !== "http") return exchange.kind !== "observed" && exchange.outcome ? [exchange.outcome] : [];
  const { body } = exchange.response;
  return typeof body === "string" ? [body] : Buffer.isBuffer(body) ? [] : body.events.map(({ data }) => data);
}

function mapMessages(exchange: Exchange, rewrite: RewriteText): Exchange {
  return mapReply(exchange, (text) => text, undefined, rewrite);
}

/** Headers stay as they are, since a `Location` is a path on the server. So do bytes, whose charset is unknown. */
function mapReply(
  exchange: Exchange,
  rewrite: RewriteText,
  mustJoin?: (text: string) => boolean,
  rewriteMessage = rewrite,
): Exchange {
  if (exchange.kind === "observed") return exchange;
  if (exchange.kind !== "http")
    return exchange.outcome ? { ...exchange, outcome: rewriteMessage(exchange.outcome) } : exchange;
  const { response } = exchange;
  if (Buffer.isBuffer(response.body)) return exchange;
  return {
    ...exchange,
    response: { ...response, body: rewriteBody(response.body, rewrite, rewriteMessage, mustJoin) },
  };
}
