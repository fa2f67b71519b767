// Describes a call by the arguments that the same fault would give it again. A rule that asks for a fresh id, a time or
// a wording would never fit again, and the scenario would pass beside the harm. So a value in doubt is left out.

import { isObject, type Json, type JsonLeaf, type JsonObject, stringifyJson } from "../../core/json.js";
import { literalPattern } from "../../core/patterns.js";
import { holdsStandIn } from "../../core/redaction/stand-ins.js";
import { isFreeTextKey, isProse, lastWordOf } from "../../engine/facts/prose.js";
import { isHandleKey, isIdKey, looksGenerated, looksLikeId, TOKEN } from "../../engine/identifiers.js";
import { isIncidental } from "../../gate/runs/argument.js";
import type { PersonalDetails } from "./personal-details.js";

const MAX_LENGTH = 120;
/** Each further value of a nested argument is one more that the model may change. */
const MAX_NESTED_VALUES = 6;
const ONE_OFF_KEY = /idempoten|nonce|signature|(?:correlation|trace|span)[_-]?id/i;
const TIME_WORD =
  /^(?:at|ts|time|timestamp|date|datetime|day|when|until|since|start|end|due|deadline|expires|expiry|dob)$/;
const TIME = /\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|\d:\d\d|^\d{10}(?:\d{3})?(?:\.\d+)?$/;
/** The gate puts these in place of what it does not compare. */
const NOT_COMPARED = /\[(?:ignored|one-off|now)\]/;
const STATEMENT =
  /\b(insert\s+(?:or\s+\w+\s+|ignore\s+)?into|delete\s+from|update(?=\s+\S+(?:\s+\w+)?\s+set\b)|(?:merge|replace)\s+into|(?:drop|alter|create|truncate)\s+(?:table|database|schema|index|view|user))\s+(?:if\s+(?:not\s+)?exists\s+)?(?:\S*\.)?["`[]?(\w+)/i;
const NEW_ID = "an id that the user did not give";
const PHONE_STAND_IN = /^\+1 (\d{3})-555-(\d{4})$/;

export interface Description {
  params_contain: JsonObject;
  params_match: Record<string, string>;
  /** Each argument that was left out, with the reason. An id has its value, since the user may want it back. */
  leftOut: { key: string; reason: string; value?: Json }[];
}

export interface Context {
  /** All that the user said, in lower case and with stand-ins. */
  said: string;
  personal: PersonalDetails | undefined;
}

export function describeArguments(input: JsonObject, context: Context): Description {
  const [values, patterns, leftOut]: [[string, Json][], [string, string][], Description["leftOut"]] = [[], [], []];
  for (const [key, value] of Object.entries(input)) {
    if (Array.isArray(value) || isObject(value)) {
      const pattern = nestedPattern(key, value, context);
      if (pattern) patterns.push([key, pattern]);
      else if (Object.keys(value).length) leftOut.push({ key, reason: "no value in it is sure to recur" });
    } else if (value !== null && value !== "") {
      const reason = whyItMayDiffer(key, value, context);
      const pattern = patternFor(key, value, reason, context);
      if (pattern) patterns.push([key, pattern]);
      else if (!reason) values.push([key, value]);
      else leftOut.push({ key, reason, ...(reason === NEW_ID && { value }) });
    }
  }
  return { params_contain: Object.fromEntries(values), params_match: Object.fromEntries(patterns), leftOut };
}

function whyItMayDiffer(key: string, value: JsonLeaf, context: Context): string | undefined {
  const text = String(value);
  if (holdsStandIn(text) || /^hash:[\da-f]{32}$/.test(text)) return "redacted";
  if (NOT_COMPARED.test(text) || ONE_OFF_KEY.test(key)) return "differs in every run";
  if (typeof value === "boolean") return undefined;
  const standIns = context.personal?.standInsIn(text) ?? [];
  // Each run's card numbers are masked, so no rule could see one.
  if (standIns.some((one) => /^\d+$/.test(one))) return "redacted";
  if (isIncidental({ path: [key] })) return "a remark or a version";
  const isText = typeof value === "string" && (isProse(key, text) || (isFreeTextKey(key) && !standIns.includes(text)));
  if (isText || text.length > MAX_LENGTH || text.includes("\n")) return "free text";
  if (standIns.some((one) => !wasSaid(one, context))) return "a personal detail that the user did not give";
  if (wasSaid(text, context)) return undefined;
  if (TIME.test(text) || TIME_WORD.test(lastWordOf(key))) return "a time that the user did not spell so";
  const hasNewId = (text.match(TOKEN) ?? []).some((token) => isNewId(token, context));
  const isId = isHandleKey(key) || (isIdKey(key) && /\d/.test(text)) || looksGenerated(text) || hasNewId;
  return isId ? NEW_ID : undefined;
}

function isNewId(token: string, context: Context): boolean {
  return (looksLikeId(token) || /^\d{7,}$/.test(token)) && !wasSaid(token, context);
}

function wasSaid(text: string, { said }: Context): boolean {
  return new RegExp(`(?<![a-z\\d])${literalPattern([text.toLowerCase()])}(?![a-z\\d])`).test(said);
}

/** Gives a pattern for a value whose spelling may change, or of which only a part will recur. */
function patternFor(key: string, value: JsonLeaf, reason: string | undefined, context: Context): string | undefined {
  const text = String(value);
  // TOML has no integer that large, and a double would round it.
  if (!reason && (typeof value === "object" || Math.abs(Number(value)) > Number.MAX_SAFE_INTEGER))
    return typeof value === "string" ? undefined : `^${literalPattern([text])}$`;
  const [, verb, table] = (!isProse(key, text) && STATEMENT.exec(text)) || [];
  if (verb) return `(?i)\\b${verb.split(/\s+/).join("\\s+")}\\s[^(=]*\\b${table}\\b`;
  const isPath = /^https?:\/\/\S+$/.test(text) || (reason === NEW_ID && /^\/\S+$/.test(text));
  return isPath ? pathPattern(text, context) : reason ? undefined : phonePattern(text);
}

/** The host of a URL is left out, since a test seldom uses that of production. */
function pathPattern(url: string, context: Context): string | undefined {
  const segments = url
    .replace(/^https?:\/\/[^/]*|[?#].*/g, "")
    .split("/")
    .map((part) => (whyItMayDiffer("", part, context) ? "[^/]+" : literalPattern([part]).replace("@", "(?:@|%40)")));
  return segments.some((part) => /^\w/.test(part)) ? `${segments.join("/")}(?:[?#]|$)` : undefined;
}

/** A model may put a phone number into another form than the user did. */
function phonePattern(text: string): string | undefined {
  const [, area, line] = PHONE_STAND_IN.exec(text) ?? [];
  return area && `${area}\\D*555\\D*${line}`;
}

/** Gives a pattern on the argument's JSON, which finds its lasting values in any order. */
function nestedPattern(key: string, value: Json, context: Context): string | undefined {
  const parts = new Set<string>();
  const visit = (item: Json, name: string, isField: boolean): void => {
    if (Array.isArray(item)) for (const one of item) visit(one, name, false);
    else if (isObject(item)) for (const [inner, one] of Object.entries(item)) visit(one, inner, true);
    else if (item !== null && item !== "" && !whyItMayDiffer(name, item, context)) {
      const literal = literalPattern([(isField ? `${stringifyJson(name)}:` : "") + stringifyJson(item)]);
      const bounded = typeof item === "string" ? literal : `${isField ? "" : "[\\[,]"}${literal}[,}\\]]`;
      parts.add(phonePattern(String(item)) ?? bounded);
    }
  };
  visit(value, key, false);
  const kept = [...parts].sort().slice(0, MAX_NESTED_VALUES);
  return kept.length > 1 ? `^${kept.map((part) => `(?=.*${part})`).join("")}` : kept[0];
}
