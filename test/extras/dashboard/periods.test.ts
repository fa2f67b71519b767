import { expect, test } from "vitest";
import { writeStore } from "../../../bench/history.mjs";
import { renderOverviewPage } from "../../../src/extras/dashboard/reporter/overview-page.js";
import { renderRunPage } from "../../../src/extras/dashboard/reporter/run-page.js";
import { cli, inFolder } from "../../support/cli.js";
import { shop } from "../../support/shop.js";
import { booking, call, failing, stored, trace } from "../../support/traces.js";

const textOf = (source) => source.replace(/<style>.*?<\/style>/, "").replace(/(?:\s*<[^>]*>\s*)+/g, " ");
const overview = async () => (await cli("dashboard --json")).json();
const periods = async () => (await overview()).scenarios[0].periods.map(({ label, runs }) => `${label} ${runs}`);

/** Each item is the second at which a run was stored, with what else sets it apart. */
function store(items) {
  inFolder();
  const history = items.map(([second, extra, batch], i) => ({
    time: Date.UTC(2026, 0, 5) + 1000 * second,
    run: stored(booking(), { trace_id: String(i).padStart(12, "0"), ...extra }),
    batch,
  }));
  writeStore(".agentdiff", history);
}

test("each command's runs are one period, however soon the next comes", async () => {
  const { ok } = await shop();
  await ok("run --runs 2");
  await ok("run --runs 1");
  expect((await overview()).scenarios[0].periods.map(({ runs }) => runs)).toEqual([2, 1]);
});

test("commands that overlap stay apart, and one that takes hours stays whole", async () => {
  store([
    [0, {}, "a"],
    [5, {}, "b"],
    [9000, {}, "a"],
  ]);
  expect(await periods()).toEqual(["2026-01-05 00:00:00 2", "2026-01-05 00:00:05 1"]);
});

test("runs that name no command are divided where there was a pause", async () => {
  store([[50], [70], [400, { total_latency_ms: 320_000 }], [600]]);
  expect(await periods()).toEqual(["2026-01-05 00:00 3", "2026-01-05 00:10 1"]);
});

test("a count and the rate beside it are of the same runs", async () => {
  store(Array.from({ length: 21 }, (_, i) => [10 * i, { success: i < 14 }, i < 14 ? "good" : "bad"]));
  expect(textOf(renderOverviewPage(await overview()))).toMatch(/agent 21 67% \(14 of 21\) .* 0 of 7 passed/);
  store([[0, { success: true, total_latency_ms: 900 }], [1, { success: false }], [2]]);
  expect(textOf(renderOverviewPage(await overview()))).toMatch(/agent 3 50% \(1 of 2\) .*900 ms \(of 1 run\)/);
});

test.each([
  [
    { metadata: { unmet: ["The answer lacks 20", "It never called pay"] } },
    "The answer lacks 20. It never called pay.",
  ],
  [{ metadata: { failure: "exited with code 3" } }, "The agent exited with code 3."],
  [{ metadata: { error: "KeyError: amount" } }, "error KeyError: amount"],
  [{}, "it failed, and gives no reason."],
  [
    { steps: trace([failing("find"), call("find"), failing("pay", {}, "Declined")]).steps },
    "it failed. Step 2, pay, failed: &quot;Declined&quot;.",
  ],
])("a failed run's page says why: %#", (extra, reason) => {
  const listed = { key: "k", id: "k", scenario: "book", success: false, tool_calls: 0 };
  const [, why] = /Why it failed(.*?)<\/section>/.exec(renderRunPage(listed, trace([], { success: false, ...extra })));
  expect(textOf(why)).toContain(reason);
});
