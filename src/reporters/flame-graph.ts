import { groupBy } from "../core/collections.js";
import { clipMiddle, counted, showName, showNumber } from "../core/display.js";
import type { FlameGraph, FlameReport, RouteNode } from "../core/schemas/figures.js";
import type { RenderOptions } from "./options.js";
import { TerminalPage } from "./terminal-page.js";

const BAR = 20;
const MAX_NODES = 40;
const MAX_INDENT = 8;

export function renderFlameReport({ scenarios }: FlameReport, options: RenderOptions): string {
  const page = new TerminalPage(options);
  for (const { name, ...graph } of failingFirst(scenarios)) {
    const known = graph.passed + graph.failed ? `, ${graph.passed} passed, ${graph.failed} failed` : "";
    page.heading(`Routes of ${showName(name)}: ${counted(graph.runs, "run")}${known}`);
    writeGraph(page, graph);
  }
  page.heading("█ passed  ▒ failed  ░ unknown. Beside each bar: passed/known.", page.chalk.dim);
  return page.toString();
}

export function failingFirst(scenarios: FlameReport["scenarios"]): FlameReport["scenarios"] {
  return scenarios.toSorted((a, b) => Math.sign(b.failed) - Math.sign(a.failed));
}

/** Lists the nodes at which the failing runs part from the passing ones. */
export function partingNodes({ parting }: Pick<FlameGraph, "parting">): Set<number> {
  return new Set(parting ? (parting.nodes ?? [parting.node]) : []);
}

/** Describes a node's steps in a few words, with repeats counted. */
export function stretchText({ steps, depth }: RouteNode): string {
  const streaks: [string, number][] = [];
  for (const step of steps) {
    if (streaks.at(-1)?.[0] !== step) streaks.push([step, 0]);
    streaks.at(-1)![1]++;
  }
  const parts = streaks.map(([step, count]) => (count > 1 ? `${step} ×${showNumber(count)}` : step));
  return parts.join(" → ") || (depth ? "(stop)" : "(no step)");
}

function writeGraph(page: TerminalPage, { nodes, runs, passed, failed, parting }: FlameGraph): void {
  const children = groupBy(nodes.keys(), (i) => nodes[i]!.parent);
  // A parent has at least its child's runs, and comes before it, so the commonest nodes form a tree.
  const shown = new Set([...nodes.keys()].sort((a, b) => nodes[b]!.runs - nodes[a]!.runs).slice(0, MAX_NODES));
  for (let i = parting?.node ?? null; i !== null; i = nodes[i]!.parent) shown.add(i);
  const [indents, starts] = [new Map<number | null, string>(), new Map<number | null, number>([[null, 0]])];
  const marked = partingNodes({ parting });
  const countWidth = `${runs}/${runs}`.length;

  nodes.forEach((node, i) => {
    const start = starts.get(node.parent)!;
    starts.set(node.parent, start + node.runs).set(i, start);
    if (!shown.has(i)) return;
    const isLast = children.get(node.parent)!.findLast((sibling) => shown.has(sibling)) === i;
    const indent = indents.get(node.parent);
    indents.set(i, indent === undefined ? "" : (indent + (isLast ? "  " : "│ ")).slice(-2 * MAX_INDENT));
    const lead = indent === undefined ? "" : indent + (isLast ? "└ " : "├ ");
    const count = node.passed + node.failed ? `${node.passed}/${node.passed + node.failed}` : String(node.runs);
    const mark = marked.has(i) ? " ◀" : "";
    const label = lead + clipMiddle(stretchText(node), page.width - BAR - countWidth - lead.length - 6) + mark;
    page.pieces([
      ...barOf(page, node, start, runs),
      [` ${count.padStart(countWidth)}  `, page.chalk.dim],
      [label, mark ? page.chalk.bold : String],
    ]);
  });
  if (shown.size < nodes.length)
    page.paragraph(
      `${counted(nodes.length - shown.size, "rarer turn")} left out. The HTML page has all.`,
      0,
      page.chalk.dim,
    );
  if (parting) page.paragraph(`◀ ${parting.explanation}`, 0, String, 2);
  else if (passed && failed)
    page.paragraph("No step tells the failing runs from the passing ones beyond chance.", 0, page.chalk.dim);
}

/** A child's bar is drawn under its part of the parent's bar. */
function barOf(
  { chalk }: TerminalPage,
  { runs, passed, failed }: RouteNode,
  start: number,
  total: number,
): [string, (text: string) => string][] {
  const cells = (count: number): number => (count ? Math.max(1, Math.round((BAR * count) / total)) : 0);
  const [bad, unknown] = [cells(failed), cells(runs - passed - failed)];
  const good = Math.min(cells(passed), BAR - bad - unknown);
  const offset = Math.min(Math.round((BAR * start) / total), BAR - good - bad - unknown);
  return [
    [" ".repeat(Math.max(0, offset)) + "█".repeat(Math.max(0, good)), chalk.green],
    ["▒".repeat(bad), chalk.red],
    ["░".repeat(unknown).padEnd(BAR - offset - good - bad), chalk.dim],
  ];
}
