// The loop of the fuzz tests. `npm run bench:fuzz` sets the variables.
import { expect } from "vitest";
import { UserError } from "../../src/core/errors.js";
import { randomSource } from "../../src/core/statistics/random.js";

const { FUZZ_SEED = 1, FUZZ_COUNT } = process.env;
const SLOW_MS = 5000;

export const FUZZ_OPTIONS = FUZZ_COUNT ? { timeout: 0 } : {};

/** Runs `attempt` with a source of its own each time, so a fault's seed and a count of 1 repeat it. A UserError is a sound end. */
export async function fuzz(kind, quickCount, attempt) {
  const count = Number(FUZZ_COUNT ?? quickCount);
  const faults = new Map();
  let [refused, slowest] = [0, 0];
  for (let seed = Number(FUZZ_SEED), last = seed + count; seed < last; seed++) {
    const start = performance.now();
    try {
      await attempt(randomSource(Math.imul(seed, 0x9e3779b1)));
    } catch (error) {
      const place = /\bsrc\/\S+/.exec(error.stack)?.[0] ?? error.message;
      if (error instanceof UserError) refused++;
      else if (!faults.has(place))
        faults.set(place, `seed ${seed}: ${error.stack.split("\n", 5).join("\n").slice(0, 900)}`);
    }
    const took = performance.now() - start;
    slowest = Math.max(slowest, took);
    if (FUZZ_COUNT && took > SLOW_MS) faults.set(seed, `seed ${seed}: it took ${Math.round(took)} ms`);
  }
  if (FUZZ_COUNT)
    process.stderr.write(`${kind}: ${count} inputs, ${refused} refused, the slowest ${Math.round(slowest)} ms\n`);
  if (faults.size) expect.fail([...faults.values()].join("\n\n"));
}
