import { expect, test } from "vitest";
import { searchParts } from "../../../src/check/why/search.js";
import { randomSource } from "../../../src/core/statistics/random.js";
import { median } from "../../../src/core/statistics/summary.js";

function search(count, rateOf, seed = 1, limits = {}) {
  const random = randomSource(seed);
  const attempt = async (kept) => {
    const rate = rateOf(kept);
    return typeof rate === "string" ? rate : random() < rate ? "fault" : "no fault";
  };
  return searchParts(count, { attempt, armSize: 10, maxTrials: 200, ...limits });
}

test("one harmful edit of 16, which shows in half of the runs, is found 9 times in 10 within 80 trials", async () => {
  const results = [];
  for (let seed = 0; seed < 50; seed++) {
    const { status, parts, trials } = await search(16, (kept) => (kept.has(seed % 16) ? 0.5 : 0), seed);
    results.push({ trials, isFound: status === "found", isRight: String(parts) === String(seed % 16) });
  }
  expect(results.filter(({ isFound, isRight }) => isFound && isRight).length).toBeGreaterThanOrEqual(45);
  expect(results.filter(({ isFound, isRight }) => isFound && !isRight).length).toBeLessThanOrEqual(1);
  expect(median(results.map(({ trials }) => trials))).toBeLessThanOrEqual(80);
});

test.each([
  ["two that do harm only together", 9, (kept) => Number(kept.has(2) && kept.has(7)) * 0.8, [2, 7], "all"],
  ["two that each do harm", 9, (kept) => Number(kept.has(2) || kept.has(7)) * 0.8, [2, 7], "any"],
  [
    "three that do harm only together",
    6,
    (kept) => Number([0, 3, 4].every((part) => kept.has(part))),
    [0, 3, 4],
    "all",
  ],
  ["one of 300", 300, (kept) => Number(kept.has(123)), [123], "all"],
  [
    "one beside a mix that the provider refuses",
    6,
    (kept) => (kept.has(0) !== kept.has(1) ? "refused" : Number(kept.has(4))),
    [4],
    "all",
  ],
  [
    "a model with the parameter that it needs",
    2,
    (kept) => (kept.has(0) && !kept.has(1) ? "refused" : Number(kept.has(0))),
    [0, 1],
    "all",
  ],
  ["the only one", 1, (kept) => Number(kept.has(0)), [0], "all"],
])("it finds %s", async (_, count, rateOf, parts, needs) => {
  expect(await search(count, rateOf)).toMatchObject({ status: "found", parts, needs });
});

test.each([
  [2, [1]],
  [3, [0, 2]],
])("of %i edits, those that only make a fault more frequent are not named", async (count, amplifiers) => {
  const culprit = count - 2;
  const rateOf = (kept) => (kept.has(culprit) ? (amplifiers.every((part) => kept.has(part)) ? 1 : 0.45) : 0);
  const named = [];
  for (let seed = 0; seed < 20; seed++) named.push(String((await search(count, rateOf, seed)).parts));
  expect(named.filter((parts) => parts === String(culprit)).length).toBeGreaterThanOrEqual(19);
});

test("the result is stated from trials of the culprit alone, of no edit, and of the others", async () => {
  const { arms } = await search(9, (kept) => Number(kept.has(4)));
  expect(arms).toEqual({
    with: [{ shown: 10, known: 10 }],
    without: { shown: 0, known: 10 },
    others: { shown: 0, known: 10 },
  });
});

test.each([
  ["no part", () => 1],
  ["not reproduced", () => 0],
  ["old refused", (kept) => (kept.has(0) ? 1 : "refused")],
  ["out of budget", (kept) => (kept.size === 9 ? 1 : "out of budget")],
])("it names nothing, and says %s", async (status, rateOf) => {
  expect((await search(9, rateOf)).status).toBe(status);
});
