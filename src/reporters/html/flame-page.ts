import { showName } from "../../core/display.js";
import type { FlameReport } from "../../core/schemas/figures.js";
import { failingFirst } from "../flame-graph.js";
import { documentOf } from "./document.js";
import { flameGraph, flameLegend, tallyText } from "./flame.js";
import { html } from "./markup.js";
import { card } from "./parts.js";

export function renderFlamePage({ scenarios }: FlameReport): string {
  const graphs = failingFirst(scenarios).map((graph) =>
    card(`${showName(graph.name)}: ${tallyText(graph)}`, 2, [
      graph.runs ? flameGraph(graph) : html`<p class="muted">It has no run.</p>`,
    ]),
  );
  return documentOf("Routes", html`<h1>The routes that the runs took</h1>${flameLegend()}${graphs}`);
}
