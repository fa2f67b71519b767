import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import type { Document } from "../../adapters/document.js";
import { listOf, objectOf } from "../../adapters/fields.js";
import { loadBytes, loadDocument } from "../../adapters/load.js";
import { digestOf } from "../../core/digest.js";
import { counted } from "../../core/display.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import type { Json, JsonObject } from "../../core/json.js";
import { checkVersion, readTrace } from "../../core/read-trace.js";
import { type CheckRecord, checkRecordSchema, type ScenarioRecord } from "../../core/schemas/check-record.js";
import type { SuiteReport } from "../../core/schemas/report.js";
import { CHECK_KIND } from "../../core/schemas/stored-run.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { validate } from "../../core/validate.js";
import { CHECK_VERSION } from "../../core/versions.js";
import { scenarioShare, WHOLE_SUITE } from "../../gate/verdict/plan.js";
import { renderJson } from "../../reporters/json.js";
import { writeWithinSizeLimit } from "./baselines.js";
import { parseCassette, storedCassette } from "./cassette/format.js";
import { openStore } from "./recordings.js";

export const LAST_CHECK = "last-check.json";

const WAITING = "waiting";

/** Gives the text of a check's file. Its paths are relative to `root`, so that it opens in another checkout. */
export function renderCheckFile(record: CheckRecord, root: string, verdict?: SuiteReport): string[] {
  const scenarios = record.scenarios.map(({ cassette, ...rest }) => ({
    ...rest,
    cassette: cassette && storedCassette(cassette, join(root, "-")),
  }));
  const { status, passed, summary } = verdict ?? {};
  return [
    ...renderJson({ kind: CHECK_KIND, schema_version: CHECK_VERSION, status, passed, summary, ...record, scenarios }),
  ];
}

export async function readCheck(path: string, root: string): Promise<CheckRecord> {
  return checkIn(await loadDocument(path), path, root);
}

export async function parseCheck(name: string, bytes: Uint8Array, root: string): Promise<CheckRecord> {
  return checkIn(await loadBytes(name, bytes), name, root);
}

function checkIn({ data }: Document, name: string, root: string): CheckRecord {
  return withErrorPlace(name, () => {
    if (objectOf(data).kind !== CHECK_KIND)
      throw new UserError('it is not a file that "agentdiff check --shard" wrote.');
    checkVersion(objectOf(data).schema_version, CHECK_VERSION, "check");
    const { kind, schema_version, ...stored } = validate(checkRecordSchema, migrated(objectOf(data)));
    const scenarios = stored.scenarios.map(({ runs, controls, cassette, ...rest }, i) =>
      withErrorPlace(`scenarios[${i}]`, () => ({
        ...rest,
        runs: runsFor(rest.outcome, runs),
        controls: controls?.map((run) => readTrace(run, () => {})),
        cassette: cassette === undefined ? undefined : parseCassette(cassette, join(root, "-")),
      })),
    );
    return { ...stored, scenarios };
  });
}

/**
 * Upgrades format 1.0.0, which had no controls and tested a scenario at one number of runs. Its `sampling` was a word
 * for whether that number was reached.
 */
function migrated(check: JsonObject): JsonObject {
  if (check.schema_version !== "1.0.0" || !Array.isArray(check.scenarios)) return check;
  const size = listOf(check.suite).length;
  const share = scenarioShare({ scenarios: size, testable: size, shard: WHOLE_SUITE, hasControls: false });
  const scenarios = check.scenarios.map((scenario): Json => {
    const { sampling: state, runs, min_trials: screening = 1 } = objectOf(scenario);
    if (typeof state !== "string") return scenario;
    const looks = state === "unplanned" ? [] : [listOf(runs).length + Number(state !== "complete")];
    const plan = { shard: 1, shards: 1, screening, looks, share };
    return {
      ...objectOf(scenario),
      sampling: { ...plan, control: "none", pairs: [], out_of_budget: state === "out of budget" },
    };
  });
  return { ...check, scenarios };
}

function runsFor(outcome: ScenarioRecord["outcome"], runs: readonly Json[]): AgentTrace[] {
  const ranLive = outcome === "live" || outcome === "incident";
  const fits = ranLive ? runs.length > 0 : runs.length === (outcome === "replayed" ? 2 : 0);
  if (!fits) throw new UserError(`its outcome is ${outcome}, and it has ${counted(runs.length, "run")}. Check again.`);
  return runs.map((run) => readTrace(run, () => {}));
}

/** The live runs of an earlier check are kept for `approve`, until a later check has a verdict on their scenario. */
export async function saveLastCheck(store: string, record: CheckRecord, root: string): Promise<void> {
  await openStore(store);
  const isSettled = ({ outcome }: ScenarioRecord): boolean => outcome === "live" || outcome === "replayed";
  const settled = new Set(record.scenarios.filter(isSettled).map(({ name }) => name));
  const earlier = await readIfValid(lastCheckPath(store), root);
  for (const one of earlier?.scenarios ?? [])
    if (one.outcome === "live" && !settled.has(one.name))
      await writeWithinSizeLimit(
        waitingPath(store, one.name),
        // The other scenarios' names are left out, or a large suite would store them all once for each.
        renderCheckFile({ ...earlier!, suite: [one.name], stray_baselines: undefined, scenarios: [one] }, root),
      );
  await writeWithinSizeLimit(lastCheckPath(store), renderCheckFile(record, root));
  for (const name of settled) rmSync(waitingPath(store, name), { force: true });
}

/** Resolves to the last check, and then one record for each scenario whose runs wait from an earlier check. */
export async function readChecks(store: string, root: string, purpose = "approve"): Promise<CheckRecord[]> {
  if (!existsSync(lastCheckPath(store)))
    throw new UserError(`${store} holds no check, so there is nothing to ${purpose}. Run "agentdiff check" first.`);
  const checks = [await readCheck(lastCheckPath(store), root)];
  for (const file of globSync("*.json", { cwd: join(store, WAITING) }).sort())
    checks.push(...[(await readIfValid(join(store, WAITING, file), root)) ?? []].flat());
  return checks;
}

/** Marks the waiting runs of these scenarios as rejected. They are kept, since they were paid for. */
export async function markRejected(store: string, root: string, names: readonly string[]): Promise<void> {
  const rejected = new Set(names);
  const isRejected = ({ name, outcome }: ScenarioRecord): boolean => outcome === "live" && rejected.has(name);
  for (const path of names.length ? [lastCheckPath(store), ...names.map((name) => waitingPath(store, name))] : []) {
    const record = await readIfValid(path, root);
    if (!record?.scenarios.some(isRejected)) continue;
    const scenarios = record.scenarios.map((one) => (isRejected(one) ? { ...one, rejected: true } : one));
    await writeWithinSizeLimit(path, renderCheckFile({ ...record, scenarios }, root));
  }
}

/** An earlier check that is damaged must not stand in the way of a later one. */
async function readIfValid(path: string, root: string): Promise<CheckRecord | undefined> {
  try {
    return existsSync(path) ? await readCheck(path, root) : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

function waitingPath(store: string, scenario: string): string {
  return join(store, WAITING, `${digestOf(scenario)}.json`);
}

export function shardFolder(store: string): string {
  return join(store, "shards");
}

function lastCheckPath(store: string): string {
  return join(store, LAST_CHECK);
}

/** The runs that wait for `approve` follow their scenario to its new name. */
export async function renameInChecks(
  store: string,
  root: string,
  newNames: ReadonlyMap<string, string>,
): Promise<void> {
  const renamed = (name: string): string => newNames.get(name) ?? name;
  const moves = [
    [lastCheckPath(store), lastCheckPath(store)],
    ...[...newNames].map(([oldName, newName]) => [waitingPath(store, oldName), waitingPath(store, newName)] as const),
  ] as const;
  for (const [from, to] of moves) {
    const record = await readIfValid(from, root);
    if (!record?.suite.some((name) => newNames.has(name))) continue;
    if (new Set(record.suite.map(renamed)).size < record.suite.length) continue;
    const scenarios = record.scenarios.map((one) => ({ ...one, name: renamed(one.name) }));
    await writeWithinSizeLimit(to, renderCheckFile({ ...record, suite: record.suite.map(renamed), scenarios }, root));
    if (from !== to) rmSync(from);
  }
}
