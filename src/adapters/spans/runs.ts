import { groupBy } from "../../core/collections.js";
import type { Turn } from "../messages/turns.js";
import { Threads } from "../threads.js";
import { type Act, actsOf } from "./acts.js";
import { historyOf } from "./content.js";
import type { Span } from "./span.js";
import { type Node, nodesOf } from "./tree.js";

export interface SpanRun {
  id: string | undefined;
  nodes: Node[];
  acts: Act[];
  /** The messages that the run's first model call was given. */
  opening: Turn[];
  session: string | undefined;
}

/**
 * Groups spans into runs. Each trace with an action or a failed agent is a run, unless it continues an earlier trace,
 * in which case it joins that run.
 */
export function runsOf(spans: readonly Span[]): SpanRun[] {
  const traces = [...groupBy(spans, ({ traceId }) => traceId)].flatMap(([id, own]): SpanRun | [] => {
    const nodes = nodesOf(own);
    const acts = actsOf(nodes);
    const first = acts.find((act) => act.kind === "model");
    const session = nodes.find(({ meaning }) => meaning.session)?.meaning.session;
    return acts.length || errorOf(nodes) !== undefined
      ? { id, nodes, acts, session, opening: first ? historyOf(first.node.meaning) : [] }
      : [];
  });
  const startOf = ({ acts, nodes }: SpanRun): number => (acts[0]?.node ?? nodes[0]!).span.start!;
  traces.sort((a, b) => startOf(a) - startOf(b) || 0);

  const runs: SpanRun[] = [];
  const threads = new Threads<SpanRun>();
  const bySession = new Map<string | undefined, SpanRun>();
  for (const trace of traces) {
    const [first] = trace.acts;
    if (!first) {
      runs.push(trace);
      continue;
    }
    // Without a span around the whole run, each model call and each tool gets a trace of its own.
    const known =
      first.kind === "tool" ? threads.awaiting(first.callId, first.name) : threads.carriedOnBy(trace.opening);
    const run = known ?? (isFragment(trace) ? bySession.get(trace.session) : undefined) ?? trace;
    const last = trace.acts.findLast((act) => act.kind === "model");
    if (last?.reply) threads.replied(run, last.reply);
    if (last && trace.session !== undefined) bySession.set(trace.session, run);
    if (run === trace) runs.push(trace);
    else {
      for (const node of trace.nodes) run.nodes.push(node);
      for (const act of trace.acts) run.acts.push(act);
    }
  }
  return runs;
}

/** Returns the error of the outermost agent, which may be empty text, or undefined if the agent did not fail. */
export function errorOf(nodes: readonly Node[]): string | undefined {
  return nodes.find(({ meaning }) => meaning.kind === "agent")?.meaning.error;
}

/** Tells whether a trace is a single span with no messages. Only its session can show which run it belongs to. */
function isFragment({ nodes, opening }: SpanRun): boolean {
  return nodes.length === 1 && !opening.length;
}

export function taskOf(turns: readonly Turn[]): string | undefined {
  const first = turns.find(({ kind }) => kind === "user");
  return first && "text" in first ? first.text : undefined;
}
