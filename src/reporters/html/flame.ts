// This module draws a flame graph from the top down. Each box is a stretch of steps, as wide as its share of the runs.
import { groupBy } from "../../core/collections.js";
import { clip, counted, showNumber } from "../../core/display.js";
import type { FlameGraph, RouteNode } from "../../core/schemas/figures.js";
import { partingNodes, stretchText } from "../flame-graph.js";
import { type Content, type Html, html } from "./markup.js";
import { collapsible, percent, scroller, table } from "./parts.js";

const LINE = 17;
const PADDING = 9;
const MAX_LINES = 4;
/** A box with a smaller share of the width has no room for a label. */
const MIN_LABELLED = 0.025;
/** One digit takes this share of the graph's width when the graph is at its narrowest. */
const DIGIT_SHARE = 0.011;
const MAX_TEXT = 300;

interface Box {
  node: RouteNode;
  lines: string[];
  /** This many runs are to the left of the box. */
  start: number;
  top: number;
  height: number;
}

type Tally = Pick<RouteNode, "runs" | "passed" | "failed">;

export function tallyText({ runs, passed, failed }: Tally): string {
  return `${counted(runs, "run")}${passed + failed ? `, ${showNumber(passed)} passed, ${showNumber(failed)} failed` : ""}`;
}

export function flameGraph(graph: FlameGraph): Html {
  const { runs, parting } = graph;
  const boxes = layOut(graph.nodes);
  const height = boxes.reduce((most, box) => Math.max(most, box.top + box.height), 0);
  const marked = partingNodes(graph);
  const drawing = html`<svg class="flame" height="${height + 2}" role="img" aria-label="Routes of ${tallyText(graph)}">
    ${boxes.map((box, i) => drawBox(box, runs, marked.has(i)))}
    ${[...marked].map((i) => html`<rect class="parting${!parting!.is_clear && " doubtful"}" ${placeOf(boxes[i]!, runs)}/>`)}
    </svg>`;
  return html`
    ${parting && html`<p class="callout"><b>◆ Where passing and failing runs ${!parting.is_clear && "may "}part.</b> ${parting.explanation}</p>`}
    ${scroller("Flame graph", drawing)}
    ${collapsible("As a table", routeTable(graph))}`;
}

export function flameLegend(): Html {
  const key = (tone: string): Html =>
    html`<span><svg width="22" height="14" aria-hidden="true"><rect class="share ${tone}" width="22" height="14" rx="2"/></svg>${tone}</span>`;
  return html`<p class="legend">${["passed", "failed", "unknown"].map(key)}
    <span>Read downwards. A box is as wide as its share of the runs.</span></p>`;
}

function layOut(nodes: readonly RouteNode[]): Box[] {
  const boxes: Box[] = [];
  const offsets = new Map<RouteNode, number>();
  const failing = ({ failed, runs }: RouteNode): number => failed / runs;
  // A box has its failed runs on the right, so the branches that fail most are put there too.
  for (const siblings of groupBy(nodes, ({ parent }) => parent).values()) {
    let taken = 0;
    for (const node of siblings.sort((a, b) => failing(a) - failing(b))) {
      offsets.set(node, taken);
      taken += node.runs;
    }
  }
  for (const node of nodes) {
    const parent = node.parent === null ? undefined : boxes[node.parent]!;
    const start = (parent?.start ?? 0) + offsets.get(node)!;
    const lines = linesOf(node);
    const top = parent ? parent.top + parent.height : 2;
    boxes.push({ node, lines, start, top, height: (lines.length + 1) * LINE + PADDING });
  }
  return boxes;
}

function linesOf(node: RouteNode): string[] {
  const { steps } = node;
  const starts = [...steps.keys()].filter((i) => steps[i] !== steps[i - 1]);
  const shown = starts.length > MAX_LINES ? starts.slice(0, MAX_LINES - 1) : starts;
  const lines = shown.map((from, k) => stretchText({ ...node, steps: steps.slice(from, starts[k + 1]) }));
  if (shown !== starts) lines.push(`… ${counted(steps.length - starts[shown.length]!, "more step")}`);
  return steps.length ? lines : [stretchText(node)];
}

function placeOf({ node, start, top, height }: Box, total: number): Html {
  return html`x="${percent(start / total)}" y="${top}" width="${percent(node.runs / total)}" height="${height}"`;
}

/** An inner `svg` cuts its text off at the box's edge. */
function drawBox(box: Box, total: number, isParting: boolean): Html {
  const { node, lines } = box;
  const { runs, passed, failed } = node;
  const share = (tone: string, from: number, count: number): Content =>
    count > 0 &&
    html`<rect class="share ${tone}" x="${percent(from / runs)}" width="${percent(count / runs)}" height="100%"/>`;
  const count = passed + failed ? `${showNumber(passed)}/${showNumber(passed + failed)} passed` : counted(runs, "run");
  // The count is left out if it does not fit, since a number that is cut off reads as another number.
  const hasRoom = runs / total >= (count.indexOf(" ") + 1) * DIGIT_SHARE;
  const labels = [
    ...lines.map((line, i) => html`<text x="7" y="${LINE * (i + 1)}">${isParting && !i && "◆ "}${line}</text>`),
    hasRoom && html`<text class="count" x="7" y="${LINE * (lines.length + 1)}">${count}</text>`,
  ];
  return html`<svg ${placeOf(box, total)}>
    <title>${clip(stretchText(node), MAX_TEXT)}: ${tallyText(node)}</title>
    ${share("passed", 0, passed)}${share("failed", passed, failed)}${share("unknown", passed + failed, runs - passed - failed)}
    ${runs / total >= MIN_LABELLED && labels}
    <rect class="edge" width="100%" height="100%"/>
    </svg>`;
}

/** The table serves keyboard and screen reader users, and shows the boxes that are too narrow to read. */
function routeTable({ nodes, parting }: FlameGraph): Html {
  const marked = partingNodes({ parting });
  const rows = nodes.map((node, i) => [
    `${marked.has(i) ? "◆ " : ""}${i + 1}. ${clip(stretchText(node), MAX_TEXT)}`,
    node.parent === null ? "the start" : node.parent + 1,
    showNumber(node.runs),
    ...[node.passed, node.failed].map((count) => (node.passed + node.failed ? showNumber(count) : "unknown")),
  ]);
  return table("Routes", [["stretch", "follows", "runs", "passed", "failed"], ...rows]);
}
