import { clip, counted, showChange, showName, showNumber, showValue } from "../core/display.js";
import { formatPath } from "../core/json.js";
import type { KeyChanges, StepDiff } from "../core/schemas/report.js";
import { changesBetween } from "../engine/changes.js";
import { unwrap } from "../engine/failures.js";

const MAX_LINES = 50;
const DEEPEST_INDENT = 6;
const MARKS = { matched: " ", matched_commutative: "^", modified: "~", removed: "-", added: "+" } as const;

export const TREE_LEGEND = "- removed, + added, ~ modified, ^ moved";

/** Lists the aligned steps under their parents, each line with its mark first. Stretches of matching steps collapse. */
export function treeLines(rows: readonly StepDiff[], width: number): string[] {
  const isChange = (at: number): boolean => at in rows && rows[at]!.diff_status !== "matched";
  const isShown = (at: number): boolean => isChange(at - 1) || isChange(at) || isChange(at + 1);
  const digits = String(rows.length).length;
  const depths = { baseline_step: new Map<string | null, number>(), candidate_step: new Map<string | null, number>() };
  const lines: string[] = [];
  let hidden = 0;

  for (const [at, row] of rows.entries()) {
    if (lines.length >= MAX_LINES) {
      const rest = rows.slice(at).filter((_, k) => isChange(at + k)).length;
      return [
        ...lines,
        `  … ${counted(rows.length - at, "more step")}, ${showNumber(rest)} changed (--format json has all)`,
      ];
    }
    let depth = 0;
    for (const side of ["baseline_step", "candidate_step"] as const) {
      const step = row[side];
      if (!step) continue;
      depth = (depths[side].get(step.parent_id) ?? -1) + 1;
      depths[side].set(step.step_id, depth);
    }
    const isLast = at === rows.length - 1 || isShown(at + 1);
    if (!isShown(at) && (hidden || !isLast)) {
      hidden++;
      if (!isLast) continue;
      lines.push(`  … ${counted(hidden, "matching step")}`);
      hidden = 0;
      continue;
    }
    const positions = [row.idx_a, row.idx_b].map((idx) => String(idx ?? "").padStart(digits)).join(" ");
    const indent = "  ".repeat(Math.min(depth, DEEPEST_INDENT));
    lines.push(clip(`${MARKS[row.diff_status]} ${positions} ${indent}${showName(row.step_name)}${detail(row)}`, width));
  }
  return lines;
}

function detail({ diff_status, baseline_step, candidate_step, argument_diff, output_diff }: StepDiff): string {
  const step = (candidate_step ?? baseline_step)!;
  const status = step.status === "success" ? "" : ` (${step.status})`;
  if (diff_status === "modified") return `${status}${firstChange(argument_diff ?? output_diff)}`;
  if (diff_status === "matched" || diff_status === "matched_commutative") return status;
  const content = step.step_type === "llm_call" ? unwrap(step.output_payload) : step.input_payload;
  return `${status}${content ? `  ${showValue(content)}` : ""}`;
}

function firstChange(changes: KeyChanges): string {
  const [key, values] = Object.entries(changes ?? {})[0] ?? [];
  if (key === undefined || !values) return "";
  const { old_value, new_value, status } = values;
  const [change] = changesBetween(
    status === "added" ? undefined : old_value,
    status === "removed" ? undefined : new_value,
  );
  const path = formatPath([key, ...(change?.path ?? [])]);
  return `  ${path}: ${change ? showChange(change.before, change.after, 22) : "a stale id"}`;
}
