// All HTML is made with the `html` template, which escapes every value that is not itself the result of `html`.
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

/** Embeds agentdiff's own style sheet unescaped, since browsers do not decode character references in `<style>`. */
export function styleElement(sheet: string): Html {
  return new Markup(`<style>${sheet}</style>`);
}
