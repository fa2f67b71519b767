import { defineConfig } from "vitest/config";

// These need Chromium and a build. Their names keep them out of `npm test`.
export default defineConfig({
  test: { include: ["test/browser/*.browser.ts"], testTimeout: 60_000, hookTimeout: 60_000 },
});
