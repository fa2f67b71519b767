import { expect, test } from "vitest";
import { abridged } from "../../../src/check/trials/abridged.js";
import { cli, inFolder } from "../../support/cli.js";
import { call, stored } from "../../support/traces.js";

const NAMES = Array.from({ length: 30 }, (_, i) => `row${i + 10}`);

test("the results of many scenarios are cut down to the worst", () => {
  const scenarios = NAMES.map((name) => ({ name, status: "pass", runs: [{ success: true }] }));
  scenarios[25].runs.push({ success: false });
  scenarios[27].status = "fail";
  Object.assign(scenarios[29], { status: "error", runs: [] });
  const shown = abridged({ summary: "Of 30.", scenarios });
  expect(shown.scenarios.map(({ name }) => name)).toEqual(["row39", "row37", "row35", ...NAMES.slice(0, 17)]);
  expect(shown.summary).toContain("--format json");
  const few = { summary: "Of 20.", scenarios: scenarios.slice(10) };
  expect(abridged(few)).toBe(few);
});

test("approve writes every baseline, and describes only the first", async () => {
  const side = (folder, amount) =>
    NAMES.map((name) => [`${folder}/${name}.json`, stored([call("refund", { amount })])]);
  inFolder(Object.fromEntries([...side("old", 20), ...side("new", 30)]));
  const { code, stderr } = await cli("approve old new");
  expect([code, stderr.match(/replaced by/g).length]).toEqual([0, 20]);
  expect(stderr).toContain("Also approved: row30, row31, row32, row33 and 6 more.");
  expect((await cli("diff old new")).code).toBe(0);
});
