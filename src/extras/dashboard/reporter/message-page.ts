import { html } from "../../../reporters/html/markup.js";
import { paragraphs } from "../../../reporters/html/parts.js";
import { renderPage } from "./frame.js";

export function renderMessagePage(message: string, details: readonly string[]): string {
  return renderPage(message, html`<header class="verdict"><h1>${message}</h1>${paragraphs(details, "muted")}</header>`);
}
