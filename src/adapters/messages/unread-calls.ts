import { isObject, type Json, type JsonObject, type JsonPath } from "../../core/json.js";
import { unknownShape } from "./turns.js";

const MAX_SEARCH_DEPTH = 8;
const CALL_TYPE = /^(?:(?:server_|mcp_)?tool[-_](?:use|call)|function_call|custom_tool_call)$/;

/**
 * Returns the path of a tool call that is outside the parts in `skip`, and whose id `isRead` does not know. Leaving
 * such a call out would hide the agent's last action, so the caller must refuse the file.
 */
export function findUnreadCall(
  data: Json,
  skip: ReadonlySet<Json | undefined>,
  isRead: (id: Json | undefined) => boolean,
  path: JsonPath = [],
): JsonPath | undefined {
  if (path.length > MAX_SEARCH_DEPTH || skip.has(data) || !(isObject(data) || Array.isArray(data))) return undefined;
  if (isObject(data) && isCall(data, path))
    return isRead(data.call_id ?? data.toolCallId ?? data.tool_call_id ?? data.id) ? undefined : path;
  for (const [key, item] of Array.isArray(data) ? data.entries() : Object.entries(data)) {
    const found = typeof item === "object" && findUnreadCall(item, skip, isRead, [...path, key]);
    if (found) return found;
  }
  return undefined;
}

/** Throws if there is a tool call in a part of a message where its dialect reads none. */
export function refuseCallsIn(part: JsonObject): void {
  const path = findUnreadCall(part, new Set(), () => false);
  if (path) throw unknownShape(undefined, ...path);
}

function isCall(data: JsonObject, path: JsonPath): boolean {
  const type = data.type ?? data.part_kind;
  return (
    /^tool_?calls$/i.test(String(path.at(-2))) ||
    (/^function_?call$/i.test(String(path.at(-1))) && ("arguments" in data || "args" in data)) ||
    (typeof type === "string" && CALL_TYPE.test(type))
  );
}
