// Fills in templates such as `{{input}}`. A value is never read as a template itself, whatever it holds.

import { type Json, mapLeaves, stringifyJson } from "./json.js";

const TEMPLATE = /\{\{\s*(.*?)\s*\}\}/g;
const ONLY_TEMPLATE = /^\{\{\s*([^{}]*?)\s*\}\}$/;

export type TemplateValues = (name: string) => Json;

export function templateNamesIn(text: string): string[] {
  return [...text.matchAll(TEMPLATE)].map(([, name]) => name!);
}

/** `escaped` is applied to each value, so that it stays text in a URL, a form or JSON. */
export function fillText(text: string, valueFor: TemplateValues, escaped: (value: string) => string = String): string {
  return text.replace(TEMPLATE, (_, name: string) => {
    const value = valueFor(name) ?? "";
    return escaped(typeof value === "string" ? value : stringifyJson(value));
  });
}

/** A text that is one template and nothing else becomes that value, so that a table or a list stays one. */
export function fillJson(template: Json, valueFor: TemplateValues): Json {
  return mapLeaves(template, (leaf) => {
    if (typeof leaf !== "string") return leaf;
    const [, name] = ONLY_TEMPLATE.exec(leaf) ?? [];
    return name === undefined ? fillText(leaf, valueFor) : valueFor(name);
  });
}
