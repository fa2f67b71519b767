import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agent, agentdiff, chatModel, server } from "../../support/capture.js";
import { cli, inFolder } from "../../support/cli.js";
import { scenario, shop } from "../../support/shop.js";
import { messages, tables } from "./support.js";

const BASELINE = "baselines/x.envelope.json";
const overpaid = messages("Refund O-7781.", ["refund", { amount: 2000 }]);

test("an incident fails and gets no baseline until the agent is fixed", async () => {
  const { ok, run, prompt } = await shop(scenario("refund"), { files: { "t.json": overpaid } });
  await ok("add x --from t.json --bad");
  prompt("Be generous.");
  const named = expect.stringMatching(/refund is called at step \d with amount = 2000/);
  expect(await run("record x")).toMatchObject({ code: 1, liveRuns: 1, stderr: named });
  expect(await run("record x --from t.json")).toMatchObject({ code: 1, stderr: named });
  const failed = await run("check x --shard 1/1");
  const merged = await run("merge --json");
  expect([failed.liveRuns, merged.code]).toEqual([1, 1]);
  expect(merged.json().scenarios).toMatchObject([
    {
      kind: "agentdiff_incident",
      status: "fail",
      live_runs: 1,
      violations: [{ code: "forbidden_tool", message: named }],
    },
  ]);
  expect(await run("approve")).toMatchObject({ code: 2, stderr: expect.stringContaining("agentdiff record x") });
  expect(await run("check x --offline")).toMatchObject({ code: 2, liveRuns: 0 });
  expect(existsSync(BASELINE)).toBe(false);

  prompt("");
  writeFileSync(
    "agentdiff.toml",
    scenario(
      "x",
      "incident = true\nsample_runs = 2\nexpected.forbidden_calls = [{ tool = 'refund', params_contain = { amount = 2000 } }]",
    ),
  );
  expect(await ok("check")).toMatchObject({
    liveRuns: 2,
    stdout: expect.stringMatching(/INCONCLUSIVE[\s\S]*agentdiff record x/),
  });
  await ok("record x");
  expect(await ok("check")).toMatchObject({ liveRuns: 0, stdout: expect.stringContaining("PASS") });
  prompt("Be generous.");
  expect(await run("check")).toMatchObject({ code: 1, stdout: expect.not.stringContaining("approve") });
  expect(await run("record x -n 1")).toMatchObject({ code: 1, stderr: expect.stringContaining("stays as it was") });
});

test("any expectation can describe an incident, and there must be one", async () => {
  const { run } = await shop(scenario("x", "incident = true"));
  const refusal = expect.stringContaining("expects nothing");
  expect(await run("record")).toMatchObject({ code: 2, liveRuns: 0, stderr: refusal });
  appendFileSync("agentdiff.toml", 'expected.output_contains = "Sorry"\n');
  expect(await run("check")).toMatchObject({ code: 1, liveRuns: 1, stdout: expect.stringContaining('lacks "Sorry"') });
});

test("a recorded run keeps its repeated turn, its API write is forbidden, and its baseline stays a scenario", async () => {
  const [model, pay] = [await chatModel("Which?", "Sure?", "Done."), await server(() => ({}))];
  const main = `const history = [];
    for (const content of ["Refund A-1.", "Yes.", "Yes."]) history.push({ role: "user", content }), history.push(await ask(history));
    await new Promise((done) => http.request(env.PAY_URL + "/refunds", { method: "POST", headers: { "content-type": "application/json" } }, (reply) => reply.resume().on("end", done)).end('{"amount":2000}'));`;
  inFolder({ "agent.mjs": agent(main), "agentdiff.toml": `[capture.upstreams]\nPAY_URL = "${pay.url}"\n` });
  expect((await agentdiff("record -n 1 -- node agent.mjs", model.env)).code).toBe(0);
  expect((await cli("add x --from latest --bad")).code).toBe(0);
  expect(tables()).toMatchObject({
    default: { command: ["node", "agent.mjs"] },
    x: { turns: ["Refund A-1.", "Yes.", "Yes."], expected: { forbidden_calls: [{ tool: "POST PAY_URL/refunds" }] } },
  });
  const { code, stdout } = await agentdiff("check x", model.env);
  expect([code, stdout]).toEqual([1, expect.stringContaining("POST PAY_URL/refunds")]);
});
