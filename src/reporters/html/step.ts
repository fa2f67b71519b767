// This module renders one step, as a summary line and in full.

import { clip, counted, showDollars, showDuration, showValue } from "../../core/display.js";
import type { Json } from "../../core/json.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import { unwrap } from "../../engine/failures.js";
import { type Content, type Html, html } from "./markup.js";
import { badge } from "./parts.js";
import { valueText } from "./value-diff.js";

const MAX_IN_LINE = 140;

export function stepLine(step: TraceStep, position: number, room: number): Html {
  const preview = Object.keys(step.input_payload).length ? step.input_payload : unwrap(step.output_payload);
  return html`<span><i>${position}</i><b>${clip(step.name, 80)}</b> ${step.status !== "success" && [badge("fail", step.status), " "]}
    ${preview !== null && preview !== "" && showValue(preview, Math.min(room, MAX_IN_LINE))}</span>`;
}

export function stepContent(step: TraceStep, room: number): Html {
  const { step_type, metadata, tokens, latency_ms, input_payload, output_payload, error_message } = step;
  const facts = [
    step_type.replace("llm", "model").replace("_", " "),
    typeof metadata?.model === "string" && clip(metadata.model, 80),
    tokens?.total_tokens && counted(tokens.total_tokens, "token"),
    tokens?.estimated_cost_usd && showDollars(tokens.estimated_cost_usd),
    latency_ms && showDuration(latency_ms),
  ];
  return html`<div><p class="muted">${facts.filter(Boolean).join(" · ")}</p>
    ${Object.keys(input_payload).length > 0 && labelledValue("arguments", input_payload, room)}
    ${labelledValue("result", unwrap(output_payload), room)}${labelledValue("error", error_message, room)}</div>`;
}

/** Returns the length of each value that `stepContent` shows. */
export function valueLengths({ input_payload, output_payload, error_message }: TraceStep): number[] {
  return [input_payload, unwrap(output_payload), error_message].map((value) => valueText(value).length);
}

export function labelledValue(label: string, value: Json, room: number): Content {
  if (value === null || value === "") return undefined;
  const text = valueText(value);
  const cut = text.length > room && html`<span class="muted"> (${counted(text.length, "character")} in all)</span>`;
  return html`<b>${label}</b><pre>${clip(text, room)}${cut}</pre>`;
}
