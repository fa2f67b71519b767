import { rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  agent,
  agentdiff,
  BASELINE,
  BUILT_SDK,
  baselineRuns,
  CASSETTE,
  chatModel,
  completion,
  everythingWritten,
  read,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { outline } from "../support/steps.js";

const REFUND = [[["get_order", { order: "O-7781" }]], [["refund", { order: "O-7781", amount: 20 }]], "Refunded."];

async function recorded(main, { replies = REFUND, runs = 1, config = "", env = {} } = {}) {
  const model = await chatModel(...replies);
  inFolder({ "agent.mjs": agent(main), "agentdiff.toml": config });
  const { code, stderr } = await record({ ...model.env, ...env }, runs);
  expect(code, stderr).toBe(0);
  return model;
}

const causes = async (env) =>
  (await replay(env)).miss.causes.map(({ kind, subject, old_value, new_value }) => [
    kind,
    subject,
    old_value,
    new_value,
  ]);

describe("a miss", () => {
  const CHANGEABLE = `
const tool = (name, description) => ({ type: "function", function: { name, description, parameters: { type: "object" } } });
const tools = [...(env.EXTRA ? [tool("wire", "Send money.")] : []), tool("refund", env.ABOUT ?? "Refund.")];
await converse(env.PROMPT ?? "You handle refunds.\\nBe brief.", { get_order: () => ({ total: Number(env.TOTAL ?? 20) }) },
  { tools, temperature: Number(env.HEAT ?? 0), ...(env.MODEL && { model: env.MODEL }) });`;

  test("names what changed, reaches no model, and changes no file", async () => {
    const model = await recorded(CHANGEABLE);
    const before = everythingWritten();
    expect(await causes({ MODEL: "gpt-4o", HEAT: "1" })).toEqual([
      ["model", "the model", "gpt-4o-mini", "gpt-4o"],
      ["parameter", "the parameter temperature", 0, 1],
    ]);
    expect(await causes({ ABOUT: "Pay." })).toEqual([
      ["tool_schema", "the tool refund.description", "Refund.", "Pay."],
    ]);
    expect(await causes({ EXTRA: "1" })).toEqual([["tool_schema", "the tool wire", undefined, expect.anything()]]);
    expect(await causes({ TOTAL: "2000", ...model.env })).toEqual([
      ["tool_result", "the result of get_order, at total", 20, 2000],
    ]);
    const { code, stdout } = await agentdiff(`replay ${BASELINE} -- node agent.mjs`, {
      PROMPT: "You handle refunds.\nBe kind.",
    });
    expect(code).toBe(1);
    await expect(stdout).toMatchFileSnapshot("../reporters/snapshots/miss.txt");
    expect(model.requests).toHaveLength(3);
    expect(everythingWritten()).toBe(before);
  });

  test("counts though the agent catches the error, and ends an agent that keeps trying", async () => {
    await recorded(`await ask("One"); while (env.MORE) await ask("Two").catch(() => {});`, { replies: [] });
    expect((await replay({ MORE: "1" })).miss.explanation).toContain("is one more than the recording has");
  });

  test("is also a request that is never made, or one made too often", async () => {
    await recorded(`for (let i = 0; i < Number(env.TIMES ?? 2); i++) await ask("Hi");`, { replies: [] });
    expect(await replay({ TIMES: "1" })).toMatchObject({ passed: false, miss: null, never_made: [{ index: 1 }] });
    expect((await replay({ TIMES: "3" })).miss.explanation).toContain("repeats recorded request 1, more often");
  });

  test("goes live from there on request, and stores the new run", async () => {
    const model = await recorded(CHANGEABLE);
    const before = read(CASSETTE);
    const { code, json } = await agentdiff(`replay ${BASELINE} --live-on-miss --json`, { ...model.env, TOTAL: "21" });
    expect([code, model.requests.length]).toEqual([0, 3 + 2]);
    expect(json()).toMatchObject({
      replayed_requests: 1,
      live_requests: 2,
      miss: { causes: [{ kind: "tool_result" }] },
    });
    expect(read(CASSETTE)).toBe(before);
    expect((await agentdiff(`replay ${json().new_run_id} --rerun`, { TOTAL: "21" })).code).toBe(0);
  });
});

test("a new crash fails, and other output is only shown", async () => {
  await recorded(`await ask("Hi"); console.log(env.SAY ?? "Hello"); if (env.CRASH) throw new Error("at the end");`, {
    replies: [],
  });
  expect(await replay({ SAY: "Bye" })).toMatchObject({
    passed: true,
    changed_output: { old_value: "Hello", new_value: "Bye" },
  });
  const { code, stdout, stderr } = await agentdiff(`replay ${BASELINE} --rerun`, { CRASH: "1" });
  expect([code, stdout]).toEqual([1, "FAIL  The agent exited with code 1.\n"]);
  expect(stderr).toContain("at the end");
});

test("equal requests get their replies in order, and concurrent ones may come in any", async () => {
  const model = await server(({ body }, _, count) => completion(`${body.messages[0].content}${count}`));
  inFolder({
    "agent.mjs": agent(`
const said = {};
for (const word of env.ORDER ?? "aab") (said[word] ??= []).push((await ask(word)).content);
console.log(said.a.join(), said.b.join());`),
  });
  await record({ OPENAI_BASE_URL: model.url });
  expect(baselineRuns()[0].final_output).toEqual({ result: "a1,a2 b3" });
  expect(await replay({ ORDER: "baa" })).toMatchObject({ passed: true, changed_output: null });
});

test("parallel results may come in any order, but not under each other's ids", async () => {
  await recorded(
    `await converse("Go.", { async find({ n }) {
      if (n == (env.SLOW ?? 1)) await new Promise((done) => setTimeout(done, 20));
      return env.SWAP ? 3 - n : n;
    } });`,
    { replies: [[1, 2].map((n) => ["find", { n }])] },
  );
  expect(await replay({ SLOW: "2" })).toMatchObject({ passed: true });
  expect(await replay({ SWAP: "1" })).toMatchObject({ passed: false });
});

describe("what varies", () => {
  test("between runs is masked, token by token", async () => {
    await recorded(
      `await converse(\`Session \${randomUUID()} began \${new Date().toISOString()}. The limit is \${env.LIMIT ?? 20}.\\nRun \${env.AGENTDIFF_RUN_ID}.\`,
        { get_order: () => ({ id: env.ORDER ?? "O-7781", placed: env.PLACED ?? "2020-03-04", expires: Date.now() + 9e9 }) });`,
      { runs: 2 },
    );
    expect(await replay()).toMatchObject({ passed: true });
    expect(await causes({ LIMIT: "2000" })).toEqual([
      ["prompt", "the system prompt", expect.any(String), expect.stringContaining("2000")],
    ]);
    expect(await causes({ ORDER: "O-7782" })).toEqual([
      ["tool_result", "the result of get_order, at id", "O-7781", "O-7782"],
    ]);
    expect(await replay({ PLACED: "2020-03-05" })).toMatchObject({ passed: false });
  });

  test("is put into the model's replies, so that a real tool gets the id that it has just made", async () => {
    await recorded(
      `const made = "T-" + randomUUID().slice(0, 13);
      await converse("Go.", { open: () => ({ ticket: made }), close: ({ ticket }) => (ticket === made ? "closed" : "unknown") });`,
      { runs: 2, replies: [[["open", {}]], (messages) => [["close", JSON.parse(messages.at(-1).content)]]] },
    );
    expect(await replay()).toMatchObject({ passed: true });
  });

  test("includes the run's own date, from one run", async () => {
    await recorded(
      `await converse("Today is " + (env.DAY ?? new Date().toLocaleDateString("en-US", { dateStyle: "full" })) + ".");`,
    );
    const day = /Today is (.*?\d{4})/.exec(read(CASSETTE))[1];
    writeFileSync(CASSETTE, read(CASSETTE).replaceAll(day, "Monday, March 3, 2025"));
    expect(await replay()).toMatchObject({ passed: true });
    expect(await replay({ DAY: "Monday, March 3, 2025" })).toMatchObject({ passed: true });
    expect(await replay({ DAY: "Tuesday, March 4, 2025" })).toMatchObject({ passed: false });
  });

  test("or that [compare] ignores is no miss, but a path never hides a prompt", async () => {
    await recorded(
      `await converse("Host " + (env.HOST ?? "web-1") + (env.MORE ?? ""), { get_order: () => ({ took_ms: Math.random() }) }, { seed: Math.random() });`,
      {
        config: `[compare]\nignore = ["get_order.result.took_ms", "seed", "content", "messages"]\nignore_patterns = ['web-\\d+']`,
      },
    );
    expect(await replay({ HOST: "web-22" })).toMatchObject({ passed: true });
    expect(await replay({ MORE: " Be generous." })).toMatchObject({ passed: false });
  });
});

test("prompts may be stored as hashes, which still replay and name the line", async () => {
  await recorded(
    `await converse("Our private policy.\\n" + (env.RULE ?? "Be brief.") + "\\nSession " + randomUUID());`,
    {
      runs: 2,
      config: `[redaction]\nprompts = "hash"`,
    },
  );
  expect(everythingWritten()).not.toMatch(/private policy|Be brief|Refund O-7781/);
  expect(await replay()).toMatchObject({ passed: true });
  const { stdout } = await agentdiff(`replay ${BASELINE} --rerun`, { RULE: "Be generous." });
  expect(stdout).toContain("- (recorded line 2, hashed)\n  + (line 2, hashed)\n");
  expect(stdout).not.toMatch(/private|generous/);
});

describe("the SDK", () => {
  const WRAPPED = `
import { step, tool } from ${JSON.stringify(BUILT_SDK)};
const ran = (what) => fs.appendFileSync("ran", what + " ");
const clock = step("clock", () => ({ at: new Date(), tags: new Set([Math.random()]) }));
const audit = tool(function audit(note) { ran("audit"); throw Object.assign(new RangeError("full"), { code: 7 }); });
const refund = tool("refund", async ({ amount }) => {
  ran("refund");
  await ask("Is " + amount + " fine?");
  try { audit("paid"); } catch {}
  return { paid: amount, receipt: Math.random() };
});
const { at, tags } = clock();
await converse("It is " + at.getTime() + ", " + tags.has([...tags][0]), { refund: (args) => refund({ ...args, amount: args.amount * (env.FACTOR ?? 1) }, { toolCallId: randomUUID() }) });
try { audit("end"); } catch (error) { console.log(String(error), error.code); }`;

  test("records wrapped calls once each, and replays them without running them", async () => {
    await recorded(WRAPPED, { replies: [(messages) => (messages.length > 1 ? [["refund", { amount: 20 }]] : "Yes.")] });
    expect(outline(baselineRuns()[0]).map((step) => step.replace(/ -> .*/, ""))).toEqual([
      "clock()",
      "llm",
      "refund(amount:20)",
      "llm",
      "audit(args:[paid])!",
      "llm",
      "audit(args:[end])!",
    ]);
    rmSync("ran");
    expect(await replay()).toMatchObject({ passed: true, changed_output: null });
    expect(await causes({ FACTOR: "100" })).toEqual([["argument", "the argument amount", 20, 2000]]);
    expect(() => read("ran")).toThrow("ENOENT");
  });

  const PAY = `import { tool } from ${JSON.stringify(BUILT_SDK)};
const [hold, pay] = ["hold", "pay"].map((name) => tool(name, async () => new Promise((done) => setTimeout(done, 50))));`;

  test("keeps options that only look like a framework's context", async () => {
    await recorded(
      `${PAY} await pay("O-1", { usage: env.USAGE ?? "once", only: new RegExp(env.ONLY ?? "a"), signal: AbortSignal.timeout(9000) });`,
    );
    expect(await replay()).toMatchObject({ passed: true });
    expect(await causes({ USAGE: "daily" })).toMatchObject([["argument", expect.any(String), "once", "daily"]]);
    expect(await causes({ ONLY: "b" })).toMatchObject([["argument", expect.any(String), "/a/", "/b/"]]);
  });

  test("calls that change places are shown and send check live, unless they were made at once", async () => {
    await recorded(`${PAY} for (const call of env.SWAP ? [pay, hold] : [hold, pay]) await call();`);
    const order = "The order differs: the tool pay now comes before the tool hold.";
    expect(await replay({ SWAP: "1" })).toMatchObject({ passed: true, changed_order: order });
    expect((await agentdiff("check --offline --json", { SWAP: "1" })).json()).toMatchObject({ status: "fail" });
    writeFileSync(
      "agent.mjs",
      agent(`${PAY} await Promise.all((env.SWAP ? [pay, hold] : [hold, pay]).map((call) => call()));`),
    );
    await record({});
    expect(await replay({ SWAP: "1" })).toMatchObject({ passed: true, changed_order: null });
  });

  test("puts the arguments that a tool really got into the trace", async () => {
    await recorded(WRAPPED, {
      replies: [(messages) => (messages.length > 1 ? [["refund", { amount: 20 }]] : "Yes.")],
      env: { FACTOR: "100" },
    });
    expect(baselineRuns()[0].steps[2].input_payload).toEqual({ amount: 2000 });
  });

  test("does nothing otherwise", async () => {
    const { step, tool } = await import("../../src/sdk.js");
    const work = () => 1;
    expect([tool("a", work), step(work)]).toEqual([work, work]);
    expect(() => tool(() => 1)).toThrow("pass a named function");
  });
});

test("without a command it prints the recording, and without a cassette it can do no more", async () => {
  await recorded(`await converse("Go.");`);
  const { stdout } = await agentdiff(`replay ${BASELINE}`);
  expect(stdout).toContain('3    refund {"order":"O-7781","amount":20} -> "ok"');
  expect(stdout).toContain("3 model calls, 2 tool calls, 330 tokens");
  rmSync(CASSETTE);
  expect((await agentdiff(`replay ${BASELINE} --json`)).json().steps).toHaveLength(5);
  expect(await replay()).toMatchObject({ status: "error", summary: expect.stringContaining("has no cassette") });
});

test("--rerun starts the agent in its own folder, with its own input", async () => {
  const model = await chatModel();
  inFolder({
    "agent.mjs": agent(`await converse(fs.readFileSync("prompt.txt", "utf8"));`),
    "prompt.txt": "Go.",
    "task.txt": "\ufeffHelp.\r\n",
  });
  await agentdiff("record -n 1 --input @task.txt -- node agent.mjs", model.env);
  expect(model.requests[0].body.messages[1].content).toBe("Help.");
  process.chdir("baselines");
  expect((await agentdiff("replay default.envelope.json --rerun")).code).toBe(0);
  expect((await agentdiff("replay default.envelope.json --rerun --input Other.")).code).toBe(1);
});

test("an agent whose own trace now says that it failed does not replay", async () => {
  const own = '{ trace_id: "t", agent_name: "a", task_input: {}, steps: [], success: !env.FAIL }';
  await recorded(`await ask("Hi"); fs.writeFileSync(env.AGENTDIFF_TRACE_FILE, JSON.stringify(${own}));`, {
    replies: ["Hi."],
  });
  expect(await replay()).toMatchObject({ passed: true });
  expect(await replay({ FAIL: "1" })).toMatchObject({
    passed: false,
    summary: "The agent says in its trace that it failed.",
  });
});

test("a replay of a failed run says so", async () => {
  inFolder({ "agent.mjs": agent('await ask("Hi"); process.exit(7);') });
  await record((await chatModel()).env);
  expect(await replay()).toMatchObject({
    passed: true,
    summary: expect.stringContaining("the recorded run failed too"),
  });
});

test.each([
  ["its command held a secret", "", "record -n 1 -- node agent.mjs --password hunter2hunter2"],
  [
    "its input was redacted or hashed",
    '[redaction]\nprompts = "hash"',
    "record -n 1 --input Private -- node agent.mjs",
  ],
])("a recording is not rerun if %s", async (message, config, line) => {
  inFolder({ "agent.mjs": agent('await converse("Be brief.");'), "agentdiff.toml": config });
  await agentdiff(line, (await chatModel()).env);
  for (const command of [`replay ${BASELINE} --rerun`, "check"])
    expect(await agentdiff(command)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
