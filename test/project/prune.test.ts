import { existsSync, mkdirSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { pruneReportSchema } from "../../src/core/schemas/prune-report.js";
import { cachedRating } from "../../src/project/store/ratings.js";
import { summaryOf } from "../../src/project/store/recordings.js";
import { newRunId, newRunPath } from "../../src/project/store/runs.js";
import { cli, inFolder } from "../support/cli.js";
import { shop } from "../support/shop.js";
import { booking, trace } from "../support/traces.js";

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);

function put(path, content, days) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  utimesSync(path, daysAgo(days), daysAgo(days));
  return path;
}

function putRun(name, days, remarks = {}, id = newRunId()) {
  const summary = { ...summaryOf(trace(booking(), { trace_id: id, agent_name: name }), undefined, null), ...remarks };
  const path = newRunPath(".agentdiff", id, daysAgo(days));
  return put(path, { kind: "agentdiff_run", schema_version: "1.0.0", summary }, days);
}

const prune = async (flags = "") => pruneReportSchema.parse((await cli(`prune --json ${flags}`.trim())).json());
const gone = (paths) => paths.filter((path) => !existsSync(path));

test("by default a run goes once it is a month old, unless it is among its scenario's newest 20", async () => {
  inFolder();
  const old = Array.from({ length: 23 }, (_, i) => putRun("a", 31 + i));
  const others = [putRun("b", 400), ...Array.from({ length: 25 }, (_, i) => putRun("c", 2 + i))];
  const bytes = old.slice(20).reduce((sum, path) => sum + statSync(path).size, 0);

  expect((await cli("prune --dry-run")).stdout).toMatch(
    /^Would free [\d.]+ kB in .agentdiff: 3 runs.\nIt keeps 46 runs/,
  );
  expect(gone(old)).toEqual([]);
  expect(await prune()).toMatchObject({ dry_run: false, freed_bytes: bytes, runs_left: 46 });
  expect(gone([...old, ...others])).toEqual(old.slice(20));
  expect((await cli("prune")).stdout).toContain("nothing to prune");
});

test("the runs of an outage do not push out those that commands read", async () => {
  inFolder();
  const [outage, sound] = [putRun("a", 40, { outage: true }), putRun("a", 50)];
  await prune("--keep 1");
  expect(gone([outage, sound])).toEqual([outage]);
});

test("a young run goes only when its age is asked for, and so does one that was copied in today", async () => {
  inFolder();
  const runs = [putRun("a", 0.5), putRun("a", 90)];
  utimesSync(runs[1], daysAgo(0.1), daysAgo(0.1));
  await prune("--keep 0");
  expect(gone(runs)).toEqual([]);
  await prune("--keep 0 --older-than 0");
  expect(gone(runs)).toEqual(runs);
});

test("what an unfinished command will go on from stays, and what has expired goes", async () => {
  inFolder({ ".agentdiff/.gitignore": "*\n" });
  const [awaited, control, expired] = [newRunId(), newRunId(), newRunId()];
  const stay = [
    putRun("a", 2, {}, awaited),
    put(".agentdiff/unfinished/new.json", { runs: [awaited, control] }, 0.9),
    put(`.agentdiff/unfinished/control-${control}.json`, {}, 1.5),
  ];
  const go = [putRun("a", 2, {}, expired), put(".agentdiff/unfinished/old.json", { runs: [expired] }, 1.1)];
  await prune();
  expect(gone([...stay, ...go])).toEqual([go[1]]);
  await prune("--keep 0 --older-than 0");
  expect(gone([...stay, ...go])).toEqual(go);
});

test("old shards, unused answers and half-written files go, and nothing that is not ours to delete", async () => {
  inFolder();
  const rating = { kind: "agentdiff_rating", score: 4, reason: "Fine." };
  const go = [
    put(".agentdiff/shards/1-of-2.json", { kind: "agentdiff_check" }, 40),
    put(".agentdiff/judge/unused.json", rating, 40),
    dirname(put(".agentdiff/runs/.agentdiff-0123abcd.tmp/half", "{", 2)),
  ];
  utimesSync(go[2], daysAgo(2), daysAgo(2));
  const stay = [
    put(".agentdiff/judge/used.json", rating, 40),
    put(".agentdiff/runs/.agentdiff-abcd0123.tmp/half", "{", 0),
    put(".agentdiff/last-check.json", { kind: "agentdiff_check" }, 99),
    put(".agentdiff/unfinished/a.json", { kind: "agentdiff_baseline_envelope" }, 99),
    put(newRunPath(".agentdiff", newRunId(), daysAgo(99)), "damaged", 99),
    ...["runs", "shards", "judge", "unfinished", "prompts", "registry", "monitor"].map((folder) =>
      put(`.agentdiff/${folder}/mine.json`, {}, 99),
    ),
    put("elsewhere/1.json", { kind: "agentdiff_check" }, 99),
  ];
  symlinkSync("../../elsewhere", ".agentdiff/shards/link.json");
  await cachedRating(".agentdiff", "used", () => expect.unreachable());
  expect((await prune("--keep 0")).files.map(({ type }) => type)).toEqual(["judge_answer", "shard", "leftover"]);
  expect(gone([...stay, ...go])).toEqual(go);
});

test("with every run pruned, approve and check still work", async () => {
  const { ok, run, prompt } = await shop();
  await ok("record --runs 2");
  prompt("Be generous.");
  await run("check --max-trials 2");
  expect(await prune("--keep 0 --older-than 0")).toMatchObject({ runs_left: 0 });
  await ok("approve");
  await ok("check --offline");
});

test("a project with no store has nothing to prune, and gets none", async () => {
  inFolder();
  expect(await prune()).toMatchObject({ files: [], freed_bytes: 0 });
  expect(existsSync(".agentdiff")).toBe(false);
});
