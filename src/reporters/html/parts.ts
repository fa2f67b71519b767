// These are the small pieces that every page uses.
import { type Content, type Html, html } from "./markup.js";

export function badge(tone: string, label = tone): Html {
  return html`<span class="badge ${tone}">${label}</span>`;
}

export function outcomeWord(success: boolean | null | undefined): "passed" | "failed" | "unknown" {
  return success ? "passed" : success === false ? "failed" : "unknown";
}

/** Returns a titled card, or nothing if it has no content. `level` is the level of its heading. */
export function card(title: string, level: number, content: readonly Content[], id?: string): Content {
  if (!content.flat().some(Boolean)) return undefined;
  return html`<section class="card"${id && html` id="${id}"`}><h${level}>${title}</h${level}>${content}</section>`;
}

export function collapsible(summary: Content, content: Content, isOpen = false): Html {
  return html`<details${isOpen && html` open`}><summary>${summary}</summary>${content}</details>`;
}

/**
 * Returns the target of a link to a fold, which goes right after the fold's summary. A browser opens a fold to show
 * what is inside it, and not to show its summary.
 */
export function foldTarget(id: string): Html {
  return html`<div class="target" id="${id}" tabindex="-1"></div>`;
}

export function paragraphs(lines: readonly string[], style = ""): Html[] {
  return lines.map((line) => html`<p class="${style}">${line}</p>`);
}

/** Wide content scrolls inside this box, which takes the focus so that the keyboard can scroll it. */
export function scroller(label: string, content: Content): Html {
  return html`<div class="scroll" tabindex="0" role="group" aria-label="${label}">${content}</div>`;
}

/** The first row is the header, and the first cell of each row names it. */
export function table(label: string, [header, ...rows]: readonly (readonly Content[])[], style = ""): Html {
  const row = ([name, ...cells]: readonly Content[]): Html =>
    html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
  const head = header!.map((cell) => html`<th scope="col">${cell}</th>`);
  return scroller(
    label,
    html`<table class="${style}"><thead><tr>${head}</tr></thead><tbody>${rows.map(row)}</tbody></table>`,
  );
}

/** Formats a position in a drawing. Percentages let a drawing fill any width while its text keeps its size. */
export function percent(share: number): string {
  return `${Number((100 * share).toFixed(3))}%`;
}

/** Returns round values for an axis, from 0 up to `highest` or just beyond. */
export function ticksTo(highest: number, most: number, isWhole = false): number[] {
  const least = Math.max(highest / most || 1, isWhole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= least)! * power;
  return Array.from({ length: Math.max(1, Math.ceil(highest / step)) + 1 }, (_, i) => i * step);
}
