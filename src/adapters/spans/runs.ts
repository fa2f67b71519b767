import { groupBy } from "../../core/collections.js";
import type { Turn } from "../messages/turns.js";
import { Threads } from "../threads.js";
import { type Action, actionsOf } from "./actions.js";
import { historyOf } from "./content.js";
import type { Span } from "./span.js";
import { nodesOf, type SpanNode } from "./tree.js";

export interface SpanRun {
  id: string | undefined;
  nodes: SpanNode[];
  actions: Action[];
  /** The messages that the run's first model call was given. */
  firstMessages: Turn[];
  session: string | undefined;
}

/**
 * Groups spans into runs. Each trace with an action or a failed agent is a run, unless it continues an earlier trace,
 * in which case it joins that run.
 */
export function runsOf(spans: readonly Span[]): SpanRun[] {
  const traces = [...groupBy(spans, ({ traceId }) => traceId)].flatMap(([id, own]): SpanRun | [] => {
    const nodes = nodesOf(own);
    const actions = actionsOf(nodes);
    const first = actions.find((action) => action.kind === "model");
    const session = nodes.find(({ facts }) => facts.session)?.facts.session;
    return actions.length || errorOf(nodes) !== undefined
      ? { id, nodes, actions, session, firstMessages: first ? historyOf(first.node.facts) : [] }
      : [];
  });
  const startOf = ({ actions, nodes }: SpanRun): number => (actions[0]?.node ?? nodes[0]!).span.start!;
  traces.sort((a, b) => startOf(a) - startOf(b) || 0);

  const runs: SpanRun[] = [];
  const threads = new Threads<SpanRun>();
  const bySession = new Map<string | undefined, SpanRun>();
  for (const trace of traces) {
    const [first] = trace.actions;
    if (!first) {
      runs.push(trace);
      continue;
    }
    // Without a span around the whole run, each model call and each tool gets a trace of its own.
    const known =
      first.kind === "tool"
        ? threads.runAwaiting(first.callId, first.name)
        : threads.runContinuedBy(trace.firstMessages);
    const run = known ?? (isFragment(trace) ? bySession.get(trace.session) : undefined) ?? trace;
    const last = trace.actions.findLast((action) => action.kind === "model");
    if (last?.reply) threads.addReply(run, last.reply);
    if (last && trace.session !== undefined) bySession.set(trace.session, run);
    if (run === trace) runs.push(trace);
    else {
      for (const node of trace.nodes) run.nodes.push(node);
      for (const action of trace.actions) run.actions.push(action);
    }
  }
  return runs;
}

/** Returns the error of the outermost agent, which may be empty text, or undefined if the agent did not fail. */
export function errorOf(nodes: readonly SpanNode[]): string | undefined {
  return nodes.find(({ facts }) => facts.kind === "agent")?.facts.error;
}

/** Tells whether a trace is a single span with no messages. Only its session can show which run it belongs to. */
function isFragment({ nodes, firstMessages }: SpanRun): boolean {
  return nodes.length === 1 && !firstMessages.length;
}

export function taskOf(turns: readonly Turn[]): string | undefined {
  const first = turns.find(({ kind }) => kind === "user");
  return first && "text" in first ? first.text : undefined;
}
