import { expect, test } from "vitest";
import { benjaminiHochberg } from "../../src/core/statistics/corrections.js";
import { TestFamily } from "../../src/core/statistics/family.js";
import { bootstrapMean, passHatK, tQuantile, wilsonInterval } from "../../src/core/statistics/intervals.js";
import { rankTest } from "../../src/core/statistics/null-distribution.js";
import { energyDistance, stratifiedTest } from "../../src/core/statistics/stratified.js";
import { boschlooTest } from "../../src/core/statistics/two-shares.js";
import reference from "../data/scipy/reference.json";

const SIDES = ["greater", "two-sided"];
const expectNear = (actual, expected, relative = 1e-8) =>
  expect(Math.abs(actual - expected)).toBeLessThanOrEqual(relative * expected + 1e-15);
const hits = (count, total) => Array.from({ length: total }, (_, i) => Number(i < count));

test.each(reference.fisher)("Fisher's exact test of $counts", ({ counts: [a, ofA, b, ofB], ...p }) => {
  for (const side of SIDES) expectNear(rankTest(hits(a, ofA), hits(b, ofB), side), p[side]);
});

test.each(reference.boschloo)("Boschloo's test of $counts", ({ counts: [a, ofA, b, ofB], p }) => {
  expectNear(boschlooTest({ shown: a, known: ofA }, { shown: b, known: ofB }), p, 2e-3);
});

test.each(reference.mann_whitney)("Mann-Whitney, case %#", ({ a, b, exact, ...p }) => {
  for (const side of SIDES) expectNear(rankTest(a, b, side), p[side], exact ? 1e-8 : 0.02);
});

test("an unknown value speaks for neither side", () => {
  expect(rankTest([Number.NaN, Number.NaN, Number.NaN], [1, 2, 3], "greater")).toBeGreaterThanOrEqual(0.5);
});

test.each(reference.min_p)("Westfall-Young adjustment, case %#", ({ features: rows, size, adjusted }) => {
  const features = rows.map((values) => ({ values, side: "two-sided" }));
  const inSample = rows[0].map((_, run) => run >= rows[0].length - size);
  const [enumerated, bounded] = [1, 0].map((ofInterest) => new TestFamily(features, inSample, ofInterest));
  features.forEach((feature, k) => {
    expectNear(enumerated.adjust(enumerated.pOf(feature)), adjusted[k]);
    expect(bounded.adjust(bounded.pOf(feature))).toBeGreaterThanOrEqual(adjusted[k] - 1e-12);
  });
});

test("Benjamini-Hochberg", () => {
  const { p, adjusted } = reference.benjamini_hochberg;
  for (const [i, value] of benjaminiHochberg(p).entries()) expectNear(value, adjusted[i]);
});

test.each(reference.wilson)("the Wilson interval of $counts", ({ counts, interval }) => {
  const { lower, upper } = wilsonInterval(...counts);
  expectNear(lower, interval[0]);
  expectNear(upper, interval[1]);
});

test.each(reference.pass_hat_k)("pass^k of %i in %i for k = %i", (passes, runs, k, expected) =>
  expectNear(passHatK(passes, runs, k), expected),
);

test.each(reference.t)("the t quantile at %f with %i degrees of freedom", (level, freedom, expected) =>
  expectNear(tQuantile(level, freedom), expected, 1e-6),
);

test("the bootstrap interval is near SciPy's, and the same every time and in any order", () => {
  const { values, interval } = reference.bootstrap;
  const { lower, upper } = bootstrapMean(values);
  expectNear(lower, interval[0], 0.02);
  expectNear(upper, interval[1], 0.02);
  expect(bootstrapMean(values.toReversed())).toMatchObject({ lower, upper });
});

test("a pooled test of eight one-in-two strata gives 1 in 256", () => {
  const stratum = { runs: 2, sampleSize: 1, statistic: ([run]) => run };
  expectNear(stratifiedTest(new Array(8).fill(stratum), 0.001), 1 / 256, 0.25);
});

test("energy distance follows its definition", () => {
  const points = [0, 1, 5, 7, 10];
  const distances = points.map((x) => points.map((y) => Math.abs(x - y)));
  expectNear(energyDistance(distances)([2, 3, 4]), (2 * 41) / 6 - 20 / 9 - 2 / 4);
});
