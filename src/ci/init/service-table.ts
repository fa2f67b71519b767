// Writes the `[service]` table for a service that was found. A key that the source does not show is commented out.

import type { JsonObject } from "../../core/json.js";
import type { FoundService } from "./survey/agents.js";
import type { Fields } from "./survey/fields.js";
import { commandLineOf, comment, entry } from "./toml.js";

export function serviceLines(service: FoundService, env: Record<string, string> | undefined): string[] {
  const { framework, start, route, fields } = service;
  const { others, isForm, reply } = fields;
  const missing = missingKeys(service);
  const url = entry("url", `http://127.0.0.1:${start.port ?? "PORT"}${route.path}`);
  const variables = { ...start.env, ...env };
  const body = entry("body", bodyOf(fields) ?? { [others[0] ?? "message"]: "{{input}}" });
  return [
    comment(
      `This ${framework.name} service was read from ${route.handler.path}, and has not been run. Check each line.`,
    ),
    "[service]",
    entry("command", commandLineOf(start.words)),
    ...(Object.keys(variables).length ? [entry("env", variables)] : []),
    ...(missing.includes("url") ? ["# The source does not show all of the URL. Complete it.", `# ${url}`] : [url]),
    ...(isForm ? [entry("headers", { "content-type": "application/x-www-form-urlencoded" })] : []),
    ...(missing.includes("body")
      ? ["# The source does not show where the user's message goes, so this is a guess.", `# ${body}`]
      : [...(others.length ? [`# The route also reads ${others.join(", ")}. Add what it needs.`] : []), body]),
    ...Object.entries(reply).map(([key, value]) => entry(key, value)),
    ...(reply.output
      ? []
      : ["# If the reply or its events are JSON, give the path of the answer.", '# output = "reply"']),
  ];
}

/** Until these keys are set, `record` exits 2 and names them. */
export function missingKeys({ start, isPathKnown, fields }: FoundService): string[] {
  return [...(start.port && isPathKnown ? [] : ["url"]), ...(bodyOf(fields) ? [] : ["body"])];
}

/** Tells whether the body that is written lets a turn build on those before it. */
export function holdsConversation({ history, session }: Fields): boolean {
  return Boolean(session ?? history);
}

function bodyOf({ input, history, session, hasParts }: Fields): JsonObject | undefined {
  if (!(input ?? history)) return undefined;
  const message = hasParts ? { role: "user", parts: [{ type: "text", text: "{{input}}" }] } : undefined;
  return {
    ...(input && { [input]: message ?? "{{input}}" }),
    // `{{messages}}` ends with the present turn, which the model would see twice if it came in its own field too.
    ...(history && { [history]: input ? "{{history}}" : message ? "{{ui_messages}}" : "{{messages}}" }),
    ...(session && { [session]: "{{session}}" }),
  };
}
