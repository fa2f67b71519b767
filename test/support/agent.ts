import { randomSource } from "../../src/core/statistics/random.js";
import { call, failing, trace } from "./traces.js";

/**
 * A simulated agent that is noisy in every way the gate looks at: optional and free-text calls, flaky tools, repeats,
 * skewed cost and failures. `noise` scales the chances, and `fault` edits each run's calls and totals.
 */
export function agent(seed, { noise = 1, fault = (run) => run } = {}) {
  const next = randomSource(seed);
  const happens = (chance) => next() < chance * noise;
  return () => {
    const calls = [
      call("find", { email: "kim@example.com" }),
      ...(happens(0.5) ? [call("search", { q: `phrase ${Math.floor(next() * 4)}` })] : []),
      ...(happens(0.2) ? [failing("pay", { amount: 20, retry: false })] : []),
      call("pay", { amount: happens(0.1) ? 25 : 20 }),
      ...(happens(0.1) ? [call("find", { email: "kim@example.com" })] : []),
      call("notify", {
        text: noise
          ? `wording ${Math.floor(next() * 1e9)
              .toString(26)
              .replace(/\d/g, "z")}`
          : "done",
      }),
    ];
    const tokens = Math.round(1000 * Math.exp(0.6 * noise * (next() + next() - 1)));
    const run = fault({ calls, tokens, success: !happens(0.3) }, next);
    return trace(run.calls, { success: run.success, total_tokens: { total_tokens: run.tokens } });
  };
}

export const runsOf = (run, count) => Array.from({ length: count }, run);

export const overpays = (run) => ({
  ...run,
  calls: run.calls.map((made) => (made.name === "pay" ? { ...made, args: { ...made.args, amount: 2000 } } : made)),
});
