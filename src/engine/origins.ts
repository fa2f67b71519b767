import type { JsonObject } from "../core/json.js";
import type { AgentTrace, TraceStep } from "../core/schemas/trace.js";
import { forEachDistinctive } from "./identifiers.js";

/** This is the `step` of a value that came from the task or the model, and not from a result. */
const NO_STEP = -1;

export interface Origin {
  /** This is the step in whose result the value first appeared. */
  step: number;
  /** These are the later steps that have the value in their arguments. */
  uses: { step: number; key: string; inText: boolean }[];
  /** This is true if the run ever marks the value as an id, by its key or by a `#`. */
  namedAsId: boolean;
}

/** These are the parts of a `Run` that values are traced through. */
interface RunPayloads {
  trace: AgentTrace;
  steps: readonly TraceStep[];
  shownInput(i: number): JsonObject;
  shownOutput(i: number): JsonObject | null;
}

/** Finds where each distinctive value of a run first appears, and which calls use it. */
export function traceOrigins(run: RunPayloads): Map<string, Origin> {
  const origins = new Map<string, Origin>();
  const note = (text: string, namedAsId: boolean, step: number): Origin => {
    let origin = origins.get(text);
    if (!origin) {
      origin = { step, uses: [], namedAsId: false };
      origins.set(text, origin);
    }
    origin.namedAsId ||= namedAsId;
    return origin;
  };

  forEachDistinctive(run.trace.task_input, (text, namedAsId) => note(text, namedAsId, NO_STEP));
  for (const i of run.steps.keys()) {
    // A model that names an id before it uses it is not the id's source.
    if (run.steps[i]!.step_type === "llm_call") continue;
    forEachDistinctive(run.shownInput(i), (text, namedAsId, key, inText) => {
      const origin = note(text, namedAsId, NO_STEP);
      if (origin.step !== NO_STEP) origin.uses.push({ step: i, key, inText });
    });
    forEachDistinctive(run.shownOutput(i), (text, namedAsId) => note(text, namedAsId, i));
  }
  return origins;
}
