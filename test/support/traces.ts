import { compare, parseTrace } from "../../src/index.js";

export const call = (name, args = {}, result = "ok", extra = {}) => ({ name, args, result, extra });
export const failing = (name, args = {}, result = "no") => call(name, args, result, { status: "error" });

/** A canonical trace of tool calls, as it would be stored. */
export function stored(calls, extra = {}) {
  const steps = calls.map(({ name, args, result, extra }, i) => ({
    step_id: `s${i}`,
    step_index: i,
    step_type: "tool_call",
    name,
    input_payload: args,
    output_payload: { result },
    ...extra,
  }));
  return { trace_id: "t", agent_name: "agent", task_input: {}, steps, ...extra };
}

export const trace = (calls, extra = {}) => parseTrace(stored(calls, extra));

/** OpenAI chat messages. Each turn is the calls that the model makes at once, or `{ say, calls }`. */
export function chat(turns, answer = "Done.") {
  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  const messages = turns.flatMap((turn, t) => {
    const { say = null, calls } = Array.isArray(turn) ? { calls: turn } : turn;
    const tool_calls = calls.map(({ name, args }, i) => ({
      id: `c${t}_${i}`,
      type: "function",
      function: { name, arguments: text(args) },
    }));
    const results = calls.map(({ result }, i) => ({ role: "tool", tool_call_id: `c${t}_${i}`, content: text(result) }));
    return [{ role: "assistant", content: say, tool_calls }, ...results];
  });
  return [{ role: "user", content: "Help me." }, ...messages, { role: "assistant", content: answer }];
}

/** A five-step story in which each id comes from an earlier result. */
export const booking = (nights = 2) => [
  call("find_guest", { email: "kim@example.com" }, { guest: "G-310" }),
  call("find_room", { guest: "G-310" }, { rooms: ["R-12b"] }),
  call("read_terms", { topic: "stays" }, "pay on arrival"),
  call("book", { room: "R-12b", nights }),
  call("confirm", { by: "mail" }),
];

export const compareSteps = (before, after, settings = {}) => compare(trace(before), trace(after), settings);
export const codes = (findings) => findings.map((finding) => finding.code);
export const findings = (report) => [...report.violations, ...report.warnings];
export const statuses = (report) => report.step_diffs.map((step) => step.diff_status);
