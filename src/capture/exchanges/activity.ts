import { now } from "../process/timers.js";
import type { Journal } from "./journal.js";

/** Tells whether an agent that lives on after its reply is still at work. All times are in milliseconds since 1970. */
export class Activity {
  /** This many requests are open that only listen for a server's events. They are not work. */
  listening = 0;
  private open = 0;
  private lastStart = 0;
  private lastEnd = 0;

  constructor(private readonly journal: Journal) {}

  /** An HTTP request is written to the journal only after its reply, so its handler reports it here. */
  async during(work: () => Promise<void>): Promise<void> {
    this.open++;
    this.lastStart = now();
    try {
      await work();
    } finally {
      this.open--;
      this.lastEnd = now();
    }
  }

  async whileListening(work: () => Promise<void>): Promise<void> {
    this.listening++;
    await work().finally(() => this.listening--);
  }

  /** `end` is the present time while a request is unanswered. Both times are 0 before the first request. */
  get latest(): { start: number; end: number } {
    let [start, end] = [this.lastStart, this.open ? now() : this.lastEnd];
    for (const exchange of this.journal.exchanges) {
      if (exchange.kind === "http" || exchange.optional) continue;
      start = Math.max(start, exchange.start);
      end = Math.max(end, exchange.outcome === undefined ? now() : exchange.end);
    }
    return { start, end };
  }
}
