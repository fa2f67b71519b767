import { Chalk, type ChalkInstance } from "chalk";
import Table from "cli-table3";
import { clip, counted } from "../core/display.js";
import type { Status } from "../core/schemas/report.js";
import type { RenderOptions } from "./options.js";
import { escapeWorkflowCommand, printable } from "./safe-text.js";

type Paint = (text: string) => string;

const NO_BORDERS = Object.fromEntries(
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle"
    .split(" ")
    .map((part) => [part, ""]),
);

/** Lays out terminal text. Everything passes through `printable` before it is coloured. */
export class TerminalPage {
  readonly chalk: ChalkInstance;
  readonly width: number;
  /** A paragraph that would take more lines than this is cut. */
  linesInParagraph = Number.POSITIVE_INFINITY;
  /** Whether anything was left out for lack of room. */
  isShortened = false;
  private readonly lines: string[] = [];

  constructor({ color, columns = 80 }: RenderOptions) {
    this.chalk = new Chalk({ level: color ? 1 : 0 });
    this.width = Math.min(Math.max(columns, 60), 120);
  }

  statusPaint(status: Status): Paint {
    const { green, yellow, red } = this.chalk;
    return { pass: green, inconclusive: yellow, fail: red, error: red }[status].bold;
  }

  blank(): void {
    if (this.lines.at(-1)) this.lines.push("");
  }

  heading(text: string, paint: Paint = this.chalk.bold): void {
    this.blank();
    this.paragraph(text, 0, paint);
  }

  /** Writes a heading above what `writeBody` writes, unless that is nothing. */
  titled(text: string, paint: Paint, writeBody: () => void): void {
    const start = this.lines.length;
    this.heading(text, paint);
    const end = this.lines.length;
    writeBody();
    if (this.lines.length === end) this.lines.length = start;
  }

  /** Writes one line without wrapping it. */
  line(text: string, indent = 0, paint: Paint = String): void {
    this.lines.push(" ".repeat(indent) + paint(escapeWorkflowCommand(printable(text))));
  }

  /**
   * Writes one line in several colours. A leading `::` is not escaped, so the first piece must be agentdiff's own text.
   */
  pieces(pieces: readonly [string, Paint][]): void {
    this.lines.push(pieces.map(([text, paint]) => paint(printable(text))).join(""));
  }

  paragraph(text: string, indent = 0, paint: Paint = String, hanging = 0): void {
    const width = this.width - indent - hanging;
    const lines = wrap(printable(text), width);
    if (lines.length > this.linesInParagraph) {
      lines.push(clip(lines.splice(this.linesInParagraph - 1).join(" "), width));
      this.isShortened = true;
    }
    for (const [i, line] of lines.entries()) this.line(line, indent + (i ? hanging : 0), paint);
  }

  /** Writes a sentence about what is left out. It is never cut itself. */
  rest(text: string): void {
    for (const line of wrap(printable(text), this.width - 2)) this.line(line, 2, this.chalk.dim);
    this.isShortened = true;
  }

  /** Cuts a block to `most` lines. A diff loses the unchanged lines that are furthest from a change first. */
  fitted(lines: readonly string[], most: number): readonly string[] {
    if (lines.length <= most) return lines;
    this.isShortened = true;
    if (!most) return [];
    const changes = [...lines.keys()].filter((i) => !lines[i]!.startsWith("  "));
    const distance = (i: number): number => Math.min(...changes.map((change) => Math.abs(change - i)));
    const kept = new Set([...lines.keys()].sort((a, b) => distance(a) - distance(b) || a - b).slice(0, most - 1));
    return [...lines.filter((_, i) => kept.has(i)), `  … and ${counted(lines.length - kept.size, "more line")}`];
  }

  /**
   * Writes a coloured label, with its text beside it if that fits on one line, and otherwise below it. A `remark` takes
   * the place beside the label.
   */
  labelled(label: string, text: string, indent: number, paint: Paint, remark = ""): void {
    const [head, body] = [escapeWorkflowCommand(printable(label)), printable(text)];
    if (remark) {
      const [first, ...others] = wrap(printable(remark), this.width - indent - head.length - 1);
      this.lines.push(`${" ".repeat(indent)}${paint(head)} ${first}`);
      if (others.length) this.paragraph(others.join(" "), indent + 2);
      this.paragraph(text, indent + 2);
    } else if (indent + head.length + 2 + body.length <= this.width)
      this.lines.push(`${" ".repeat(indent)}${paint(head)}  ${body}`);
    else {
      this.line(label, indent, paint);
      this.paragraph(text, indent + 2);
    }
  }

  notes(notes: readonly string[]): void {
    this.blank();
    for (const note of notes) this.paragraph(`Note: ${note}`, 0, String, 2);
  }

  /** Writes lines that start with a diff mark, each in the colour of its mark. */
  marked(lines: readonly string[], indent: number): void {
    const paints: Record<string, Paint> = { "- ": this.chalk.red, "+ ": this.chalk.green, "~ ": this.chalk.yellow };
    for (const line of lines) this.line(line, indent, paints[line.slice(0, 2)]);
  }

  /** The first row is the header. The first `textColumns` columns are aligned left, and the rest right. */
  table(rows: readonly string[][], textColumns = 1): void {
    const table = new Table({
      chars: NO_BORDERS,
      style: { head: [], border: [], "padding-left": 2, "padding-right": 0 },
      colAligns: rows[0]!.map((_, column) => (column < textColumns ? "left" : "right")),
    });
    for (const row of rows) table.push(row.map(printable));
    table
      .toString()
      .split("\n")
      .forEach((line, i) => {
        this.line(line.trimEnd(), 0, i ? String : this.chalk.dim);
      });
  }

  toString(): string {
    return `${this.lines.join("\n").trimEnd()}\n`;
  }
}

/** Breaks at spaces, but keeps `old -> new` together where it fits. */
function wrap(text: string, width: number): string[] {
  const value = String.raw`(?:"(?:[^"\\]|\\.)*"|\S)+`;
  const lines = [""];
  const add = (piece: string, gap: string): void => {
    const last = lines.at(-1)!;
    if (!last || last.length + gap.length + piece.length <= width)
      lines[lines.length - 1] += last ? gap + piece : piece;
    else lines.push(piece);
  };
  for (const [, gap, unit] of text.matchAll(new RegExp(`( *)(${value}(?: -> ${value})?)`, "g"))) {
    if (unit!.length <= width) add(unit!, gap!);
    else for (const word of unit!.split(" ")) add(word, " ");
  }
  return lines;
}
