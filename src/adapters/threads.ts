import { ensure } from "../core/collections.js";
import type { ModelTurn, Turn } from "./messages/turns.js";

/**
 * Finds the run that a model call or a tool call continues, in a log that has each call by itself and interleaves
 * several runs. A shared session id proves nothing, since programs often give every trial the same one.
 */
export class Threads<Run> {
  /** The runs, indexed by their last reply and its calls. An entry is stale once its run has replied again. */
  private readonly waiting = new Map<string, { run: Run; reply: ModelTurn }[]>();
  private readonly lastReplies = new Map<Run, ModelTurn>();

  addReply(run: Run, reply: ModelTurn): void {
    this.lastReplies.set(run, reply);
    const callKeys = reply.calls.flatMap(({ id, name }) => [`id ${id}`, `name ${name}`]);
    for (const key of [replyKey(reply), ...callKeys]) ensure(this.waiting, key, () => []).push({ run, reply });
  }

  /** Finds the run whose last reply `request` repeats. A request with no reply in it is matched by its first result. */
  runContinuedBy(request: readonly Turn[]): Run | undefined {
    const last = request.findLast((turn) => turn.kind === "model");
    if (last) return this.find(replyKey(last));
    const result = request.find((turn) => turn.kind === "result");
    return result && this.runAwaiting(result.callId, result.name);
  }

  runAwaiting(callId: string | undefined, tool: string | undefined): Run | undefined {
    return (callId && this.find(`id ${callId}`)) || this.find(`name ${tool}`);
  }

  private find(key: string): Run | undefined {
    const entries = this.waiting.get(key) ?? [];
    while (entries.length && this.lastReplies.get(entries.at(-1)!.run) !== entries.at(-1)!.reply) entries.pop();
    return entries.at(-1)?.run;
  }
}

/** Returns a key that identifies a reply, in whichever dialect a later request repeats it. */
export function replyKey({ text, calls }: ModelTurn): string {
  return calls.length ? `calls ${calls.map(({ id, name }) => `${id} ${name}`)}` : `text ${text}`;
}
