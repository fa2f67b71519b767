import { expect, test } from "vitest";
import { benchmarkReportSchema, scoreReportSchema } from "../../../src/extras/analysis/schema.js";
import { cli, inFolder } from "../../support/cli.js";
import { call, failing, stored } from "../../support/traces.js";

const [find, terms, book] = [call("find_room"), call("read_terms"), call("book_room")];
const run = (calls, extra = {}) => stored(calls, { final_output: { result: "Done." }, ...extra });
const oneLine = (text) => text.replace(/\s+/g, " ");
const passed = { success: true };

test.each([
  ["never books", [run([find])], {}, "A completes book_room in 0 of 1 run, and B in 1 of 1"],
  ["only ends well", [run([find], passed)], passed, "A completes book_room in 0 of 1 run, and B in 1 of 1"],
  ["books in one run of two", [run([find]), run([book])], {}, "A completes book_room in 1 of 2 runs, and B in 1 of 1"],
  [
    "fails to book",
    [run([failing("book_room")], { total_latency_ms: 1 })],
    { total_latency_ms: 9 },
    "A completes book_room in 0 of 1 run, and B in 1 of 1",
  ],
  ["says nothing", [run([book], { final_output: null })], {}, "A gives an answer in 0 of 1 run, and B in 1 of 1"],
  [
    "crashes",
    [run([book], { metadata: { error: "Boom" } })],
    {},
    "A ends with no error in 0 of 1 run, and B in 1 of 1",
  ],
  ["fails sooner", [run([book], { success: false })], { success: false }, "it never passes"],
])("benchmark gives no win to the leaner side if it %s", async (_, runs, extra, reason) => {
  inFolder({ "a.json": runs, "b.json": [run([find, terms, book], extra)] });
  const { winner, cases } = benchmarkReportSchema.parse((await cli("benchmark a.json b.json --json")).json());
  expect([winner, cases[0].withheld]).toEqual(["tie", `A is leaner, but ${reason}.`]);
  expect(oneLine((await cli("benchmark a.json b.json")).stdout)).toContain(reason);
  expect((await cli("benchmark b.json a.json --json")).json().winner).toBe("tie");
});

test("the leaner side wins if it does the same work, or passes with tools of its own", async () => {
  inFolder({
    "long.json": run([find, terms, book], passed),
    "own.json": run([call("create_booking")], passed),
    "short.json": run([book]),
    "unjudged.json": run([find, terms, book]),
  });
  expect((await cli("benchmark own.json long.json --json")).json().winner).toBe("a");
  expect(oneLine((await cli("benchmark short.json unjudged.json")).stdout)).toMatch(
    /^A wins.*the winner's success is unknown/,
  );
});

test("score gives a range, and no one figure, where success is unknown", async () => {
  const cheap = (extra) => run([book], { total_latency_ms: 10, total_tokens: { estimated_cost_usd: 0.01 }, ...extra });
  inFolder({ "none.json": [cheap(), cheap()], "half.json": [cheap(passed), cheap()], "all.json": [cheap(passed)] });
  const rangeOf = async (file) => scoreReportSchema.parse((await cli(`score ${file} --json`)).json()).range;
  expect(await rangeOf("none.json")).toEqual({ lower: 40, upper: 100 });
  expect(await rangeOf("half.json")).toEqual({ lower: 20 + 5 + 40, upper: 100 });
  expect(await rangeOf("all.json")).toBeNull();
  const { stdout } = await cli("score none.json");
  expect(oneLine(stdout)).toMatch(/^Score: unknown, .* 40 if they all failed, and 100 if they all passed/);
  expect(stdout).not.toContain("of 100");
  expect((await cli("score half.json")).stdout).toMatch(/^Score: 65 to 100 of 100/);
  expect((await cli("score none.json all.json")).stdout).toMatch(/all +1 +100% +100\n/);
});
