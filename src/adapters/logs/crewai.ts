import { isObject, type Json, type JsonObject } from "../../core/json.js";
import type { BuiltInAdapter } from "../adapter.js";
import { eachOf, type Field, FieldError, objectOf, requireObject, someOfFirstItems, textOf } from "../fields.js";
import { successOf } from "../messages/adapters.js";
import { traceFromTurns } from "../messages/conversation.js";
import { readItems } from "../messages/read-items.js";
import type { ModelTurn, Turn } from "../messages/turns.js";
import { tokensOf } from "../usage.js";

const ACTION = /^Action ?: ?(.{1,200})\s{1,9}Action Input ?:/m;
/** CrewAI follows some results with a reminder of its format, which has an "Action:" of its own. */
const REMINDER = /\nMoving on then\.|\n\nYou ONLY have access to/;

export const crewai: BuiltInAdapter = {
  name: "crewai",
  description: "CrewAI crew outputs, with or without message logs",
  detect: (data) => tasksKey(data) !== undefined,
  read(data) {
    const key = tasksKey(data);
    if (!key) throw new FieldError([], 'has no "tasks_output". Save what kickoff() returns.');
    const crew = data as JsonObject;
    const turns: Turn[] = [];
    let isLogged = true;
    eachOf(crew[key], [key], (item) => {
      const task = requireObject(item);
      const logged = readItems(task.messages, ["messages"]);
      if (!logged.some(({ kind }) => kind === "model")) {
        isLogged = false;
        logged.push({ kind: "user", text: textOf(task.description) ?? "" }, reply(task.raw));
      }
      for (const turn of logged) {
        if (turn.kind === "model") turn.agent = textOf(task.agent);
        turns.push(...withTextCalls(turn));
      }
    });
    const facts = {
      format: "crewai",
      answer: crew.raw,
      success: successOf(crew.success),
      tokens: tokensOf(crew.token_usage),
      unrecorded: isLogged ? undefined : ("tool_calls" as const),
    };
    return [traceFromTurns(turns, facts)];
  },
};

function tasksKey(data: Json): string | undefined {
  if (isObject(data) && Array.isArray(data.tasks_output)) return "tasks_output";
  return someOfFirstItems(objectOf(data).tasks, (task) => "agent" in task && "raw" in task) ? "tasks" : undefined;
}

function reply(text: Field): ModelTurn {
  return { kind: "model", text: textOf(text) ?? "", calls: [] };
}

/**
 * Reads a tool call that is written in a reply's text. Without function calling, a call and its result are the lines
 * "Action:", "Action Input:" and "Observation:".
 */
export function withTextCalls(turn: Turn): Turn[] {
  if (turn.kind !== "model" || turn.calls.length) return [turn];
  const action = ACTION.exec(turn.text);
  if (!action) return [{ ...turn, text: turn.text.split(/^Final Answer: */m).at(-1)! }];
  const rest = turn.text.slice(action.index + action[0].length);
  const split = /\nObservation *:/.exec(rest);
  const name = action[1]!.trim();
  const call = { id: undefined, name, arguments: rest.slice(0, split?.index).trim() };
  const asked: Turn = { ...turn, text: turn.text.slice(0, action.index).trim(), calls: [call] };
  if (!split) return [asked];
  const content = rest
    .slice(split.index + split[0].length)
    .split(REMINDER)[0]!
    .trim();
  return [asked, { kind: "result", callId: undefined, name, content, failed: false }];
}
