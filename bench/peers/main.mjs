// agentdiff beside the Python AgentDiff, agentrial, Forkline and agentevals. docs/side-by-side.md gives the method.
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { machine } from "../measure.mjs";
import { install } from "./install.mjs";
import { printTiming } from "./timing.mjs";
import { readTrials, UsageError } from "./trials.mjs";

const USAGE =
  "usage: npm run bench:peers -- [FOLDER] [--quick] [--only timing|accuracy] [--max-seconds N] [--max-mb N]";
const FULL = {
  timing: { sizes: [100, 1000, 10_000, 100_000], repeats: 7 },
  samples: { runs: Infinity, faultyRuns: 100, suites: 80, faultySuites: 30, changedSuites: 12 },
};
const QUICK = {
  timing: { sizes: [100, 1000], repeats: 1 },
  samples: { runs: 10, faultyRuns: 4, suites: 3, faultySuites: 1, changedSuites: 1 },
};

function readArguments() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      quick: { type: "boolean" },
      only: { type: "string" },
      "max-seconds": { type: "string", default: "300" },
      "max-mb": { type: "string", default: "4096" },
    },
  });
  const { only, quick } = values;
  const caps = { seconds: Number(values["max-seconds"]), megabytes: Number(values["max-mb"]) };
  if (!(caps.seconds > 0 && caps.megabytes > 0)) throw new UsageError("A cap must be a number above 0.");
  if (![undefined, "timing", "accuracy"].includes(only)) throw new UsageError(`There is no part named ${only}.`);
  if (only !== "timing" && positionals.length !== 1)
    throw new UsageError("Name one folder of trials, or pass --only timing.");
  const { timing, samples } = quick ? QUICK : FULL;
  return {
    quick,
    samples,
    timing: only !== "accuracy" && { ...timing, caps },
    // npm runs a script in the package's root, and keeps the caller's folder in INIT_CWD.
    trials: only !== "timing" && readTrials(resolve(process.env.INIT_CWD ?? ".", positionals[0])),
  };
}

try {
  const { quick, samples, timing, trials } = readArguments();
  console.log(`${machine()}; ${install()}.${quick ? " A quick run: too small to quote." : ""}`);
  if (timing) await printTiming(timing);
  // Loaded late, since it imports a peer.
  if (trials) await (await import("./accuracy.mjs")).printAccuracy(trials, samples);
} catch (error) {
  if (!(error instanceof UsageError || error.code?.startsWith?.("ERR_PARSE_ARGS"))) throw error;
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 2;
}
