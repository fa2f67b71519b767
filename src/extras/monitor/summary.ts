import { counted, listed, showName, showNumber } from "../../core/display.js";
import { levelSentence, looksWorse } from "./levels.js";
import { type DriftEvent, type Level, MONITOR_VERSION, type MonitorSummary, type SignalName } from "./schema.js";

/** With fewer baseline runs than this, a fall from 90% to 60% that is there from the first run is usually missed. */
export const RECOMMENDED_BASELINE_RUNS = 20;

type Figures = Omit<MonitorSummary, "kind" | "schema_version" | "status" | "passed" | "summary" | "undecided">;

export interface SummaryContext {
  /** This counts the alarms that this command raised, even those that have closed again. */
  alarms: number;
  baselineRuns: number;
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
  const isAlarmed = ({ signal }: Level): boolean => drifting.some((event) => event.signal === signal);
  const undecided = figures.levels.filter((level) => looksWorse(level) && !isAlarmed(level));
  const shown = figures.levels.filter((level) => level.signal === "pass_rate" || undecided.includes(level));
  const sentences = [
    drifting.length
      ? `Drifting: ${listed(drifting.map(subjectOf), 8)}.`
      : status === "fail" && "A drift came and went.",
    status === "pass" && !undecided.length && allClear(context),
    problem,
    undecided.length && `Cannot tell drift from chance in ${undecided.map(({ signal }) => signal).join(", ")}.`,
    ...shown.map(levelSentence),
    adviceOn(undecided),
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
    undecided: undecided.map(({ signal }) => signal),
  };
}

function allClear({ baselineRuns }: SummaryContext): string {
  return baselineRuns < RECOMMENDED_BASELINE_RUNS
    ? `No drift was seen, but ${counted(baselineRuns, "baseline run")} can miss one that was there from the start.`
    : "No drift.";
}

function adviceOn(undecided: readonly Level[]): string | undefined {
  const small = undecided.find(({ baseline }) => baseline!.runs < RECOMMENDED_BASELINE_RUNS);
  if (!small) return undefined;
  const advice = `To settle it, record a baseline with --runs ${RECOMMENDED_BASELINE_RUNS} or more, and add --reset once.`;
  return small.learned
    ? `${advice} Until then, a further drift is measured from the first ${counted(small.learned.runs, "run")} of production too.`
    : advice;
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
