import { clip, counted, showChange, showName } from "../core/display.js";
import { cutAtOrBefore } from "../core/graphemes.js";
import type { Json } from "../core/json.js";
import type { FirstDivergence, Patch, Report, StepSummary } from "../core/schemas/report.js";
import { type DiffLine, lineDiff } from "../engine/line-diff.js";
import type { RenderOptions } from "./options.js";

const MAX_PATCHES = 6;
const MAX_DIFF_LINES = 12;
const LEAD_IN = 20;

/**
 * Gives the difference that a report shows, which is that of its leading finding. An agent's runs always differ
 * somewhere, so the first difference of any kind is shown only if nothing is wrong, for two runs or on request.
 */
export function shownDivergence(report: Report, { explain, tree }: RenderOptions = {}): FirstDivergence | undefined {
  const { leading_divergence: leading, first_divergence: first } = report;
  if (leading) return leading;
  const isPair = report.baseline_statistics.runs + report.candidate_statistics.runs === 2;
  const hasFindings = report.violations.length + report.warnings.length > 0;
  // A report that an earlier version made has no leading divergence at all.
  const isWanted = hasFindings
    ? leading === undefined || (isPair && report.status === "pass")
    : isPair || explain || tree;
  return isWanted && first.status !== "exact_match" ? first : undefined;
}

/** Only a difference that no other comes before is called the first. */
export function divergenceName({ idx_a, idx_b }: FirstDivergence, { first_divergence: first, status }: Report): string {
  if (idx_a === first.idx_a && idx_b === first.idx_b) return "First divergence";
  return status === "pass" ? "Where it differs" : "Where it went wrong";
}

export function divergenceTitle(divergence: FirstDivergence, report: Report): string {
  const { status, idx_a, idx_b } = divergence;
  const step = idx_a === idx_b ? `step ${idx_a}` : `baseline step ${idx_a}, candidate step ${idx_b}`;
  return `${divergenceName(divergence, report)}: ${idx_a === null ? "after the last step" : step} (${status})`;
}

/** Shows each changed value on one line or, for long text, as a diff whose lines start with their mark. */
export function changeLines(divergence: FirstDivergence, width: number): string[] {
  // Two different tools have nothing to compare value by value.
  if (divergence.status === "op_divergence") return [];
  const subject = divergence.new_step ? showName(divergence.new_step.name) : "answer";
  const patches = divergence.input_diff.length ? divergence.input_diff : divergence.output_diff;
  const lines = patches.slice(0, MAX_PATCHES).flatMap((patch) => patchLines(subject, patch, width));
  return patches.length > MAX_PATCHES
    ? [...lines, `… and ${counted(patches.length - MAX_PATCHES, "more change")}`]
    : lines;
}

function patchLines(subject: string, patch: Patch, width: number): string[] {
  const label = `${clip(subject + patch.path.slice(1), width - 30)}:`;
  const before = patch.op === "add" ? undefined : patch.old;
  const after = patch.op === "add" ? patch.value : patch.op === "replace" ? patch.new : undefined;
  return valueChangeLines(label, before, after, width);
}

export function valueChangeLines(
  label: string,
  before: Json | undefined,
  after: Json | undefined,
  width: number,
): string[] {
  const room = width - label.length - " -> ".length - 1;
  if (typeof before === "string" && typeof after === "string" && before !== after) {
    const isLong = before.length + after.length + 4 > room || `${before}${after}`.includes("\n");
    if (isLong) return [label, ...textDiff(before, after, width - 2)];
  }
  // If one side is missing, the other may use its width too.
  const share = before === undefined || after === undefined ? room - "(missing)".length : room >> 1;
  return [`${label} ${showChange(before, after, Math.max(share, 12))}`];
}

function textDiff(before: string, after: string, width: number): string[] {
  const lines = lineDiff(before, after);
  // If both texts end in a line break, the empty line after it is not shown.
  if (lines.at(-1)?.mark === " " && !lines.at(-1)!.text) lines.pop();
  const shown: string[] = [];
  let skipped = false;
  for (const [i, line] of lines.entries()) {
    if (shown.length >= MAX_DIFF_LINES) {
      const rest = lines.slice(i).some(({ mark }) => mark !== " ");
      return rest ? [...shown, "  … and more changed lines"] : shown;
    }
    const nearChange = [i - 1, i, i + 1].some((k) => lines[k] && lines[k].mark !== " ");
    if (nearChange) shown.push(`${line.mark} ${excerpt(lines, i, width)}`);
    else if (!skipped) shown.push("  …");
    skipped = !nearChange;
  }
  return shown;
}

/** Shows a line of a diff. One that is too long is cut around its difference from the line that it pairs with. */
function excerpt(lines: readonly DiffLine[], i: number, width: number): string {
  const { mark, text } = lines[i]!;
  if (mark === " ") return clip(text, width);
  let [start, end] = [i, i];
  while (lines[start - 1] && lines[start - 1]!.mark !== " ") start--;
  while (lines[end] && lines[end]!.mark !== " ") end++;
  const others = lines.slice(start, end).filter((line) => line.mark !== mark);
  const place = lines.slice(start, i).filter((line) => line.mark === mark).length;
  return clipAtDifference(text, others[place]?.text ?? "", width);
}

/** Cuts a text to `width`. If that would hide where it differs from `other`, it starts just before that place. */
export function clipAtDifference(text: string, other: string, width: number): string {
  let shared = 0;
  while (shared < text.length && text[shared] === other[shared]) shared++;
  const isHidden = shared > width - LEAD_IN && text !== other && Math.max(text.length, other.length) > width;
  return clip(isHidden ? `…${text.slice(cutAtOrBefore(text, shared - LEAD_IN))}` : text, width);
}

/** Shows the steps around the divergence in each run, with the one that differs in brackets. */
export function contextLines({ context_a, context_b, old_step, new_step, idx_a, idx_b }: FirstDivergence): string[] {
  const line = (steps: StepSummary[], at: number | null, differs: boolean): string => {
    const words = steps.map(({ idx, name }) => {
      const word = `${idx}:${showName(name)}`;
      return idx !== at ? word : differs ? `[${word}]` : `[] ${word}`;
    });
    return [...words, ...(steps.some(({ idx }) => idx === at) ? [] : ["[end]"])].join(" ");
  };
  if (context_a.length + context_b.length <= 2) return [];
  return [
    `baseline:  ${line(context_a, idx_a, old_step !== null)}`,
    `candidate: ${line(context_b, idx_b, new_step !== null)}`,
  ];
}
