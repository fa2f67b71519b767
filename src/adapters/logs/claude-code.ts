import { isObject, type JsonObject } from "../../core/json.js";
import type { BuiltInAdapter } from "../adapter.js";
import { amountOf, atPath, eachOf, requireObject, someOfFirstItems, textOf } from "../fields.js";
import { traceFromTurns } from "../messages/conversation.js";
import { readAnthropicMessage } from "../messages/dialects/anthropic.js";
import type { ModelTurn, Turn } from "../messages/turns.js";
import type { RunFacts } from "../step-list.js";

/** A slash command and its output are logged as if the user had said them. */
const NOT_A_PROMPT = /^\s*<(?:command-|local-command-)/;

interface Session {
  facts: RunFacts;
  turns: Turn[];
  /** The replies by message id. Each block of a reply is logged on its own line, and results may come between them. */
  replies: Map<string, ModelTurn>;
  callIds: Set<string>;
}

export const claudeCode: BuiltInAdapter = {
  name: "claude_code",
  description: "Claude Code session logs and stream-json output",
  detect: (data) => someOfFirstItems(data, (line) => isMessage(line) && sessionOf(line) !== undefined),
  read(data) {
    const sessions: Session[] = [];
    const seen = new Set<string>();
    eachOf(data, [], (item) => {
      const line = requireObject(item);
      const id = sessionOf(line);
      if (line.type === "result" && sessions.length) readSummary(line, sessions.at(-1)!.facts);
      if (!isMessage(line)) return;
      // A resumed session has a new id, but its first line names a parent.
      const isNew = id !== sessions.at(-1)?.facts.id && !line.parentUuid;
      if (isNew || !sessions.length) {
        sessions.push({ facts: { format: "claude_code", id }, turns: [], replies: new Map(), callIds: new Set() });
        seen.clear();
      }
      const uuid = textOf(line.uuid);
      if (uuid && seen.size === seen.add(uuid).size) return;
      atPath(["message"], () => readLine(line, sessions.at(-1)!));
    });
    const withReplies = sessions.filter(({ replies }) => replies.size);
    return (withReplies.length ? withReplies : sessions).map(({ turns, facts }) => traceFromTurns(turns, facts));
  },
};

function isMessage({ type, message }: JsonObject): boolean {
  return (type === "user" || type === "assistant") && isObject(message);
}

function sessionOf(line: JsonObject): string | undefined {
  return textOf(line.sessionId ?? line.session_id);
}

function readLine(line: JsonObject, { turns, replies, callIds }: Session): void {
  const message = line.message as JsonObject;
  // Claude Code writes its own notices under this model's name.
  if (message.model === "<synthetic>") return;
  const read: Turn[] = [];
  readAnthropicMessage(message, read);
  for (const turn of read) {
    if (turn.kind === "user" && (line.isMeta || NOT_A_PROMPT.test(turn.text))) continue;
    const id = textOf(message.id) ?? `line ${turns.length}`;
    const earlier = turn.kind === "model" ? replies.get(id) : undefined;
    if (!earlier) turns.push(turn);
    if (turn.kind !== "model") continue;
    if (line.isSidechain || line.parent_tool_use_id)
      turn.agent = textOf(line.agentId ?? line.parent_tool_use_id) ?? "subagent";
    turn.calls = turn.calls.filter((call) => callIds.size < callIds.add(`${id} ${call.id}`).size);
    if (!earlier) replies.set(id, turn);
    else {
      earlier.text += turn.text;
      earlier.isCutOff ||= turn.isCutOff;
      earlier.calls.push(...turn.calls);
      // Earlier lines hold a placeholder for the output count.
      earlier.tokens = turn.tokens ?? earlier.tokens;
    }
  }
}

function readSummary({ total_cost_usd, duration_ms }: JsonObject, facts: RunFacts): void {
  facts.tokens = { estimated_cost_usd: amountOf(total_cost_usd, "total_cost_usd") };
  facts.duration = amountOf(duration_ms, "duration_ms");
}
