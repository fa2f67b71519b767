import { expect, test } from "vitest";
import { monitorSummarySchema } from "../../../src/extras/monitor/schema.js";
import { cli } from "../../support/cli.js";
import { jsonl, log, monitor, project, run } from "./support.js";

/** Of every five runs, `passes` pass. */
const stream = (count, passes) => jsonl(Array.from({ length: count }, (_, i) => run({ success: i % 5 < passes })));

test("a fall that five baseline runs cannot prove is shown, and a further fall raises an alarm", async () => {
  project({ "base.jsonl": log(5), "app.jsonl": stream(1000, 3) });
  const { code, stdout } = await cli("monitor --baseline base.jsonl app.jsonl");
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(
      /^INCONCLUSIVE: Cannot tell drift from chance in pass_rate. The pass rate is 60% in the last 100 runs, against 100% in 5 baseline runs. To settle it/,
    ),
  ]);
  const again = monitorSummarySchema.parse(await monitor("app.jsonl"));
  expect(again).toMatchObject({ new_runs: 0, undecided: ["pass_rate"] });
  expect(again.levels[0]).toEqual({
    signal: "pass_rate",
    baseline: { value: 1, runs: 5 },
    learned: { value: 0.6, runs: 295 },
    recent: { value: 0.6, runs: 100 },
  });
  expect(await monitor("-", { stdin: stream(100, 1) })).toMatchObject({ code: 1, undecided: [] });
});

test("twenty baseline runs settle it", async () => {
  project();
  expect(await monitor("-", { stdin: stream(100, 3) })).toMatchObject({ code: 1, events: [{ signal: "pass_rate" }] });
});

test("any signal may be undecided, and one that is better is not", async () => {
  project({ "base.jsonl": log(1, { success: false }) });
  expect(await monitor("-", { stdin: log(20, { total_latency_ms: 9000 }) })).toMatchObject({
    undecided: ["latency"],
    summary: expect.stringContaining("Latency is 9 s in the last 20 runs, against 900 ms in 1 baseline run."),
  });
});

test("the two pass rates are shown when all is well too", async () => {
  project();
  expect((await cli("monitor --baseline base.jsonl", { stdin: log(30) })).stdout).toMatch(
    /^PASS: No drift. The pass rate is 100% in the last 30 runs, against 100% in 20 baseline runs. 30 new runs/,
  );
});
