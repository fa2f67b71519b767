import { expect, test } from "vitest";
import { check, evaluate, evaluateSuite, loadRuns } from "../../src/api.js";
import { cli, inFolder } from "../support/cli.js";
import { booking, stored } from "../support/traces.js";

test.each([
  ["strict", "fail"],
  ["statistical", "pass"],
])("the library judges by a baseline's own mode, %s, as diff does", async (mode, status) => {
  const runs = [2, 3, 2, 3, 3].map((nights, i) => stored(booking(nights), { trace_id: `t${i}` }));
  inFolder({ "old.json": { kind: "agentdiff_baseline_envelope", mode, runs }, "new.json": stored(booking(3)) });
  const [baseline, candidate] = [await loadRuns("old.json"), await loadRuns("new.json")];
  const reports = [
    (await cli("diff old.json new.json --json")).json(),
    evaluate(baseline, candidate),
    evaluateSuite([{ name: "a", baseline, candidate }]),
    await check([{ name: "a", baseline, run: async () => candidate[0] }]),
  ];
  expect(reports.map((report) => report.status)).toEqual(Array(4).fill(status));
});
