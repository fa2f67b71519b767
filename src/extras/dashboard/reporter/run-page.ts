import { clip, counted, showName, showNumber, showValue } from "../../../core/display.js";
import type { AgentTrace, TraceStep } from "../../../core/schemas/trace.js";
import { unmetOf } from "../../../core/unmet.js";
import { hasFailed, unwrap } from "../../../engine/failures.js";
import { failuresOf } from "../../../gate/runs/failure-reasons.js";
import { type Content, type Html, html } from "../../../reporters/html/markup.js";
import { MEASURES } from "../../../reporters/html/measures.js";
import { badge, card, collapsible, foldTarget, outcomeWord } from "../../../reporters/html/parts.js";
import { labelledValue, stepContent, stepLine } from "../../../reporters/html/step.js";
import { FULL_ROOM } from "../../../reporters/html/value-diff.js";
import type { ListedRun } from "../schema.js";
import { link, renderPage } from "./frame.js";
import { showTime } from "./tables.js";

const MAX_STEPS = 20_000;
const STEPS_PER_PART = 250;
const TEXT_BUDGET = 4_000_000;
const MAX_FAILED_STEPS = 5;

/** `previous` is the run of the same scenario that came before this one. */
export function renderRunPage(run: ListedRun, trace: AgentTrace, previous: ListedRun | undefined): string {
  const title = `Run ${clip(run.id, 40)} of ${showName(run.scenario)}`;
  const outcome = outcomeWord(run.success);
  const facts = [
    run.file,
    run.recorded_at && `${showTime(run.recorded_at)} UTC`,
    counted(run.tool_calls, "tool call"),
    run.tokens && counted(run.tokens, "token"),
    run.cost_usd && MEASURES.cost_usd.show(run.cost_usd),
    run.latency_ms && MEASURES.latency_ms.show(run.latency_ms),
  ];
  const ends = [
    Object.keys(trace.task_input).length > 0 && labelledValue("task", unwrap(trace.task_input), FULL_ROOM),
    labelledValue("answer", unwrap(trace.final_output), FULL_ROOM),
  ];
  const failedSteps = run.success ? [] : stepsThatEndFailed(trace);
  return renderPage(title, [
    html`<header class="verdict ${outcome}"><h1>${badge(outcome)} ${title}</h1>
      <p class="muted">${facts.filter(Boolean).join(" · ")}</p>
      <p class="actions">
        ${previous && link("/compare", { a: previous.key, b: run.key }, "Compare with the run before")}
        ${link("/runs", { a: run.key }, "Compare another run with this one")}
        ${link("/runs", { scenario: run.scenario }, "All runs of this scenario")}
      </p></header>`,
    !run.success &&
      card(run.success === false ? "Why it failed" : "What went wrong", 2, reasons(run, trace, failedSteps)),
    card("Task and answer", 2, [ends.some(Boolean) && html`<div class="values">${ends}</div>`]),
    card(counted(trace.steps.length, "step"), 2, stepList(trace.steps, failedSteps)),
  ]);
}

/** Returns the position of each tool's last call, and of the model's, if that failed. */
function stepsThatEndFailed({ steps }: AgentTrace): number[] {
  const last = new Map(steps.map(({ name }, i) => [name, i]));
  const failed = [...last.values()].filter((i) => hasFailed(steps[i]!));
  return failed.sort((i, j) => i - j).slice(-MAX_FAILED_STEPS);
}

function reasons({ success }: ListedRun, trace: AgentTrace, failedSteps: readonly number[]): Content[] {
  const { metadata, steps } = trace;
  const error = labelledValue("error", metadata?.error ?? null, FULL_ROOM);
  const stated = success === false ? failuresOf(trace) : [];
  const hasDetail = error || failedSteps.length || metadata?.failure || unmetOf(trace).length;
  const stepReason = (i: number): Html => {
    const { name, error_message, output_payload } = steps[i]!;
    const detail = error_message ?? unwrap(output_payload);
    return html`<p>Step ${i}, ${showName(name)}, failed${detail ? `: ${showValue(detail, 300)}` : ""}. ${i < MAX_STEPS && html`<a href="#step-${i}">Show the step</a>`}</p>`;
  };
  return [
    stated.map((reason) => html`<p>${clip(reason, FULL_ROOM)}${!hasDetail && ", and gives no reason"}.</p>`),
    error && html`<div class="values">${error}</div>`,
    failedSteps.map(stepReason),
  ];
}

function stepList(all: readonly TraceStep[], linked: readonly number[]): Content[] {
  const steps = all.slice(0, MAX_STEPS);
  const room = Math.min(FULL_ROOM, Math.floor(TEXT_BUDGET / (2 * steps.length)));
  const rows = steps.map(
    (step, i): Html =>
      html`<details class="step"><summary class="line">${stepLine(step, i, room)}</summary>${linked.includes(i) && foldTarget(`step-${i}`)}<div class="values">${stepContent(step, room)}</div></details>`,
  );
  const parts = Array.from({ length: Math.ceil(rows.length / STEPS_PER_PART) }, (_, part) => {
    const [from, to] = [part * STEPS_PER_PART, Math.min(rows.length, (part + 1) * STEPS_PER_PART)];
    return collapsible(`Steps ${showNumber(from)} to ${showNumber(to - 1)}`, rows.slice(from, to), part === 0);
  });
  return [
    rows.length > 0 && html`<div class="steps single">${parts.length > 1 ? parts : rows}</div>`,
    all.length > steps.length &&
      html`<p class="muted">Left out: the last ${counted(all.length - steps.length, "step")}. "agentdiff convert" prints all.</p>`,
  ];
}
