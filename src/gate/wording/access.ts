// Words which tools are writes, checks and reads, and why.

import { groupBy } from "../../core/collections.js";
import { listed, showName } from "../../core/display.js";
import type { Access } from "../../engine/access.js";
import type { MeasuredRun } from "../runs/measure.js";
import type { ToolUse } from "../runs/tool-use.js";

const MAX_NAMED = 8;

/** Returns one line for each kind of tool that the runs call, such as `Writes: refund (by the word "refund")`. */
export function accessLines(
  runs: readonly MeasuredRun[],
  isShown: (use: ToolUse) => boolean = () => true,
  most = Number.POSITIVE_INFINITY,
): string[] {
  const isCoding = runs.some(({ run }) => run.isCoding());
  const uses = [...new Map(runs.flatMap((run) => [...run.uses])).values()].filter(isShown);
  const kindOf = ({ access, workspace }: ToolUse): (typeof KINDS)[number] =>
    workspace && isCoding
      ? "Compared by what they run and write"
      : access.isWrite
        ? "Writes"
        : access.check
          ? "Checks"
          : "Reads";
  const byKind = groupBy(uses, kindOf);
  return KINDS.flatMap((kind) => {
    const names = (byKind.get(kind) ?? []).map(
      ({ tool, access }) => showName(tool) + (kind.startsWith("Compared") ? "" : ` (${reasonFor(access)})`),
    );
    return names.length ? `${kind}: ${listed(names, most)}` : [];
  });
}

/** Returns a report's note on `tools`, which are those that its findings are about. */
export function accessNote(runs: readonly MeasuredRun[], tools: ReadonlySet<string | undefined>): string[] {
  const isShown = ({ tool, workspace }: ToolUse): boolean => tools.has(tool) && !workspace;
  const lines = accessLines(runs, isShown, MAX_NAMED);
  const isGuess = runs.some(({ uses }) => [...uses.values()].some((use) => isShown(use) && use.access.by === "name"));
  return lines.length
    ? [`${lines.join(". ")}.${isGuess ? " If that is wrong, set [tools] writes or reads." : ""}`]
    : [];
}

const KINDS = ["Writes", "Checks", "Reads", "Compared by what they run and write"] as const;

export function isAccessNote(note: string): boolean {
  return KINDS.some((kind) => note.startsWith(`${kind}: `));
}

function reasonFor({ by, word, isWrite }: Access): string {
  switch (by) {
    case "settings":
      return `in [tools] ${isWrite ? "writes" : "reads"}`;
    case "annotation":
      return "by its MCP annotation";
    case "method":
      return `by the method ${word}`;
    case "statement":
      return `by the statement ${word}`;
    case "action":
      return `by the action ${word}`;
    case "name":
      return word ? `by the word "${word}"` : "no known verb";
  }
}
