import fc from "fast-check";
import { expect, test } from "vitest";
import { randomSource } from "../../src/core/statistics/random.js";
import { align } from "../../src/engine/align/align.js";
import { lineDiff } from "../../src/engine/line-diff.js";

/** Each step is [signature, argument]. */
function symbols(steps) {
  const call = Int32Array.from(steps, ([signature, argument]) => signature * 10_000 + argument);
  return { signature: Int32Array.from(steps, ([signature]) => signature), call, work: call };
}

/** The textbook LCS table serves as the reference. It prefers the most pairs, then the most with equal arguments. */
function plainBest(a, b) {
  const PAIR = 100_000;
  let row = new Float64Array(b.length + 1);
  for (const [signature, argument] of a) {
    const next = new Float64Array(b.length + 1);
    b.forEach((other, j) => {
      const paired = signature === other[0] ? row[j] + PAIR + Number(argument === other[1]) : 0;
      next[j + 1] = Math.max(next[j], row[j + 1], paired);
    });
    row = next;
  }
  return { pairs: Math.floor(row[b.length] / PAIR), equal: row[b.length] % PAIR };
}

function measured(a, b, budget) {
  const pairs = [...align(symbols(a), symbols(b), budget)].flatMap((j, i) => (j === -1 ? [] : [[i, j]]));
  const isValid = pairs.every(([i, j], k) => a[i][0] === b[j][0] && (k === 0 || j > pairs[k - 1][1]));
  expect(isValid).toBe(true);
  return { pairs: pairs.length, equal: pairs.filter(([i, j]) => a[i][1] === b[j][1]).length };
}

const pairsOfRuns = (maxLength) =>
  fc.integer({ min: 1, max: 12 }).chain((tools) => {
    const run = fc.array(fc.tuple(fc.nat(tools - 1), fc.nat(3)), { maxLength, size: "max" });
    return fc.tuple(run, run);
  });

test("the length and the tie-break equal a plain table's", () => {
  fc.assert(
    fc.property(pairsOfRuns(200), ([a, b]) => void expect(measured(a, b)).toEqual(plainBest(a, b))),
    { seed: 1, numRuns: 300 },
  );
});

test("the length stays exact when the problem has to be cut", () => {
  fc.assert(
    fc.property(pairsOfRuns(500), ([a, b]) => void expect(measured(a, b, 0).pairs).toBe(plainBest(a, b).pairs)),
    { seed: 2, numRuns: 150 },
  );
});

test.each([
  [1, 0.1],
  [2, 0.3],
  [20, 0.02],
  [20, 0.1],
  [20, 0.6],
  [500, 0.2],
])("long runs over %i tools with %f edited keep the exact length and nearly every equal call", (tools, share) => {
  const next = randomSource(tools);
  const step = (i) => [Math.floor(next() * tools), i];
  const a = Array.from({ length: 3000 }, (_, i) => step(i));
  const b = a.flatMap((kept, i) => (next() > share ? [kept] : next() < 0.5 ? [] : [kept, step(5000 + i)]));
  const [found, best] = [measured(a, b, 0), plainBest(a, b)];
  expect(found.pairs).toBe(best.pairs);
  expect(found.equal).toBeGreaterThanOrEqual(0.97 * best.equal);
});

test("a block that moved far is found beyond the first narrow band", () => {
  const next = randomSource(3);
  const a = Array.from({ length: 3000 }, (_, i) => [Math.floor(next() * 50), i]);
  const b = [...a.slice(700), ...a.slice(0, 700)];
  expect(measured(a, b).pairs).toBe(plainBest(a, b).pairs);
});

test("a line diff gives back both texts", () => {
  const text = fc.array(fc.constantFrom("a", "b", "c", ""), { minLength: 1 }).map((lines) => lines.join("\n"));
  const without = (lines, mark) =>
    lines
      .filter((line) => line.mark !== mark)
      .map((line) => line.text)
      .join("\n");
  fc.assert(
    fc.property(text, text, (before, after) => {
      const lines = lineDiff(before, after);
      expect([without(lines, "+"), without(lines, "-")]).toEqual([before, after]);
    }),
    { seed: 4 },
  );
});
