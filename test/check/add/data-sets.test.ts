import { expect, test } from "vitest";
import { cli, inFolder } from "../../support/cli.js";
import { AGENT, messages, tables } from "./support.js";

function project() {
  inFolder({
    "t.json": messages("Refund A-1."),
    "cases.csv": "name,turn 1,turn 2\nmug,Refund it.,Yes.\nlamp,Where is it?,\n",
    "agentdiff.toml": `${AGENT}[scenario.shop]\nagent = "./agent.mjs:chat"\ncases = "cases.csv"\n`,
  });
}

test("--like takes a data set, and an agent that only holds conversations gets one message as a turn", async () => {
  project();
  const { code, stderr } = await cli("add x --from t.json --like shop");
  expect([code, tables().x]).toEqual([0, { agent: "./agent.mjs:chat", turns: ["Refund A-1."] }]);
  expect(stderr).not.toContain("warning");
});

test.each(["shop", "Shop"])("%s is taken by the data set", async (name) => {
  project();
  const { code, stderr } = await cli(`add ${name} --from t.json --like other`);
  expect([code, stderr]).toEqual([2, expect.stringContaining("There is a scenario named shop already")]);
});
