import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { flameReportSchema } from "../../src/core/schemas/figures.js";
import { flameGraphOf } from "../../src/engine/route-tree.js";
import { parseTrace } from "../../src/index.js";
import { preparedRunsOf } from "../../src/project/sources.js";
import { cli, inFolder } from "../support/cli.js";
import { scenario, shop } from "../support/shop.js";
import { call, chat, failing, stored, trace } from "../support/traces.js";

const graphOf = (runs) => flameGraphOf(preparedRunsOf("", runs, {}).runs);
const times = (count, calls, success) => Array(count).fill(trace(calls, { success }));
const outline = ({ nodes }) =>
  nodes.map(({ parent, steps, passed, runs }) => `${parent} ${steps.join(">")} ${passed}/${runs}`);
const [find, check, pay] = [call("find"), call("check"), call("pay")];

test("runs share a node while they agree, the commonest first, and the parting is where failures turn off", () => {
  const graph = graphOf([
    ...times(4, [find, failing("pay")], false),
    ...times(5, [find, check, pay], true),
    ...times(1, [find], true),
  ]);
  expect(outline(graph)).toEqual(["null find 6/10", "0 check>pay 5/5", "0 pay (failed) 0/4", "0  1/1"]);
  // Only one of the C(10, 4) possible tables is this extreme.
  expect(graph.parting).toMatchObject({ node: 2, is_clear: true, p_value: expect.closeTo(1 / 210, 9) });
  expect(graph.parting.explanation).toContain("take pay (failed) after find, 4 of 4 fail, against 0 of the 6");
});

test("they part at an argument that goes with failure, and not at one that merely varies", () => {
  const run = (amount, i) =>
    trace([call("find", { q: `try ${i}`, page: i % 2 }), call("pay", { amount }), check], { success: amount === 20 });
  const graph = graphOf([20, 20, 20, 20, 20, 20, 2000, 2000, 2000, 2000].map(run));
  expect(outline(graph)).toEqual(["null find 6/10", "0 pay amount=20>check 6/6", "0 pay amount=2000>check 0/4"]);
});

test("long values that differ only at their end are told apart", () => {
  const run = (end) => times(5, [call("pay", { note: `${"the same words ".repeat(9)}${end}` })], end === "yes");
  expect(outline(graphOf(["yes", "no"].flatMap(run)))).toEqual([
    expect.stringMatching(/no" 0\/5$/),
    expect.stringMatching(/yes" 5\/5$/),
  ]);
});

test("a fork that failure ignores is no parting", () => {
  expect(
    graphOf([true, true, false].flatMap((success) => [find, pay].map((step) => trace([step], { success })))).parting,
  ).toBeNull();
});

test("model calls and the order of calls made at once are no part of a route", () => {
  const runs = [chat([[find, check], [pay]]), chat([[check, find], [pay]])].map((messages) => parseTrace(messages));
  expect(outline(graphOf(runs))).toEqual(["null check>find>pay 0/2"]);
});

test("every run's route can be read back from the tree", () => {
  const property = fc.property(
    fc.array(fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 5 }), { minLength: 1, maxLength: 12 }),
    (routes) => {
      const { nodes } = graphOf(routes.map((names) => trace(names.map((name) => call(name)))));
      const pathTo = (i) => (i === null ? [] : [...pathTo(nodes[i].parent), ...nodes[i].steps]);
      const leaves = nodes.flatMap(({ runs }, i) =>
        nodes.some(({ parent }) => parent === i) ? [] : Array(runs).fill(pathTo(i).join()),
      );
      expect(leaves.sort()).toEqual(routes.map(String).sort());
      expect(nodes.map(({ depth }) => depth)).toEqual(nodes.map(({ parent }) => pathTo(parent).length));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("the terminal form is bounded, and a name stays text", async () => {
  const runs = Array.from({ length: 90 }, (_, i) =>
    stored([call("\u001b[31m::error::x"), ...Array(i).fill(call("a".repeat(70)))], { success: i < 80 }),
  );
  inFolder({ "runs.json": runs });
  const lines = (await cli("flamegraph runs.json")).stdout.split("\n");
  expect(lines.filter((line) => line.length > 80 || line.includes("\u001b") || /^\s*::/.test(line))).toEqual([]);
  expect(lines.join("\n")).toMatch(/rarer turns left out/);
  expect(flameReportSchema.parse((await cli("flamegraph runs.json --json")).json()).scenarios[0].nodes).toHaveLength(
    179,
  );
});

test("run shows it, keeps it in the results, or writes it as a page", async () => {
  const { ok } = await shop(scenario("refund"));
  expect((await ok("run --runs 2 --flamegraph")).stdout).toMatch(
    /^PASS.*\n\nRoutes of refund: 2 runs, 2 passed.*█ 2\/2 +get_order → refund/s,
  );
  const { scenarios } = (await ok("run --runs 1 --flamegraph --html routes.html --json")).json();
  expect(outline(scenarios[0].routes)).toEqual(["null get_order>refund 1/1"]);
  expect(readFileSync("routes.html", "utf8")).toMatch(/^<!doctype html>.*get_order/is);
});
