import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { BUILT_SDK, read } from "../support/capture.js";
import { scenario, shop } from "../support/shop.js";

const WRAPPED = `const { tool } = await import(${JSON.stringify(BUILT_SDK)});
await converse("Be brief.", { refund: tool("refund", ({ amount }) => amount * env.RATE) });`;

test.each([
  ["a wrapped tool", WRAPPED, [{ kind: "watched_variable", subject: "the watched variable RATE changed" }]],
  ["only code that a replay runs", undefined, []],
])("a changed env of an agent with %s", async (_, main, causes) => {
  const project = await shop(scenario("refund", "env = { RATE = 1 }"), { main });
  await project.ok("record --runs 1");
  writeFileSync("agentdiff.toml", read("agentdiff.toml").replace("RATE = 1", "RATE = 100"));
  const [report] = (await project.run("check --offline --json")).json().scenarios;
  expect(report).toMatchObject({ causes, status: causes.length ? "fail" : "pass" });
});
