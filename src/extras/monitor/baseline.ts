import { digestOf } from "./bytes.js";
import type { Measures } from "./signals.js";

export interface Baseline {
  name: string;
  runs: Measures[];
  digest: string;
}

export function baselineOf(name: string, runs: Measures[]): Baseline {
  // A cost is left out where there are tokens, since a new price table would make it another baseline.
  const facts = runs.map((run) => [
    run.success,
    run.tokens ?? run.cost,
    run.latency,
    run.errors,
    [...(run.tools ?? [])],
  ]);
  return { name, runs, digest: digestOf([JSON.stringify(facts)]) };
}
