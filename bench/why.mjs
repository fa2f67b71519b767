// How often the search of `why` is right, and how many trials it takes, on simulated changes.
// usage: npm run bench:why
import { createJiti } from "jiti";

const jiti = createJiti(import.meta.url);
const { searchParts } = await jiti.import("../src/check/why/search.ts");
const { randomSource } = await jiti.import("../src/core/statistics/random.ts");

const ROUNDS = 500;
// Each case gives its edits, how many are harmful, how they combine, and the fault's rate with and without them.
// A sixth value is the rate when a harmless edit is there too.
const CASES = {
  "1 of 16, in every run": [16, 1, "every", 1, 0],
  "1 of 16, in half": [16, 1, "every", 0.5, 0],
  "1 of 16, in a quarter": [16, 1, "every", 0.25, 0],
  "1 of 16, in half, and in a tenth without it": [16, 1, "every", 0.5, 0.1],
  "1 of 16, in half, and always beside another": [16, 1, "every", 0.5, 0, 1],
  "2 of 16, only together, in half": [16, 2, "every", 0.5, 0],
  "2 of 16, each by itself, in half": [16, 2, "some", 0.5, 0],
  "1 of 200, in half": [200, 1, "every", 0.5, 0],
  "none of 16; the code does it in half": [16, 0, "every", 0.5, 0.5],
};

for (const [name, [count, harmful, combine, high, low, higher = high]] of Object.entries(CASES)) {
  const random = randomSource(count + harmful);
  const [outcomes, trials] = [{ right: 0, wrong: 0 }, []];
  for (let round = 0; round < ROUNDS; round++) {
    const culprits = new Set();
    while (culprits.size < harmful) culprits.add(Math.floor(random() * count));
    const harmless = ([...culprits][0] + 1) % count;
    const rateOf = (kept) =>
      [...culprits][combine]((part) => kept.has(part)) ? (kept.has(harmless) ? higher : high) : low;
    const attempt = async (kept) => (random() < rateOf(kept) ? "fault" : "no fault");
    const result = await searchParts(count, { attempt, armSize: 10, maxTrials: 200 });
    const isSettled = result.status === "found" || result.status === "no part";
    if (isSettled && !result.parts.every((part) => culprits.has(part))) outcomes.wrong++;
    else if (isSettled && result.parts.length === harmful) outcomes.right++;
    trials.push(result.trials);
  }
  const [right, wrong] = [outcomes.right, outcomes.wrong].map((times) => `${((100 * times) / ROUNDS).toFixed(1)}%`);
  console.log(
    `${name}: right ${right}, names a wrong edit ${wrong}, median ${trials.sort((a, b) => a - b)[ROUNDS >> 1]} trials`,
  );
}
