import type { Agent } from "../../core/schemas/cassette.js";

const TEST_RUNNER =
  /(?:^|[\s/\\])(pytest|py\.test|vitest|(?:npm|pnpm|yarn)(?: run)? test)(?:\.mjs|\.exe|\.cmd)?(?=\s|$)/;

/** A recording sees only a process, so it cannot tell the tests in it apart. */
export function adviceOnTestRunner(agent: Agent): string | undefined {
  const runner = "command" in agent && TEST_RUNNER.exec([agent.command].flat().join(" "))?.[1];
  if (!runner) return undefined;
  return (
    `All the tests that ${runner} runs are recorded as one run, so a change in any of them sends all live. ` +
    `For a cassette and a baseline for each test, use the pytest fixture or the Vitest helper, and run ${runner} by itself: see docs/testing.md.`
  );
}
