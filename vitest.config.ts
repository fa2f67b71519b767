import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { globalSetup: "test/support/build.ts", testTimeout: 60_000, maxWorkers: "100%" },
});
