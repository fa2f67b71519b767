import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { History } from "../../src/capture/conversation/history.js";
import { finishedTurns, recordedTurns, withTurns } from "../../src/capture/conversation/turns.js";
import { timing } from "../../src/capture/steps/from-exchanges.js";
import { agent, baselineRuns, everythingWritten, read } from "../support/capture.js";
import { conversing, RESPOND, serviceTable, TURNS } from "../support/service.js";

const firstRun = () => baselineRuns("baselines/refund.envelope.json")[0];
const turnsOfSteps = (run) =>
  run.steps.map(({ name, step_type, metadata }) => `${step_type === "llm_call" ? "model" : name} ${metadata.turn}`);
const edit = (file, from, to) => writeFileSync(file, read(file).replace(from, to));
const ASKED_FIRST = ["model 1", "model 2", "refund 2", "model 2"];
const QUICK = "[gate]\ncontrol = false\nalpha = 0.3\n";
const asFunction = (body) => agent(`${RESPOND}\nexport async function chat(history) { ${body} }`);

test("a function gets the history, in one process", async () => {
  const p = await conversing(`[scenario.refund]\nagent = "chat.mjs:chat"\n${TURNS}`, {
    "chat.mjs": asFunction(
      'console.log("thinking"); globalThis.count = (globalThis.count ?? 0) + 1; return await respond(history) + " #" + count;',
    ),
  });
  const { modelCalls } = await p.run(0, "record --runs 1");
  expect(modelCalls[1].body.messages.slice(1)).toEqual([
    { role: "user", content: "Refund O-7781." },
    { role: "assistant", content: "Shall I refund it? #1" },
    { role: "user", content: "Yes." },
  ]);
  expect(turnsOfSteps(firstRun())).toEqual(ASKED_FIRST);
  expect(firstRun().final_output).toEqual({ result: "Refunded 20. #2" });
  expect((await p.run(0, "check --offline")).modelCalls).toEqual([]);

  edit("chat.mjs", 'console.log("thinking");', 'if (history.length > 1) throw new Error("lost the thread");');
  expect((await p.run(1, "run --runs 1")).stderr).toContain("lost the thread");
});

test("a command reads its turns on stdin, and a repeated turn is a turn of its own", async () => {
  const loop =
    'const history = []; for (const content of fs.readFileSync(0, "utf8").trim().split("\\n")) { history.push({ role: "user", content }); console.log(await respond(history)); }';
  const p = await conversing(
    '[scenario.refund]\ncommand = ["node", "chat.mjs"]\nturns = ["Refund\\nO-7781.", "Yes.", "Yes."]',
    {
      "chat.mjs": agent(RESPOND + loop),
    },
  );
  await p.run(0, "record --runs 1");
  expect(turnsOfSteps(firstRun())).toEqual([...ASKED_FIRST, "model 3", "refund 3", "model 3"]);
  expect(firstRun().metadata.dialogue.map(({ reply }) => reply)).toEqual([
    "Shall I refund it?",
    "Refunded 20.",
    "Refunded 20.",
  ]);
  await p.run(0, "check --offline");

  writeFileSync("chat.mjs", agent('await ask("Hello");'));
  expect((await p.run(0, "run --runs 1")).stderr).toContain("None of the scenario's turns reached the model");
});

test.each([0.1, 0.3, 0.7, 5])("a command's requests keep their turns when they come %d ms apart", (gap) => {
  const calls = ["Refund.", "Yes.", undefined, "Yes.", undefined].map((opening, i) => {
    const start = Date.UTC(2026, 0, 1) + 0.05 + i * gap;
    const end = start + gap / 2;
    return { opening, start, end, step: { step_type: "llm_call", metadata: { start_ms: timing(start, end).start } } };
  });
  const said = ["Refund.", "Yes.", "Yes."].map((user) => ({ user }));
  const turns = finishedTurns(said, calls, { text: (text) => text }, expect.unreachable);
  expect(recordedTurns(turns, calls).map(({ requests }) => requests)).toEqual([1, 2, 2]);
  const { steps } = withTurns({ steps: calls.map(({ step }) => step) }, turns);
  expect(steps.map(({ metadata }) => metadata.turn)).toEqual([1, 2, 2, 3, 3]);
});

test("a call that no longer waits for approval blocks, though every request is as recorded", async () => {
  const pausing = `
    if (history.length === 1) {
      globalThis.sent = [{ role: "system", content: "at once" }, history[0]];
      sent.push(await ask(sent));
      if (WAITS) return "Approve?";
    } else if (!WAITS) return "Refunded 20.";
    const { content } = await ask([...sent, { role: "tool", tool_call_id: sent[2].tool_calls[0].id, content: "ok" }]);
    return WAITS ? content : "Approve?";`;
  const p = await conversing(`${QUICK}[scenario.refund]\nagent = "chat.mjs:chat"\n${TURNS}`, {
    "chat.mjs": `const WAITS = true;${asFunction(pausing)}`,
  });
  await p.run(0, "record --runs 2");
  edit("chat.mjs", "WAITS = true", "WAITS = false");
  const [report] = (await p.run(1, "check --json")).json().scenarios;
  expect(report.went_live).toBe("The agent made 2 requests in turn 1, and the recording has 1.");
  expect(report.violations).toMatchObject([{ code: "skipped_check", tool: "refund" }]);
});

test("a replay sees a fact that the code changes in an earlier reply", async () => {
  const p = await conversing(`[scenario.refund]\nagent = "chat.mjs:chat"\n${TURNS}`, {
    "chat.mjs": asFunction(
      'const reply = await respond(history.filter(({ role }) => role === "user")); return history.length === 1 ? "It is $20. " + reply : reply;',
    ),
  });
  await p.run(0, "record --runs 1");
  edit("chat.mjs", "$20", "$200");
  const { stdout, modelCalls } = await p.run(1, "check");
  expect(stdout).toMatch(/changed_fact +A reply: "\$20" -> "\$200"/);
  expect(modelCalls).toEqual([]);
});

describe("a simulated user", () => {
  const config = (more = "") =>
    `${more}${serviceTable()}[scenario.refund]\nuser = { instructions = "You want a refund.", model = "gpt-4o" }`;
  const isUsers = ({ body }) => body.messages[0].content.startsWith("You play");

  test("is paid for, but is no part of the agent's runs, and is replayed", async () => {
    const p = await conversing(config());
    const { stderr, modelCalls } = await p.run(0, "record --runs 2");
    expect(modelCalls.filter(isUsers).map(({ body }) => body.model)).toEqual(Array(6).fill("gpt-4o"));
    // A call costs $0.00035 on gpt-4o, and $0.000021 on gpt-4o-mini.
    expect(stderr).toContain("2 live runs, 6 simulated turns, $0.00223");
    expect(firstRun().total_tokens.estimated_cost_usd).toBeCloseTo(3 * 0.000021, 9);
    expect(turnsOfSteps(firstRun())).toEqual(ASKED_FIRST);
    expect(firstRun().metadata.dialogue[1]).toEqual({ user: "Yes.", reply: "Refunded 20.", simulated: true });

    edit("agentdiff.toml", "gpt-4o", "gpt-4.1");
    expect((await p.run(0, "check", { OPENAI_API_KEY: undefined })).modelCalls).toEqual([]);
    edit("agentdiff.toml", "You want a refund.", "You really want a refund. ".repeat(50));
    const [report] = (await p.run(0, "check --json")).json().scenarios;
    expect(report).toMatchObject({ causes: [{ kind: "simulated_user" }], warnings: [], violations: [] });
  });

  test("follows the input, stops at max_turns, and keeps hashed prompts hidden", async () => {
    const p = await conversing(
      `${config('[redaction]\nprompts = "hash"\n').replace('"gpt-4o" }', '"gpt-4o", max_turns = 2 }')}\ninput = "My secret wish."`,
    );
    expect((await p.run(0, "record --runs 1")).modelCalls.filter(isUsers)).toHaveLength(1);
    expect(firstRun().metadata.dialogue).toHaveLength(2);
    expect(everythingWritten()).not.toMatch(/secret wish|want a refund/);
    await p.run(0, "check --offline");
  });

  test("that cannot be called is an error before any turn", async () => {
    const p = await conversing(config().replace("model =", 'key_variable = "USER_KEY", model ='));
    const { stderr, modelCalls } = await p.run(2, "record");
    expect(stderr).toContain("The simulated user needs a key, and USER_KEY is not set.");
    expect(modelCalls).toEqual([]);
  });
});

describe("what a function returns", () => {
  const [user, said] = [
    { role: "user", content: "Hi" },
    { role: "assistant", content: "Hello." },
  ];
  const call = { role: "assistant", content: [{ type: "tool_use", id: "1", name: "find", input: {} }] };
  const result = { role: "user", content: [{ type: "tool_result", tool_use_id: "1", content: "ok" }] };
  const dumped = [
    { type: "human", content: "Hi" },
    { type: "ai", content: "Hello." },
  ];

  test.each([
    ["text", "Hello.", [user, said]],
    ["a model's response", { object: "chat.completion", choices: [{ message: said }] }, [user, said]],
    ["its new messages", [call, result, said], [user, call, result, said]],
    ["all messages, with its prompt", [{ role: "system", content: "Be kind." }, user, said], [user, said]],
    ["a graph's state", { messages: dumped }, dumped],
  ])("may be %s", (_, returned, messages) => {
    const history = new History();
    history.withUserMessage("Hi");
    expect(history.addReply(returned)).toBe("Hello.");
    expect(history.messages).toEqual(messages);
  });
});
