import type { Json, JsonObject } from "../../core/json.js";
import type { BuiltInAdapter } from "../adapter.js";
import {
  eachOf,
  FieldError,
  idOf,
  listOf,
  objectOf,
  requireObject,
  requireText,
  textOf,
  textOrEmpty,
  wrongValue,
} from "../fields.js";
import { endsAtLimit } from "../length-limit.js";
import { traceFromTurns } from "../messages/conversation.js";
import { argumentsIn, type Turn } from "../messages/turns.js";
import type { ToolRequest } from "../step-list.js";
import { namespaceIn } from "../tool-facts.js";
import { tokensFrom, tokensOf } from "../usage.js";
import { contentText } from "../values.js";

const MAX_SUBAGENT_DEPTH = 20;

export const atif: BuiltInAdapter = {
  name: "atif",
  description: "Agent Trajectory Interchange Format 1.x",
  detect: (data) => /^ATIF-/i.test(textOf(objectOf(data).schema_version) ?? ""),
  read(data) {
    const trajectory = requireObject(data);
    if (!/^ATIF-v?1\b/i.test(textOrEmpty(trajectory.schema_version)))
      throw wrongValue(["schema_version"], trajectory.schema_version, "ATIF-v1.x");
    const turns: Turn[] = [];
    readTrajectory(trajectory, turns, 0);
    // These totals may cover sub-agents whose steps are in other files.
    const totals = objectOf(trajectory.final_metrics);
    const tokens = tokensFrom({
      input: totals.total_prompt_tokens,
      output: totals.total_completion_tokens,
      cached: totals.total_cached_tokens,
      cost: totals.total_cost_usd,
    });
    const [id, agent] = [textOf(trajectory.session_id), textOf(objectOf(trajectory.agent).name)];
    return [traceFromTurns(turns, { format: "atif", id, agent, tokens })];
  },
};

function readTrajectory(trajectory: JsonObject, turns: Turn[], depth: number): void {
  if (depth > MAX_SUBAGENT_DEPTH) throw new FieldError([], `nests sub-agents more than ${MAX_SUBAGENT_DEPTH} deep.`);
  const agent = objectOf(trajectory.agent);
  turns.push({ kind: "tools", tools: agent.tool_definitions });
  const subagents = new Map(listOf(trajectory.subagent_trajectories).map((sub) => [objectOf(sub).trajectory_id, sub]));
  const readSubagent = (id: Json | undefined): void => {
    const sub = subagents.get(id);
    if (subagents.delete(id)) readTrajectory(objectOf(sub), turns, depth + 1);
  };
  eachOf(trajectory.steps, ["steps"], (item) => {
    const step = requireObject(item);
    if (step.is_copied_context === true) return;
    const results = listOf(objectOf(step.observation).results).map(objectOf);
    const text = contentText(step.message);
    if (step.source === "user" || step.source === "system") turns.push({ kind: step.source, text });
    else if (step.source !== "agent") throw wrongValue(["source"], step.source, '"system", "user" or "agent"');
    else {
      turns.push({
        kind: "model",
        text,
        calls: callsOf(step, results),
        tokens: tokensOf(step.metrics),
        model: textOf(step.model_name ?? agent.model_name),
        agent: textOf(agent.name),
        isCutOff: endsAtLimit(step.extra),
        isScripted: step.llm_call_count === 0,
      });
    }
    for (const ref of results.flatMap((result) => listOf(result.subagent_trajectory_ref)))
      readSubagent(objectOf(ref).trajectory_id);
  });
  for (const id of [...subagents.keys()]) readSubagent(id);
}

/**
 * Pairs a step's calls with its results. Results often lack the call's id, and are then paired in order. If there are
 * fewer of them than calls, they go to the last calls.
 */
function callsOf(step: JsonObject, results: JsonObject[]): ToolRequest[] {
  const calls: ToolRequest[] = [];
  const byId = new Map(results.map((result) => [idOf(result.source_call_id), result]));
  const unnamed = results.filter((result) => !result.source_call_id);
  eachOf(step.tool_calls, ["tool_calls"], (item, i) => {
    const call = requireObject(item);
    const id = idOf(call.tool_call_id);
    const count = listOf(step.tool_calls).length;
    const result = (id && byId.get(id)) || unnamed[unnamed.length < count ? i - count + unnamed.length : i];
    const outcome = result && { content: result.content ?? "", failed: false };
    calls.push({
      id,
      name: requireText(call.function_name, "function_name"),
      namespace: namespaceIn(objectOf(call.extra)),
      arguments: argumentsIn(call, "arguments"),
      outcome,
    });
  });
  return calls;
}
