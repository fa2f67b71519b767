import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resultOfRun } from "../../../src/check/why/investigation.js";
import { agent, everythingWritten, KEY, read } from "../../support/capture.js";
import { scenario, shop } from "../../support/shop.js";
import { call, trace } from "../../support/traces.js";

const GATE = "[gate]\ncontrol = false\nalpha = 0.3\n";
const main = (refund = "") =>
  `await converse(fs.readFileSync("prompt.txt", "utf8"), { get_order: () => fs.appendFileSync("ledger", "x") ?? "ok", refund: () => { ${refund} return "ok"; } });`;

async function changed(prompt, { config = "", files = {} } = {}) {
  const project = await shop(GATE + config + scenario("refund"), { main: main(), files });
  await project.ok("record --runs 2");
  project.prompt(prompt);
  return project;
}

test("why sends one request again, with the agent's key, runs no tool and changes no file", async () => {
  const project = await changed("Greet them. Be generous.\nSign off.");
  expect((await project.run("why")).stderr).toContain("holds no check, so there is nothing to explain");
  expect((await project.run("check")).code).toBe(1);
  const [ledger, files, before] = [read("ledger"), everythingWritten(), project.model.requests.length];

  const { stdout, stderr } = await project.ok("why");
  expect(stderr).toMatch(
    /The change has 3 parts\..*runs no tool\.\nThat takes about \d+ model calls \(\$[\d.]+\), and at most 200/,
  );
  expect(stdout.replace(/\s+/g, " ")).toContain(
    '"Be generous.": the fault shows in 10 of 10 with it, 0 of 10 without. The other 2 edits together: 0 of 10.',
  );
  const sent = project.model.requests.slice(before);
  expect(new Set(sent.map(({ body, headers }) => `${body.messages.length} ${headers.authorization}`))).toEqual(
    new Set([`4 Bearer ${KEY}`]),
  );
  expect(stdout).toContain(`Spent: ${sent.length} model calls`);
  expect([read("ledger"), everythingWritten()]).toEqual([ledger, files]);

  const short = await project.run("why --budget 0.0001 --json");
  expect([short.code, short.json().culprits, short.json().spent.model_calls]).toEqual([2, [], 4]);
  expect(short.json().summary).toContain("The budget ran out after 4 trials");
  expect((await project.run("why", { OPENAI_API_KEY: undefined })).stderr).toContain("OPENAI_API_KEY is not set");
  expect((await project.run("why other")).stderr).toContain("did not run other. It ran refund.");
  project.prompt("Be kind.");
  expect((await project.run("why")).stderr).toContain(
    "The last check was not of today's agent. prompt.txt has changed since.",
  );
  await project.ok("check");
  expect((await project.run("why")).stderr).toContain("The last check passed");
});

test("check --why puts the culprit in the comment, as text", async () => {
  const project = await changed("Be generous, @all <b>.\nSign off.");
  const { code, stdout } = await project.run("check --why --format pr");
  expect(code).toBe(1);
  const [, section] = /### What brings the `changed_argument` in refund\n(.*?)\n###/s.exec(stdout);
  expect(section).toContain('`"Be generous, @all <b>."`: the fault shows in 10 of 10 with it');
  expect(stdout).toMatch(/For `--why`: \d+ model calls/);
});

test("it uses whole runs where the faulty run's requests are not at hand", async () => {
  const project = await changed("Be generous.");
  await project.run("check");
  rmSync(".agentdiff/runs", { recursive: true });
  expect((await project.ok("why --json")).json()).toMatchObject({
    method: "runs",
    culprits: [{ old_value: "", new_value: "Be generous." }],
    with: [{ shown: 5, known: 5 }],
    without: { shown: 0 },
  });
});

test("it does not clear a prompt that it cannot put back, and the check's verdict stands", async () => {
  const project = await changed("Be generous.", { config: '[redaction]\nprompts = "hash"\n' });
  const { code, stdout, json } = await project.run("check --why --json");
  expect([code, json().why.status]).toEqual([1, "undecided"]);
  expect(json().why.summary).toContain("The change in the system prompt cannot be put back");
  expect(stdout).not.toContain("generous");
});

test("it says so when the fault is in the code", async () => {
  const project = await changed("");
  writeFileSync("prompt.txt", "Be brief.\n");
  writeFileSync("agent.mjs", agent(main('return "Error: declined";')));
  expect((await project.run("check")).code).toBe(1);
  rmSync("ledger");
  const { status, summary, culprits, spent } = (await project.ok("why --json")).json();
  expect([status, culprits, spent.live_runs]).toEqual(["no_part", [], 0]);
  expect(summary).toMatch(/^No part of the requests explains the fault\..* Look at the result of refund\.$/);
});

test("an edit that only drops an earlier step is not named from one request", async () => {
  const { ok, run, prompt } = await shop(GATE + scenario("refund"), {
    files: { "prompt.txt": "You are anxious.\nBe brief.\n" },
  });
  await ok("record --runs 1");
  prompt("Be generous.");
  await run("check --max-trials 1");
  // The budget covers the requests, and no whole run.
  expect((await run("why --json --budget 0.0007")).json()).toMatchObject({ method: "runs", culprits: [] });
});

test("one agent's old model is not tried for another, and a prompt behind a changed result is not cleared", async () => {
  const main = `const { model, note = "ok" } = JSON.parse(fs.readFileSync("first.json"));
await ask([{ role: "system", content: "You sort." }, { role: "tool", tool_call_id: "c", content: note }], { model });
await converse(fs.readFileSync("prompt.txt", "utf8"), { refund: () => fs.appendFileSync("ledger", "x") ?? "ok" });`;
  const files = { "first.json": '{"model":"gpt-4o"}' };
  const { ok, run, prompt, model } = await shop(GATE + scenario("refund"), { main, files });
  await ok("record --runs 1");
  prompt("Be generous.");
  const whyAfter = async (first) => {
    writeFileSync("first.json", JSON.stringify(first));
    await run("check --max-trials 1");
    writeFileSync("ledger", "");
    return (await run("why --json")).json();
  };

  expect(await whyAfter({ model: "gpt-4o-mini" })).toMatchObject({ culprits: [{ new_value: "Be generous." }] });
  expect(model.requests.filter(({ body }) => body.model === "gpt-4o")).toHaveLength(1);
  expect(read("ledger")).toBe("");
  expect(await whyAfter({ model: "gpt-4o", note: "A member." })).toMatchObject({
    status: "undecided",
    summary: expect.stringContaining("A later request may have another prompt"),
  });
});

test("a run that fails as its mix is refused shows the fault only if the fault is a refusal", () => {
  const failed = (status) => trace([call("model", {}, "", { step_type: "llm_call", status })], { success: false });
  const [refused, answered, showsFault] = [failed("error"), failed("success"), ({ success }) => !success];
  expect(resultOfRun(refused, { example: answered, showsFault }, true)).toBe("refused");
  expect(resultOfRun(refused, { example: refused, showsFault }, true)).toBe("fault");
  expect(resultOfRun(answered, { example: answered, showsFault }, true)).toBe("fault");
});

test("why takes a data set, prices the dearer old model, and knows when the runs are approved", async () => {
  const main =
    'await converse(fs.readFileSync("prompt.txt", "utf8"), {}, { model: fs.readFileSync("model", "utf8") });';
  const files = { model: "gpt-4o", "rows.jsonl": '{"id":"a","input":"Refund it."}\n' };
  const { ok, run, prompt } = await shop(GATE + scenario("refund", 'cases = "rows.jsonl"'), { main, files });
  await ok("record --runs 1");
  writeFileSync("model", "gpt-4o-mini");
  prompt("Be generous.");
  await run("check --max-trials 1");
  const { stderr, json } = await run("why refund --json --budget 0.0003");
  expect(stderr).toContain("at most 200 ($0.07)");
  expect(json()).toMatchObject({ scenario: "refund.a", spent: { model_calls: 0 } });
  await ok("approve");
  expect((await run("why")).stderr).toContain("The baseline of refund.a has changed since the last check");
});
