import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { pruneCursors } from "../../../src/extras/monitor/cursors.js";
import { OpenTraces } from "../../../src/extras/monitor/open-traces.js";
import { cli } from "../../support/cli.js";
import { booking, chat } from "../../support/traces.js";
import { exportOf, jsonl, log, monitor, project, run, runs, spansOf } from "./support.js";

const STORY = new URL("../../../fixtures/story/", import.meta.url);
const newRuns = async (source = "app.jsonl") => (await monitor(source)).new_runs;
const stateText = () => fs.readFileSync(".agentdiff/monitor/base.json", "utf8");

test("a growing log is read once, and half a line waits for its end", async () => {
  const [torn, unended] = [log(1), log(1).trim()];
  project({ "app.jsonl": log(3) + torn.slice(0, 40) });
  expect(await monitor("app.jsonl")).toMatchObject({
    code: 0,
    new_runs: 3,
    stderr: expect.stringContaining("half a line"),
  });
  expect(await monitor("app.jsonl")).toMatchObject({ code: 0, new_runs: 0 });
  fs.appendFileSync("app.jsonl", torn.slice(40) + unended);
  expect(await newRuns()).toBe(2);
  fs.appendFileSync("app.jsonl", `\n${log(1)}`);
  expect(await monitor("app.jsonl")).toMatchObject({ code: 0, new_runs: 1, runs: 6, unreadable: 0 });
});

const ROTATIONS = {
  renamed: (from, to) => fs.renameSync(from, to),
  "copied and truncated": (from, to) => fs.copyFileSync(from, to),
  compressed: (from, to) => fs.writeFileSync(`${to}.gz`, gzipSync(fs.readFileSync(from))),
};

test.each(Object.keys(ROTATIONS).flatMap((way) => ["logs", "logs/app.jsonl"].map((source) => [way, source])))(
  "a log that is %s twice between two readings of %s loses and repeats nothing",
  async (way, source) => {
    project({ "logs/app.jsonl": log(3) });
    expect(await newRuns(source)).toBe(3);
    fs.appendFileSync("logs/app.jsonl", log(2));
    for (const [suffix, count] of [
      ["2", 10],
      ["1", 20],
    ]) {
      ROTATIONS[way]("logs/app.jsonl", `logs/app.jsonl.${suffix}`);
      fs.writeFileSync("logs/app.jsonl", log(count));
    }
    expect([await newRuns(source), await newRuns(source)]).toEqual([32, 0]);
  },
);

test("a log that is renamed in any other way is read to its end, and an empty new one is no error", async () => {
  project({ "app.jsonl": log(3), "app-other.jsonl": log(7) });
  await monitor("app.jsonl");
  fs.appendFileSync("app.jsonl", log(2));
  fs.renameSync("app.jsonl", "app.jsonl.old");
  fs.writeFileSync("app.jsonl", "");
  expect(await monitor("app.jsonl")).toMatchObject({ code: 0, runs: 5 });
  fs.rmSync("app.jsonl.old");
  expect(await monitor("app.jsonl")).toMatchObject({ code: 0, runs: 5 });
});

test("runs with no line feed between them are unreadable, and not half a line for ever", async () => {
  project({ "app.jsonl": log(3) });
  await monitor("app.jsonl");
  fs.appendFileSync("app.jsonl", log(20).replaceAll("\n", "\r"));
  expect(await monitor("app.jsonl")).toMatchObject({ code: 2, unreadable: 1 });
});

test("one unreadable file weighs by its size", async () => {
  project({ "in/good.jsonl": log(30), "in/cut.json": JSON.stringify(runs(100), null, 1).slice(0, -9) });
  expect(await monitor("in")).toMatchObject({ code: 2, new_runs: 30, unreadable: 1 });
});

test("rotation leaves no cursor behind", async () => {
  project({ "app.jsonl": log(1) });
  for (let i = 0; i < 4; i++) {
    expect(await newRuns()).toBe(1);
    fs.renameSync("app.jsonl", "app.jsonl.1");
    fs.writeFileSync("app.jsonl", log(1));
  }
  expect(JSON.parse(stateText()).files.cursors).toHaveLength(2);
});

test("a log that is truncated and grows past its old size is read from its start", async () => {
  project({ "app.jsonl": log(3) });
  await monitor("app.jsonl");
  fs.writeFileSync("app.jsonl", log(5));
  expect(await monitor("app.jsonl")).toMatchObject({ new_runs: 5, stderr: expect.stringContaining("truncated") });
});

test("equal files are separate runs, and a list that is written again gives only its new runs", async () => {
  const [one, list] = [run(), runs(3)];
  project({ "in/a.json": one, "in/b.json": one, "in/list.jsonl": JSON.stringify(list, null, 2) });
  expect(await newRuns("in")).toBe(5);
  fs.writeFileSync("in/c.json", JSON.stringify(one));
  fs.writeFileSync("in/a.json", JSON.stringify(run(), null, 2));
  fs.writeFileSync("in/list.jsonl", JSON.stringify([...list, run()], null, 2));
  expect([await newRuns("in in/b.json"), await newRuns("in")]).toEqual([3, 0]);
});

test("a folder's cursors are bounded, and the files that lose theirs stay read", async () => {
  const files = Array.from({ length: 2500 }, (_, i) => ({ path: `/in/${i}`, changed_at: i, folder: "/in" }));
  const pruned = { cursors: files, horizons: {} };
  pruneCursors(pruned, files);
  expect([pruned.cursors.length, pruned.horizons]).toEqual([2000, { "/in": 500 }]);

  project({ "in/a.json": run() });
  await monitor("in");
  const state = JSON.parse(stateText());
  Object.assign(state.files, { cursors: [], horizons: { [fs.realpathSync("in")]: Date.now() + 1000 } });
  fs.writeFileSync(".agentdiff/monitor/base.json", JSON.stringify(state));
  expect(await newRuns("in")).toBe(0);
});

test("every sample format gives the runs that convert gives, from a file and from stdin", async () => {
  project();
  for (const name of fs.readdirSync(STORY).filter((name) => /jsonl|otlp|console|^openai-chat|langfuse/.test(name))) {
    fs.copyFileSync(new URL(name, STORY), name);
    const expected = { name, new_runs: (await cli(["convert", name])).stdout.trim().split("\n").length, unreadable: 0 };
    expect({ ...(await monitor(`${name} --state a-${name}`)), name }).toMatchObject(expected);
    expect({ ...(await monitor(`- --state b-${name}`, { stdin: fs.readFileSync(name) })), name }).toMatchObject(
      expected,
    );
  }
});

test("a conversation a line is a run a line, and a message a line is one run", async () => {
  const messages = chat([booking()]);
  project({ "runs.jsonl": jsonl([{ messages }, messages]), "one.jsonl": jsonl(messages) });
  expect([await newRuns("runs.jsonl"), await newRuns("one.jsonl")]).toEqual([2, 1]);
  fs.appendFileSync("runs.jsonl", jsonl([messages[1]]));
  expect(await monitor("runs.jsonl")).toMatchObject({ code: 2, stderr: expect.stringContaining("part of a run") });
});

test("bad lines are told and counted, and too many are an error", async () => {
  project({ "app.jsonl": `_id": 4}\n${log(30)}{"level":"info"}\n` });
  const { stderr, ...result } = await monitor("app.jsonl");
  expect(result).toMatchObject({ code: 0, new_runs: 30, unreadable: 2 });
  expect(stderr).toMatch(/app.jsonl: line 1, column 1.*\n.*app.jsonl: line 32: it is not in a known/);
  expect(await monitor("-", { stdin: `${log(5)}oops\n` })).toMatchObject({ code: 2, status: "error", new_runs: 5 });
});

test.each([
  ["", "no usable run"],
  [jsonl([exportOf(spansOf("health")[2])]), "with no call in them: 1 trace"],
  ["nonsense\n", "unreadable"],
  [log(3, { success: null, total_latency_ms: null }, []), "nothing to watch"],
])("useless input is an error each time (%#)", async (content, reason) => {
  project({ "base.jsonl": log(5, {}, []), "app.jsonl": content });
  expect(await monitor("app.jsonl")).toMatchObject({ code: 2, summary: expect.stringContaining(reason) });
  expect((await monitor("app.jsonl")).code).toBe(2);
});

test("a log that has turned to nonsense is an error until runs come, or the user accepts it", async () => {
  project({ "app.jsonl": log(30) });
  const codes = async (...words) => {
    const found = [];
    for (const word of words) found.push((await monitor(word)).code);
    return found;
  };
  expect(await codes("app.jsonl")).toEqual([0]);
  fs.appendFileSync("app.jsonl", "nonsense\n");
  expect(await codes("app.jsonl", "app.jsonl", "app.jsonl")).toEqual([2, 2, 2]);
  expect((await monitor("app.jsonl")).summary).toContain("no run has come since");
  fs.appendFileSync("app.jsonl", log(1));
  expect(await codes("app.jsonl", "app.jsonl")).toEqual([0, 0]);
  fs.appendFileSync("app.jsonl", "nonsense\n");
  expect(await codes("app.jsonl", "app.jsonl --reset", "app.jsonl")).toEqual([2, 0, 0]);
});

test("a damaged file is an error until it is mended", async () => {
  project({ "in/a.json": run(), "in/b.json": '{\n"trace_id": ' });
  expect([(await monitor("in")).code, (await monitor("in")).code]).toEqual([2, 2]);
  fs.writeFileSync("in/b.json", JSON.stringify(run(), null, 2));
  expect(await monitor("in")).toMatchObject({ code: 0, runs: 2 });
});

test("a trace's spans are joined over exports and restarts, redacted, and counted once", async () => {
  const secret = "sk-ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0Lm";
  const [model, tool, root] = spansOf("t1", "search", JSON.stringify({ key: secret }));
  project({ "spans.json": jsonl([exportOf(model, ...spansOf("t0")), exportOf(tool), exportOf(tool)]) });
  expect(await monitor("spans.json")).toMatchObject({ new_runs: 1, open_traces: 1 });
  expect(stateText()).not.toContain(secret);
  fs.appendFileSync("spans.json", jsonl([exportOf(root), exportOf(...spansOf("t0"))]));
  const result = await monitor("spans.json");
  expect(result).toMatchObject({ new_runs: 1, open_traces: 0, stderr: expect.stringContaining("skipped 3 spans") });
  const series = new Map(JSON.parse(stateText()).drift.series);
  expect(["tokens:up", "tool_use:up:search"].map((key) => series.get(key).recent)).toEqual([
    [500, 500],
    [1, 1],
  ]);
});

test("so are exports in files of their own", async () => {
  project(
    Object.fromEntries(spansOf("t1").map((span, i) => [`in/${i}.json`, JSON.stringify(exportOf(span), null, 1)])),
  );
  expect(await monitor("in")).toMatchObject({ code: 0, new_runs: 1, open_traces: 0 });
});

test("open traces are bounded, and one with no root is closed in the end", () => {
  const traces = new OpenTraces({ open: [], closed: [] });
  for (let i = 0; i < 10_000; i++) {
    traces.add([{ traceId: `t${i}`, id: "a", parentId: "b", name: "", attributes: {}, events: [] }], 100, 0);
    traces.takeSurplus();
  }
  expect(traces.size).toBeLessThanOrEqual(2000);
  expect(traces.takeQuiet(60_000, true)).toEqual([]);
  traces.takeQuiet(600_000, false);
  expect([traces.size, traces.state(undefined).closed.length]).toEqual([0, 5000]);
});
