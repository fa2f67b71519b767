import { clipMiddle, counted, showNumber, showPercent } from "../../core/display.js";
import type { RenderOptions } from "../../reporters/options.js";
import { renderTerminal } from "../../reporters/terminal.js";
import { TerminalPage } from "../../reporters/terminal-page.js";
import type { PromptDiff, PromptList, PromptVersion } from "./schema.js";

const CONTEXT_LINES = 3;

export function renderPromptList({ versions }: PromptList, options: RenderOptions): string {
  const page = new TerminalPage(options);
  if (!versions.length) {
    page.paragraph('No prompt is tracked, and no run has a system prompt. Try "agentdiff prompt track FILE".');
    return page.toString();
  }
  const rows = versions.map((version) => [
    version.number === null ? "-" : nameOf(version),
    version.hash.slice(0, 12),
    version.tags.join(", "),
    clipMiddle(version.text.replace(/\s+/g, " "), Math.max(20, page.width - 48)),
    showNumber(version.runs),
    version.pass_rate === null ? "" : showPercent(version.pass_rate),
  ]);
  page.table([["version", "hash", "tags", "text", "runs", "passed"], ...rows], 4);
  page.notes(
    versions.flatMap((one) =>
      one.part_of ? `${nameOf(one)} has the runs of ${one.part_of.slice(0, 12)}, which adds to its text.` : [],
    ),
  );
  return page.toString();
}

export function renderPromptDiff(diff: PromptDiff, options: RenderOptions): string {
  const { old_version, new_version, lines, notes, report, status, summary } = diff;
  const page = new TerminalPage(options);
  page.heading(`${title(old_version)} -> ${title(new_version)}`);
  const isNearChange = (i: number): boolean =>
    lines.slice(Math.max(0, i - CONTEXT_LINES), i + CONTEXT_LINES + 1).some(({ mark }) => mark !== " ");
  page.marked(
    lines.flatMap(({ mark, text }, i) =>
      isNearChange(i) ? `${mark} ${text}` : !i || isNearChange(i - 1) ? "  …" : [],
    ),
    2,
  );
  page.notes(notes);
  if (report) return `${page}\n${renderTerminal({ ...report, status }, options)}`;
  page.heading(`${status.toUpperCase()}  ${summary}`, page.statusPaint(status));
  return page.toString();
}

function title(version: PromptVersion): string {
  return `${nameOf(version)} (${[...version.tags, counted(version.runs, "run")].join(", ")})`;
}

export function nameOf({ number, hash }: Pick<PromptVersion, "number" | "hash">): string {
  return number === null ? hash.slice(0, 12) : `v${number}`;
}
