// Checks that `check` blocks an unchanged agent no more often than alpha, through the loop that the command line uses
// too. The alpha is large, so that few trials are enough to show a breach.
import { expect, test } from "vitest";
import { makeRuns } from "../../../src/check/loop.js";
import { randomSource } from "../../../src/core/statistics/random.js";
import { evaluateScenarios } from "../../../src/gate/evaluate.js";
import { resolvePolicy } from "../../../src/gate/policy.js";
import { runsOf } from "../../support/agent.js";
import { booking, trace } from "../../support/traces.js";

const [ALPHA, TRIALS] = [0.2, 150];
const policy = resolvePolicy({ gate: { alpha: ALPHA } });
const RUNS = [2, 20].flatMap((nights) => [true, false].map((success) => trace(booking(nights), { success })));

/**
 * Each scenario overbooks and fails at rates of its own, which its small baseline often hides. `added` raises the rate
 * of overbooking in the candidates, as a fault would.
 */
async function isBlocked(seed, kinds, shards, added = 0) {
  const next = randomSource(seed);
  const cases = kinds.map((kind, i) => {
    const [rate, failing] = [0.4 * next(), 0.4 * next()];
    const source = (more) => async (count) =>
      runsOf(() => RUNS[2 * Number(next() < rate + more) + Number(next() < failing)], count);
    const findControl = async () => (kind === "unproved" ? { reason: "It misses." } : { kind, run: source(0) });
    return {
      name: `task-${i}`,
      policy,
      source,
      run: source(added),
      findControl: kind === "none" ? undefined : findControl,
    };
  });
  const made = [];
  for (let index = 1; index <= shards; index++) {
    const own = cases.filter((_, i) => i % shards === index - 1);
    const live = await Promise.all(own.map(async ({ source, ...one }) => ({ ...one, baseline: await source(0)(5) })));
    const shard = await makeRuns(live, policy, {
      shard: { index, count: shards },
      concurrency: seed % 2 ? 1 : 3,
      warn() {},
    });
    const isShardBlocked = !evaluateScenarios(shard.scenarios, policy, { isShard: shards > 1 }).passed;
    made.push({ ...shard, isShardBlocked });
  }
  const blocked = !evaluateScenarios(
    made.flatMap((shard) => shard.scenarios),
    policy,
  ).passed;
  // A shard stops spending when it blocks, so the merge must block too.
  expect(blocked || !made.some(({ isShardBlocked }) => isShardBlocked)).toBe(true);
  return blocked;
}

async function rate(trials, ...args) {
  let count = 0;
  for (let seed = 1; seed <= trials; seed++) if (await isBlocked(seed, ...args)) count++;
  return count / trials;
}

const MIXED = ["checkout", "reverted_requests", "unproved", "none"];

test.each([
  ["checkouts", Array(4).fill("checkout"), 1],
  ["no controls", Array(4).fill("none"), 1],
  ["every kind of control", MIXED, 1],
  ["every kind of control, in three shards", [...MIXED, "checkout", "checkout"], 3],
])(
  "an unchanged suite with %s is blocked at most alpha of the time, and a faulty one mostly",
  async (_, kinds, shards) => {
    const falseBlocks = await rate(TRIALS, kinds, shards);
    expect(falseBlocks).toBeLessThanOrEqual(ALPHA);
    expect(await rate(20, kinds, shards, 0.9)).toBeGreaterThanOrEqual(0.9);
  },
);
