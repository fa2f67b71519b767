// Takes out of a run what tells of the machine that it ran on.
import { homedir, hostname } from "node:os";
import { isUrlVariable } from "../capture/upstreams.js";
import { isObject, type Json, type JsonObject } from "../model/json.js";
import { literalPattern } from "../model/patterns.js";
import type { Settings } from "../model/settings.js";
import type { AgentTrace } from "../model/trace.js";
import type { Environment } from "../redaction/redactor.js";

/** What the figures and `diff` read. The rest may be anything that a tracer knew, and the prompts. */
const KEPT_NOTES = ["unmet", "failure", "error", "judge_scores", "model", "agent", "call_id", "handoff_to", "name"];

/** This machine's names, and those of the servers that it is set to call. */
export function privateHosts({ capture: { upstreams = {} } = {}, judge }: Settings, env: Environment): string[] {
  const variables = Object.keys(env).filter((name) => isUrlVariable(name) || name in upstreams);
  const urls = [...variables.map((name) => env[name]), ...Object.values(upstreams), judge?.base_url];
  const servers = urls.flatMap((url) => {
    const whole = url?.includes("://") ? url : `http://${url}`;
    return url && URL.canParse(whole) ? new URL(whole).hostname : [];
  });
  return [hostname(), hostname().split(".")[0]!, ...servers].filter((host) => host && host !== "localhost");
}

export function anonymiser(hosts: readonly string[], home = homedir()): (run: AgentTrace) => AgentTrace {
  const anyOf = (texts: readonly string[]): RegExp =>
    new RegExp(texts.length ? String.raw`(?<![\w-])(?:${literalPattern(texts)})(?![\w-])` : "(?!)", "gi");
  const [hostPattern, homePattern] = [anyOf(hosts), anyOf(home.length > 1 ? [home, `file://${home}`] : [])];
  const text = (given: string): string => given.replace(homePattern, "~").replace(hostPattern, "[HOST]");
  const masked = <T extends Json>(value: T): T => {
    if (typeof value === "string") return text(value) as T;
    if (Array.isArray(value)) return value.map(masked) as T;
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [text(key), masked(item)])) as T;
  };
  const notes = (metadata: JsonObject = {}): JsonObject =>
    Object.fromEntries(
      Object.entries(metadata).flatMap(([key, value]) => (KEPT_NOTES.includes(key) ? [[key, masked(value)]] : [])),
    );

  return (run) => ({
    ...run,
    agent_name: text(run.agent_name),
    task_input: masked(run.task_input),
    final_output: masked(run.final_output),
    metadata: notes(run.metadata),
    steps: run.steps.map((step) => ({
      ...step,
      input_payload: masked(step.input_payload),
      output_payload: masked(step.output_payload),
      error_message: masked(step.error_message),
      metadata: notes(step.metadata),
    })),
  });
}
