import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agent, everythingWritten, KEY, read } from "../../support/capture.js";
import { scenario, shop } from "../../support/shop.js";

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
    /The change has 3 parts\..*no tool runs\.\nThat takes about \d+ model calls \(\$[\d.]+\), and at most 200/,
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
  expect(stdout).toMatch(/For --why: \d+ model calls/);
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
