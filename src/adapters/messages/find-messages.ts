import { listed } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { formatPath, isObject, type Json, type JsonPath, valueAt } from "../../core/json.js";
import { type Field, objectOf, someOfFirstItems } from "../fields.js";
import { dialectOf } from "./read-items.js";

export interface FoundMessages {
  items: Json[];
  path: JsonPath;
  /** The value at `path`, which is the list or a single message. */
  source: Json;
}

/** Programs keep a list of messages under these keys, with the likeliest first. */
const LIST_KEYS = ["messages", "history", "traj", "conversation", "contents", "events", "steps", "input", "data"];
const HOLDERS = ["request", "body", "state", "values", "channel_values", "responses_create_params"];
const PLACES: JsonPath[] = [
  [],
  ...LIST_KEYS.map((key) => [key]),
  ...HOLDERS.flatMap((holder) => ["messages", "contents", "input"].map((key) => [holder, key])),
];
/** Programs keep the model's reply at these paths. */
const REPLY_PLACES: JsonPath[] = [
  [],
  ["response"],
  ["response", "body"],
  ["completion"],
  ["message"],
  ["response", "message"],
  ...["output", "result", "response", "outputs"].flatMap((key) => [
    [key, "steps"],
    [key],
    [key, "messages"],
    [key, "output"],
  ]),
];
const MAX_SEARCH_DEPTH = 4;

function isMessageList(value: Field): value is Json[] {
  return someOfFirstItems(value, (item) => dialectOf(item) !== undefined);
}

/**
 * Finds the list of messages in `data`. If none is in a usual place, it returns all that it finds elsewhere, so that
 * the caller can refuse to guess among them.
 */
export function findLists(data: Json): FoundMessages[] {
  for (const path of PLACES) {
    const items = valueAt(data, path);
    if (isMessageList(items)) return [{ items, path, source: items }];
  }
  if (findReply(data, undefined)) return [];
  let level: [JsonPath, Json][] = [[[], data]];
  const found: FoundMessages[] = [];
  for (let depth = 0; depth <= MAX_SEARCH_DEPTH; depth++) {
    level = level.flatMap(([path, node]) =>
      Object.entries(objectOf(node)).map(([key, item]): [JsonPath, Json] => [[...path, key], item]),
    );
    for (const [path, items] of level) if (isMessageList(items)) found.push({ items, path, source: items });
  }
  // An AutoGen team's state has the whole thread once, and each agent's part of it again.
  const thread = found.find(({ path }) => path.at(-1) === "message_thread");
  return thread ? [thread] : found;
}

export function onlyList(lists: readonly FoundMessages[]): FoundMessages | undefined {
  if (lists.length < 2) return lists[0];
  const places = listed(lists.map(({ path }) => formatPath(path)));
  throw new UserError(`it has several lists of messages: ${places}. Save the one that is the run, or a list of runs.`);
}

/** Finds a reply that is logged beside a request, or by itself. */
export function findReply(data: Json, list: FoundMessages | undefined): FoundMessages | undefined {
  for (const path of REPLY_PLACES) {
    const source = valueAt(data, path);
    if (source === undefined || source === list?.source) continue;
    if (isMessageList(source)) return { items: source, path, source };
    // The object around the list may have a role or parts of its own. It is a reply only if it is a provider's
    // response.
    const isWrapper =
      list && !path.length && !(objectOf(source).choices ?? objectOf(source).candidates ?? objectOf(source).object);
    if (isObject(source) && !isWrapper && dialectOf(source)) return { items: [source], path, source };
  }
  return undefined;
}
