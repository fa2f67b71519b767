import { printable } from "../../reporters/safe-text.js";
import type { DriftEvent, MonitorSummary } from "./schema.js";

/** Each event and the final summary take one line, in JSON too, so that a reader can follow the output as it comes. */
export function renderMonitorLines(items: readonly (DriftEvent | MonitorSummary)[], isJson: boolean): string[] {
  return items.map((item) => `${printable(isJson ? JSON.stringify(item) : lineOf(item))}\n`);
}

function lineOf(item: DriftEvent | MonitorSummary): string {
  if (item.kind === "agentdiff_monitor")
    return `${item.passed && item.undecided.length ? "INCONCLUSIVE" : item.status.toUpperCase()}: ${item.summary}`;
  if (item.kind === "agentdiff_recovery") return `RECOVERED at run ${item.run}: ${item.message}`;
  return `DRIFT at run ${item.run} (${item.detector}): ${item.message}`;
}
