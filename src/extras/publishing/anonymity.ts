// Removes from a run the details of the machine that it ran on.

import { homedir, hostname } from "node:os";
import { isUrlVariable } from "../../capture/transports/http/upstreams.js";
import type { Environment } from "../../core/environment.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { literalPattern } from "../../core/patterns.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { scenariosIn } from "../../gate/policy.js";
import { judgeScoresOf } from "../../gate/runs/judge-scores.js";

/**
 * The figures and `diff` read these keys. Other metadata is dropped, since it holds the prompts and whatever else a
 * tracer recorded.
 */
const KEPT_METADATA_KEYS = ["unmet", "failure", "error", "model", "agent", "call_id", "handoff_to", "name"];

/** Many tool results are JSON text, in which a word may start right after an escape such as `\n`. */
const WORD_START = String.raw`(?:(?<![\w-])|(?<=\\[nrt]))`;

/** Returns this machine's names, and those of the servers that the settings and the environment point to. */
export function privateHosts(settings: Settings, env: Environment): string[] {
  const { capture: { upstreams = {} } = {}, judge, packs = {} } = settings;
  const tables = [{ env }, ...scenariosIn(settings).values(), ...Object.values(packs)];
  const variables = tables.flatMap((table) => Object.entries(table.env ?? {}));
  const given = variables.filter(([name]) => isUrlVariable(name) || name in upstreams);
  const urls = [...given.map(([, url]) => String(url ?? "")), ...Object.values(upstreams), judge?.base_url];
  const servers = urls.flatMap((url) => {
    const whole = url?.includes("://") ? url : `http://${url}`;
    return url && URL.canParse(whole) ? new URL(whole).hostname : [];
  });
  return [hostname(), hostname().split(".")[0]!, ...servers].filter((host) => host && host !== "localhost");
}

export function createAnonymiser(hosts: readonly string[], home = homedir()): (run: AgentTrace) => AgentTrace {
  const anyOf = (texts: readonly string[]): RegExp =>
    new RegExp(texts.length ? String.raw`${WORD_START}(?:${literalPattern(texts)})(?![\w-])` : "(?!)", "gi");
  // A Windows home folder may also be spelt with forward slashes, as in a URL.
  const slashed = home.replaceAll("\\", "/");
  const [hostPattern, homePattern] = [
    anyOf(hosts),
    anyOf(
      home.length > 1
        ? [home, JSON.stringify(home).slice(1, -1), slashed, `file:///${slashed.replace(/^\//, "")}`]
        : [],
    ),
  ];
  const text = (given: string): string => given.replace(homePattern, "~").replace(hostPattern, "[HOST]");
  const masked = <T extends Json>(value: T): T => {
    if (typeof value === "string") return text(value) as T;
    if (Array.isArray(value)) return value.map(masked) as T;
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [text(key), masked(item)])) as T;
  };
  const keptMetadata = (metadata: JsonObject = {}): JsonObject =>
    Object.fromEntries(
      Object.entries(metadata).flatMap(([key, value]) =>
        KEPT_METADATA_KEYS.includes(key) ? [[key, masked(value)]] : [],
      ),
    );

  // The keys of the judge's scores are not masked. Otherwise a host named "model" would make the scores unreadable, and
  // the figures would lose them.
  const scores = (run: AgentTrace): JsonObject => {
    const judged = judgeScoresOf(run);
    return judged ? { judge_scores: { ...judged, model: text(judged.model), reason: text(judged.reason) } } : {};
  };

  return (run) => ({
    ...run,
    agent_name: text(run.agent_name),
    ...(run.agent_version && { agent_version: text(run.agent_version) }),
    task_input: masked(run.task_input),
    final_output: masked(run.final_output),
    metadata: { ...keptMetadata(run.metadata), ...scores(run) },
    steps: run.steps.map((step) => ({
      ...step,
      input_payload: masked(step.input_payload),
      output_payload: masked(step.output_payload),
      error_message: masked(step.error_message),
      metadata: keptMetadata(step.metadata),
    })),
  });
}
