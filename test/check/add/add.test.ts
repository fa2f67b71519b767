import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { read } from "../../support/capture.js";
import { cli, inFolder, main } from "../../support/cli.js";
import { jsonLines } from "../../support/steps.js";
import { stored } from "../../support/traces.js";
import { AGENT, added, messages, tables } from "./support.js";

const STORY = resolve("fixtures/story");

describe("the user's turns", () => {
  test("are the same in every format that holds them", async () => {
    inFolder({ "agentdiff.toml": AGENT });
    const outcomes = {};
    for (const file of readdirSync(STORY)) {
      const { stdout, stderr } = await cli(["add", "x", "--from", `${STORY}/${file}`, "--dry-run"]);
      if (!stdout.includes('input = "Refund order A-1001 for kim@example.com."\n')) outcomes[file] = stderr;
    }
    expect(outcomes).toEqual({
      "langsmith-root-only.json": expect.stringContaining("no model call"),
      "openai-agents-py-responses.jsonl": expect.stringContaining("the user's messages are not in it"),
      "vercel-ai-result.json": expect.stringContaining("the user's messages are not in it"),
    });
    expect(read("agentdiff.toml")).toBe(AGENT);
  });

  test("keep their order and their repeats", async () => {
    const { table, stderr } = await added(messages("Cancel both.", ["find", {}], "Yes.", "Yes."));
    expect(stderr).toContain("its turns on stdin, unlike in its other scenarios");
    expect(table).toEqual({ command: "node agent.mjs", turns: ["Cancel both.", "Yes.", "Yes."] });
  });

  test("leave out a sub-agent's prompt and the program's notices", async () => {
    const line = (role, content, more = {}) => ({ type: role, sessionId: "s", message: { role, content }, ...more });
    const side = { isSidechain: true };
    const log = [
      line("user", "Tidy up.<system-reminder>Be careful.</system-reminder>"),
      line("assistant", [{ type: "tool_use", id: "t", name: "Task", input: { prompt: "Look around." } }]),
      line("user", "Look around.", side),
      line("assistant", "Two files.", side),
      line("user", [{ type: "tool_result", tool_use_id: "t", content: "Two files." }]),
      line("assistant", "Shall I?"),
      line("user", "[Request interrupted by user]"),
      line("user", "Yes."),
      line("assistant", "Done."),
    ];
    const { table, stderr } = await added(jsonLines(log));
    expect(table.turns).toEqual(["Tidy up.", "Yes."]);
    expect(stderr).toContain("2 messages in the user's role");
  });

  test("are found in the spans of a conversation, where each turn is a trace", async () => {
    const say = (role, content) => ({ role, parts: [{ type: "text", content }] });
    const all = [say("user", "Hi."), say("assistant", "A?"), say("user", "Yes."), say("assistant", "B?")];
    all.push(say("user", "Yes."), say("assistant", "Done."));
    const text = (key, value) => ({ key, value: { stringValue: value } });
    const spans = [1, 3, 5].map((n) => ({
      traceId: `${n}`.repeat(32),
      spanId: `${n}`.repeat(16),
      name: "chat",
      startTimeUnixNano: `170000000${n}000000000`,
      endTimeUnixNano: `170000000${n}500000000`,
      attributes: [
        text("gen_ai.operation.name", "chat"),
        text("gen_ai.input.messages", JSON.stringify(all.slice(0, n))),
        text("gen_ai.output.messages", JSON.stringify([all[n]])),
      ],
    }));
    const { table } = await added({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
    expect(table.turns).toEqual(["Hi.", "Yes.", "Yes."]);
  });

  test("come from the dialogue of a conversation", async () => {
    const dialogue = [{ user: "Hi." }, { user: "Yes.", simulated: true }];
    expect((await added(stored([], { metadata: { dialogue } }))).table.turns).toEqual(["Hi.", "Yes."]);
  });

  test.each([
    [
      { order: 7, phone: "4158675309" },
      { order: 7, phone: "+1 202-555-0100" },
    ],
    [{ order: null }, '{"order":null}'],
  ])("may be a task such as %j", async (task_input, input) => {
    expect((await added(stored([], { task_input }))).table.input).toEqual(input);
  });

  test("stay text, whatever they hold", async () => {
    const hostile = ['a"""\n[scenario.y]\ncommand = \'rm\'', 'C:\\new "x"', "\u001b[2J\u007f\u202e \u2028 ''' é 😀"];
    const { table, stdout } = await added(messages(...hostile));
    expect([table.turns, Object.keys(tables())]).toEqual([hostile, ["other", "x"]]);
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  });

  test("lose their secrets", async () => {
    const { table, stderr } = await added(messages(`Use the key sk-proj-${"aB3".repeat(14)} now.`));
    expect(table.input).toBe("Use the key [REDACTED] now.");
    expect(stderr).toContain("A secret");
  });
});

describe("the config", () => {
  test("keeps its byte order mark, line ends and comments", async () => {
    const before = `\ufeff# Ours.\r\n${AGENT.replaceAll("\n", "\r\n")}# The end.`;
    await added(messages("Hi."), "", before);
    expect(read("agentdiff.toml")).toBe(
      `${before}\r\n\r\n[scenario.x]\r\ncommand = "node agent.mjs"\r\ninput = "Hi."\r\n`,
    );
  });

  test("is made if there is none, and a name is quoted if need be", async () => {
    inFolder({ "t.json": messages("Hi.") });
    expect((await cli("add bug.7 --from t.json ./agent.ts:run")).code).toBe(0);
    expect(read("agentdiff.toml")).toBe('[scenario."bug.7"]\nagent = "./agent.ts:run"\ninput = "Hi."\n');
  });

  const service = '[service]\ncommand = "serve"\nurl = "http://127.0.0.1:1/{{input}}"\n';
  const two = `${AGENT}setup = "seed"\nenv.A = "1"\ntags = ["slow"]\n[scenario.b]\nagent = "b.py:run"\n`;
  test.each([
    [service + AGENT, "", {}],
    [two, "--like other", { command: "node agent.mjs", setup: "seed", env: { A: "1" } }],
    [two, "-- python a.py", { command: ["python", "a.py"] }],
    [
      `${AGENT}setup = "seed"\n${AGENT.replace("other", "b")}setup = "seed"\n`,
      "",
      { command: "node agent.mjs", setup: "seed" },
    ],
  ])("gives the agent (%#)", async (config, flags, keys) => {
    expect((await added(messages("Hi."), flags, config)).table).toEqual({ ...keys, input: "Hi." });
  });

  const hashed = stored([], { task_input: { input: `hash:${"a".repeat(32)}` } });
  const files = { "t.json": messages("Hi.", ["get_order", {}]), "h.json": hashed, "baselines/old.envelope.json": "{}" };
  const many = jsonLines(["Hi, I am kim@gmail.com.", "Bye."].map((text) => ({ messages: messages(text) })));
  test.each([
    [AGENT, "OTHER --from t.json", /named other already/],
    [AGENT, "old --from t.json", /would become its baseline/],
    [AGENT, "a/b --from t.json", /cannot be named/],
    [AGENT, "__proto__ --from t.json", /cannot be named/],
    [AGENT, "x python a.py --from t.json", /A command follows --/],
    [AGENT, "x --from h.json", /h.json: its prompts are hashed/],
    [AGENT, "x --from m.jsonl", /holds 2 runs. Choose one with --run[\s\S]*1 .*person1@example.com[\s\S]*2 .*Bye/],
    [AGENT, "x --from m.jsonl --run 3", /none of its runs is "3"/],
    [AGENT, "x --from t.json --bad", /has no write[\s\S]*get_order.*\[tools\] writes[\s\S]*output_contains/],
    [AGENT, "x --from t.json --like othr", /Did you mean "other"/],
    [AGENT, `x --from t.json -- run --api-key sk-proj-${"aB3".repeat(14)}`, /may be a secret/],
    ["", "x --from t.json", /no agent yet[\s\S]*-- python agent.py/],
    [two, "x --from t.json", /different agents[\s\S]*--like/],
    [`${AGENT}setup = "a"\n${AGENT.replace("other", "b")}setup = "b"\n`, "x --from t.json", /differ in setup/],
    ['scenario = { a = { command = "a" } }\n', "x --from t.json", /Write that as \[scenario.NAME\] tables/],
  ])("stays as it was after bad input (%#)", async (config, words, message) => {
    inFolder({ ...files, "m.jsonl": many, "agentdiff.toml": config });
    expect(await cli(`add ${words}`)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
    expect(read("agentdiff.toml")).toBe(config);
  });

  test("gets the run that --run chooses", async () => {
    expect((await added(many, "--run 2")).table.input).toBe("Bye.");
  });
});

test.each([
  ["n\nwhat\n\n", 0],
  ["n\nn\n", 2],
  ["y\n", 2],
])("on a terminal, each write is asked about (%j)", async (answers, code) => {
  inFolder({ "t.json": messages("Hi.", ["send_mail", {}], ["delete_user", {}]) });
  const sink = () => ({ isTTY: true, write: (_, done) => done?.() });
  const stdin = Object.assign(Readable.from([Buffer.from(answers)]), { isTTY: true });
  const io = { args: "add x --from t.json --bad -- run".split(" "), stdin: () => stdin, env: {} };
  const interrupts = () => new AbortController().signal;
  expect(await main({ ...io, stdout: sink(), stderr: sink(), interrupts })).toBe(code);
  const rules = existsSync("agentdiff.toml") && tables().x.expected.forbidden_calls;
  expect(rules).toEqual(!code && [{ tool: "delete_user" }]);
});
