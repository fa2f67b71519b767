import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { inFolder } from "../support/cli.js";
import { booking, stored } from "../support/traces.js";
import { runSteps } from "./support/runner.js";
import { standIn } from "./support/stand-in.js";

const GITHUB_ACTION_PATH = resolve("integrations/action");
const action = parse(readFileSync(join(GITHUB_ACTION_PATH, "action.yml"), "utf8"));
const ODD = '-a "$(touch injected)" b.json';

async function runner(files = {}) {
  const hub = await standIn();
  const workspace = inFolder({ "app/a.json": stored(booking()), [`app/${ODD}`]: stored(booking().slice(1)), ...files });
  const defaults = Object.fromEntries(
    Object.entries(action.inputs).map(([name, input]) => [name, input.default ?? ""]),
  );
  const use = (given) => {
    const token = hub.issueToken({ pull_requests: "write" });
    const inputs = {
      ...defaults,
      "github-token": token,
      "working-directory": "app",
      baseline: "a.json",
      candidate: ODD,
      ...given,
    };
    const place = { workspace, temp: mkdtempSync(join(hub.folder, "runner-")) };
    return runSteps(action.runs.steps, { inputs }, { ...hub.env(undefined), GITHUB_ACTION_PATH }, place);
  };
  return { hub, use };
}

test("it has the Python action's inputs, and puts none into a script", () => {
  const inputs =
    "baseline candidate package adapter max-divergence max-loops max-cost-delta update-baseline pr baseline-config github-token";
  expect(Object.keys(action.inputs)).toEqual(expect.arrayContaining(inputs.split(" ")));
  expect(action.runs.steps.filter(({ run }) => run.includes("${{"))).toEqual([]);
});

test("it sets no limit of its own, passes on those that it is given, and comments", async () => {
  const { hub, use } = await runner({
    "app/agentdiff.toml": "cli.max_divergence = 0.01",
    "app/old.toml": "cli.max_divergence = 0",
  });
  const failed = await use({ pr: "1", "baseline-config": "old.toml" });
  expect([failed.code, failed.log]).toEqual([1, expect.stringContaining("## agentdiff: FAIL")]);
  expect(hub.comments.map(({ body }) => body)).toEqual([expect.stringMatching(/FAIL.*loosened/s)]);
  const limits = { "max-divergence": "0.5", "max-loops": "0", "max-cost-delta": "10.0", adapter: "auto" };
  expect((await use({ ...limits, "update-baseline": "true" })).code).toBe(0);
  expect(JSON.parse(readFileSync("app/a.json")).steps).toHaveLength(4);
  expect([hub.comments.length, existsSync("app/injected")]).toEqual([1, false]);
});

test.each([
  [{ package: "agent-trajectory-diff" }, /package must be/],
  [{ package: "agentdiff@0.1.0" }, /package must be/],
  [{ candidate: "" }, /both baseline and candidate/],
  [{ "update-baseline": "yes" }, /true or false/],
  [{ "max-divergence": "0.9 --no-fail-on-regression" }, /Give a number/],
])("with %j it exits 2", async (inputs, message) => {
  const { use } = await runner();
  expect(await use(inputs)).toMatchObject({ code: 2, log: expect.stringMatching(message) });
});
