import { counted, listed, showName, showNumber } from "../../core/display.js";
import { type DriftEvent, MONITOR_VERSION, type MonitorSummary, type SignalName } from "./schema.js";

type Figures = Omit<MonitorSummary, "kind" | "schema_version" | "status" | "passed" | "summary">;

export interface SummaryContext {
  /** This counts the alarms that this command raised, even those that have closed again. */
  alarms: number;
  /** This is true if the sources hold runs that were counted earlier. */
  hasCountedRuns: boolean;
  isCutShort: boolean;
  lost: readonly SignalName[];
  /** This is true if too much of the newest input was unreadable, even if an earlier command read it. */
  wasUnreadable: boolean;
}

export function summaryOf(figures: Figures, context: SummaryContext): MonitorSummary {
  const { runs, new_runs, unreadable, ignored_traces, open_traces, undelivered, watched, missing, learned, drifting } =
    figures;
  const problem = problemOf(figures, context);
  const status = drifting.length || context.alarms ? "fail" : problem ? "error" : "pass";
  const sentences = [
    drifting.length
      ? `Drifting: ${listed(drifting.map(subjectOf), 8)}.`
      : status === "fail" && "A drift came and went.",
    status === "pass" && "No drift.",
    problem,
    `${counted(new_runs, "new run")}, ${showNumber(runs)} in all.`,
    watched.length && `Watched: ${watched.join(", ")}.`,
    missing.length && `Not in the runs, so not watched: ${missing.join(", ")}.`,
    learned.length && `Not in enough baseline runs, so taken as normal at the start: ${learned.join(", ")}.`,
    ignored_traces && `Left out, with no call in them: ${counted(ignored_traces, "trace")}.`,
    unreadable && `Skipped as unreadable: ${showNumber(unreadable)}.`,
    open_traces && `Waiting for a root span: ${counted(open_traces, "trace")}.`,
    undelivered && `Not yet sent to the webhook: ${counted(undelivered, "event")}.`,
  ];
  const summary = sentences.filter(Boolean).join(" ");
  return {
    kind: "agentdiff_monitor",
    schema_version: MONITOR_VERSION,
    status,
    passed: status === "pass",
    summary,
    ...figures,
  };
}

function problemOf(
  figures: Figures,
  { hasCountedRuns, isCutShort, lost, wasUnreadable }: SummaryContext,
): string | undefined {
  const { new_runs, unreadable, watched, undelivered } = figures;
  if (isCutShort) return "Stopped before the end of the input. Run it again to go on.";
  if (wasUnreadable)
    return unreadable
      ? "Too much of the input is unreadable."
      : "Too much of the last input was unreadable, and no run has come since. To accept that, add --reset once.";
  if (!new_runs && !hasCountedRuns) return "The input holds no usable run.";
  if (new_runs && !watched.length)
    return "The runs have nothing to watch: no success, cost, tokens, latency or tool call.";
  if (lost.length) return `The runs no longer record ${lost.join(", ")}. If that is meant, add --reset once.`;
  return undelivered ? "The webhook failed." : undefined;
}

function subjectOf({ signal, tool, direction, run }: DriftEvent): string {
  return `${tool === undefined ? signal : `tool ${showName(tool)}`} ${direction} (seen at run ${showNumber(run)})`;
}
