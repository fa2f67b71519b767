import { digestOf } from "./bytes.js";
import type { RunMeasurements } from "./signals.js";

export interface MonitorBaseline {
  name: string;
  runs: RunMeasurements[];
  digest: string;
}

export function baselineOf(name: string, runs: RunMeasurements[]): MonitorBaseline {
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
