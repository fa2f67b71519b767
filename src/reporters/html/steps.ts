// This module renders both runs side by side. A browser does not lay out collapsed rows, so a long run stays quick
// without any script.

import { clip, counted, showName, showNumber } from "../../core/display.js";
import type { Json } from "../../core/json.js";
import type { KeyChanges, Report, StepDiff } from "../../core/schemas/report.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import { sum } from "../../core/statistics/summary.js";
import { divergenceName, shownDivergence } from "../divergence.js";
import { type Content, type Html, html } from "./markup.js";
import { collapsible, foldTarget } from "./parts.js";
import { stepContent, stepLine, valueLengths } from "./step.js";
import { byPath, FULL_ROOM, type ValueChange, valueDiffs } from "./value-diff.js";

const MAX_ROWS = 20_000;
const ROWS_IN_PART = 250;
const CONTEXT = 2;
const MAX_OPEN = 5;
/** The diffs of the changed steps may take this many characters. So may those steps in full, and the matching steps. */
const TEXT_BUDGET = 1_000_000;
/** A step that has room for fewer characters than this shows only its summary line. */
const MIN_ROOM = 150;
/** A step that is open at first, or that a finding links to, has room for at least this many characters. */
const NOTABLE_ROOM = 1000;
/** However many steps change, at least this many keep their diff. */
const MIN_DIFFS = 2000;
const WORDS = {
  matched: "",
  matched_commutative: "moved",
  modified: "changed",
  removed: "removed",
  added: "added",
} as const;

const isChange = (row: StepDiff): boolean => row.diff_status !== "matched";

export class AlignedSteps {
  private readonly rows: readonly StepDiff[];
  /** This is the row of the divergence that the report shows, or -1. */
  private readonly first: number;
  private readonly flag: string | undefined;
  /** This is the row of the step that the candidate took in place of the first divergence's step, or -1. */
  private readonly replacement: number;
  private readonly from: number;
  private readonly to: number;
  private readonly changes: number[];
  /** This maps the first row of each stretch of changes to the first row of the next. */
  private readonly nextChange: Map<number, number | undefined>;
  private readonly room: { changed: number; matched: number };
  private readonly leastDiffs: number;
  private readonly linked = new Set<number>();
  /** This many characters are left for showing changed steps in full, which the earliest get first. */
  private spare: number;

  /** `share` is this scenario's share of the page's limits on size. */
  constructor(
    private readonly report: Report,
    private readonly id: string,
    share: number,
  ) {
    const rows = report.step_diffs;
    const most = Math.max(ROWS_IN_PART, Math.floor(MAX_ROWS * share));
    this.rows = rows;
    this.spare = Math.floor(TEXT_BUDGET * share);
    this.leastDiffs = Math.ceil(MIN_DIFFS * share);
    const shown = shownDivergence(report, { explain: true });
    const { old_step, new_step } = shown ?? {};
    this.flag = shown && divergenceName(shown, report);
    this.first = rows.findIndex(({ idx_a, idx_b }) => idx_a === old_step?.idx || idx_b === new_step?.idx);
    const next = rows.findIndex(({ diff_status }, at) => at >= this.first && diff_status !== "removed");
    this.replacement = this.first >= 0 && rows[next]?.diff_status === "added" ? next : -1;
    this.from = Math.max(0, Math.min(this.first - (ROWS_IN_PART >> 1), rows.length - most));
    this.to = Math.min(rows.length, this.from + most);
    this.changes = range(this.from, this.to).filter((at) => isChange(rows[at]!));
    const starts = this.changes.filter((at, k) => this.changes[k - 1] !== at - 1);
    this.nextChange = new Map(starts.map((at, k) => [at, starts[k + 1]]));
    const roomFor = (count: number): number => Math.min(FULL_ROOM, Math.floor((TEXT_BUDGET * share) / count));
    this.room = { changed: roomFor(this.changes.length), matched: roomFor(this.to - this.from - this.changes.length) };
  }

  /**
   * Returns the anchor of a step of either run. It must be called before `render`, which writes only anchors in use.
   */
  anchorOf({ idx_a, idx_b }: { idx_a?: number | null; idx_b?: number | null }): string | undefined {
    if ((idx_b ?? idx_a ?? undefined) === undefined) return undefined;
    const at = this.rows.findIndex((row) => (typeof idx_b === "number" ? row.idx_b === idx_b : row.idx_a === idx_a));
    if (at < this.from || at >= this.to) return undefined;
    this.linked.add(at);
    return this.anchor(at);
  }

  get firstAnchor(): string | undefined {
    return this.first < 0 ? undefined : this.anchor(this.first);
  }

  render(): Html {
    const { rows, from, to, report } = this;
    if (!rows.length) return html`<p class="muted">Neither run has a step.</p>`;
    const head = (side: string, id: string, steps: number): Html =>
      html`<span><b>${side}</b> ${clip(id, 40)} · ${counted(steps, "step")}</span>`;
    const left = rows.length - (to - from);
    return html`<div class="steps">
      <div class="line head">
        ${head("Baseline", report.baseline_id, report.baseline_totals.steps)}
        ${head("Candidate", report.candidate_id, report.candidate_totals.steps)}
      </div>
      ${to - from > ROWS_IN_PART ? this.parts() : this.stretches(from, to)}
      </div>
      ${left > 0 && html`<p class="muted">Left out: ${counted(left, "row")} far from the first divergence. The JSON report has all.</p>`}
      ${Math.min(this.room.changed, this.room.matched) < MIN_ROOM && html`<p class="muted">The runs are long, so some steps show only their first words. The JSON report has all.</p>`}`;
  }

  private anchor(at: number): string {
    return `${this.id}-row-${at}`;
  }

  private parts(): Html[] {
    return range(0, Math.ceil((this.to - this.from) / ROWS_IN_PART)).map((part) => {
      const from = this.from + part * ROWS_IN_PART;
      const to = Math.min(this.to, from + ROWS_IN_PART);
      const rows = this.rows.slice(from, to);
      const ofCandidate = rows.flatMap(({ idx_b }) => idx_b ?? []);
      const [name, steps] = ofCandidate.length
        ? ["Steps", ofCandidate]
        : ["Baseline steps", rows.map((row) => row.idx_a!)];
      const changes = rows.filter(isChange).length;
      const title = html`<b>${name} ${showNumber(steps[0]!)} to ${showNumber(steps.at(-1)!)}</b>: ${changes ? counted(changes, "change") : "all match"}`;
      const content = changes ? this.stretches(from, to) : range(from, to).map((at) => this.row(at));
      return collapsible(title, content, from <= this.first && this.first < to);
    });
  }

  /** Matching steps that are not near a change are collapsed. */
  private stretches(from: number, to: number): Content[] {
    const isFarFromChange = (at: number): boolean =>
      !this.rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(isChange);
    const shown: Content[] = [];
    for (let at = from; at < to; ) {
      let end = at;
      while (end < to && isFarFromChange(end)) end++;
      const rows = range(at, Math.max(end, at + 1)).map((k) => this.row(k));
      shown.push(rows.length > CONTEXT + 1 ? collapsible(counted(rows.length, "matching step"), rows) : rows);
      at += rows.length;
    }
    return shown;
  }

  private row(at: number): Html {
    const row = this.rows[at]!;
    const { diff_status: status, baseline_step: before, candidate_step: after } = row;
    const isEarly = this.first >= 0 && at >= this.first && at <= (this.changes[MAX_OPEN] ?? this.to) && isChange(row);
    const defaultRoom = isChange(row) ? this.room.changed : this.room.matched;
    const hasDiff = isChange(row) && at < (this.changes[this.leastDiffs] ?? this.to);
    const least = isEarly || this.linked.has(at) ? NOTABLE_ROOM : hasDiff ? MIN_ROOM : 0;
    const room = at === this.first ? FULL_ROOM : Math.max(defaultRoom, least);
    const inLine = Math.max(40, room >> 1);
    const line = [
      before ? stepLine(before, row.idx_a!, inLine) : html`<span></span>`,
      after ? stepLine(after, row.idx_b!, inLine) : html`<span></span>`,
      WORDS[status] && html`<em>${WORDS[status]}</em>`,
    ];
    const id = (at === this.first || this.nextChange.has(at) || this.linked.has(at)) && this.anchor(at);
    const next = this.nextChange.get(at);
    const nextLink = next !== undefined && html`<a class="next" href="#${this.anchor(next)}">Next change</a>`;
    if (room < MIN_ROOM) return html`<div class="line ${status}"${id && html` id="${id}"`}>${line}</div>`;
    const isOpen = at === this.first || (isEarly && status === "modified") || at === this.replacement;
    return html`${at === this.first && html`<p class="flag">${this.flag}</p>`}
      <details class="step"${isOpen && html` open`}>
        <summary class="line ${status}">${line}</summary>${id && foldTarget(id)}${this.contentOf(row, room)}${nextLink}
      </details>`;
  }

  private contentOf(row: StepDiff, room: number): Content {
    const { baseline_step: before, candidate_step: after } = row;
    if (!before || !after) return pair([before, after], room);
    if (row.diff_status !== "modified") return html`<div class="values">${stepContent(after, room)}</div>`;
    return [valueDiffs(changesOf(row, before, after), room), room >= 4 * MIN_ROOM && this.both([before, after], room)];
  }

  private both(steps: readonly TraceStep[], room: number): Html {
    const lengths = steps.flatMap(valueLengths);
    const longest = Math.max(...lengths);
    const each = sum(lengths) <= this.spare ? longest : Math.max(room >> 2, Math.min(FULL_ROOM, this.spare >> 4));
    this.spare = Math.max(0, this.spare - sum(lengths.map((length) => Math.min(length, each))));
    const title =
      each < longest ? `Both steps, up to ${counted(each, "character")} of each value` : "Both steps in full";
    return collapsible(title, pair(steps, each));
  }
}

function pair(steps: readonly (TraceStep | null)[], room: number): Html {
  return html`<div class="values pair">${steps.map((step) => (step ? stepContent(step, room) : html`<div></div>`))}</div>`;
}

function changesOf(row: StepDiff, before: TraceStep, after: TraceStep): ValueChange[] {
  return [
    ...keyChanges("arguments", row.argument_diff),
    ...(["status", "error_message"] as const)
      .filter((key) => before[key] !== after[key])
      .map((key) => ({
        label: key.replace("_", " "),
        before: before[key] ?? undefined,
        after: after[key] ?? undefined,
      })),
    ...keyChanges("output", row.output_diff),
  ];
}

function keyChanges(subject: string, changes: KeyChanges): ValueChange[] {
  return Object.entries(changes ?? {}).flatMap(([key, { status, old_value, new_value }]) => {
    const unless = (absent: string, value: Json): Json | undefined => (status === absent ? undefined : value);
    const label = subject === "output" && key === "result" ? key : `${subject}.${showName(key)}`;
    return byPath({ label, before: unless("added", old_value), after: unless("removed", new_value) });
  });
}

function range(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, i) => from + i);
}
