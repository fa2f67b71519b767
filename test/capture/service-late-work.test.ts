import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { read } from "../support/capture.js";
import { conversing, serviceSource, serviceTable } from "../support/service.js";

const scenario = (name) => `[scenario.${name}]\nturns = ["Refund ${name}.", "Yes."]\n`;

/** Records a and b, and then has the service send a new mail after a's last reply. */
async function checkWithLateMail(keysOfB, before = "") {
  const p = await conversing(serviceTable({ settle: 0.01 }) + scenario("a") + scenario("b") + keysOfB);
  await p.run(0, "record --runs 1");
  writeFileSync("agentdiff.toml", read("agentdiff.toml").replace("0.01", "0.6"));
  const start = 'let mail; const flush = async () => mail && call("POST", "/mail", (mail = ""));';
  const after = 'if (text === "Yes." && history[0].content === "Refund a.") { mail = true; setTimeout(flush, 150); }';
  writeFileSync("service.mjs", serviceSource({ start, before, after }));
  const { json, apiCalls } = await p.run(1, "check --offline --json");
  return { failed: json().scenarios.flatMap(({ name, status }) => (status === "fail" ? name : [])), apiCalls };
}

test("late work that lands in the first turn of the next replay is a miss of its own scenario", async () => {
  expect(await checkWithLateMail("", "await flush();")).toEqual({ failed: ["a"], apiCalls: [] });
});

test("late work of a replay does not go out during the next scenario's setup", async () => {
  const setup = 'setup = ["node", "-e", "setTimeout(() => {}, 250)"]';
  expect(await checkWithLateMail(setup)).toEqual({ failed: ["a"], apiCalls: [] });
});
