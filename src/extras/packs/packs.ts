import { isPath } from "../../adapters/plugins.js";
import type { Packs } from "../../project/packs.js";
import { loadExpectations } from "./expectations.js";
import { configuredPacks } from "./manifest.js";
import { withPack } from "./scenarios.js";

export const packs: Packs = {
  adapterFiles: (root, settings) =>
    configuredPacks(root, settings).flatMap((pack) => pack.adapters.map((file) => ({ file, source: pack.package }))),
  localFiles: (root, settings) =>
    configuredPacks(root, settings)
      .filter((pack) => isPath(pack.package))
      .flatMap(({ suites, expectations, adapters }) => [...suites, ...expectations, ...adapters]),
  addScenarios: withPack,
  loadExpectations,
};
