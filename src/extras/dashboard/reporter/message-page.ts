import { html } from "../../../reporters/html/markup.js";
import { paragraphs } from "../../../reporters/html/parts.js";
import { framed } from "./frame.js";

export function renderMessagePage(message: string, details: readonly string[]): string {
  return framed(message, html`<header class="verdict"><h1>${message}</h1>${paragraphs(details, "muted")}</header>`);
}
