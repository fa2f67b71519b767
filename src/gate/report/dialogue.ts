import { dialogueOf, turnsOfSteps } from "../../core/dialogue.js";
import type { ShownTurn } from "../../core/schemas/figures.js";
import type { AgentTrace } from "../../core/schemas/trace.js";

/** Gives a conversation's turns, each with the tools that were called in it. Any other run has none. */
export function shownTurnsOf(trace: Pick<AgentTrace, "steps" | "metadata">): ShownTurn[] {
  const shown = dialogueOf(trace).map(({ user, reply = null }): ShownTurn => ({ user, calls: [], reply }));
  for (const [i, turn] of shown.length ? turnsOfSteps(trace.steps).entries() : []) {
    const { step_type, name } = trace.steps[i]!;
    if (step_type === "tool_call") shown[turn - 1]?.calls.push(name);
  }
  return shown;
}
