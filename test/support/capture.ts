import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { LATENCY_BAND } from "../../src/core/thresholds.js";
import { QUICK_NODE } from "./build.js";
import { cli } from "./cli.js";

const USUAL_LATENCY_GAP = LATENCY_BAND.minGap;

export const BASELINE = "baselines/default.envelope.json";
export const CASSETTE = "baselines/default.cassette.json";
export const KEY = `sk-proj-${"aB3".repeat(14)}`;
export const BUILT_CLI = resolve("dist/cli.cjs");
export const BUILT_SDK = resolve("dist/sdk.js");

/** A server on loopback for one test. What `answer` returns is sent as JSON. */
export async function server(answer, create = createServer) {
  const requests = [];
  const listener = create(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const seen = { url: request.url, headers: request.headers, body: /^[[{]/.test(text) ? JSON.parse(text) : text };
    requests.push(seen);
    const value = await answer(seen, response, requests.length);
    if (value !== undefined)
      response.writeHead(response.statusCode, { "content-type": "application/json" }).end(JSON.stringify(value));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const stop = () => {
    listener.close();
    listener.closeAllConnections?.();
  };
  onTestFinished(stop);
  const { port } = listener.address();
  return { url: `http://127.0.0.1:${port}`, port, listener, requests, stop };
}

/** A chat completion: text, or calls as `[name, arguments]`. */
export function completion(reply, id = "c") {
  const tool_calls =
    typeof reply === "string"
      ? undefined
      : reply.map(([name, args], i) => ({
          id: `${id}_${i}`,
          type: "function",
          function: { name, arguments: JSON.stringify(args) },
        }));
  const message = { role: "assistant", content: tool_calls ? null : reply, tool_calls };
  return { model: "gpt-4o-mini", choices: [{ message }], usage: { prompt_tokens: 100, completion_tokens: 10 } };
}

/** A model that gives these replies in turn, in each conversation. A function is given the messages. */
export async function chatModel(...replies) {
  const model = await server(({ body: { messages } }, _, count) => {
    const reply = replies[messages.filter(({ role }) => role === "assistant").length] ?? "Done.";
    return completion(typeof reply === "function" ? reply(messages) : reply, `call_${count}`);
  });
  return { ...model, env: { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: KEY } };
}

/** An agent's source. `ask` makes one model call, and `converse` runs a tool loop and prints the answer. */
export function agent(main) {
  return `
import fs from "node:fs";
import { randomUUID } from "node:crypto";
const { env } = process;
const http = process.getBuiltinModule("node:http");
const post = (url, body, headers) => fetch(url, { method: "POST", headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) });
async function ask(messages, more) {
  if (typeof messages === "string") messages = [{ role: "user", content: messages }];
  // Not fetch, which takes longer to load than all the rest.
  const headers = { "content-type": "application/json", authorization: "Bearer " + env.OPENAI_API_KEY };
  const response = await new Promise((done, fail) => http.request(env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers }, done)
    .on("error", fail).end(JSON.stringify({ model: "gpt-4o-mini", messages, ...more })));
  const text = Buffer.concat(await response.toArray()).toString();
  if (response.statusCode >= 300) throw new Error(text);
  return JSON.parse(text).choices[0].message;
}
async function converse(system, tools = {}, more = {}) {
  const messages = [{ role: "system", content: system }, { role: "user", content: env.AGENTDIFF_INPUT || "Refund O-7781." }];
  for (;;) {
    const message = await ask(messages, more);
    messages.push(message);
    if (!message.tool_calls) return console.log(message.content), messages;
    await Promise.all(message.tool_calls.map(async ({ id, function: call }) => {
      const result = await (tools[call.name] ?? (() => "ok"))(JSON.parse(call.arguments));
      messages.push({ role: "tool", tool_call_id: id, content: typeof result === "string" ? result : JSON.stringify(result) });
    }));
  }
}
${main}`;
}

/**
 * The CLI with no variable but PATH and these, so that no real key or address is inherited. How long a real process takes
 * depends on the machine's load, so no rise in latency is reported until the test ends.
 */
export function agentdiff(line, env = {}) {
  LATENCY_BAND.minGap = Number.POSITIVE_INFINITY;
  onTestFinished(() => void Object.assign(LATENCY_BAND, { minGap: USUAL_LATENCY_GAP }));
  return cli(line, { env: { PATH: QUICK_NODE + delimiter + process.env.PATH, ...env } });
}
export const record = (env, runs = 1) => agentdiff(`record --runs ${runs} -- node agent.mjs`, env);
export const replay = async (env = {}) => (await agentdiff(`replay ${BASELINE} --rerun --json`, env)).json();

export const read = (path) => readFileSync(path, "utf8");
export const baselineRuns = (path = BASELINE) => JSON.parse(read(path)).runs;

/** All that agentdiff has written in the current folder. */
export function everythingWritten() {
  const paths = readdirSync(".", { recursive: true }).filter((path) => /^(?:baselines|\.agentdiff)\b/.test(path));
  return paths.flatMap((path) => (statSync(path).isFile() ? read(path) : [])).join("\n");
}

/** The built CLI in a process of its own. */
export function builtCli(line, env = {}) {
  const args = [BUILT_CLI, ...(Array.isArray(line) ? line : line.split(" "))];
  return new Promise((done) => {
    execFile(process.execPath, args, { env: { PATH: process.env.PATH, ...env } }, (error, stdout, stderr) =>
      done({ code: error?.signal ?? error?.code ?? 0, stdout, stderr, json: () => JSON.parse(stdout) }),
    );
  });
}
