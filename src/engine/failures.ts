import { isObject, type Json, type JsonObject, parseJsonText, stringifyJson } from "../core/json.js";
import { compilePattern } from "../core/patterns.js";
import { jsonProblem } from "../core/payload.js";
import type { AgentTrace, TraceStep } from "../core/schemas/trace.js";

const NOT_A_FAILURE = "rates?|counts?|budgets?|logs?|handling|codes|messages|reports?|summary|analysis|bars?|free";
const ERROR_PREFIXES = new RegExp(
  `^\\s*(?:${[
    // LangGraph, smolagents, AutoGen and MCP servers all start with this word.
    `\\[?(?:Error|ERROR)\\b(?![ -](?:${NOT_A_FAILURE})\\b|: (?:None|null|0)\\s*$)`,
    "(?:error|fatal):",
    "Traceback\\b",
    "Failed to\\b",
    "Tool (?:call|execution) failed\\b",
    "Exit code:? [1-9]",
    // This is a Python dict, printed with str().
    `\\{'error': ['"{][^'}]`,
    "(?:[\\w.]{1,80}Error|[\\w.]{0,80}Exception)(?::|\\()",
    "An error occurred\\b", // OpenAI Agents SDK
    "I encountered an error\\b", // CrewAI
    "Code execution failed\\b", // smolagents
    "<tool_use_error>", // Claude Code
    "(?:Chunk ID: .*\\n)?Wall time: .*\\nProcess exited with code [1-9]", // Codex
    "MCP error\\b",
  ].join("|")})`,
);
const WRAPPER_KEYS = ["result", "output", "content", "value", "text"];

/** Returns a payload's value without the single key, such as `result`, that a trace format wraps it in. */
export function unwrap(payload: JsonObject | null): Json {
  if (!payload) return null;
  const keys = Object.keys(payload);
  return keys.length === 1 && WRAPPER_KEYS.includes(keys[0]!) ? payload[keys[0]!]! : payload;
}

export function hasFailed(step: TraceStep): boolean {
  return step.status !== "success";
}

/** Tells whether the agent itself threw. Spans have no `success`, so this is all that they say of the outcome. */
export function endsInError({ metadata }: AgentTrace): boolean {
  return typeof metadata?.error === "string";
}

/**
 * Returns a function that sets the status `error` on a tool call whose result reports a failure. Most trace formats
 * have no flag for that.
 */
export function failureMarker(errorPattern: string | undefined): (step: TraceStep) => TraceStep {
  if (errorPattern === "") return (step) => step;
  const pattern = errorPattern === undefined ? undefined : compilePattern(errorPattern);
  const reportsFailure = (result: Json): boolean =>
    pattern ? spellingsOf(result).some((text) => pattern.test(text)) : looksLikeFailure(result);
  return (step) =>
    step.step_type === "tool_call" &&
    !hasFailed(step) &&
    step.output_payload &&
    reportsFailure(unwrap(step.output_payload))
      ? { ...step, status: "error" }
      : step;
}

/** A result's JSON may have been parsed already, so a pattern is tried on it both with and without spaces. */
function spellingsOf(result: Json): string[] {
  const value = typeof result === "string" ? parseJsonText(result) : result;
  const texts = typeof result === "string" ? [result] : [];
  if (value === undefined || jsonProblem(value)) return texts;
  return [...texts, stringifyJson(value), stringifyJson(value, 1).replace(/,\n */g, ", ").replace(/\n */g, "")];
}

function looksLikeFailure(result: Json): boolean {
  if (typeof result === "string" && ERROR_PREFIXES.test(result)) return true;
  const value = typeof result === "string" ? parseJsonText(result) : result;
  if (!isObject(value)) return false;
  const { error, errors, isError, is_error, ok, success, status } = value;
  if (isObject(value.metadata) && "output" in value && value.metadata.exit_code) return true;
  if (typeof (ok ?? success) === "boolean") return !(ok ?? success);
  if ([status, value.status_code, value.statusCode, value.http_status].some(isHttpError)) return true;
  if (typeof status === "string" && /^(?:error|failed|failure)$/i.test(status)) return true;
  return (
    isError === true || is_error === true || isNonBlankError(error) || (Array.isArray(errors) && errors.length > 0)
  );
}

function isHttpError(status: Json | undefined): boolean {
  return (typeof status === "number" || typeof status === "string") && /^[45]\d\d$/.test(String(status));
}

/** Some services always send an `error`, and leave it blank when there is none. */
function isNonBlankError(error: Json | undefined): boolean {
  if (typeof error === "string") return !/^(?:none|null|false|)$/i.test(error);
  return error === true || (isObject(error) && Object.values(error).some(Boolean));
}
