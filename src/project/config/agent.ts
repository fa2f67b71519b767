// Works out which agent a scenario's table runs, and refuses a table whose keys do not go together.

import { showName } from "../../core/display.js";
import { suggestion, UserError } from "../../core/errors.js";
import { forEachLeaf, type Json } from "../../core/json.js";
import type { Agent } from "../../core/schemas/cassette.js";
import type { Service, ServiceSettings } from "../../core/schemas/service.js";
import type { ScenarioSettings, Settings } from "../../core/schemas/settings.js";
import { templateNamesIn } from "../../core/templates.js";

/** A table with any of these keys is a task for the service, unless it names another agent. */
export const TASK_KEYS = ["input", "turns", "user", "cases", "service"] as const;

const AT_START = ["port", "env.NAME"];
const IN_A_TURN = ["input", "input.FIELD", "session", "messages", "history", "ui_messages", ...AT_START];
const TEMPLATES: Partial<Record<keyof ServiceSettings, string[]>> = {
  command: ["port"],
  env: AT_START,
  ready: AT_START,
  url: IN_A_TURN,
  headers: IN_A_TURN,
  body: IN_A_TURN,
};

export function agentOf(name: string, table: ScenarioSettings, { service: shared }: Settings): Agent | undefined {
  const { command, agent, service, input, turns, user } = table;
  const refuse = (problem: string): never => {
    throw new UserError(`The scenario ${showName(name)} ${problem}`);
  };
  const given = [command && "a command", agent && "an agent", service && "a service"].filter(Boolean);
  if (given.length > 1) refuse(`has ${given[0]} and ${given[1]}. Keep one.`);
  if (turns && input !== undefined && input !== null) refuse("has an input and turns. Make the input its first turn.");
  if (command && user)
    refuse("has a user and a command, which cannot say when it has replied. Script its turns, or use a function.");
  if (user?.max_turns && turns && turns.length > user.max_turns)
    refuse(`has ${turns.length} turns, which is more than user.max_turns. Raise that.`);
  if (command) return { command };
  if (agent) return { function: agent };
  if (!(service ?? shared) || !TASK_KEYS.some((key) => table[key] !== undefined)) return undefined;
  const merged = {
    ...shared,
    ...service,
    ...((shared?.env ?? service?.env) && { env: { ...shared?.env, ...service?.env } }),
    ...((shared?.headers ?? service?.headers) && { headers: { ...shared?.headers, ...service?.headers } }),
  };
  const placeOf = (key: keyof ServiceSettings): string =>
    service && (key in service || !shared) ? `In the scenario ${showName(name)}, service.${key}` : `[service] ${key}`;
  return { service: checkedService(merged, placeOf, Boolean(turns ?? user ?? input)) };
}

function checkedService(
  service: ServiceSettings,
  placeOf: (key: keyof ServiceSettings) => string,
  hasInput: boolean,
): Service {
  const { command, url } = service;
  if (!command) throw new UserError(`${placeOf("command")} is missing. Give the command that starts the server.`);
  if (!url) throw new UserError(`${placeOf("url")} is missing. Give the URL to which each turn is sent.`);
  const namesIn = (key: keyof ServiceSettings): string[] => {
    const names: string[] = [];
    forEachLeaf((service[key] ?? null) as Json, (leaf) => names.push(...templateNamesIn(String(leaf))));
    return names;
  };
  for (const [key, known] of Object.entries(TEMPLATES) as [keyof ServiceSettings, string[]][]) {
    const kindOf = (name: string): string =>
      name.replace(/^env\.\w+$/, "env.NAME").replace(/^input\..+/, "input.FIELD");
    const unknown = namesIn(key).find((name) => !known.includes(kindOf(name)));
    if (unknown === undefined) continue;
    const choice = suggestion(
      `{{${unknown}}}`,
      known.map((name) => `{{${name}}}`),
    );
    throw new UserError(`${placeOf(key)} has {{${unknown}}}, which names nothing.${choice}`);
  }
  const sent = (["url", "headers", "body"] as const).flatMap(namesIn);
  if (hasInput && !sent.some((name) => /^(?:input|(?:ui_)?messages)\b/.test(name)))
    throw new UserError(
      `${placeOf("body")} does not send the input. Use {{input}}, as in body = { text = "{{input}}" }.`,
    );
  if (namesIn("url").includes("port") && ![...namesIn("command"), ...namesIn("env")].includes("port"))
    throw new UserError(`${placeOf("url")} has {{port}}, but the server is not told it. Use it in command or env too.`);
  if (templateNamesIn(url.split("/")[2]!).some((name) => name !== "port" && !name.startsWith("env.")))
    throw new UserError(`${placeOf("url")} has a turn's template in its host. Move it to the path.`);
  return { ...service, command, url };
}
