// How long `check` takes to replay 50 conversations on one service, beside starting it and sending it the same turns.
// usage: npm run bench:service -- [PYTHON], where PYTHON has fastapi, uvicorn and openai
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { machine, median } from "./measure.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const [CONVERSATIONS, ROUNDS] = [50, 5];
const [python] = process.argv.slice(2);
const SERVICES = {
  "Node, with openai": [process.execPath, here("service-agent.mjs")],
  ...(python && { "FastAPI, with openai": [resolve(python), here("service_agent.py")] }),
};
const turnsOf = (i) => [`Where is order O-${i}?`, "Then refund it.", "Yes."];
const TOOL_BY_WORD = { Where: "get_order", Then: "get_policy", Yes: "refund" };

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

// In each turn, the model calls one tool and then replies.
const model = createServer(async (request, response) => {
  const { messages } = await json(request);
  const { role, content } = messages.at(-1);
  const call = { name: TOOL_BY_WORD[content.match(/\w+/)[0]], arguments: "{}" };
  const tool_calls = role === "user" ? [{ id: `c${messages.length}`, type: "function", function: call }] : undefined;
  const message = { role: "assistant", content: tool_calls ? null : "That is done.", tool_calls };
  const usage = { prompt_tokens: 100, completion_tokens: 10 };
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ model: "gpt-4o-mini", choices: [{ message }], usage }));
});
const env = {
  PATH: process.env.PATH,
  OPENAI_BASE_URL: `http://127.0.0.1:${await listening(model)}/v1`,
  OPENAI_API_KEY: "none",
};

async function sendTurns([program, script]) {
  const probe = createServer();
  const port = await listening(probe);
  await once(probe.close(), "close");
  const [service, url] = [spawn(program, [script, port], { env, stdio: "ignore" }), `http://127.0.0.1:${port}/`];
  const exited = once(service, "exit");
  while (!(await fetch(url).catch(() => {}))) await setTimeout(20);
  for (let i = 0; i < CONVERSATIONS; i++) {
    const [session, headers] = [randomUUID(), { "content-type": "application/json" }];
    for (const text of turnsOf(i))
      await (await fetch(url, { method: "POST", headers, body: JSON.stringify({ session, text }) })).json();
  }
  service.kill();
  await exited;
}

async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

console.log(machine());
for (const [name, command] of Object.entries(SERVICES)) {
  const cwd = mkdtempSync(join(tmpdir(), "agentdiff-bench-"));
  const agentdiff = (...args) =>
    promisify(execFile)(process.execPath, [here("../dist/cli.cjs"), ...args], { cwd, env });
  const configure = (more) => {
    const tables = Array.from(
      { length: CONVERSATIONS },
      (_, i) => `[scenario.s${i}]\nturns = ${JSON.stringify(turnsOf(i))}`,
    );
    const service = `[service]\ncommand = ${JSON.stringify([...command, "{{port}}"])}\nurl = "http://127.0.0.1:{{port}}/"
body = { session = "{{session}}", text = "{{input}}" }\noutput = "reply"`;
    writeFileSync(join(cwd, "agentdiff.toml"), [service, more, ...tables].join("\n"));
  };
  // Only the replay is measured, and it has the default settings.
  configure("settle = 0.01");
  await agentdiff("record");
  configure("");
  const rounds = [];
  while (rounds.length < ROUNDS)
    rounds.push({
      floor: await timed(() => sendTurns(command)),
      check: await timed(() => agentdiff("check", "--offline")),
    });
  const [floor, check] = [median(rounds, "floor"), median(rounds, "check")];
  console.log(
    `${name}: check ${check.toFixed(2)} s, turns alone ${floor.toFixed(2)} s, ratio ${(check / floor).toFixed(2)}`,
  );
  rmSync(cwd, { recursive: true });
}
model.close();
