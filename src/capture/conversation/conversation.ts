import type { DialogueTurn } from "../../core/dialogue.js";
import { now, type Stopwatch } from "../process/timers.js";
import type { Player } from "../replay/player.js";
import type { Simulator } from "./simulator.js";

export interface HeldTurn extends DialogueTurn {
  /** The time is in milliseconds since 1970. It is unknown if the agent got all its turns at once. */
  start?: number;
}

/** Gives a driver the user's messages, first from the script and then from the simulator, and keeps the replies. */
export class Conversation {
  readonly turns: HeldTurn[] = [];

  constructor(
    private readonly script: readonly string[],
    private readonly simulator?: Simulator,
    private readonly player?: Player,
  ) {}

  /**
   * Yields each message once the one before has its reply and `afterReply` is done. A turn with no reply is the last.
   * The clock is paused between turns, so that a slow simulator is no time-out of the agent's.
   */
  async *messages(
    stop: AbortSignal,
    clock: Pick<Stopwatch, "pausedFor">,
    afterReply?: () => Promise<unknown>,
  ): AsyncGenerator<string> {
    while (!stop.aborted && this.turns.every(({ reply }) => reply !== undefined)) {
      // After a miss, a replay that stays offline has nothing more to show.
      if (this.player?.miss && !this.player.isLive) return;
      const scripted = this.script[this.turns.length];
      const user =
        scripted ??
        (await clock
          .pausedFor(() => this.simulatedMessage(stop))
          .catch((error) => (stop.aborted ? undefined : Promise.reject(error))));
      if (user === undefined) return;
      if (this.turns.length && afterReply) await clock.pausedFor(afterReply);
      this.turns.push({ user, ...(scripted === undefined && { simulated: true }), start: await nextMillisecond() });
      yield user;
    }
  }

  reply(text: string): void {
    this.turns.at(-1)!.reply = text;
  }

  /** Returns the whole script, for an agent that cannot say when it has replied. */
  sayAllAtOnce(): readonly string[] {
    for (const user of this.script) this.turns.push({ user });
    return this.script;
  }

  private async simulatedMessage(stop: AbortSignal): Promise<string | undefined> {
    const { simulator, player, turns } = this;
    if (!simulator || turns.length >= simulator.maxTurns) return undefined;
    if (!player || player.isLive) return simulator.nextMessage(turns, stop);
    const recorded = player.cassette.turns?.[turns.length];
    return recorded?.simulated ? player.textForThisRun(recorded.user) : undefined;
  }
}

/** A tracer may round a span's start down to a whole millisecond, which must not put it before the start of its turn. */
async function nextMillisecond(): Promise<number> {
  const start = Math.ceil(now());
  while (now() < start) await new Promise(setImmediate);
  return start;
}
