// The one way to make HTML: a template escapes every value in it that is not itself the result of one.
import { htmlText } from "../safe-text.js";

class Markup {
  constructor(readonly source: string) {}
}
export type Html = Markup;

/** Nothing is written for `false`, `null` and `undefined`. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

const unindented = new WeakMap<TemplateStringsArray, string[]>();

/** A line break in the template is dropped with its indent, so break lines only between tags. Quote every attribute. */
export function html(template: TemplateStringsArray, ...values: Content[]): Html {
  const parts = unindented.get(template) ?? template.map((part) => part.replace(/\n\s*/g, ""));
  unindented.set(template, parts);
  return new Markup(values.reduce<string>((all, value, i) => all + sourceOf(value) + parts[i + 1], parts[0]!));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  return content === false || content === null || content === undefined ? "" : htmlText(String(content));
}

/** For our own style sheet, in which a reference would not be read. */
export function styleElement(sheet: string): Html {
  return new Markup(`<style>${sheet}</style>`);
}
