// Builds the HTTP request that carries one turn to a service, from the templates in `[service]`.

import type { DialogueTurn } from "../../core/dialogue.js";
import { showValue } from "../../core/display.js";
import type { Environment } from "../../core/environment.js";
import { UserError } from "../../core/errors.js";
import { isObject, type Json, parseJsonText, stringifyJson } from "../../core/json.js";
import type { Service } from "../../core/schemas/service.js";
import { fillJson, fillText, type TemplateValues } from "../../core/templates.js";
import { valueAtPath } from "./reply.js";

export interface ServiceRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string;
}

/** Gives the values that are known before any turn. */
export function startValues(port: number | undefined, env: Environment): TemplateValues {
  return (name) => {
    const variable = name.replace("env.", "");
    const value = name === "port" ? port : env[variable];
    if (value === undefined) throw new UserError(`[service] has {{${name}}}, and ${variable} is not set. Set it.`);
    return value;
  };
}

/** The last of `turns` is the one to send. A service that names its own session has none in the first turn. */
export function turnValues(turns: readonly DialogueTurn[], session: Json, others: TemplateValues): TemplateValues {
  const input = turns.at(-1)!.user;
  const messages = turns.flatMap(({ user, reply }) => [
    { role: "user", content: user },
    ...(reply === undefined ? [] : [{ role: "assistant", content: reply }]),
  ]);
  return (name) => {
    if (name === "input") return input;
    if (name === "session") return session;
    if (name === "messages") return messages;
    if (name === "history") return messages.slice(0, -1);
    if (name === "ui_messages")
      return messages.map(({ role, content }, i) => ({
        id: `m${i + 1}`,
        role,
        parts: [{ type: "text", text: content }],
      }));
    if (!name.startsWith("input.")) return others(name);
    const field = valueAtPath(parseJsonText(input), name.replace("input.", ""));
    if (field !== undefined) return field;
    throw new UserError(`[service] has {{${name}}}, which is not in the input ${showValue(input)}. Add it there.`);
  };
}

/** A variable may hold a whole base URL, so only what comes from a turn is escaped. */
export function urlOf(key: "url" | "ready", template: string, values: TemplateValues): URL {
  const text = template.replace(/\{\{.*?\}\}/g, (one) =>
    fillText(one, values, /^\{\{\s*env\./.test(one) ? String : encodeURIComponent),
  );
  if (!URL.canParse(text))
    throw new UserError(`[service] ${key} is not a URL. Write it as http://127.0.0.1:8000/chat.`);
  return new URL(text);
}

/** A field that is null may be refused, or be taken for the name of one session that all runs then share. */
function withoutSession<T extends Json | undefined>(template: T): T {
  if (!isObject(template)) return template;
  const kept = Object.entries(template).filter(([, value]) => !/^\{\{\s*session\s*\}\}$/.test(String(value)));
  return Object.fromEntries(kept.map(([key, value]) => [key, withoutSession(value)])) as T;
}

export function requestOf(described: Service, values: TemplateValues): ServiceRequest {
  const hasSession = values("session") !== null;
  const service = hasSession
    ? described
    : { ...described, headers: withoutSession(described.headers), body: withoutSession(described.body as Json) };
  const given = Object.entries(service.headers ?? {}).map(([name, value]) => [
    name.toLowerCase(),
    // A header is one line of Latin-1, and anything else in a turn must neither break it nor add another.
    fillText(value, values, (text) => text.replace(/[^ -~]+/g, encodeURIComponent)),
  ]);
  const headers: Record<string, string> = Object.fromEntries(given);
  const [body, type] = service.body === undefined ? [] : bodyOf(service.body as Json, headers["content-type"], values);
  return {
    url: urlOf("url", service.url, values),
    method: (service.method ?? "post").toUpperCase(),
    headers: { ...(type && { "content-type": type }), ...headers },
    body,
  };
}

function bodyOf(template: Json, type: string | undefined, values: TemplateValues): [body: string, type: string] {
  const isForm = type?.includes("x-www-form-urlencoded");
  if (isForm && isObject(template)) {
    const fields = Object.entries(template).map(([name, value]) => [name, fillText(String(value), values)]);
    return [String(new URLSearchParams(fields as [string, string][])), type!];
  }
  if (typeof template !== "string") return [stringifyJson(fillJson(template, values)), "application/json"];
  if (isForm) return [fillText(template, values, encodeURIComponent), type!];
  // JSON that is written as text is parsed first, so that a quote in a turn cannot end its string.
  const json = parseJsonText(template);
  if (json !== undefined) return bodyOf(json, undefined, values);
  if (/^\s*(?:\[|\{\s*")/.test(template))
    throw new UserError('[service] body is not valid JSON. Write it as a table, as in body = { text = "{{input}}" }.');
  return [fillText(template, values), "text/plain; charset=utf-8"];
}
