// Loads and runs the expectations of packs. One that throws is an error, since ignoring it would pass every run.

import { importDefault } from "../../adapters/plugins.js";
import { showName, showValue } from "../../core/display.js";
import { suggestion, UserError } from "../../core/errors.js";
import { isObject, type Json, type JsonObject, parseJson, stringifyJson } from "../../core/json.js";
import type { Redactor } from "../../core/redaction/redactor.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import type { CustomExpectations } from "../../project/packs.js";
import { configuredPacks, type Pack } from "./manifest.js";

/** An expectation must return a list of reasons, which is empty if the run meets it. */
type Expectation = (run: AgentTrace, argument: Json) => unknown;

export async function expectationsIn({ expectations: files }: Pack): Promise<[string, Expectation][]> {
  const entries: [string, unknown][] = [];
  for (const file of files) {
    const exported = await importDefault(file);
    const own = isObject(exported) ? Object.entries(exported) : [];
    if (!own.length || own.some(([, value]) => typeof value !== "function"))
      throw new UserError(`${file} must export by default an object with a function for each expectation.`);
    entries.push(...own);
  }
  return entries as [string, Expectation][];
}

export async function loadExpectations(root: string, settings: Settings): Promise<CustomExpectations> {
  const known = new Map<string, { pack: string; expectation: Expectation }>();
  for (const pack of configuredPacks(root, settings)) {
    for (const [name, expectation] of await expectationsIn(pack)) {
      const other = known.get(name)?.pack;
      if (other !== undefined)
        throw new UserError(
          `The packs ${showName(other)} and ${showName(pack.name)} both bring the expectation ${showName(name)}. Keep one.`,
        );
      known.set(name, { pack: pack.name, expectation });
    }
  }
  const refuseUnknown = (wanted: JsonObject): void => {
    const unknown = Object.keys(wanted).find((name) => !known.has(name));
    if (unknown === undefined) return;
    const fix = known.size ? suggestion(unknown, [...known.keys()]) : " Name its pack in a [packs.NAME] table.";
    throw new UserError(`expected.custom has ${showValue(unknown)}, which no pack brings.${fix}`);
  };
  return {
    refuseUnknown,
    async unmet(run, wanted, redactor) {
      refuseUnknown(wanted);
      const reasons: string[] = [];
      for (const [name, argument] of Object.entries(wanted)) {
        const { pack, expectation } = known.get(name)!;
        const place = `The expectation ${showName(name)} of the pack ${showName(pack)}`;
        const found = argument === false ? [] : await reasonsBy(expectation, run, argument, place, redactor);
        reasons.push(...found.map((reason) => `${showName(name)}: ${redactor.text(reason).replace(/\.$/, "")}`));
      }
      return reasons;
    },
  };
}

async function reasonsBy(
  expectation: Expectation,
  run: AgentTrace,
  argument: Json,
  place: string,
  redactor: Redactor,
): Promise<string[]> {
  // The pack's code gets copies, so that it cannot change what is stored.
  const copies = parseJson(stringifyJson([run, argument])) as unknown as Parameters<Expectation>;
  let result: unknown;
  try {
    result = await expectation(...copies);
  } catch (error) {
    throw new UserError(`${place} failed: ${redactor.text(String((error as Error)?.message ?? error))}`);
  }
  if (Array.isArray(result) && result.every((reason) => typeof reason === "string")) return result;
  throw new UserError(`${place} must return a list of reasons as text, which is empty if the run meets it.`);
}
