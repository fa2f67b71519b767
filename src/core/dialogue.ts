// A conversation's trace holds its dialogue in `metadata.dialogue`, and each step its turn in `metadata.turn`.

import { isInsertedStep } from "./api-requests.js";
import { isObject, type JsonObject, valueAt } from "./json.js";
import type { AgentTrace, TraceStep } from "./schemas/trace.js";

/** A turn is one message of the user's, with all that the agent does until it replies. */
export type DialogueTurn = {
  user: string;
  /** A turn in which the agent failed has no reply. */
  reply?: string;
  /** This is set if a model wrote the user's message, so that it differs from run to run. */
  simulated?: boolean;
};

/** Returns no turns for a run that is not a conversation. */
export function dialogueOf({ metadata }: Pick<AgentTrace, "metadata">): DialogueTurn[] {
  const turns = metadata?.dialogue;
  const isTurn = (turn: unknown): boolean =>
    isObject(turn) && typeof turn.user === "string" && ["string", "undefined"].includes(typeof turn.reply);
  return Array.isArray(turns) && turns.every(isTurn) ? (turns as DialogueTurn[]) : [];
}

/** Gives each reply of a conversation in the form of a run's answer, so that the same rules apply to it. */
export function repliesAsAnswers(trace: Pick<AgentTrace, "metadata">): (JsonObject | null)[] {
  return dialogueOf(trace).map(({ reply }) => (reply === undefined ? null : { result: reply }));
}

/**
 * Returns the turn of each step, counted from 1. Where steps do not state theirs, as in a list of messages, a turn
 * begins with a model call that follows a reply and has a new message of the user's.
 */
export function turnsOfSteps(steps: readonly TraceStep[]): number[] {
  const areStated = steps.some((step) => !isInsertedStep(step) && statedTurnOf(step) !== undefined);
  let turn = 1;
  let previous: TraceStep | undefined;
  return steps.map((step) => {
    // A request that the gate has inserted knows its own turn, even where the steps around it do not know theirs.
    if (isInsertedStep(step)) return statedTurnOf(step) ?? turn;
    if (areStated) turn = statedTurnOf(step) ?? turn;
    else if (previous?.step_type === "llm_call" && hasUserPrompt(step)) turn++;
    previous = step;
    return turn;
  });
}

/** Tells whether a model call was sent a message of the user's that no earlier one had. */
export function hasUserPrompt({ metadata }: TraceStep): boolean {
  return Array.isArray(metadata?.prompts) && metadata.prompts.some((prompt) => valueAt(prompt, ["role"]) === "user");
}

export function statedTurnOf({ metadata }: Pick<TraceStep, "metadata">): number | undefined {
  return Number.isInteger(metadata?.turn) ? (metadata!.turn as number) : undefined;
}
