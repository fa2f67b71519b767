// Splits the reverts of a change into parts, each of which can be put back by itself.

import { objectOf } from "../../../adapters/fields.js";
import { sameValue } from "../../../core/canonical.js";
import { showName } from "../../../core/display.js";
import { formatPath, isObject, type Json, type JsonObject, type JsonPath } from "../../../core/json.js";
import type { Revert, Splice } from "../../../core/request-edits.js";
import type { Cause } from "../../../core/schemas/replay-report.js";
import { toolIn } from "../../protocols/conversation.js";
import { decoded } from "../../protocols/model-calls.js";
import { type Mix, PartTable } from "./part-table.js";
import { promptsIn } from "./revert.js";
import { mixOfLines } from "./text-parts.js";

const TOOL_FIELD = /^(?:tools|functions|toolConfig)$/;
/** These group several parameters, each of which is a part. Any other value, such as a schema, only works whole. */
const PARAMETER_GROUP =
  /^(?:generation_?config|inferenceConfig|additionalModelRequestFields|options|reasoning|text|output_config)$/i;

export interface SplitChange {
  parts: Cause[];
  /** Gives the edits that put back every part but the kept ones. */
  editsKeeping: Mix<Revert[]>;
}

export function splitChange(reverts: readonly Revert[]): SplitChange {
  const parts = new PartTable();
  const mixes = reverts.map((revert) => mixOfRevert(revert, parts));
  return { parts: parts.causes, editsKeeping: (kept) => mixes.map((mix) => mix(kept)) };
}

function mixOfRevert({ modelInPath, fields, messages, lines, ...revert }: Revert, parts: PartTable): Mix<Revert> {
  const mixOfText = ({ to, from }: Splice): Mix<Json[]> => mixOfLines(to.map(String), from.map(String), parts);
  const promptCause = ({ to, from }: Splice): Cause => {
    const [old_value, new_value] = [to, from].map((items) => promptsIn(items).join("\n"));
    return { kind: "prompt", subject: "the prompt", path: "prompt", old_value, new_value };
  };
  const lineMixes = lines.map((splice) => mixOfSplice(splice, parts, () => mixOfText(splice), promptCause(splice)));
  const messageMixes = messages.map((splice) => mixOfSplice(splice, parts, undefined, promptCause(splice)));
  const fieldMixes = fields.map(([key, splices]) => {
    const mixes = splices.map((splice) => {
      const [old, today] = [splice.to, splice.from].map(([field]) => objectOf(field)[key]);
      const split = (): Mix<Json[]> => {
        const mix = mixOfValue(old, today, [key], parts);
        return (kept) => [withoutMissing([[key, mix(kept)]])];
      };
      return mixOfSplice(splice, parts, split, causeAt([key], old, today));
    });
    return [key, mixes] as const;
  });
  const model = modelInPath && parts.idOf(causeAt(["model"], decoded(modelInPath.to), decoded(modelInPath.from)));
  return (kept) => ({
    ...revert,
    modelInPath: model !== undefined && !kept.has(model) ? modelInPath : undefined,
    fields: fieldMixes.map(([key, mixes]) => [key, mixes.flatMap((mix) => mix(kept))]),
    messages: messageMixes.flatMap((mix) => mix(kept)),
    lines: lineMixes.flatMap((mix) => mix(kept)),
  });
}

/**
 * With none of its parts kept, a splice is exactly as it was learned, so that a trial without the change is the agent as
 * it was. One in which `split` finds no part, as when only the order or the spacing differs, is itself one part.
 */
function mixOfSplice(
  splice: Splice,
  parts: PartTable,
  split: (() => Mix<Json[]>) | undefined,
  whole: Cause,
): Mix<Splice[]> {
  const start = parts.asked.length;
  const mix = split?.();
  const own = parts.asked.length > start ? parts.asked.slice(start) : [parts.idOf(whole)];
  return (kept) => {
    if (own.every((id) => kept.has(id))) return [];
    return [own.some((id) => kept.has(id)) ? { ...splice, to: mix!(kept) } : splice];
  };
}

type Value = Json | undefined;

function mixOfValue(old: Value, today: Value, path: JsonPath, parts: PartTable): Mix<Value> {
  if (sameValue(old, today)) return () => today;
  const [isOfTools, isList] = [
    TOOL_FIELD.test(String(path[0])),
    [old, today].every((side) => Array.isArray(side ?? [])),
  ];
  const [oldItems, items] = [old, today].map((side) => (isList ? ((side ?? []) as Json[]) : [])) as [Json[], Json[]];
  if (isOfTools && isList && [...oldItems, ...items].some((item) => toolIn(item)[0]))
    return mixOfTools(oldItems, items, path, parts);
  // Gemini keeps its list of tools inside the only item of another list.
  if (isOfTools && oldItems.length === 1 && items.length === 1) {
    const mix = mixOfValue(oldItems[0], items[0], [...path, 0], parts);
    return (kept) => [mix(kept)!];
  }
  const isGroup = isOfTools || (path.length === 1 && PARAMETER_GROUP.test(String(path[0])));
  if (isGroup && [old, today].every((side) => isObject(side ?? {}))) {
    const [before, after] = [objectOf(old), objectOf(today)];
    const mixes = Object.keys({ ...after, ...before }).map(
      (key) => [key, mixOfValue(before[key], after[key], [...path, key], parts)] as const,
    );
    return (kept) => withoutMissing(mixes.map(([key, mix]) => [key, mix(kept)]));
  }
  const id = parts.idOf(causeAt(path, old, today));
  return (kept) => (kept.has(id) ? today : old);
}

/** Each tool is one part, whether it was added, removed or edited. Providers refuse an empty list, so that is left out. */
function mixOfTools(old: readonly Json[], today: readonly Json[], path: JsonPath, parts: PartTable): Mix<Value> {
  const byName = (tools: readonly Json[]): Map<string, Json> =>
    new Map(
      tools.map((tool) => [toolIn(tool)[0] ?? String(objectOf(tool).type ?? Object.keys(objectOf(tool))[0]), tool]),
    );
  const [before, after] = [byName(old), byName(today)];
  const mixes = [...new Set([...after.keys(), ...before.keys()])].map((name): Mix<Value> => {
    const [was, is] = [before.get(name), after.get(name)];
    if (sameValue(was, is)) return () => is;
    const [old_value = null, new_value = null] = [was, is].map((tool) => tool && toolIn(tool)[1]);
    const id = parts.idOf({
      kind: "tool_schema",
      subject: `the tool ${showName(name)}`,
      path: formatPath([...path, name]),
      old_value,
      new_value,
    });
    return (kept) => (kept.has(id) ? is : was);
  });
  return (kept) => {
    const tools = mixes.flatMap((mix) => mix(kept) ?? []);
    return tools.length ? tools : undefined;
  };
}

function causeAt(path: JsonPath, old_value: Value = null, new_value: Value = null): Cause {
  const [kind, subject] =
    path[0] === "model"
      ? ["model", "the model"]
      : TOOL_FIELD.test(String(path[0]))
        ? ["tool_schema", "the list of tools"]
        : ["parameter", `the parameter ${formatPath(path)}`];
  return { kind, subject, path: formatPath(path), old_value, new_value };
}

function withoutMissing(entries: readonly [string, Value][]): JsonObject {
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as JsonObject;
}
