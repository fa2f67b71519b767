import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const SLOW =
  /\/(?:(?:check-)?error-rate|headers|api-writes|sdks|walk-through|matchers|ci\/story|ci\/approve)\.test\.ts$/;

/** With no timings cached, Vitest starts small files last, and a slow one would leave the other cores idle. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isSlow = ({ moduleId }: TestSpecification) => Number(SLOW.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    testTimeout: 180_000,
    maxWorkers: "100%",
    sequence: { sequencer: SlowFirst },
    server: { deps: { external: [/\/dist\/index\.js$/] } },
    // Files share a process, so the source is loaded and optimised once. A test must undo what it changes globally.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    unstubGlobals: true,
  },
});
