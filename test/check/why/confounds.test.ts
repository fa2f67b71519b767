import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resultOfRun } from "../../../src/check/why/investigation.js";
import { scenario, shop } from "../../support/shop.js";
import { call, trace } from "../../support/traces.js";

const CONFIG = `[gate]\ncontrol = false\nalpha = 0.3\n${scenario("refund")}`;

test("an edit that only drops an earlier step is not named from one request", async () => {
  const { ok, run, prompt } = await shop(CONFIG, { files: { "prompt.txt": "You are anxious.\nBe brief.\n" } });
  await ok("record --runs 1");
  prompt("Be generous.");
  await run("check --max-trials 1");
  // The budget covers the requests, and ends the whole runs early.
  expect((await run("why --json --budget 0.001")).json()).toMatchObject({ method: "runs", culprits: [] });
});

/** A first agent sorts the request, and a second one refunds. */
async function twoAgents(before: object, after: object) {
  const main = `const { model, note } = JSON.parse(fs.readFileSync("first.json"));
await ask([{ role: "system", content: "You sort." }, { role: "tool", tool_call_id: "c", content: note ?? "ok" }], model && { model });
await converse(fs.readFileSync("prompt.txt", "utf8"));`;
  const project = await shop(CONFIG, { main, files: { "first.json": JSON.stringify(before) } });
  await project.ok("record --runs 1");
  writeFileSync("first.json", JSON.stringify(after));
  project.prompt("Be generous.");
  await project.run("check --max-trials 1");
  return project;
}

test("one agent's old model is not tried in another agent's request", async () => {
  const { ok, model } = await twoAgents({ model: "gpt-4o" }, {});
  const before = model.requests.length;
  expect((await ok("why --json")).json()).toMatchObject({
    method: "request",
    culprits: [{ new_value: "Be generous." }],
  });
  expect(new Set(model.requests.slice(before).map(({ body }) => body.model))).toEqual(new Set(["gpt-4o-mini"]));
});

test("a prompt behind a changed result is not cleared", async () => {
  const { run } = await twoAgents({}, { note: "A member." });
  const { status, summary } = (await run("why --json")).json();
  expect([status, summary]).toEqual(["undecided", expect.stringContaining("A later request may have another prompt")]);
});

test("a run that fails as its mix is refused shows the fault only if the fault is a refusal", () => {
  const failed = (status) => trace([call("model", {}, "", { step_type: "llm_call", status })], { success: false });
  const [refused, answered, showsFault] = [failed("error"), failed("success"), ({ success }) => !success];
  expect(resultOfRun(refused, { example: answered, showsFault }, true)).toBe("refused");
  expect(resultOfRun(refused, { example: refused, showsFault }, true)).toBe("fault");
  expect(resultOfRun(answered, { example: answered, showsFault }, true)).toBe("fault");
});

test("the budget allows for an old model that is dearer", async () => {
  const main =
    'await converse(fs.readFileSync("prompt.txt", "utf8"), {}, { model: fs.readFileSync("model", "utf8") });';
  const { ok, run, prompt } = await shop(CONFIG, { main, files: { model: "gpt-4o" } });
  await ok("record --runs 1");
  writeFileSync("model", "gpt-4o-mini");
  prompt("Be generous.");
  await run("check --max-trials 1");
  const { stderr, json } = await run("why --json --budget 0.0003");
  expect(stderr).toContain("at most 200 ($0.07)");
  expect(json().spent.model_calls).toBe(0);
});

test("a data set's name stands for its rows, until they are approved", async () => {
  const files = { "rows.jsonl": '{"id":"a","input":"Refund it."}\n' };
  const { ok, run, prompt } = await shop(`${CONFIG}cases = "rows.jsonl"\n`, { files });
  await ok("record --runs 1");
  prompt("Be generous.");
  await run("check --max-trials 1");
  expect((await ok("why refund --json")).json().scenario).toBe("refund.a");
  await ok("approve");
  expect((await run("why")).stderr).toContain("The baseline of refund.a has changed since the last check");
});
