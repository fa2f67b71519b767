import { Stopwatch } from "../../process/timers.js";

/** Comments and pings keep a connection open while the model says nothing. */
const KEEP_ALIVE = /^(?::.*|event: ?(?:ping|keep_?alive)|data: ?\{ ?"type": ?"(?:ping|keep_?alive)".*)$/gm;
const LONGEST_KEEP_ALIVE = 1000;

/** The times for which an upstream said nothing, in milliseconds. */
export interface Waits {
  /** Before its first piece, or 0 if none came. */
  first: number;
  /** The longest between two pieces. */
  longest: number;
  /** From its last piece, or else from the request, to the end of the exchange. */
  last: number;
}

/** Times the pieces of one answer, from the moment that it is asked for. */
export class WaitMeter {
  private readonly stopwatch = new Stopwatch();
  private first?: number;
  private longest = 0;
  private lastPiece = 0;

  hear(chunk: Buffer): void {
    if (chunk.length <= LONGEST_KEEP_ALIVE && !chunk.toString().replace(KEEP_ALIVE, "").trim()) return;
    const { elapsedMs } = this.stopwatch;
    if (this.first === undefined) this.first = elapsedMs;
    else this.longest = Math.max(this.longest, elapsedMs - this.lastPiece);
    this.lastPiece = elapsedMs;
  }

  stop(): Waits {
    this.stopwatch.stop();
    return { first: this.first ?? 0, longest: this.longest, last: this.stopwatch.elapsedMs - this.lastPiece };
  }
}
