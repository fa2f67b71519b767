// What a local MCP server does by itself, beside answering calls.
import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Journal } from "../../src/capture/exchanges/journal.js";
import { assemble } from "../../src/capture/steps/assemble.js";
import { recordedCommands } from "../../src/capture/transports/mcp/stdio/commands.js";
import {
  agent,
  agentdiff,
  BUILT_SDK,
  CASSETTE,
  chatModel,
  completion,
  read,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { SHOP } from "../support/mcp.js";

/** The model asks for a refund of 20, and the server works on it from 20 to 30 ms. */
function argumentsOfRefund(wrappedInput, wrappedAt) {
  const [journal, input] = [new Journal(), { order: "O-1", amount: 20 }];
  const body = { model: "gpt-4o-mini", messages: [{ role: "user", content: "Refund it." }] };
  const request = { kind: "http", upstream: "openai", method: "POST", path: "/chat/completions", body };
  const reply = JSON.stringify(completion([["refund", input]]));
  journal.beginHttp(request, 10).response = { status: 200, headers: {}, body: reply };
  Object.assign(journal.beginMcp({ kind: "mcp", server: "shop", method: "tools/call", name: "refund", input }, 20), {
    outcome: '{"result":{"content":[]}}',
    serverWork: [{ covers: "all", start: 20, end: 30 }],
  });
  journal.beginCall({ kind: "wrapped", wrapper: "tool", name: "refund", input: wrappedInput }, wrappedAt).outcome =
    "{}";
  const sources = { exchanges: journal.exchanges, spans: [], own: [], isReturned: false, apis: [], isReplay: false };
  const { steps } = assemble(sources, () => {}).trace;
  return steps.filter(({ step_type }) => step_type === "tool_call").map(({ input_payload }) => input_payload);
}

test("a tool that is wrapped inside its server shows the arguments that differ from the call's", () => {
  const call = { order: "O-1", amount: 20 };
  expect(argumentsOfRefund(call, 25)).toEqual([call]);
  expect(argumentsOfRefund({ args: ["O-1", 20] }, 25)).toEqual([call]);
  expect(argumentsOfRefund({ ...call, amount: 2000 }, 25)).toEqual([{ ...call, ran_with: { amount: 2000 } }]);
  // A wrapper around the call is the agent's, so the server's arguments are the later ones.
  expect(argumentsOfRefund({ ...call, amount: 0.2 }, 19.9)).toEqual([call]);
});

/** The agent opens a session with `node shop.mjs`, closes it, and then does `rest`. */
const shopAgent = (rest, options = "{}") =>
  agent(`
const { spawn, fork, execFile } = process.getBuiltinModule("node:child_process");
const { once } = process.getBuiltinModule("node:events");
const shop = spawn("node", ["shop.mjs"], ${options});
shop.stdin.write('{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}\\n');
await once(shop.stdout, "data");
shop.stdin.end();
await once(shop, "close");
${rest}
await converse("Help.", {});`);

test("a replay requires neither a step that a server takes as it starts, nor a request that it sends as it ends", async () => {
  const api = await server(() => ({}));
  const post = (path) => `await fetch("${api.url}${path}", { method: "POST" });`;
  inFolder({
    "agent.mjs": shopAgent(post("/audit")),
    "shop.mjs": `import { step } from ${JSON.stringify(BUILT_SDK)};\nstep("load", () => 1)();\n${read(SHOP)}\n${post("/flush")}`,
  });
  await record((await chatModel("Done.")).env);
  const required = JSON.parse(read(CASSETTE)).exchanges.filter(({ nested, optional }) => !nested && !optional);
  expect(api.requests.map(({ url }) => url)).toEqual(["/flush", "/audit"]);
  expect(required).toHaveLength(2);
  expect(await replay()).toMatchObject({ status: "pass", replayed_requests: 2 });
  expect(api.requests).toHaveLength(2);
});

test.each([
  ["npm run mcp", "npm run mcp:build"],
  ["npm run mcp", "npm run build:mcp"],
  ["python server.py", "python test_server.py"],
])("the server `%s` is told from `%s` before either starts", (stored, other) => {
  const request = { kind: "mcp", method: "connect", input: { command: stored.split(" ") } };
  const [patterns] = recordedCommands({ exchanges: [{ request }], volatile: new Map() });
  const fits = (line) => line.split(" ").every((word, i) => new RegExp(patterns[i]).test(word));
  expect([fits(stored), fits(other)]).toEqual([true, false]);
});

test("a child that only looks like the server still ends in a replay, and keeps its channel", async () => {
  inFolder({
    "agent.mjs": shopAgent(`
console.log(await new Promise((done) => execFile("node", ["tools/shop.mjs"], (error, out) => done([error.code, out]))));
console.log(await once(fork("tools/shop.mjs", { silent: true }), "message"));`),
    "shop.mjs": read(SHOP),
    "tools/shop.mjs": 'console.log("built"); process.send?.("sent"); process.exitCode = 3;',
  });
  await record((await chatModel("Done.")).env);
  expect(read(CASSETTE)).toMatch(/3, 'built.*'sent'/s);
  expect(await replay()).toMatchObject({ status: "pass", changed_output: null });
});

test.each([
  ["only the PATH", "{ env: { PATH: env.PATH } }", true],
  ["all of the agent's variables", "{}", false],
])("after an edit of a server with %s, check passes only if its requests are seen", async (_, options, isUnseen) => {
  inFolder({ "agent.mjs": shopAgent("", options), "shop.mjs": read(SHOP) });
  const { env } = await chatModel("Done.");
  await record(env);
  appendFileSync("shop.mjs", "// edited\n");
  const { stdout } = await agentdiff("check --max-trials 1", env);
  expect(stdout).toMatch(isUnseen ? /^INCONCLUSIVE[\s\S]*calls_unknown/ : /Passed live/);
  expect(stdout.includes("Only the replies of the MCP server shop.mjs")).toBe(isUnseen);
});
