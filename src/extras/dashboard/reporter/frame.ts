import { documentOf } from "../../../reporters/html/document.js";
import { type Content, type Html, html } from "../../../reporters/html/markup.js";

export type Query = Record<string, string | number | undefined>;

export function link(path: string, query: Query, text: Content): Html {
  const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined ? [] : [[name, String(value)]],
  );
  return html`<a href="${path}${given.length > 0 && `?${new URLSearchParams(given)}`}">${text}</a>`;
}

export function renderPage(title: string, content: Content): string {
  return documentOf(title, content, [link("/", {}, "Overview"), link("/runs", {}, "All runs")]);
}
