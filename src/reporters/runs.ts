import { clip, counted, showDollars, showDuration, showName, showNumber, showValue } from "../core/display.js";
import type { RunList, RunReport } from "../core/schemas/replay-report.js";
import type { RunSummary } from "../core/schemas/stored-run.js";
import type { TraceStep } from "../core/schemas/trace.js";
import { unwrap } from "../engine/failures.js";
import { dialogueLines } from "./dialogue.js";
import type { RenderOptions } from "./options.js";
import { TerminalPage } from "./terminal-page.js";

const MAX_STEPS = 200;

export function runInBrief({ model_calls, tool_calls, tokens, cost_usd, latency_ms }: RunSummary): string {
  const figures = [
    counted(model_calls, "model call"),
    counted(tool_calls, "tool call"),
    tokens && counted(tokens, "token"),
    cost_usd && showDollars(cost_usd),
    latency_ms && showDuration(latency_ms),
  ];
  return figures.filter(Boolean).join(", ");
}

function statusOf({ success }: RunSummary): string {
  return success === null ? "" : success ? "ok" : "failed";
}

function showTime(time: string | null): string {
  return time?.replace(/T(\d\d:\d\d:\d\d).*Z$/, " $1") ?? "";
}

export function renderRun(run: RunReport, options: RenderOptions): string {
  const page = new TerminalPage(options);
  const ending = run.failure ? `failed: it ${run.failure}` : statusOf(run);
  page.heading(`Run ${showName(run.id)} of ${showName(run.name)}${ending && `, ${ending}`}`);
  if (run.command) page.line(`Command   ${run.command}`, 2);
  if (run.recorded_at) page.line(`Recorded  ${run.recorded_at}`, 2);
  page.line(`In all    ${runInBrief(run)}`, 2);

  if (run.steps.length) page.heading("Steps");
  const digits = String(run.steps.length - 1).length;
  run.steps.slice(0, MAX_STEPS).forEach((step, i) => {
    const paint = step.status === "success" ? String : page.chalk.red;
    page.line(clip(`${String(i).padStart(digits)}  ${stepLine(step, page.width)}`, page.width - 2), 2, paint);
  });
  if (run.steps.length > MAX_STEPS)
    page.line(`… and ${counted(run.steps.length - MAX_STEPS, "more step")} (--format json has all)`, 2);
  if (run.dialogue) {
    page.heading("Dialogue");
    for (const line of dialogueLines(run.dialogue.slice(0, MAX_STEPS)))
      page.paragraph(clip(line, 4 * page.width), 2 + line.search(/\S/), String, 9 - line.search(/\S/));
  } else if (run.final_output !== null) {
    page.heading("Output");
    page.paragraph(showValue(run.final_output, 4 * page.width), 2);
  }
  return page.toString();
}

function stepLine(step: TraceStep, width: number): string {
  const result = step.error_message ?? unwrap(step.output_payload);
  const outcome = `${step.status === "success" ? "" : " failed"}${result === null || result === "" ? "" : ` -> ${showValue(result, width)}`}`;
  if (step.step_type !== "llm_call")
    return `${step.parent_id ? "  " : ""}${showName(step.name)} ${showValue(step.input_payload, width >> 1)}${outcome}`;
  const tokens = step.tokens?.total_tokens;
  return `${showName(String(step.metadata?.model ?? step.name))}${tokens ? ` (${counted(tokens, "token")})` : ""}${outcome}`;
}

export function renderRunList({ total, runs }: RunList, options: RenderOptions): string {
  const page = new TerminalPage(options);
  if (!total) page.line('No run is stored yet. Make one with "agentdiff run -- COMMAND".');
  const header = ["id", "time (UTC)", "status", "tools", "tokens", "cost", "agent"];
  const rows = runs.map((run) => [
    run.id,
    showTime(run.recorded_at),
    statusOf(run),
    showNumber(run.tool_calls),
    run.tokens ? showNumber(run.tokens) : "",
    run.cost_usd ? showDollars(run.cost_usd) : "",
    clip(run.name === "default" ? (run.command ?? "") : run.name, 60),
  ]);
  // The columns are padded here, since the table library takes quadratic time and a store may have thousands of runs.
  const widths = header.map((title, i) => rows.reduce((most, row) => Math.max(most, row[i]!.length), title.length));
  const pad = (cell: string, i: number): string =>
    i < 3 || i > 5 ? cell.padEnd(widths[i]!) : cell.padStart(widths[i]!);
  for (const row of rows.length ? [header, ...rows] : [])
    page.line(row.map(pad).join("  ").trimEnd(), 0, row === header ? page.chalk.dim : String);
  if (total > runs.length) page.line(`… and ${showNumber(total - runs.length)} more (--limit)`);
  return page.toString();
}
