import { sameValue } from "../core/canonical.js";
import { isHandleKey } from "./identifiers.js";
import { learnRenames } from "./learn-renames.js";
import type { Run } from "./run.js";

/** These writes choose or change something that exists, so an id in their result is not newly generated. */
const MAKES_NOTHING = /^(?:resolve|assign|reassign|set|change|update|modify|link|move)$/;

/**
 * Remembers which baseline step first made each call successfully, which first made it a second time, and so on. A
 * later run's calls are compared with those steps to learn its renamed ids.
 */
export class Precedents {
  private readonly runs: Run[] = [];
  private readonly steps: Int32Array;
  /** Entries are numbered from 1. `first` gives the first entry of each call, and `next` the entry after each entry. */
  private readonly first: Int32Array;
  private readonly next: Int32Array;
  private readonly lastMet: Int32Array;
  private current?: Run;

  constructor(
    capacity: number,
    private readonly baseline: readonly Run[],
  ) {
    this.steps = new Int32Array(capacity + 1);
    this.first = new Int32Array(capacity);
    this.next = new Int32Array(capacity + 1);
    this.lastMet = new Int32Array(capacity);
  }

  /**
   * Learns renamed ids from the earlier step that made the same call. If there is none, a baseline step is remembered.
   */
  learnFrom(run: Run, i: number, isBaseline: boolean): void {
    if (run !== this.current) this.lastMet.fill(0);
    this.current = run;
    const call = run.call[i]!;
    const previous = this.lastMet[call]!;
    let precedent = previous ? this.next[previous]! : this.first[call]!;
    if (precedent) {
      const earlier = this.runs[precedent - 1]!;
      const step = this.steps[precedent]!;
      if (!sameValue(earlier.steps[step]!.output_payload, run.steps[i]!.output_payload))
        learnRenames(earlier, step, run, i, (id) => isBaseline || this.mayBeFresh(id, earlier, step));
    } else {
      if (!isBaseline) return;
      precedent = this.runs.push(run);
      this.steps[precedent] = i;
      if (previous) this.next[previous] = precedent;
      else this.first[call] = precedent;
    }
    this.lastMet[call] = precedent;
  }

  /**
   * Tells whether an id may be generated anew in each run. An id that a read returns, such as a payee's account, names
   * something that already exists, so another id there is a real change. Several baseline runs show which ids vary.
   * With only one, the kind of call decides.
   */
  private mayBeFresh(id: string, earlier: Run, step: number): boolean {
    if (this.baseline.some(({ renames }) => renames.replaces(id))) return true;
    if (this.baseline.some((run) => run !== earlier && run.origins().has(id))) return false;
    const { isWrite, check, word = "" } = earlier.access(step);
    const keys = earlier
      .origins()
      .get(id)!
      .uses.map(({ key }) => key);
    if (keys.some((key) => isHandleKey(key) || (check && /token|code/i.test(key)))) return true;
    return (isWrite || word === "generate") && !MAKES_NOTHING.test(word);
  }
}
