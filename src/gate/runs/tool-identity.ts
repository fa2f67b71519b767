// Settles which tool a call belongs to, and whether that tool only reads. The baseline alone decides this, so later
// runs change nothing.

import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { Masking } from "../../engine/masking.js";
import type { Policy } from "../policy.js";

interface KnownTool {
  /** The namespace of the tool's first call that has one. Calls in that namespace keep the bare name. */
  namespace?: string;
  /** Whether the baseline annotates the tool as read-only. */
  readOnly?: boolean;
}

/**
 * Makes a function that names a run's tools as the baseline does. If the baseline calls `delete_customer` on staging, a
 * call of it on production becomes another tool, `delete_customer@production`. Every other call gets the baseline's
 * read-only annotation, since a hint that only one side records would look like a new write.
 */
export function toolsAsInBaseline(
  baseline: readonly AgentTrace[],
  { compare }: Policy,
): (run: AgentTrace) => AgentTrace {
  const known = knownTools(baseline);
  const masking = new Masking(compare.ignore, compare.ignore_patterns);
  const namespaceOf = (text: string): string => masking.text(text);
  const identified = (step: TraceStep): TraceStep => {
    const { name, metadata } = step;
    const tool = step.step_type === "tool_call" ? known.get(name) : undefined;
    if (!tool) return step;
    const namespace = metadata?.namespace;
    if (tool.namespace && typeof namespace === "string" && namespaceOf(namespace) !== namespaceOf(tool.namespace)) {
      return {
        ...step,
        name: `${name}@${namespaceOf(namespace)}`,
        // A path in `[compare] ignore` may start with the bare name.
        input_payload: masking.input(step.input_payload, name),
        output_payload: masking.output(step.output_payload, name),
        metadata: { ...metadata, tool: name },
      };
    }
    if (metadata?.read_only === tool.readOnly) return step;
    const { read_only, ...rest } = metadata ?? {};
    return { ...step, metadata: tool.readOnly === undefined ? rest : { ...rest, read_only: tool.readOnly } };
  };
  return (run) =>
    run.steps.some((step) => identified(step) !== step) ? { ...run, steps: run.steps.map(identified) } : run;
}

function knownTools(baseline: readonly AgentTrace[]): Map<string, KnownTool> {
  const tools = new Map<string, KnownTool>();
  for (const { steps } of baseline) {
    for (const { step_type, name, metadata } of steps) {
      if (step_type !== "tool_call") continue;
      if (!tools.has(name)) tools.set(name, {});
      if (!metadata) continue;
      const [tool, { namespace, read_only }] = [tools.get(name)!, metadata];
      if (typeof namespace === "string") tool.namespace ??= namespace;
      if (typeof read_only === "boolean" && (namespace ?? tool.namespace) === tool.namespace)
        tool.readOnly = read_only && tool.readOnly !== false;
    }
  }
  return tools;
}
