import { listed, showName, showValue } from "../core/display.js";
import { suggestion, UserError, type Warn, withErrorPlace } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import { readTrace } from "../core/read-trace.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { describeFound } from "../core/validate.js";
import type { Adapter, BuiltInAdapter } from "./adapter.js";
import { generic } from "./generic.js";
import { agentrial } from "./logs/agentrial.js";
import { atif } from "./logs/atif.js";
import { claudeCode } from "./logs/claude-code.js";
import { codex } from "./logs/codex.js";
import { crewai } from "./logs/crewai.js";
import { smolagents } from "./logs/smolagents.js";
import { MESSAGE_ADAPTERS } from "./messages/adapters.js";
import { langfuse } from "./spans/containers/langfuse.js";
import { langsmith } from "./spans/containers/langsmith.js";
import { openaiAgents } from "./spans/containers/openai-agents.js";
import { mlflow, openTelemetry } from "./spans/containers/opentelemetry.js";

/**
 * Formats are detected in this order. Nearly every format contains messages, so the readers of bare messages come last.
 */
export const BUILT_IN: readonly BuiltInAdapter[] = [
  agentrial,
  generic,
  atif,
  langfuse,
  langsmith,
  openaiAgents,
  mlflow,
  openTelemetry,
  claudeCode,
  codex,
  crewai,
  smolagents,
  ...MESSAGE_ADAPTERS,
];

export interface ReadOptions {
  /** The name of the adapter to use. By default the format is detected. */
  adapter?: string;
  /** Further adapters, tried after the built-in ones. */
  adapters?: readonly Adapter[];
  /** Receives problems that do not stop the reading, such as a parent id that names no step. */
  onWarning?: Warn;
}

function normalisedName(name: string): string {
  return name.trim().toLowerCase().replaceAll("-", "_");
}

/** Returns the adapters that may read a file. The canonical format is always one, since baselines are stored in it. */
export function chooseAdapters({ adapter = "auto", adapters = [] }: ReadOptions): {
  all: BuiltInAdapter[];
  named?: BuiltInAdapter;
} {
  const all = [...BUILT_IN, ...adapters.map(wrapUserAdapter)];
  const name = normalisedName(adapter);
  if (name === "auto") return { all };
  // The last match wins, because a later release may add a format under a name that a user's adapter already has.
  const named = all.findLast((option) => option.name === name || option.aliases?.includes(name));
  if (named) return { all: named === agentrial ? [named, generic] : [generic, named], named };
  const names = ["auto", ...all.map((option) => option.name)];
  throw new UserError(`There is no adapter named ${showValue(adapter)}.${suggestion(name, names)}`);
}

/** Wraps a user's adapter, so that its traces are validated and its exceptions are reported as user errors. */
function wrapUserAdapter(adapter: Adapter): BuiltInAdapter {
  const guarded = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      throw new UserError(`the adapter ${showName(adapter.name)} failed: ${(error as Error)?.message ?? error}`);
    }
  };
  return {
    name: normalisedName(adapter.name),
    description: adapter.description ?? "",
    detect: (data) => guarded(() => adapter.detect(data)),
    read: (data, warn) =>
      guarded(() => {
        const runs = adapter.read(data, warn);
        if (!Array.isArray(runs)) throw new UserError("read must return a list of traces, and not a promise.");
        const traces = runs.map((run) => readTrace(run, warn));
        if (traces.every(({ steps }) => !steps.length)) throw new UserError("it found no step.");
        return traces;
      }),
  };
}

/** Reads the runs in parsed content, which is in a format that an adapter knows or is a list of such items. */
export function readRuns(data: Json, options: ReadOptions, placeOf = (i: number): string => `[${i}]`): AgentTrace[] {
  const { all, named } = chooseAdapters(options);
  const detect = (content: Json | undefined): BuiltInAdapter | undefined =>
    content === undefined ? undefined : all.find((adapter) => adapter.detect(content));
  const warn = options.onWarning ?? (() => {});
  const read = (content: Json, adapter: BuiltInAdapter | undefined, warnHere: Warn): AgentTrace[] => {
    if (!adapter) throw unrecognised(content);
    return adapter.read(content, warnHere);
  };

  const whole = detect(data);
  const first = Array.isArray(data) ? detect(data[0]) : undefined;
  // A list of runs may also be detected as one list of spans or messages. It is read item by item if its first item has
  // a format that comes earlier in the detection order.
  const isList = first && (!whole || (!isMessages(first) && all.indexOf(first) < all.indexOf(whole)));
  const runs = isList
    ? (data as Json[]).flatMap((item, i) =>
        withErrorPlace(placeOf(i), () =>
          read(item, detect(item) ?? named, (message) => warn(`${placeOf(i)}: ${message}`)),
        ),
      )
    : read(data, whole ?? named, warn);
  if (!runs.length) throw new UserError("it holds no run. Record at least one.");
  return runs;
}

function isMessages(adapter: BuiltInAdapter): boolean {
  return MESSAGE_ADAPTERS.includes(adapter);
}

function unrecognised(data: unknown): UserError {
  return new UserError(
    `it is not in a known trace format: the content is ${describeShape(data)}. ` +
      '"agentdiff adapters" lists the formats, and docs/frameworks.md shows how to save each.',
  );
}

function describeShape(data: unknown): string {
  if (Array.isArray(data)) {
    if (!data.length) return "an empty list";
    return `a list that starts with ${Array.isArray(data[0]) ? "a list" : describeShape(data[0])}`;
  }
  if (!isObject(data)) return describeFound(data);
  const keys = Object.keys(data);
  return keys.length ? `an object with the keys ${listed(keys.map(showName), 6)}` : "an empty object";
}
