// The fuzz tests at length. Usage: npm run bench:fuzz -- [SEED] [COUNT] [FOLDER_OF_TRACES]
import { spawnSync } from "node:child_process";

const [FUZZ_SEED = "1", FUZZ_COUNT = "10000", FUZZ_SAMPLES = ""] = process.argv.slice(2);
const tests = `${FUZZ_SAMPLES && "adapters/"}fuzz.test`;
const { status } = spawnSync(process.execPath, ["node_modules/vitest/vitest.mjs", "run", tests, "--maxWorkers=1"], {
  env: { ...process.env, FUZZ_SEED, FUZZ_COUNT, FUZZ_SAMPLES },
  stdio: "inherit",
});
process.exitCode = status ?? 1;
