import { sameValue } from "../core/canonical.js";
import { isHandleKey } from "./identifiers.js";
import { learnRenames } from "./learn-renames.js";
import type { Run } from "./run.js";

/** These writes choose or change something that exists, so an id in their result is not newly generated. */
const CREATES_NOTHING = /^(?:resolve|assign|reassign|set|change|update|modify|link|move)$/;

/**
 * Remembers which baseline step first made each call successfully, which first made it a second time, and so on. A
 * later run's calls are compared with those steps to learn its renamed ids.
 */
export class BaselineCalls {
  private readonly runs: Run[] = [];
  private readonly steps: Int32Array;
  /** Entries are numbered from 1. `first` gives the first entry of each call, and `next` the entry after each entry. */
  private readonly first: Int32Array;
  private readonly next: Int32Array;
  private readonly lastMatched: Int32Array;
  private current?: Run;

  constructor(
    capacity: number,
    private readonly baseline: readonly Run[],
  ) {
    this.steps = new Int32Array(capacity + 1);
    this.first = new Int32Array(capacity);
    this.next = new Int32Array(capacity + 1);
    this.lastMatched = new Int32Array(capacity);
  }

  /**
   * Learns renamed ids from the earlier step that made the same call. If there is none, a baseline step is remembered.
   */
  learnFrom(run: Run, i: number, isBaseline: boolean): void {
    if (run !== this.current) this.lastMatched.fill(0);
    this.current = run;
    const call = run.call[i]!;
    const previous = this.lastMatched[call]!;
    let entry = previous ? this.next[previous]! : this.first[call]!;
    if (entry) {
      const earlier = this.runs[entry - 1]!;
      const step = this.steps[entry]!;
      if (!sameValue(earlier.steps[step]!.output_payload, run.steps[i]!.output_payload))
        learnRenames(earlier, step, run, i, (id) => isBaseline || this.mayBeGenerated(id, earlier, step));
    } else {
      if (!isBaseline) return;
      entry = this.runs.push(run);
      this.steps[entry] = i;
      if (previous) this.next[previous] = entry;
      else this.first[call] = entry;
    }
    this.lastMatched[call] = entry;
  }

  /**
   * Tells whether an id may be generated anew in each run. An id that a read returns, such as a payee's account, names
   * something that already exists, so another id there is a real change. Several baseline runs show which ids vary.
   * With only one, the kind of call decides.
   */
  private mayBeGenerated(id: string, earlier: Run, step: number): boolean {
    if (this.baseline.some(({ renames }) => renames.replaces(id))) return true;
    if (this.baseline.some((run) => run !== earlier && run.origins().has(id))) return false;
    const { isWrite, check, word = "" } = earlier.access(step);
    const keys = earlier
      .origins()
      .get(id)!
      .uses.map(({ key }) => key);
    if (keys.some((key) => isHandleKey(key) || (check && /token|code/i.test(key)))) return true;
    return (isWrite || word === "generate") && !CREATES_NOTHING.test(word);
  }
}
