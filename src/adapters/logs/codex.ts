import type { JsonObject } from "../../core/json.js";
import type { TokenUsage } from "../../core/schemas/trace.js";
import { addUsage } from "../../core/usage.js";
import type { BuiltInAdapter } from "../adapter.js";
import { atPath, eachOf, objectOf, requireObject, someOfFirstItems, textOf, textOrEmpty } from "../fields.js";
import { traceFromTurns } from "../messages/conversation.js";
import { readResponsesItem } from "../messages/dialects/openai-responses.js";
import type { ModelTurn, Turn } from "../messages/turns.js";
import { tokensFrom, tokensOf } from "../usage.js";

/** Codex adds these messages itself, but gives them the user's role. */
const INJECTED = /^\s*(?:<(?:environment_context|user_instructions|skill|turn_aborted)\b|# AGENTS\.md instructions)/;

export const codex: BuiltInAdapter = {
  name: "codex",
  description: "Codex session logs",
  detect: (data) =>
    someOfFirstItems(
      data,
      ({ type, payload }) => Boolean(payload) && (type === "session_meta" || type === "response_item"),
    ),
  read(data) {
    const sessions = [new Session()];
    eachOf(data, [], (item) => {
      const { type, payload } = requireObject(item);
      const fields = objectOf(payload);
      if (type === "session_meta" && sessions.at(-1)!.turns.length && fields.id !== sessions.at(-1)!.id)
        sessions.push(new Session());
      atPath(["payload"], () => sessions.at(-1)!.read(textOrEmpty(type), fields));
    });
    return sessions.map(({ turns, id }) => traceFromTurns(turns, { format: "codex", id }));
  },
};

class Session {
  id?: string;
  turns: Turn[] = [];
  private model?: string;
  private lastReply?: ModelTurn;
  private total: TokenUsage = {};
  /** The index of the first turn that no token count has covered yet. */
  private firstUncounted = 0;

  read(type: string, payload: JsonObject): void {
    if (type === "session_meta") this.id ??= textOf(payload.id);
    else if (type === "turn_context") this.model = textOf(payload.model);
    else if (type === "event_msg" && payload.type === "token_count") this.readTokenCount(objectOf(payload.info));
    else if (type === "response_item") {
      readResponsesItem(payload, this.turns);
      const last = this.turns.at(-1);
      if (last?.kind === "model") last.model ??= this.model;
      if (last?.kind === "user" && INJECTED.test(last.text)) last.kind = "system";
      if (last?.kind === "user") this.firstUncounted = this.turns.length;
    }
  }

  /** Reads a token count. Counts are cumulative and often written twice, and each new one ends one model call. */
  private readTokenCount({ total_token_usage, last_token_usage }: JsonObject): void {
    const [before, now] = [this.total, tokensOf(total_token_usage)];
    // A call whose count is missing has still ended once its tools have answered.
    if (!now && this.turns.at(-1)?.kind === "result") this.firstUncounted = this.turns.length;
    if (!now || now.total_tokens === before.total_tokens) return;
    const pending = this.turns.slice(this.firstUncounted);
    const [reply, ...pieces] = pending.filter((turn): turn is ModelTurn => turn.kind === "model");
    // A count with no reply of its own, as after a compaction, goes to the reply before it.
    const countedReply = reply ?? this.lastReply;
    this.firstUncounted = reply ? this.firstUncounted : this.turns.length;
    if (!countedReply) return;
    const rise = (key: keyof TokenUsage): number => Math.max(0, (now[key] ?? 0) - (before[key] ?? 0));
    const used = rise("total_tokens")
      ? tokensFrom({ input: rise("prompt_tokens"), output: rise("completion_tokens"), cached: rise("cached_tokens") })
      : tokensOf(last_token_usage);
    countedReply.tokens = addUsage(countedReply.tokens ?? {}, used ?? {});
    [this.total, this.lastReply] = [now, countedReply];
    if (!reply) return;
    reply.isPiece = false;
    // Codex starts a tool while the reply is still streaming, so a result can stand between its pieces.
    for (const piece of pieces) {
      reply.text += piece.text;
      reply.isCutOff = piece.isCutOff;
      reply.calls.push(...piece.calls);
    }
    this.turns.length = this.firstUncounted;
    for (const turn of pending) if (turn.kind !== "model" || turn === reply) this.turns.push(turn);
    this.firstUncounted = this.turns.length;
  }
}
