// One run, in the form that each tool reads.
import { trace } from "../traces.mjs";

/** For runs that record tokens but no cost: the Python AgentDiff and agentrial judge only dollars. */
const DOLLARS_A_TOKEN = 3e-6;

/** The canonical trace, for agentdiff, the Python AgentDiff and our stand-in agent for agentrial. */
export function toTrace({ calls, success, tokens, cost_usd, latency_ms }) {
  const dollars = cost_usd ?? (tokens && tokens * DOLLARS_A_TOKEN);
  return trace(calls, {
    ...(dollars && { total_tokens: { estimated_cost_usd: dollars, ...(tokens && { total_tokens: tokens }) } }),
    ...(latency_ms && { total_latency_ms: latency_ms }),
    ...(typeof success === "boolean" && { success }),
  });
}

/** Forkline's artifact. It leaves out the random id and the duration of a call, which would make any two runs differ. */
export function toArtifact({ calls }) {
  const ts = "2000-01-01T00:00:00+00:00";
  const events = calls.map(({ name, args, result, error }, i) => ({
    event_id: i,
    run_id: "bench",
    ts,
    type: "tool_call",
    payload: { tool_name: name, request: args, [error ? "error" : "response"]: { result } },
  }));
  return { schema_version: "1.0", run_id: "bench", entrypoint: "agent.py", started_at: ts, events };
}

/** OpenAI chat messages, for agentevals. */
export function toMessages({ calls }) {
  return calls.flatMap(({ name, args, result }, i) => [
    {
      role: "assistant",
      content: "",
      tool_calls: [{ id: `call-${i}`, type: "function", function: { name, arguments: JSON.stringify(args) } }],
    },
    { role: "tool", tool_call_id: `call-${i}`, content: typeof result === "string" ? result : JSON.stringify(result) },
  ]);
}
