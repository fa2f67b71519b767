// Works out the keys with which a new scenario runs the project's agent.

import { resolve } from "node:path";
import { sameValue, valueKey } from "../../core/canonical.js";
import { listed, showName, showValue } from "../../core/display.js";
import { suggestion, UserError, type Warn } from "../../core/errors.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import type { Agent } from "../../core/schemas/cassette.js";
import type { Project, Scenario } from "../../project/config/project.js";
import { refuseRedacted } from "../../project/config/recorded.js";
import type { SourceRun } from "./source-run.js";

/** These keys say how an agent is run, and not what its task is. */
const LAUNCH_KEYS = ["service", "env", "timeout", "setup", "teardown", "parallel", "watch", "tools"] as const;
const WAYS = [
  "  as a scenario does:  --like SCENARIO",
  "  a command:           -- python agent.py",
  "  a function:          ./agent.ts:run",
];

export interface AgentChoice {
  agent: Agent | undefined;
  like: string | undefined;
}

/** `project` has its recorded scenarios too. `models` are those that the keys are taken from. */
export function agentKeysFor(
  { agent, like }: AgentChoice,
  { trace, cassette }: SourceRun,
  { scenarios, settings, root }: Project,
  warn: Warn,
): { keys: JsonObject; models: Scenario[] } {
  if (agent && like !== undefined) throw new UserError("Give --like or an agent, but not both.");
  if (agent && resolve(root) !== resolve("."))
    warn(`The agent will start in ${resolve(root)}, where the config is. Check that its paths hold there.`);
  if (agent) return { keys: keysOfAgent(agent), models: [] };

  const wanted = like ?? (cassette && trace.agent_name);
  const named = scenarios.filter(({ name, row }) => name === wanted || (row && row.dataSet === like));
  if (like !== undefined && !named.length) {
    const names = scenarios.map(({ name }) => name);
    throw new UserError(`There is no scenario named ${showValue(like)}.${names.length ? suggestion(like, names) : ""}`);
  }
  const ofService = scenarios.filter(({ agent: own }) => "service" in own);
  if (!named.length && settings.service && !ofService.length) return { keys: {}, models: [] };
  const models = named.length ? named : settings.service ? ofService : scenarios;
  if (!models.length && cassette && !("service" in cassette.agent) && resolve(cassette.cwd) === resolve(root)) {
    refuseRedacted(cassette.agent, false, "after --");
    return { keys: keysOfAgent(cassette.agent), models };
  }
  if (!models.length) throw new UserError("The project has no agent yet. Say which one to run:", WAYS.slice(1));
  const agents = new Set(models.map(({ agent: own }) => valueKey(own as Json)));
  if (agents.size > 1 && !settings.service)
    throw new UserError("The project's scenarios run different agents. Say which one to run:", WAYS);

  const all = models.map(launchKeysOf);
  const differing = LAUNCH_KEYS.filter((key) => all.some((keys) => !sameValue(keys[key], all[0]![key])));
  // To leave out a setup or a variable could let the agent loose on real data, so the user must choose.
  const isEverywhere = (key: string): boolean => all.every((keys) => key in keys);
  const needed = differing.filter((key) => /^(?:service|env|setup|teardown)$/.test(key) && isEverywhere(key));
  if (needed.length)
    throw new UserError(
      `The project's scenarios differ in ${listed(needed)}. Say whose to take, as with --like ${showName(models[0]!.name)}.`,
    );
  if (differing.length)
    warn(`Not copied, since the scenarios differ in it: ${listed(differing)}. To take one scenario's, use --like.`);
  const shared = Object.entries(all[0]!).filter(([key]) => !differing.some((other) => other === key));
  return { keys: Object.fromEntries(shared), models };
}

/** An agent that only ever holds conversations may not take an `input`, so even one message is given as a turn. */
export function isConversation(turns: readonly Json[], models: readonly Scenario[]): boolean {
  return turns.length > 1 || (typeof turns[0] === "string" && models.length > 0 && models.every(holdsConversation));
}

function holdsConversation({ turns, user }: Scenario): boolean {
  return Boolean(turns ?? user);
}

/** Says so if the new scenario gives the agent its task in another form than `models` do. */
export function whyAgentMayMisread(
  turns: readonly Json[],
  keys: JsonObject,
  models: readonly Scenario[],
): string | undefined {
  if (!models.length) return undefined;
  if (models.every(({ settings }) => isObject(settings.input as Json)) && !isObject(turns[0]))
    return "The agent's other scenarios give it a table as input, and this one gives text. Put that into the same form.";
  const hasTurns = isConversation(turns, models);
  if (models.some((one) => holdsConversation(one) === hasTurns)) return undefined;
  const [asTurns, asInput] = keys.command
    ? ["its turns on stdin", "its input in AGENTDIFF_INPUT"]
    : ["a list of messages", "its input as text"];
  if (!keys.command && !keys.agent) return undefined;
  return `Here the agent gets ${hasTurns ? asTurns : asInput}, unlike in its other scenarios. Check that it can take that.`;
}

export function launchKeysOf({ agent, settings }: Scenario): JsonObject {
  const given = LAUNCH_KEYS.flatMap((key): [string, Json][] => {
    const value = settings[key] as Json | undefined;
    return value === undefined || sameValue(value, {}) ? [] : [[key, value]];
  });
  return { ...keysOfAgent(agent), ...Object.fromEntries(given) };
}

function keysOfAgent(agent: Agent): JsonObject {
  return "command" in agent ? { command: agent.command } : "function" in agent ? { agent: agent.function } : {};
}
