import { sameValue } from "../core/canonical.js";
import { isHandleKey } from "./identifiers.js";
import { learnRenames } from "./learn-renames.js";
import type { Run } from "./run.js";

/** These writes choose or change something that exists, so an id in their result is not a new one. */
const MAKES_NOTHING = /^(?:resolve|assign|reassign|set|change|update|modify|link|move)$/;

/** The first run to make each call successfully for the first time, the second time, and so on. */
export class Precedents {
  private readonly runs: Run[] = [];
  private readonly steps: Int32Array;
  /** Precedents are numbered from 1. These give a call's first, and the one after each. */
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

  /** Learns renamed ids from the precedent that a step has in an earlier run. With none, it may become one. */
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
   * A value that a read returns, such as a payee's account, names something that already exists, and another value names
   * something else. Several baseline runs show which values are made anew. With one, only the call can tell.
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
