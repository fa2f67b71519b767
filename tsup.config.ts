// Builds the library's ES modules and its types. bundle-cli.mjs builds the CommonJS files, and says why tsup cannot.
import { defineConfig, type Options } from "tsup";

const entry = ["src/index.ts", "src/sdk.ts", "src/vitest.ts"];
const esModules: Options = {
  format: "esm",
  target: "node20",
  skipNodeModulesBundle: true,
  // This package asks for Node 22, so it is an optional dependency, which npm leaves out on Node 20.
  noExternal: ["@secretlint/secretlint-rule-preset-recommend"],
};
const types: Options = { entry, format: ["esm", "cjs"], dts: { only: true } };

export default defineConfig(({ dts }) => [
  { ...esModules, entry },
  { ...esModules, entry: { "runners/run-function": "src/capture/drivers/runners/run-function.ts" } },
  ...(dts === false ? [] : [types]),
]);
