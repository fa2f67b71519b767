import { UNPAIRED } from "./align/align.js";

/** Holds unpaired steps in one first-in, first-out queue for each key. */
export class Queues {
  private readonly heads = new Map<unknown, number>();
  private readonly next: Int32Array;

  /** `keys` holds a key for every step of the run. */
  constructor(steps: readonly number[], keys: ArrayLike<unknown>) {
    this.next = new Int32Array(keys.length);
    for (let k = steps.length - 1; k >= 0; k--) {
      const step = steps[k]!;
      this.next[step] = this.heads.get(keys[step]) ?? UNPAIRED;
      this.heads.set(keys[step], step);
    }
  }

  /** Removes and returns the earliest step with `key`, or `UNPAIRED`. */
  take(key: unknown): number {
    const step = this.heads.get(key) ?? UNPAIRED;
    if (step !== UNPAIRED) this.heads.set(key, this.next[step]!);
    return step;
  }
}
