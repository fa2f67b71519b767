// Builds the library and its types. bundle-cli.mjs builds the CLI.
import { defineConfig } from "tsup";

export default defineConfig([
  { entry: ["src/index.ts", "src/sdk.ts", "src/vitest.ts"], format: "esm", target: "node20", dts: true },
  { entry: { "runners/run-function": "src/capture/drivers/runners/run-function.ts" }, format: "esm", target: "node20" },
]);
