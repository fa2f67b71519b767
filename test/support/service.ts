import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect } from "vitest";
import { agent, agentdiff, completion, KEY, read, server } from "./capture.js";
import { inFolder } from "./cli.js";

export const TURNS = 'turns = ["Refund O-7781.", "Yes."]';

/** It asks before it refunds, unless the prompt says "at once". As a simulated user, it agrees and then stops. */
function reply(messages) {
  const [{ content: system }, last] = [messages[0], messages.at(-1)];
  if (system.startsWith("You play a person"))
    return last.content.includes("?") ? (messages.length > 2 ? "Yes." : "Refund O-7781.") : "###STOP###";
  if (last.role === "tool") return "Refunded 20.";
  const isFirst = !last.content.includes("Yes");
  if (system.includes("at once")) return isFirst ? [["refund", { amount: 20 }]] : "Refunded 20.";
  return isFirst ? "Shall I refund it?" : [["refund", { amount: 20 }]];
}

/** `respond` takes a history that ends with the user's message, adds the agent's messages, and gives its reply. */
export const RESPOND = `
async function respond(history) {
  for (;;) {
    const message = await ask([{ role: "system", content: fs.readFileSync("prompt.txt", "utf8") }, ...history]);
    history.push(message);
    if (!message.tool_calls) return message.content;
    for (const { id } of message.tool_calls) history.push({ role: "tool", tool_call_id: id, content: "ok" });
  }
}
const call = (method, path, body = "") => new Promise((done, fail) => http.request(env.SHOP + path, { method }, async (response) =>
  done(Buffer.concat(await response.toArray()).toString())).on("error", fail).end(body));
`;

/** A server's source. `before` and `after` are code around each turn, and `start` runs before it listens. */
export function serviceSource({ start = "", before = "", after = "" } = {}) {
  return agent(`${RESPOND}
fs.appendFileSync(env.STARTS, "x");
${start}
const sessions = {};
http.createServer(async (request, response) => {
  if (request.method === "GET") return response.end("up");
  try {
    const { session, text } = JSON.parse(Buffer.concat(await request.toArray()));
    ${before}
    const history = (sessions[session] ??= []);
    history.push({ role: "user", content: text });
    const reply = await respond(history);
    response.setHeader("content-type", "application/json").end(JSON.stringify({ reply }));
    ${after}
  } catch (error) {
    console.error(error.message);
    response.writeHead(500).end("Sorry.");
  }
}).listen(Number(process.argv[2]), "127.0.0.1");`);
}

export function serviceTable({ port = "{{port}}", more = "", output = "reply", settle = 0.03 } = {}) {
  return `[service]
command = ["node", "service.mjs", "${port}"]
url = "http://127.0.0.1:${port}/chat"
body = { session = "{{session}}", text = "{{input}}" }
output = "${output}"
settle = ${settle}
${more}
`;
}

/** A project whose agent holds a refund conversation, with a model and a shop's API on loopback. */
export async function conversing(config, files = {}) {
  const model = await server(({ body }, _, count) => ({
    ...completion(reply(body.messages), `call_${count}`),
    model: body.model,
  }));
  const api = await server(() => ({ ok: true }));
  inFolder({
    "service.mjs": serviceSource(),
    "prompt.txt": "Be brief.\n",
    ".gitignore": "starts\n.agentdiff\n",
    "agentdiff.toml": config,
    ...files,
  });
  const usual = { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: KEY, SHOP: api.url, STARTS: resolve("starts") };
  const starts = () => (existsSync("starts") ? read("starts").length : 0);
  return {
    model,
    api,
    /** Runs the CLI, expects this exit code, and counts what the command caused. */
    async run(code, line, env = {}) {
      const before = [starts(), model.requests.length, api.requests.length];
      const result = await agentdiff(line, { ...usual, ...env });
      expect(result.code, result.stdout + result.stderr).toBe(code);
      const [modelCalls, apiCalls] = [model.requests.slice(before[1]), api.requests.slice(before[2])];
      return { ...result, starts: starts() - before[0], modelCalls, apiCalls };
    },
    prompt: (line) => writeFileSync("prompt.txt", `Be brief.\n${line}\n`),
    commit() {
      for (const args of ["init -q", "add -A", "commit -qm Change"])
        execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args.split(" ")]);
    },
  };
}
