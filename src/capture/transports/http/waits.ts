import { Stopwatch } from "../../process/timers.js";

/** Comments and pings keep a connection open while the model says nothing. */
const KEEP_ALIVE = /^(?::.*|event: ?(?:ping|keep_?alive)|data: ?\{ ?"type": ?"(?:ping|keep_?alive)".*)$/gm;
const LONGEST_KEEP_ALIVE = 1000;

/** Holds the periods in which an upstream sent nothing, in milliseconds. */
export interface Waits {
  /** This is the wait for the first chunk, or 0 if none came. */
  first: number;
  /** This is the longest wait between two chunks. */
  longest: number;
  /** This is the time from the last chunk to the end of the exchange. With no chunk, it counts from the request. */
  last: number;
}

/** Times the chunks of one answer, starting when the meter is made. Keep-alive chunks do not count. */
export class WaitMeter {
  private readonly stopwatch = new Stopwatch();
  private first?: number;
  private longest = 0;
  private lastChunkAt = 0;

  noteChunk(chunk: Buffer): void {
    if (chunk.length <= LONGEST_KEEP_ALIVE && !chunk.toString().replace(KEEP_ALIVE, "").trim()) return;
    const { elapsedMs } = this.stopwatch;
    if (this.first === undefined) this.first = elapsedMs;
    else this.longest = Math.max(this.longest, elapsedMs - this.lastChunkAt);
    this.lastChunkAt = elapsedMs;
  }

  stop(): Waits {
    this.stopwatch.stop();
    return { first: this.first ?? 0, longest: this.longest, last: this.stopwatch.elapsedMs - this.lastChunkAt };
  }
}
