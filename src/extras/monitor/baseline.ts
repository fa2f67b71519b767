import { digestOf } from "./bytes.js";
import type { RunMeasurements } from "./signals.js";

export interface MonitorBaseline {
  name: string;
  runs: RunMeasurements[];
  digest: string;
}

export function baselineOf(name: string, runs: RunMeasurements[]): MonitorBaseline {
  // The digest leaves out the cost of a run that has tokens. Otherwise a new price table would make this look like
  // another baseline.
  const facts = runs.map((run) => [
    run.success,
    run.tokens ?? run.cost,
    run.latency,
    run.errors,
    [...(run.tools ?? [])],
  ]);
  return { name, runs, digest: digestOf([JSON.stringify(facts)]) };
}
