import { expect, test } from "vitest";
import { randomSource } from "../../src/core/statistics/random.js";
import { flameGraphOf } from "../../src/engine/route-tree.js";
import { preparedRunsOf } from "../../src/project/sources.js";
import { cli, inFolder } from "../support/cli.js";
import { call, stored, trace } from "../support/traces.js";

const graphOf = (runs) => flameGraphOf(preparedRunsOf("", runs, {}).runs);
/** Each of seven openings leads to one failing run and two passing ones. */
const afterOpenings = (bad, good, make = trace) =>
  Array.from({ length: 21 }, (_, i) => make([call(`open_${i % 7}`), ...(i < 7 ? bad : good)], { success: i >= 7 }));
const [refund, escalate] = [call("refund", { amount: 20 }), call("escalate_to_human")];

test.each([
  ["take escalate_to_human at any point", [escalate], [refund], "never do"],
  ["take refund amount=2000 at any point", [call("refund", { amount: 2000 })], [refund], "never do"],
  ["never take read_policy", [refund], [call("read_policy"), refund], "do"],
])("runs that open differently and %s are told from the rest", (words, bad, good, rest) => {
  const { parting, nodes } = graphOf(afterOpenings(bad, good));
  expect(parting.explanation).toBe(
    `Of the runs that ${words}, 7 of 7 fail, against 0 of the 14 that ${rest} (p < 0.0001).`,
  );
  expect(parting.nodes.map((i) => nodes[i].failed)).toEqual(Array(7).fill(1));
  expect(parting.nodes).toContain(parting.node);
});

test("every place where the step is taken is marked", async () => {
  inFolder({ "runs.json": afterOpenings([escalate], [refund], stored) });
  expect((await cli("flamegraph runs.json")).stdout.match(/escalate_to_human ◀/g)).toHaveLength(7);
});

test("at most 1 in 20 graphs has a clear parting when failure has nothing to do with the route", () => {
  const next = randomSource(1);
  const step = () => call(`tool_${Math.floor(next() * 8)}`, { mode: Math.floor(next() * 2) });
  const graphs = Array.from({ length: 100 }, () =>
    graphOf(Array.from({ length: 20 }, () => trace([step(), step(), step()], { success: next() < 0.6 }))),
  );
  expect(graphs.filter(({ parting }) => parting?.is_clear).length).toBeLessThanOrEqual(5);
});
