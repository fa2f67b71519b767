// Expectations are about what the agent really did, so they are applied to a run with its real folders put back.

import { CallRule } from "../../core/call-rules.js";
import { entriesOf, type Folders, foldersOf, isHidden, lengthOfFolderAt } from "../../core/folders/folders.js";
import { type FolderName, PLACEHOLDER } from "../../core/folders/paths.js";
import { Placeholders } from "../../core/folders/placeholders.js";
import { mapTexts, mapTraceTexts } from "../../core/folders/texts.js";
import { isObject, type Json, mapEntries, stringifyJson, valueAt } from "../../core/json.js";
import { literalPattern } from "../../core/patterns.js";
import type { Expectations } from "../../core/schemas/expectations.js";
import type { AgentTrace } from "../../core/schemas/trace.js";

/** A pattern may have a placeholder with its brackets escaped or not. */
const IN_PATTERN = new RegExp(PLACEHOLDER.replaceAll(/\\[[\]]/g, String.raw`\\?$&`), "g");

export interface RealPaths {
  trace: AgentTrace;
  expected: Expectations;
  /** This gives a text its placeholders again, so that a stored reason names no real folder. */
  put(text: string): string;
  /** Tells whether the expectation in this place, such as `tool_calls[1]`, may name a part of a hidden folder. */
  mayNameUnknownFolder(place: string): boolean;
}

/**
 * Returns the run and the expectations in like terms, or undefined if neither has a placeholder.
 * A baseline's folder is hidden, and becomes known only if the expectations name it.
 */
export function withRealPaths(trace: AgentTrace, expected: Expectations): RealPaths | undefined {
  const stored = foldersOf(trace);
  if (!stored && !stringifyJson(expected).includes("[agentdiff:")) return undefined;
  const folders = revealed(stored ?? {}, expected as Json);
  const { fill, put } = new Placeholders(folders);
  const inPattern = (source: string): string =>
    source.replace(IN_PATTERN, (_, name: FolderName) => literalPattern([fill(`[agentdiff:${name}]`)]));
  const fillIn = (value: Json, key = ""): Json => {
    if (key === "regex" || key === "params_match") return mapTexts(value, inPattern);
    if (Array.isArray(value)) return value.map((item) => fillIn(item));
    return isObject(value) && !key.startsWith("params") ? mapEntries(value, fillIn) : mapTexts(value, fill);
  };
  const hasUnknown = entriesOf(folders).some(([, [first]]) => isHidden(first!));
  return {
    trace: mapTraceTexts(trace, fill),
    expected: fillIn(expected as Json) as Expectations,
    put,
    mayNameUnknownFolder: (place) => hasUnknown && namesPath(expectationAt(place, expected), put),
  };
}

function expectationAt(place: string, expected: Expectations): Json {
  const [, key = "", index] = /^(\w+)(?:\[(\d+)\])?/.exec(place) ?? [];
  const { output_contains = [], contains = [], steps } = expected;
  const all = { ...expected, output_contains: [output_contains, contains].flat(), step_expectations: steps };
  return valueAt(all as Json, index ? [key, Number(index)] : [key]) ?? null;
}

/** A path that starts with a placeholder, or with a folder that is known, can be compared as it is. */
function namesPath(expectation: Json, put: (text: string) => string): boolean {
  return put(stringifyJson(expectation))
    .split(/[\s"]/)
    .some((word) => word.includes("/") && !word.includes("[agentdiff:"));
}

function revealed(folders: Folders, expected: Json): Folders {
  const tails: string[] = [];
  mapTexts(expected, (text) => {
    for (const one of [text, text.replace(/\\(?=\W)/g, "")])
      for (const { index } of one.matchAll(/[A-Z]:|\//g)) tails.push(one.slice(index));
    return text;
  });
  const reveal = (spellings: string[]): string[] => {
    const named = spellings.flatMap((one) => tails.flatMap((tail) => tail.slice(0, lengthOfFolderAt(tail, one)) || []));
    // A folder with a symbolic link has several spellings, and the expectations may use any.
    return [...named.map((path) => path.replaceAll("\\", "/")), ...spellings];
  };
  return Object.fromEntries(entriesOf(folders).map(([name, spellings]) => [name, reveal(spellings)]));
}

/** Returns a run as its agent saw it, for code that knows nothing of placeholders. */
export function withRealFolders(trace: AgentTrace): AgentTrace {
  const real = withRealPaths(trace, {})?.trace;
  const { folders, ...metadata } = real?.metadata ?? {};
  return real ? { ...real, metadata } : trace;
}

/** Lists the positions of the steps that fit a rule, or gives undefined if neither has a placeholder. */
export function realStepsFitting(trace: AgentTrace, { tool, values, patterns, turn }: CallRule): number[] | undefined {
  const real = withRealPaths(trace, { tool_calls: [{ tool, params_contain: values, params_match: patterns, turn }] });
  if (!real) return undefined;
  return new CallRule(real.expected.tool_calls![0]!).positionsIn(real.trace.steps);
}
