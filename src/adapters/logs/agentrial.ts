import { isObject, type Json, type JsonObject } from "../../core/json.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import type { BuiltInAdapter } from "../adapter.js";
import { amountOf, eachOf, objectOf, requireObject, requireText, textOf, textOrEmpty } from "../fields.js";
import { successOf } from "../messages/adapters.js";
import { StepList, setOutcome } from "../step-list.js";
import { tokensFrom, tokensOf } from "../usage.js";

export const agentrial: BuiltInAdapter = {
  name: "agentrial",
  description: "The AgentOutput that an agentrial callable returns",
  detect: (data) =>
    isObject(data) &&
    "output" in data &&
    Array.isArray(data.steps) &&
    !("trace_id" in data || "agent_name" in data) &&
    data.steps.every((step) => "step_type" in objectOf(step) && !("step_id" in objectOf(step))),
  read: (data) => [readOutput(requireObject(data))],
};

/**
 * Each of agentrial's steps becomes one step, so that an expectation's `step_index` means what it does in agentrial.
 */
function readOutput({ output, steps, metadata, success, error }: JsonObject): AgentTrace {
  const list = new StepList();
  eachOf(steps, ["steps"], (item) => {
    const { step_type, name, parameters, output: content, duration_ms, tokens } = requireObject(item);
    const context = { duration: amountOf(duration_ms, "duration_ms") };
    const kind = textOrEmpty(step_type).toLowerCase();
    if (kind === "tool_call") {
      const request = { id: undefined, name: requireText(name, "name"), arguments: parameters };
      list.addToolCall({ ...request, outcome: { content: content ?? undefined, failed: false } }, undefined, context);
    } else if (kind === "llm_call") {
      const usage = tokensFrom({ input: undefined, output: undefined, total: tokens });
      const step = list.addModelCall({ ...context, text: textOf(content) ?? "", tokens: usage });
      if (name) step.metadata!.name = name;
    } else {
      const step = list.addRouting(requireText(name, "name"), undefined, context);
      setOutcome(step, { content: content ?? undefined, failed: false });
    }
  });
  const trace = list.toTrace({
    format: "agentrial",
    answer: output,
    success: successOf(success),
    tokens: tokensOf(metadata),
    duration: amountOf(objectOf(metadata).duration_ms, "duration_ms"),
  });
  return success === false && textOf(error) ? { ...trace, metadata: { failure: `reported: ${error}` } } : trace;
}

/** Tells whether `data` is the file that `agentrial run -o` writes. */
export function isAgentrialResults(data: Json): boolean {
  const { suite, results } = objectOf(data);
  return (
    isObject(suite) &&
    Array.isArray(results) &&
    results.length > 0 &&
    results.every((one) => "test_case" in objectOf(one))
  );
}

/** Returns the runs of each test case. The file records no arguments or results for their calls. */
export function readAgentrialResults(data: Json): [string, AgentTrace[]][] {
  const cases: [string, AgentTrace[]][] = [];
  eachOf(objectOf(data).results, ["results"], (item) => {
    const { test_case, trials } = requireObject(item);
    const name = requireText(objectOf(test_case).name, "test_case.name");
    const runs: AgentTrace[] = [];
    eachOf(trials, ["trials"], (trial) => {
      const { passed, failures, steps, cost, tokens, duration_ms } = requireObject(trial);
      const metadata = { total_tokens: tokens ?? null, cost: cost ?? null, duration_ms: duration_ms ?? null };
      const run = readOutput({ steps: steps ?? [], metadata, success: passed ?? null });
      const unmet = Array.isArray(failures) && failures.length > 0 && { metadata: { unmet: failures } };
      runs.push({ ...run, trace_id: `${name}-${runs.length}`, unrecorded: "tool_arguments", ...unmet });
    });
    cases.push([name, runs]);
  });
  return cases;
}
