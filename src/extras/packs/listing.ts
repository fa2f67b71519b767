import { importAdapter } from "../../adapters/plugins.js";
import type { Settings } from "../../core/schemas/settings.js";
import { REPORT_VERSION } from "../../core/versions.js";
import { expectationsIn } from "./expectations.js";
import { configuredPacks, unusedPacks } from "./manifest.js";
import { casesOf } from "./scenarios.js";
import type { PackList } from "./schema.js";

export async function listPacks(root: string, settings: Settings): Promise<PackList> {
  const packs: PackList["packs"] = [];
  for (const pack of configuredPacks(root, settings)) {
    const { suites, ...described } = pack;
    const adapters = await Promise.all(pack.adapters.map((file) => importAdapter(file)));
    packs.push({
      ...described,
      scenarios: casesOf(pack).map(({ name }) => name),
      expectations: (await expectationsIn(pack)).map(([name]) => name),
      adapters: adapters.map(({ name }) => name),
    });
  }
  return { kind: "agentdiff_packs", schema_version: REPORT_VERSION, packs, unused: unusedPacks(root, settings) };
}
