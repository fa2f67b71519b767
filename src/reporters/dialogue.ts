// Shows a conversation as lines of text, alone or beside the baseline's.

import { clip, counted, listed, showName } from "../core/display.js";
import type { ShownTurn } from "../core/schemas/figures.js";
import type { Report } from "../core/schemas/report.js";
import { clipAtDifference } from "./divergence.js";
import type { RenderOptions } from "./options.js";

const MAX_TURNS_SHOWN = 4;
const MAX_CALLS_SHOWN = 8;

/** Gives what the user said, the calls, and the reply. The line of calls is empty if there are none. */
function linesOf({ user, calls, reply }: ShownTurn, index: number): string[] {
  const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();
  const number = `${index + 1}`;
  const indent = " ".repeat(number.length);
  return [
    `${number} user:  ${oneLine(user)}`,
    calls.length ? `${indent} calls: ${listed(calls.map(showName), MAX_CALLS_SHOWN)}` : "",
    reply === null ? "" : `${indent} agent: ${oneLine(reply) || "(nothing)"}`,
  ];
}

function marked(mark: string, lines: readonly string[]): string[] {
  return lines.filter(Boolean).map((line) => `${mark} ${line}`);
}

/** Cuts what was said around its difference from the other run's line, and keeps who said it. */
function clipText(line: string, other: string, width: number): string {
  const start = /^.*?: +/.exec(line)?.[0].length ?? 0;
  return line.slice(0, start) + clipAtDifference(line.slice(start), other.slice(start), width - start);
}

export function dialogueLines(turns: readonly ShownTurn[]): string[] {
  return turns.flatMap(linesOf).filter(Boolean);
}

export function showsDialogue({ dialogue, violations, warnings }: Report, { explain }: RenderOptions): boolean {
  return dialogue !== undefined && (Boolean(explain) || violations.length + warnings.length > 0);
}

/**
 * Shows the two dialogues as a diff. A long one is cut to the turns around the first change in its calls, or else in its
 * words.
 */
export function dialogueDiff({ dialogue }: Report, width: number): string[] {
  if (!dialogue) return [];
  const { baseline, candidate } = dialogue;
  const pairs = Array.from({ length: Math.max(baseline.length, candidate.length) }, (_, i) =>
    [baseline[i], candidate[i]].map((turn) => (turn ? linesOf(turn, i) : ["", "", ""])),
  ) as [string[], string[]][];
  const firstIn = (line: number): number => pairs.findIndex(([before, after]) => before[line] !== after[line]);
  const focus = [1, 2].map(firstIn).find((at) => at !== -1) ?? 0;
  const start = Math.max(0, Math.min(focus - 1, pairs.length - MAX_TURNS_SHOWN));
  const lines = pairs.slice(start, start + MAX_TURNS_SHOWN).flatMap(([before, after]) => {
    const differs = (line: string, i: number): boolean => line !== after[i];
    const [from, to] = [Math.max(0, before.findIndex(differs)), before.findLastIndex(differs) + 1];
    const cut = (own: string[], other: string[]): string[] =>
      own.map((line, k) => clipText(line, other[k]!, width - 2)).slice(from, to);
    const changed = [...marked("-", cut(before, after)), ...marked("+", cut(after, before))];
    return [...marked(" ", before.slice(0, from)), ...changed, ...marked(" ", before.slice(to))];
  });
  const gap = (count: number, where: string): string[] => (count > 0 ? [`  … ${counted(count, `${where} turn`)}`] : []);
  return [
    ...gap(start, "earlier"),
    ...lines.map((line) => clip(line, width)),
    ...gap(pairs.length - start - MAX_TURNS_SHOWN, "later"),
  ];
}
