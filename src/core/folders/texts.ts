// Goes through every text of a value or a run in which a path may stand.

import { isObject, type Json, type JsonObject } from "../json.js";
import type { AgentTrace } from "../schemas/trace.js";

const HTTP_METHOD = /^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i;

export type RewriteText = (text: string) => string;

/**
 * Rewrites each string, keys included. Unchanged parts are not copied. With `known`, a part that several values share
 * is rewritten once, and stays shared.
 */
export function mapTexts<T extends Json>(value: T, rewrite: RewriteText, known?: Map<Json, Json>): T {
  if (typeof value === "string") return rewrite(value) as T;
  if (!Array.isArray(value) && !isObject(value)) return value;
  const mapped =
    known?.get(value) ??
    (Array.isArray(value) ? mapItems(value, rewrite, known) : mapMembers(value as JsonObject, rewrite, known));
  known?.set(value, mapped);
  return mapped as T;
}

function mapItems(list: Json[], rewrite: RewriteText, known?: Map<Json, Json>): Json[] {
  const items = list.map((item) => mapTexts(item, rewrite, known));
  return items.some((item, i) => item !== list[i]) ? items : list;
}

function mapMembers(object: JsonObject, rewrite: RewriteText, known?: Map<Json, Json>): JsonObject {
  const isRequest = typeof object.method === "string" && HTTP_METHOD.test(object.method);
  let isChanged = false;
  const entries = Object.entries(object).map(([key, item]) => {
    // A request's path starts at the server's root, and not at the disk's.
    const isRoute = isRequest && key === "path" && typeof item === "string" && item[0] === "/";
    const [name, mapped] = [rewrite(key), isRoute ? `/${rewrite(item.slice(1))}` : mapTexts(item, rewrite, known)];
    isChanged ||= name !== key || mapped !== item;
    return [name, mapped] as const;
  });
  return isChanged ? Object.fromEntries(entries) : object;
}

/** Rewrites all of a run but its list of folders. */
export function mapTraceTexts(trace: AgentTrace, rewrite: RewriteText): AgentTrace {
  const { folders, ...others } = trace.metadata ?? {};
  const parts = { ...trace, ...(trace.metadata && { metadata: others }) };
  const mapped = mapTexts(parts as unknown as Json, rewrite) as unknown as AgentTrace;
  if (mapped === parts) return trace;
  return folders === undefined ? mapped : { ...mapped, metadata: { ...mapped.metadata, folders } };
}
