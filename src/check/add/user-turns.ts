// Finds what the user said in a run. Frameworks also give the user's role to their own messages and to the prompts of
// sub-agents, and those are left out.

import { ExchangeSteps } from "../../capture/steps/from-exchanges.js";
import { dialogueOf, turnsOfSteps } from "../../core/dialogue.js";
import { counted } from "../../core/display.js";
import { UserError } from "../../core/errors.js";
import { isObject, type Json, parseJsonText, stringifyJson } from "../../core/json.js";
import { MAX_TURNS } from "../../core/limits.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { isRunId } from "../../project/store/runs.js";

/** Coding agents and ReAct loops send these notices, summaries and results in the user's role. */
const BY_THE_PROGRAM =
  /^\s*(?:Observation ?:|\[Request interrupted by user|<(?:tool_response|tool_result|task-notification|bash-std(?:out|err))>|This session is being continued from|Here are the answers the other agent|Caveat: The messages below)/i;
const REMINDER = /<system-reminder>[\s\S]*?<\/system-reminder>/g;
/** CrewAI puts a task's description into this frame. */
const CREW_TASK = /^\s*Current Task: ([\s\S]*?)\n\nThis is the expected? criteria/;
/** A tracer that is set to hide content leaves one of these in its place. */
const HIDDEN = /^(?:\[REDACTED\]|__REDACTED__|<redacted>)$/i;

export interface UserTurns {
  /** There is at least one. Only a lone one can be anything but text. */
  turns: Json[];
  /** The turn, counted from 1, in which each step took place. */
  turnOfStep: number[];
  /** These say where the turns may not be what the user said. */
  doubts: string[];
}

interface Message {
  text: string;
  step: number;
}

export function userTurnsOf(trace: AgentTrace, cassette: Cassette | undefined): UserTurns {
  const found = findTurns(trace, cassette);
  if (found.turns.some(isHashed))
    throw new UserError(
      'its prompts are hashed, so the user\'s words are not in it. Export the run from your tracer, or make it again with prompts = "keep" in [redaction].',
    );
  if (!found.turns.length || found.turns.some((turn) => typeof turn === "string" && HIDDEN.test(turn)))
    throw new UserError(
      "the user's messages are not in it. Save the whole conversation, or have the tracer record the content of messages.",
    );
  if (found.turns.length > MAX_TURNS)
    throw new UserError(`it has ${found.turns.length} turns, and a scenario may have ${MAX_TURNS}. Shorten it.`);
  return found;
}

export function isHashed(turn: Json): boolean {
  return /"hash:[\da-f]{32}"/.test(stringifyJson(turn));
}

/** Returns what the run was started with: a text, or a value such as a table of fields. */
export function taskOf({ task_input }: AgentTrace): Json | undefined {
  const values = Object.values(task_input);
  const isWrapped = values.length === 1 && ("input" in task_input || typeof task_input.query === "string");
  const task = isWrapped ? values[0] : values.length ? task_input : undefined;
  if (typeof task !== "string") return task ?? undefined;
  const table = parseJsonText(task);
  return isObject(table) ? table : (CREW_TASK.exec(task)?.[1] ?? (task.trim() || undefined));
}

function findTurns(trace: AgentTrace, cassette: Cassette | undefined): UserTurns {
  const { steps } = trace;
  const dialogue = dialogueOf(trace);
  if (dialogue.length) return { turns: dialogue.map(({ user }) => user), turnOfStep: turnsOfSteps(steps), doubts: [] };

  const task = taskOf(trace);
  const alone = { turns: task === undefined ? [] : [task], turnOfStep: steps.map(() => 1), doubts: [] };
  const isOurs = isRunId(trace.trace_id);
  const said = messagesIn(steps, isOurs ? openingsOf(steps, cassette) : undefined, isOurs);
  // An agent that agentdiff gave an input heard nothing else, whatever prompts it made of that. Nor has a crew a user
  // who speaks after its start.
  const wasGivenInput = cassette ? cassette.input !== undefined : isOurs && said.messages[0]?.text !== task;
  const isCrew = trace.agent_name === "crewai" || CREW_TASK.test(said.messages[0]?.text ?? "");
  if (!said.messages.length || (task !== undefined && (wasGivenInput || isCrew))) return alone;

  const { messages, skipped } = said;
  const turnOfStep = steps.map((_, i) => Math.max(1, messages.findLastIndex(({ step }) => step <= i) + 1));
  const doubts = skipped
    ? [`Left out, as a sub-agent's prompt or the program's own: ${counted(skipped, "message")} in the user's role.`]
    : [];
  if (isOurs && !cassette && steps.some((step, i) => isModelCall(step) && isModelCall(steps[i - 1])))
    doubts.push("The run's cassette is gone, and its trace keeps each line only once. Add any that the user repeated.");
  return { turns: messages.map(({ text }) => text), turnOfStep, doubts };
}

/**
 * Reads from a cassette the user's words with which each model call's request ended. The trace's own prompts lack every
 * line that an earlier request had, such as a second "Yes.".
 */
function openingsOf(steps: readonly TraceStep[], cassette: Cassette | undefined): Map<TraceStep, string> | undefined {
  if (!cassette || cassette.hashed_prompts) return undefined;
  const outer = cassette.exchanges.flatMap((one) => (one.kind === "http" ? { ...one, start: 0, end: 0 } : []));
  const { modelCalls } = new ExchangeSteps(outer, () => {});
  const own = steps.filter(isModelCall);
  if (modelCalls.length !== own.length) return undefined;
  return new Map(modelCalls.flatMap(({ opening }, i) => (opening && i > 0 ? [[own[i]!, opening]] : [])));
}

function messagesIn(
  steps: readonly TraceStep[],
  openings: Map<TraceStep, string> | undefined,
  isFromProxy: boolean,
): { messages: Message[]; skipped: number } {
  const messages: Message[] = [];
  let skipped = 0;
  const lastStepOf = new Map(steps.map((step, i) => [agentOf(step), i]));
  /** This is the latest step of the agent that the user talks to. */
  let latest: TraceStep | undefined;
  for (const [i, step] of steps.entries()) {
    if (!isModelCall(step) && step.step_type !== "tool_call" && !step.metadata?.handoff_to) continue;
    const isAtWork = latest?.step_type === "tool_call" && !latest.metadata?.handoff_to;
    // A sub-agent acts while its caller waits for a tool. After a hand-off, the first agent does not come back.
    const caller = latest && agentOf(latest);
    const isSubAgent = isAtWork && agentOf(step) !== caller && (caller === undefined || lastStepOf.get(caller)! > i);
    if (!isSubAgent) latest = step;
    // The proxy sees no names of agents. There, another agent shows by its own system prompt, or by its timing.
    const isOther = isFromProxy && messages.length > 0 && (isAtWork || promptsOf(step, "system").length > 0);
    const opening = openings?.get(step);
    for (const prompt of opening === undefined ? promptsOf(step, "user") : [opening]) {
      const text = prompt.replace(REMINDER, "").trim();
      if (!text) continue;
      if (isSubAgent || isOther || (messages.length && BY_THE_PROGRAM.test(text))) skipped++;
      else messages.push({ text, step: i });
    }
  }
  return { messages, skipped };
}

function promptsOf({ metadata }: TraceStep, role: "user" | "system"): string[] {
  const prompts = Array.isArray(metadata?.prompts) ? metadata.prompts : [];
  return prompts.flatMap((one) => (isObject(one) && one.role === role && typeof one.text === "string" ? one.text : []));
}

function isModelCall(step: TraceStep | undefined): boolean {
  return step?.step_type === "llm_call";
}

function agentOf({ metadata }: TraceStep): Json | undefined {
  return metadata?.agent;
}
