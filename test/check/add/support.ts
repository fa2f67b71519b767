import { parse } from "smol-toml";
import { expect } from "vitest";
import { read } from "../../support/capture.js";
import { cli, inFolder } from "../../support/cli.js";

export const AGENT = '[scenario.other]\ncommand = "node agent.mjs"\n';

/** A list of OpenAI messages. A text is the user's, and `[name, arguments]` a call. The agent replies before each text. */
export function messages(...items) {
  const reply = { role: "assistant", content: "Anything else?" };
  const said = items.flatMap((item, i) => {
    if (typeof item === "string") return [...(i ? [reply] : []), { role: "user", content: item }];
    const [name, args, result = "ok"] = item;
    const call = { id: `c${i}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
    return [
      { role: "assistant", content: null, tool_calls: [call] },
      { role: "tool", tool_call_id: call.id, content: JSON.stringify(result) },
    ];
  });
  return [{ role: "system", content: "You work in a shop." }, ...said, reply];
}

export const tables = () => JSON.parse(JSON.stringify(parse(read("agentdiff.toml").replace(/^\ufeff/, "")).scenario));

/** Adds the scenario x from a trace, in a new folder. */
export async function added(trace, flags = "", config = AGENT) {
  inFolder({ "t.json": trace, "agentdiff.toml": config });
  const result = await cli(`add x --from t.json ${flags}`.trim());
  expect(result.code, result.stderr).toBe(0);
  return { ...result, table: tables().x, rules: tables().x.expected?.forbidden_calls };
}
