import { expect, test } from "vitest";
import { kolmogorovSmirnov } from "../../../src/extras/monitor/kolmogorov-smirnov.js";
import { newPageHinkley, rankAmong, stepCusum, stepPageHinkley } from "../../../src/extras/monitor/sequential.js";
import reference from "../../data/scipy/drift.json";

test.each(reference.kolmogorov_smirnov)("Kolmogorov-Smirnov, case %#", ({ usual, recent, p }) => {
  expect(kolmogorovSmirnov(usual, recent) / p).toBeCloseTo(1, 8);
  expect(kolmogorovSmirnov(usual, recent, p * 1.001) / p).toBeCloseTo(1, 8);
  expect(kolmogorovSmirnov(usual, recent, p / 2)).toBeGreaterThan(p / 2);
});

test("an empty sample is no evidence", () => {
  expect([kolmogorovSmirnov([], [1]), kolmogorovSmirnov([1], []), kolmogorovSmirnov([], [])]).toEqual([1, 1, 1]);
});

test("CUSUM on failures is the Bernoulli one", () => {
  const state = { sum: 0, length: 0 };
  reference.cusum.failed.forEach((failed, i) => {
    stepCusum(state, failed ? [0, 0.1] : [0.1, 1]);
    expect(state.sum).toBeCloseTo(reference.cusum.sums[i], 9);
  });
});

test("Page-Hinkley on tied ranks", () => {
  const { usual, values, sums } = reference.page_hinkley;
  const state = newPageHinkley();
  values.forEach((value, i) => {
    stepPageHinkley(state, rankAmong(usual, value));
    expect(state.sum).toBeCloseTo(sums[i], 9);
  });
});
