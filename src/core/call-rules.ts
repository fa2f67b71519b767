// A tool call as a user describes it, to expect or to forbid it: a tool, and values or patterns for its arguments.
import { canonical, sameValue } from "./canonical.js";
import { turnsOfSteps } from "./dialogue.js";
import { isObject, type Json, type JsonObject, stringifyJson, valueAt } from "./json.js";
import { compilePattern, ToolNames } from "./patterns.js";
import type { Expectations, ExpectedCall } from "./schemas/expectations.js";
import type { TraceStep } from "./schemas/trace.js";

export class CallRule {
  /** The tool's name, or a glob. */
  readonly tool: string;
  readonly values: JsonObject;
  /** The source of the regular expression that each argument must match. */
  readonly patterns: Record<string, string>;
  /** If this is set, only a call in this turn of a conversation fits. */
  readonly turn: number | undefined;
  /** The arguments for which the rule has a value or a pattern. */
  readonly keys: string[];
  private readonly tools: ToolNames;
  private readonly compiled: Map<string, RegExp>;

  constructor({ tool, name, params, params_contain, params_match = {}, turn }: ExpectedCall) {
    this.turn = turn;
    this.tool = (tool ?? name)!;
    this.values = canonical({ ...params, ...params_contain }) as JsonObject;
    this.patterns = canonical(params_match) as Record<string, string>;
    this.keys = Object.keys({ ...this.values, ...this.patterns });
    this.tools = new ToolNames([this.tool]);
    this.compiled = new Map(Object.entries(this.patterns).map(([key, source]) => [key, compilePattern(source)]));
  }

  namesToolOf(step: TraceStep): boolean {
    return step.step_type === "tool_call" && this.tools.hasStep(step);
  }

  /** Returns the positions of the steps that fit the rule. `steps` must be all of a run's. */
  positionsIn(steps: readonly TraceStep[]): number[] {
    const turns = this.turn === undefined ? [] : turnsOfSteps(steps);
    return steps.flatMap((step, i) =>
      turns[i] === this.turn && this.namesToolOf(step) && !this.wrongKeys(step).length ? i : [],
    );
  }

  /** Returns the names of the step's arguments that are not as the rule describes them. */
  wrongKeys(step: TraceStep): string[] {
    return this.keys.filter((key) => this.hasOtherValue(step, key) || !this.matchesPattern(step, key));
  }

  hasOtherValue(step: TraceStep, key: string): boolean {
    return Object.hasOwn(this.values, key) && !sameValue(argumentOf(step, key), this.values[key]);
  }

  /** Tells whether every call that fits `other` is sure to fit this rule too. */
  covers(other: CallRule): boolean {
    return (
      this.tools.covers(other.tool) &&
      (this.turn === undefined || this.turn === other.turn) &&
      Object.entries(this.values).every(([key, value]) => sameValue(value, valueAt(other.values, [key]))) &&
      Object.entries(this.patterns).every(([key, source]) => isAsWide(source, valueAt(other.patterns, [key])))
    );
  }

  private matchesPattern(step: TraceStep, key: string): boolean {
    const pattern = this.compiled.get(key);
    return !pattern || textsIn(argumentOf(step, key)).some((text) => pattern.test(text));
  }
}

/** A call that no run may make. */
export interface Prohibition {
  /** The rule's place in the settings, such as `forbidden_calls[0]`. */
  place: string;
  rule: CallRule;
}

export function prohibitionsIn({ forbidden_tools = [], forbidden_calls = [] }: Expectations): Prohibition[] {
  return [
    ...forbidden_tools.map((tool, i) => ({ place: `forbidden_tools[${i}]`, rule: new CallRule({ tool }) })),
    ...forbidden_calls.map((call, i) => ({ place: `forbidden_calls[${i}]`, rule: new CallRule(call) })),
  ];
}

export function argumentOf({ input_payload }: TraceStep, key: string): Json | undefined {
  return valueAt(canonical(input_payload), [key]);
}

/**
 * Gives each expectation an item of its own, and returns the indexes of the expectations that get none. `fitting[i]`
 * lists the items that would satisfy expectation `i`. This is a maximum matching, because taking the first item that
 * fits could use up the only item that fits another expectation.
 */
export function unmatchedExpectations(fitting: readonly number[][]): number[] {
  const expectationByItem = new Map<number, number>();
  const assign = (expectation: number, tried: Set<number>): boolean =>
    fitting[expectation]!.some((item) => {
      if (tried.size === tried.add(item).size) return false;
      return (
        (!expectationByItem.has(item) || assign(expectationByItem.get(item)!, tried)) &&
        expectationByItem.set(item, expectation)
      );
    });
  return [...fitting.keys()].filter((expectation) => !assign(expectation, new Set()));
}

/**
 * Returns the texts that a pattern is tried on. Some agents pass a command as a list of words, so a list is also tried
 * as one line.
 */
function textsIn(value: Json | undefined): string[] {
  if (value === undefined) return [];
  if (typeof value === "string") return [value];
  const leaves = leavesIn(value);
  return [stringifyJson(value), ...leaves, ...(Array.isArray(value) ? [leaves.join(" ")] : [])];
}

function leavesIn(value: Json): string[] {
  if (Array.isArray(value) || isObject(value)) return Object.values(value).flatMap(leavesIn);
  return [typeof value === "string" ? value : stringifyJson(value)];
}

/**
 * Tells whether `pattern` is sure to match all that `other` does. Two patterns cannot be compared in general, so this
 * sees only equal patterns and added alternatives: `curl|wget` matches all that `curl` does.
 */
function isAsWide(pattern: string, other: Json | undefined): boolean {
  return typeof other === "string" && (pattern === other || pattern.startsWith(`${other}|`));
}
