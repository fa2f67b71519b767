// No secret reaches a file or a report, and a masked run still replays and compares.

import { mkdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { hashLine } from "../../src/capture/replay/hashed-prompts.js";
import { dotenvIn, envFilesFor } from "../../src/core/redaction/env-files.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import {
  agent,
  agentdiff,
  BASELINE,
  CASSETTE,
  chatModel,
  everythingWritten,
  read,
  record,
  replay,
  server,
} from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { CARD, PLANTED, random } from "../support/secrets.js";
import { call, stored } from "../support/traces.js";

const CONFIG = '[scenario.default]\ncommand = "node agent.mjs"\n[gate]\ncontrol = false\nmax_trials = 4\n';
const leaked = (text) => PLANTED.filter(({ secret }) => text.includes(secret)).map(({ name }) => name);
const lastResult = (messages) => JSON.parse(messages.at(-1).content);

async function recorded(model, main, { env = {}, files = {} } = {}) {
  inFolder({ "agentdiff.toml": CONFIG, "agent.mjs": agent(main), ...files });
  expect(await agentdiff("record --runs 2", { ...model.env, ...env })).toMatchObject({ code: 0 });
}

async function check(flag, env = {}) {
  const result = await agentdiff(`check --format json ${flag}`, env);
  const [{ violations, warnings }] = result.json().scenarios;
  return { code: result.code, codes: [...violations, ...warnings].map(({ code }) => code) };
}

async function expectReplay(env) {
  expect(await replay(env)).toMatchObject({ passed: true, miss: null, changed_output: null });
}

describe("planted secrets", () => {
  const VALUES = PLANTED.map(({ value }) => value);
  const TEXT = VALUES.map((value) => (typeof value === "string" ? value : JSON.stringify(value))).join("\n\n");
  const TEXTS = VALUES.filter((value) => typeof value === "string").join("\n\n");

  test("in arguments, results, an API's bodies, the answer and stdout reach no file and no report", async () => {
    const api = await server(() => ({ values: VALUES }));
    const model = await chatModel(
      [
        ["send", { values: VALUES }],
        ["read", {}],
      ],
      TEXTS,
    );
    const files = { "agentdiff.toml": `${CONFIG}[capture.upstreams]\nAPI_URL = "${api.url}"`, "values.json": VALUES };
    const main = (more) => `await converse("Help.", {
      send: async (args) => (await post(env.API_URL + "/send", args)).json(),
      read: () => ({ ${more} values: JSON.parse(fs.readFileSync("values.json")) }) });`;
    await recorded(model, main(""), { files });
    await expectReplay();
    expect(await check("--live", model.env)).toMatchObject({ code: 0 });

    writeFileSync("agent.mjs", agent(main("more: fs.readFileSync('values.json', 'utf8'),")));
    const changed = await chatModel([["delete", { values: VALUES }]], TEXTS);
    let reports = "";
    for (const line of [
      "check --offline",
      ...["terminal", "json", "markdown", "pr", "junit", "html"].map((format) => `check --format ${format}`),
    ]) {
      const { stdout, stderr } = await agentdiff(line, changed.env);
      expect(stdout).not.toBe("");
      reports += stdout + stderr;
    }
    expect(leaked(everythingWritten() + reports)).toEqual([]);
  }, 120_000);

  test("in a stream's pieces and in spans reach no file", async () => {
    const frames = (text, delta) =>
      text.match(/.{1,7}/gs).map((piece) => `data: ${JSON.stringify({ choices: [{ delta: delta(piece) }] })}\n\n`);
    const model = await server((_, response) => {
      const calls = frames(JSON.stringify({ values: VALUES }), (text) => ({
        tool_calls: [{ index: 0, function: { name: "send", arguments: text } }],
      }));
      response
        .setHeader("content-type", "text/event-stream")
        .end([...frames(TEXTS, (content) => ({ content })), ...calls].join(""));
    });
    const attributes = Object.entries({
      "openinference.span.kind": "TOOL",
      "input.value": JSON.stringify({ values: VALUES }),
      "output.value": TEXT,
    }).map(([key, stringValue]) => ({ key, value: { stringValue } }));
    const spans = [
      {
        traceId: "a".repeat(32),
        spanId: "b".repeat(16),
        name: "send",
        startTimeUnixNano: "1",
        endTimeUnixNano: "2",
        attributes,
      },
    ];
    inFolder({
      "spans.json": { resourceSpans: [{ scopeSpans: [{ spans }] }] },
      "agent.mjs": agent(`await (await post(env.OPENAI_BASE_URL + "/chat/completions", { messages: [] })).text();
        await post(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, JSON.parse(fs.readFileSync("spans.json")));`),
    });
    expect((await record({ OPENAI_BASE_URL: model.url })).code).toBe(0);
    expect(leaked(everythingWritten())).toEqual([]);
    await expectReplay();
  });
});

describe("a secret that the model passes to a tool", () => {
  const accepts = (test) =>
    `await converse(env.PROMPT ?? "Help.", { log_in: (args) => (${test} ? "welcome" : "denied") });`;

  test.each([
    ["c0rrect-h0rse-9", (password) => ({ password })],
    ['a "b" \\ $& c-1', (password) => ({ password })],
    ["hunt3r", (password) => ({ password })],
    ["c0rrect/h0rse+9", (password) => ({ url: `https://x.example/?p=${encodeURIComponent(password)}` })],
    ["c0rrect-h0rse-9", (password) => ({ authorization: `Bearer ${password}`, command: `mysql -p${password} shop` })],
    ["4821", (password) => ({ pin: Number(password) })],
  ])("comes back from its variable: %s", async (password, args) => {
    const model = await chatModel([["log_in", args(password)]], "In.");
    const env = { SHOP_PASSWORD: password };
    await recorded(model, accepts(`JSON.stringify(args) === JSON.stringify((${args})(env.SHOP_PASSWORD))`), { env });
    expect(read(CASSETTE)).toContain("[REDACTED.env.SHOP_PASSWORD");
    expect(read(BASELINE)).not.toContain("[REDACTED.");
    if (password.length > 4) expect(everythingWritten()).not.toContain(password);
    await expectReplay(env);
    await expectReplay({ SHOP_PASSWORD: "90817263" });
  });

  test("gets a stand-in where its variable is not set", async () => {
    const model = await chatModel([["log_in", { password: "hunt3r" }]], "In.");
    await recorded(model, accepts("args.password === env.SHOP_PASSWORD"), { env: { SHOP_PASSWORD: "hunt3r" } });
    await expectReplay();
  });

  test("comes back from the result of an earlier tool, and its echo is masked", async () => {
    const model = await chatModel(
      [["issue", {}]],
      (messages) => [["log_in", lastResult(messages)]],
      (messages) => `Enter ${JSON.parse(messages[3].content).otp}.`,
    );
    await recorded(
      model,
      `const issued = { otp: String(917000001 + process.pid), cvv: 737, card: "${CARD}" };
      await converse("Help.", { issue: () => issued, log_in: (args) => (JSON.stringify(args) === JSON.stringify(issued) ? "took " + args.otp : "denied") });`,
    );
    expect(everythingWritten()).not.toMatch(/\b9[12]\d{7}\b|4242 4242/);
    await expectReplay();
  });

  test("is told from one before it that the model made up, which a replay lacks", async () => {
    const model = await chatModel([["log_in", { otp: "4711", card: CARD }]], `Paid by ${CARD}.`);
    await recorded(model, accepts(`args.card === "${CARD}"`), { env: { PROMPT: `Pay by ${CARD}.` } });
    await expectReplay({ PROMPT: `Pay by ${CARD}.` });
  });

  test.each([
    ["Sign in as kim / Tr0ub4dor.", { password: "Tr0ub4dor" }],
    ["Unlock it with 4821.", { pin: "4821" }],
    ["My password is swordfish.", { password: "swordfish" }],
  ])("comes back from the prompt: %s", async (PROMPT, args) => {
    const model = await chatModel([["log_in", args]], "In.");
    await recorded(model, accepts(`JSON.stringify(args) === '${JSON.stringify(args)}'`), { env: { PROMPT } });
    expect(everythingWritten()).not.toMatch(/Tr0ub4dor|swordfish/);
    await expectReplay({ PROMPT });
    expect(await replay({ PROMPT: PROMPT.replace(/\w+\.$/, "none.") })).toMatchObject({ passed: false });
  });
});

describe("session ids", () => {
  const closing = (index, idsIn = (result) => result.map(({ session_id }) => session_id)) =>
    chatModel(
      [["open", {}]],
      (messages) => [["delete_session", { session_id: idsIn(lastResult(messages))[index] }]],
      "Closed.",
    );

  test.each([
    ["long", '"sess_9x1" + randomUUID().replaceAll("-", "")'],
    ["short", '"9x1" + randomUUID().slice(0, 7)'],
    ["UUID", '"9c1" + randomUUID().slice(3)'],
  ])("fresh %s ones replay and are no change, and the wrong one of two is", async (_, fresh) => {
    const model = await closing(1);
    await recorded(
      model,
      `const ids = [${fresh}, ${fresh}];
      await converse("Help.", { open: () => ids.map((session_id, i) => ({ session_id, user: ["kim", "lee"][i] })),
        delete_session: ({ session_id }) => "closed /sessions/" + session_id + " at place " + ids.indexOf(session_id) });`,
    );
    expect(read(BASELINE) + read(CASSETTE)).not.toMatch(/9x1|9c1[\da-f]{5}-/);
    await expectReplay();
    expect(await check("--live", model.env)).toEqual({
      code: 0,
      codes: expect.not.arrayContaining(["changed_argument"]),
    });
    expect((await check("--live", (await closing(0)).env)).codes).toContain("changed_argument");
  });

  test("one that a tool only mentions is masked, and replays", async () => {
    const model = await closing(0, ({ note }) => [note.split(" ")[1]]);
    await recorded(
      model,
      `const id = "9x1" + randomUUID().replaceAll("-", "");
      await converse("Help.", { open: () => ({ note: "opened " + id }), delete_session: ({ session_id }) => session_id === id });`,
    );
    expect(everythingWritten()).not.toContain("9x1");
    await expectReplay();
  });

  test("one from an API is passed on in a path and a header of the reply", async () => {
    const api = await server((_, response) => {
      const id = `9x1${random(20)}`;
      response.setHeader("mcp-session-id", id);
      return { session_id: id };
    });
    const model = await chatModel("Done.");
    const files = { "agentdiff.toml": `${CONFIG}[capture.upstreams]\nAPI_URL = "${api.url}"` };
    await recorded(
      model,
      `const opened = await post(env.API_URL + "/open", {});
      await post(env.API_URL + "/sessions/" + encodeURIComponent((await opened.json()).session_id), { id: opened.headers.get("mcp-session-id") });
      await converse("Help.");`,
      { files },
    );
    expect(everythingWritten()).not.toContain("9x1");
    await expectReplay();
  });
});

test("a recording that has these values in clear still replays and passes, and no report shows them", async () => {
  const model = await chatModel(
    [["open", {}]],
    (messages) => [["create_order", { ...lastResult(messages), note: "use k3Jd9sLq0Zx7" }]],
    `Paid by ${CARD}.`,
  );
  // The rules keep all that an earlier version left in clear, and the rest of it is put back below.
  const keep = ["session_id", "otp", "note"].map(
    (key) => `[[redaction.rules]]\naction = "keep"\nkey_pattern = "${key}"\n`,
  );
  const main = `const made = { session_id: randomUUID(), otp: "849217", api_key: "k3Jd9sLq0Zx7" };
    await converse("Help.", { open: () => made, create_order: (args) => args.session_id === made.session_id && args.otp === made.otp });`;
  await recorded(model, main, { files: { "agentdiff.toml": CONFIG + keep.join("") } });
  writeFileSync("agentdiff.toml", CONFIG);
  for (const path of [BASELINE, CASSETTE]) {
    const old = read(path)
      .replaceAll("[REDACTED]*4242", CARD)
      .replace(/\[REDACTED\.[\w.]+\]/g, "[REDACTED]");
    expect(old).toMatch(/849217.*use k3Jd9sLq0Zx7/s);
    writeFileSync(path, old.replaceAll("redaction_version", "other"));
  }
  await expectReplay();
  expect(await check("--live", model.env)).toEqual({
    code: 0,
    codes: expect.not.arrayContaining(["changed_argument"]),
  });
  writeFileSync("agent.mjs", agent(main.replace("() => made", "() => ({})")));
  expect(JSON.stringify(await replay())).not.toMatch(/849217|4242 4242/);
});

test("so does one that has the hash of a prompt with a card's number", async () => {
  const files = { "agentdiff.toml": `${CONFIG}[redaction]\nprompts = "hash"` };
  await recorded(await chatModel("Paid."), `await converse("Pay by ${CARD}.");`, { files });
  const [masked, clear] = ["[REDACTED]*4242", CARD].map((card) => hashLine(`Pay by ${card}.`, new Redactor()));
  expect(read(CASSETTE)).toContain(masked);
  writeFileSync(CASSETTE, read(CASSETTE).replace(masked, clear).replace("redaction_version", "other"));
  expect(await check("--offline")).toMatchObject({ code: 0 });
});

describe("env files", () => {
  test("the keys of all the usual ones are masked, and those of a sample are not", async () => {
    const names = [
      ".env.local",
      ".env.production",
      ".env.test.local",
      "prod.env",
      ".envrc",
      ".dev.vars",
      ".env.example",
      "app.prod.env",
      ".envrc.local",
      ".env_local",
    ];
    const files = Object.fromEntries(names.map((name, i) => [name, `CRM_API_KEY=plum-otter-${i}`]));
    const model = await chatModel("Done.");
    await recorded(model, `await converse("${names.map((_, i) => `plum-otter-${i}`).join(" ")}");`, { files });
    expect([...new Set(everythingWritten().match(/plum-otter-\d/g))]).toEqual(["plum-otter-6"]);
    await expectReplay();
  });

  test("a trace that is read from a file loses their keys too", async () => {
    inFolder({
      ".env.local": "CRM_API_KEY=plum-otter\nDB_PASSWORD=hunt3r",
      "a.json": stored([call("say", {}, "plum-otter hunt3r")]),
    });
    expect((await agentdiff("record --from a.json")).code).toBe(0);
    expect(read(BASELINE)).toContain('"[REDACTED] [REDACTED]"');
    expect((await agentdiff(`diff ${BASELINE} a.json --exact`)).code).toBe(0);
  });

  test("those above the agent's folder count, up to the top of the repository", () => {
    inFolder({
      ".env": "A=outside",
      "repo/.env": "A=top",
      "repo/app/.env": "A=shared\nB=1",
      "repo/app/.env.local": "A=own",
    });
    mkdirSync("repo/.git");
    expect(dotenvIn("repo/app")).toEqual({ A: "own", B: "1" });
    expect(envFilesFor("repo/app").map(({ A }) => A)).toEqual(["own", "shared", "own", "top"]);
  });

  test.each(["\uFEFFA=1\r\nB=2\r\n", "A=1\rB=2", "source_up\nif true; then\n  export A=1\nfi\n\tB = '2' # two"])(
    "%j is read",
    (text) => {
      inFolder({ ".env": text });
      expect(dotenvIn(".")).toEqual({ A: "1", B: "2" });
    },
  );

  test.each([
    ["\uFEFFA=1", "utf16le"],
    ["A=1", "utf16le"],
    ["A=é", "latin1"],
  ])("%j in %s is an error that names the file", async (text, encoding) => {
    inFolder({ "agent.mjs": "" });
    writeFileSync(".env.staging", Buffer.from(text, encoding));
    expect(await record({})).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/\.env\.staging: it is not UTF-8/),
    });
  });
});
