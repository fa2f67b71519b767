import { readFileSync } from "node:fs";
import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { withQuestions } from "../../../src/cli/ask.js";
import { Interruption } from "../../../src/core/errors.js";
import { cli, inFolder, main } from "../../support/cli.js";
import { amountsIn, scenario, shop } from "../../support/shop.js";
import { booking, call, stored } from "../../support/traces.js";

/** Runs `approve --interactive` on a terminal at which these lines are typed. */
async function reviewing(answers: string, ...words: string[]) {
  let text = "";
  const sink = {
    isTTY: true,
    write(chunk, done) {
      text += chunk;
      done?.();
    },
  };
  const stdin = Object.assign(Readable.from([Buffer.from(answers)]), { isTTY: true });
  const io = { args: ["approve", "-i", ...words], stdin: () => stdin, env: { NO_COLOR: "1" } };
  const code = await main({ ...io, stdout: sink, stderr: sink, interrupts: () => new AbortController().signal });
  return { code, text };
}

/** All three scenarios gain a tool, and `b` also refunds another amount. */
function changedSuite(): () => string[] {
  const names = ["a", "b", "c"];
  const refund = (amount) => call("refund", { amount });
  const sides = names.flatMap((name) => [
    [`old/${name}.json`, stored([...booking(), refund(20)])],
    [`new/${name}.json`, stored([...booking(), refund(name === "b" ? 2000 : 20), call("send_receipt")])],
  ]);
  inFolder(Object.fromEntries(sides));
  return () => names.filter((name) => readFileSync(`old/${name}.json`, "utf8").includes("send_receipt"));
}

test.each([
  ["a\na\n", ["a", "b", "c"]],
  ["r\na\n", ["a", "c"]],
  ["\nwhat\nSkip\naccept\n", ["a", "c"]],
  ["a\nr\n", []],
  ["a\nq\n", []],
  ["a\n", []],
])("a scenario is approved only if each of its changes is accepted (%j)", async (answers, approved) => {
  const updated = changedSuite();
  const { code, text } = await reviewing(answers, "old", "new");
  expect([code, updated()]).toEqual([0, approved]);
  expect(text).toMatch(/changed_argument in 1 scenario: b.*Change 1 of 2.*new_tool in 3 scenarios/s);
});

test("a question lists each value that it would accept, with the largest change first", async () => {
  const amounts = { a: 21, b: 2000, c: 21, d: 22, e: 23, f: 24 };
  const sides = Object.entries(amounts).flatMap(([name, amount]) => [
    [`old/${name}.json`, stored([call("refund", { amount: 20 })])],
    [`new/${name}.json`, stored([call("refund", { amount })])],
  ]);
  inFolder(Object.fromEntries(sides));
  const lines = (text) => text.match(/^ {4}(In .*|refund\.amount.*|….*)/gm).map((line) => line.trim());
  const first = ["refund.amount: 20 -> 2000", "In f: refund.amount: 20 -> 24", "In e: refund.amount: 20 -> 23"];
  const rest = ["In d: refund.amount: 20 -> 22", "In a, c: refund.amount: 20 -> 21"];
  expect(lines((await reviewing("q\n", "old", "new")).text)).toEqual([...first, ...rest]);
  expect(lines((await cli("diff old new")).stdout)).toEqual([...first, "… and other values in 3 scenarios: d, a, c"]);
});

test("without a terminal it asks nothing, and writes nothing", async () => {
  const updated = changedSuite();
  expect(await cli("approve -i old new", { stdin: "a\na\n" })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs a terminal"),
  });
  expect(updated()).toEqual([]);
});

test("a skipped change still waits, and a rejected one is approved only by name", async () => {
  const { ok, run, prompt } = await shop(scenario("refund", 'cases = "rows.jsonl"'), {
    files: { "rows.jsonl": '{"id":"a","input":"Refund it."}\n' },
  });
  await ok("record -n 2");
  prompt("Be generous.");
  await run("check --max-trials 1");
  expect((await reviewing("q\n")).text).toMatch(/\+ Be generous\..*refund\.amount.*Skipped/s);
  expect((await reviewing("r\n")).text).toContain("Rejected");
  for (const line of ["approve", "approve refund"])
    expect((await ok(line)).stderr).toContain("Left out, as rejected: refund.a");
  expect(amountsIn("refund.a")).toEqual([20, 20]);
  await ok("approve refund.a");
  expect(amountsIn("refund.a")).toEqual([2000]);
});

test("Ctrl-C ends a question", async () => {
  const keys = new AbortController();
  const stderr = { write: () => keys.abort("SIGINT") };
  const io = { stdin: () => new PassThrough(), stderr, interrupts: () => keys.signal };
  await expect(withQuestions(io, (ask) => ask("Accept?", { a: true }))).rejects.toThrow(Interruption);
});
