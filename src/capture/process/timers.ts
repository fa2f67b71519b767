// These timers count only the time in which this process can do I/O. After long work has blocked the event loop, Node
// fires the timers that are due before it reads what came meanwhile. A plain timer would then time out an agent that
// had finished, or that was waiting for our own proxy.
import { once } from "node:events";

const TICK_MS = 50;
/** A longer time between two ticks means that the event loop was blocked. */
const LONGEST_TURN_MS = 4 * TICK_MS;

/**
 * Measures time, leaving out most of any period in which the event loop was blocked. It does not keep the program
 * alive.
 */
export class Stopwatch {
  private counted = 0;
  private lastTick = performance.now();
  private isPaused = false;
  private readonly ticker: NodeJS.Timeout;

  constructor(onTick?: (elapsedMs: number) => void) {
    this.ticker = setInterval(() => {
      this.tick();
      onTick?.(this.counted);
    }, TICK_MS).unref();
  }

  get elapsedMs(): number {
    return this.counted + (this.isPaused ? 0 : Math.min(performance.now() - this.lastTick, LONGEST_TURN_MS));
  }

  async pausedFor<T>(work: () => Promise<T>): Promise<T> {
    this.tick();
    this.isPaused = true;
    try {
      return await work();
    } finally {
      this.tick();
      this.isPaused = false;
    }
  }

  stop(): void {
    clearInterval(this.ticker);
  }

  private tick(): void {
    this.counted = this.elapsedMs;
    this.lastTick = performance.now();
  }
}

/** Calls `onEnd` after `ms` on a stopwatch. It waits one more tick, so that pending input is read first. */
export function startTimer(ms: number, onEnd: () => void): Stopwatch {
  let isDue = false;
  const stopwatch = new Stopwatch((elapsedMs) => {
    if (isDue) {
      stopwatch.stop();
      onEnd();
    }
    isDue = elapsedMs >= ms;
  });
  return stopwatch;
}

/** Does `work` with a signal that aborts after `ms` on a stopwatch. */
export async function withTimeLimit<T>(ms: number, work: (timeout: AbortSignal) => Promise<T>): Promise<T> {
  const timeout = new AbortController();
  const timer = startTimer(ms, () => timeout.abort());
  try {
    return await work(timeout.signal);
  } finally {
    timer.stop();
  }
}

/** Resolves to whether the event came in time. The wait does not keep the program alive. */
export function waitFor(event: Promise<unknown>, mostMs: number): Promise<boolean> {
  return withTimeLimit(mostMs, (timeout) =>
    Promise.race([event.then(() => true), once(timeout, "abort").then(() => false)]),
  );
}

/** Returns the milliseconds since 1970, with fractions, from a clock that never goes back. */
export function now(): number {
  return performance.timeOrigin + performance.now();
}
