import { isObject, type JsonObject } from "../../model/json.js";
import type { AgentTrace } from "../../model/trace.js";
import type { BuiltInAdapter } from "../adapter.js";
import { amountOf, eachOf, needObject, needText, objectOf, textOf, wordOf } from "../fields.js";
import { successOf } from "../messages/adapters.js";
import { StepList, settle } from "../step-list.js";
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
  read: (data) => [readOutput(needObject(data))],
};

/** Every step stays one step, so that an expectation's `step_index` means what it did there. */
function readOutput({ output, steps, metadata, success, error }: JsonObject): AgentTrace {
  const list = new StepList();
  eachOf(steps, ["steps"], (item) => {
    const { step_type, name, parameters, output: content, duration_ms, tokens } = needObject(item);
    const context = { duration: amountOf(duration_ms, "duration_ms") };
    const kind = wordOf(step_type).toLowerCase();
    if (kind === "tool_call") {
      const request = { id: undefined, name: needText(name, "name"), arguments: parameters };
      list.addToolCall({ ...request, outcome: { content: content ?? undefined, failed: false } }, undefined, context);
    } else if (kind === "llm_call") {
      const usage = tokensFrom({ input: undefined, output: undefined, total: tokens });
      const step = list.addModelCall({ ...context, text: textOf(content) ?? "", tokens: usage });
      if (name) step.metadata!.name = name;
    } else {
      const step = list.addRouting(needText(name, "name"), undefined, context);
      settle(step, { content: content ?? undefined, failed: false });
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
