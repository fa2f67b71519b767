import { existsSync } from "node:fs";
import { join } from "node:path";
import { objectOf } from "../adapters/fields.js";
import { loadDocument } from "../adapters/load.js";
import type { Cassette } from "../model/cassette.js";
import { checkRecordSchema, type StoredCheck, type StoredExamination } from "../model/check-record.js";
import { UserError, within } from "../model/errors.js";
import { checkVersion, readTrace } from "../model/read-trace.js";
import type { SuiteReport } from "../model/report.js";
import { CHECK_KIND } from "../model/stored-run.js";
import type { AgentTrace } from "../model/trace.js";
import { validate } from "../model/validate.js";
import { CHECK_VERSION } from "../model/versions.js";
import { renderJson } from "../reporters/json.js";
import { writeReadable } from "./baselines.js";
import { parseCassette, storedCassette } from "./cassette/format.js";
import { openStore } from "./recordings.js";

export interface Examination extends Omit<StoredExamination, "runs" | "cassette"> {
  runs: AgentTrace[];
  cassette?: Cassette;
}

export interface CheckRecord extends Omit<StoredCheck, "kind" | "schema_version" | "scenarios"> {
  scenarios: Examination[];
}

/** Folders in it are relative to the project's root, so that it can be opened in another checkout. */
export function checkPieces(record: CheckRecord, root: string, verdict?: SuiteReport): string[] {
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
  const { data } = await loadDocument(path);
  return within(path, () => {
    if (objectOf(data).kind !== CHECK_KIND)
      throw new UserError('it is not a file that "agentdiff check --shard" wrote.');
    checkVersion(objectOf(data).schema_version, CHECK_VERSION, "check");
    const { kind, schema_version, ...stored } = validate(checkRecordSchema, data);
    const scenarios = stored.scenarios.map(({ runs, cassette, ...rest }, i) =>
      within(`scenarios[${i}]`, () => ({
        ...rest,
        runs: runs.map((run) => readTrace(run, () => {})),
        cassette: cassette === undefined ? undefined : parseCassette(cassette, join(root, "-")),
      })),
    );
    return { ...stored, scenarios };
  });
}

export async function saveLastCheck(store: string, record: CheckRecord, root: string): Promise<void> {
  await openStore(store);
  await writeReadable(lastCheckPath(store), checkPieces(record, root));
}

export function readLastCheck(store: string, root: string): Promise<CheckRecord> {
  if (existsSync(lastCheckPath(store))) return readCheck(lastCheckPath(store), root);
  throw new UserError(`${store} holds no check, so there is nothing to approve. Run "agentdiff check" first.`);
}

export function shardFolder(store: string): string {
  return join(store, "shards");
}

function lastCheckPath(store: string): string {
  return join(store, "last-check.json");
}
