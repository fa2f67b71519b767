import { sameValue } from "../model/canonical.js";
import { learnRenames } from "./learn-renames.js";
import type { Run } from "./run.js";

/** The first run to make each call successfully for the first time, the second time, and so on. */
export class Precedents {
  private readonly runs: Run[] = [];
  private readonly steps: Int32Array;
  /** Precedents are numbered from 1. These give a call's first, and the one after each. */
  private readonly first: Int32Array;
  private readonly next: Int32Array;
  private readonly lastMet: Int32Array;
  private current?: Run;

  constructor(capacity: number) {
    this.steps = new Int32Array(capacity + 1);
    this.first = new Int32Array(capacity);
    this.next = new Int32Array(capacity + 1);
    this.lastMet = new Int32Array(capacity);
  }

  /** Learns renamed ids from the precedent that a step has in an earlier run. With none, it may become one. */
  learnFrom(run: Run, i: number, mayBecomeOne: boolean): void {
    if (run !== this.current) this.lastMet.fill(0);
    this.current = run;
    const call = run.call[i]!;
    const previous = this.lastMet[call]!;
    let precedent = previous ? this.next[previous]! : this.first[call]!;
    if (precedent) {
      const earlier = this.runs[precedent - 1]!;
      const step = this.steps[precedent]!;
      if (!sameValue(earlier.steps[step]!.output_payload, run.steps[i]!.output_payload))
        learnRenames(earlier, step, run, i);
    } else {
      if (!mayBecomeOne) return;
      precedent = this.runs.push(run);
      this.steps[precedent] = i;
      if (previous) this.next[previous] = precedent;
      else this.first[call] = precedent;
    }
    this.lastMet[call] = precedent;
  }
}
