// All HTML is made with the `html` template, which escapes every value that is not itself the result of `html`.
import { ensure } from "../../core/collections.js";
import { htmlText } from "../safe-text.js";
import { splitAtRightToLeft } from "./right-to-left.js";

class Markup {
  constructor(readonly source: string) {}
}
export type Html = Markup;

/** Nothing is written for `false`, `null` and `undefined`. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

/** Where a text stands in a template. A `label` is a title or a drawing's text, which can hold no element. */
type Place = "attribute" | "label" | "value" | "sentence";

const templates = new WeakMap<TemplateStringsArray, { parts: string[]; places: Place[] }>();

/** A line break in the template is dropped with its indent, so break lines only between tags. Quote every attribute. */
export function html(template: TemplateStringsArray, ...values: Content[]): Html {
  const { parts, places } = ensure(templates, template, () => {
    const parts = template.map((part) => part.replace(/\n\s*/g, ""));
    return { parts, places: parts.map((_, i) => placeAfter(parts.slice(0, i + 1).join(""))) };
  });
  return new Markup(
    values.reduce<string>((all, value, i) => all + sourceOf(value, places[i]!) + parts[i + 1], parts[0]!),
  );
}

function placeAfter(source: string): Place {
  if (/="[^"]*$/.test(source)) return "attribute";
  if (/<(?:title|text)\b[^<]*$/.test(source)) return "label";
  return /<(?:pre|del|ins)\b[^<]*$/.test(source) ? "value" : "sentence";
}

function sourceOf(content: Content, place: Place): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map((item) => sourceOf(item, place)).join("");
  if (content === false || content === null || content === undefined) return "";
  if (place === "attribute") return htmlText(String(content));
  // An element leaves the text as it was for those who copy it, so Unicode's isolating marks are a last resort.
  const [open, close] = place === "label" ? ["&#8296;", "&#8297;"] : ["<bdi>", "</bdi>"];
  return splitAtRightToLeft(String(content), place === "value" ? place : "sentence").reduce(
    (all, part, i) => all + (i % 2 ? open + htmlText(part) + close : htmlText(part)),
    "",
  );
}

/** Embeds agentdiff's own style sheet unescaped, since browsers do not decode character references in `<style>`. */
export function styleElement(sheet: string): Html {
  return new Markup(`<style>${sheet}</style>`);
}
