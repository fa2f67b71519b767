import { existsSync, readFileSync } from "node:fs";
import { XMLParser, XMLValidator } from "fast-xml-parser";
import { describe, expect, test } from "vitest";
import { loadRuns } from "../../src/index.js";
import { cli, inFolder } from "../support/cli.js";
import { booking, call, chat, codes, stored } from "../support/traces.js";

const run = (trace_id, calls = booking()) => stored(calls, { trace_id });
const envelope = (runs, extra = {}) => ({
  schema_version: "2.0.0",
  kind: "agentdiff_baseline_envelope",
  runs,
  ...extra,
});
const five = (calls) => [..."abcde"].map((id) => run(id, calls));
const idsIn = async (path) => (await loadRuns(path)).map((one) => one.trace_id).join("");
const read = (path) => JSON.parse(readFileSync(path, "utf8"));

describe("envelopes", () => {
  test("one that the Python AgentDiff wrote opens, and ours has the same bands", async () => {
    const theirs = read("test/data/python-agentdiff/envelope.json");
    inFolder({ "theirs.json": theirs });
    expect((await cli("record --from theirs.json --out ours.json")).code).toBe(0);
    expect(await loadRuns("ours.json")).toEqual(await loadRuns("theirs.json"));
    const { total_tokens, ...bands } = read("ours.json").envelope;
    expect(theirs.envelope).toMatchObject(bands);
    expect(total_tokens.mean).toBe(35);
  });

  test("record joins files of any format, and advises", async () => {
    inFolder({
      "a.json": run("a"),
      "b.jsonl": `${JSON.stringify(run("b"))}\n${JSON.stringify(run("c"))}`,
      "d.json": chat([[call("get", '{"id":9007199254740993}')]]),
    });
    const { code, stderr } = await cli("record stay --from a.json b.jsonl d.json");
    expect([code, stderr]).toEqual([0, expect.stringContaining("Record 5 or more")]);
    expect(read("baselines/stay.envelope.json")).toMatchObject({
      schema_version: "2.0.0",
      scenario: "stay",
      mode: "statistical",
      runs: { length: 4 },
    });
    expect(readFileSync("baselines/stay.envelope.json", "utf8")).toContain('{"id":9007199254740993}');
    await cli("record --from a.json b.jsonl --runs 2 --out two.json");
    expect(await idsIn("two.json")).toBe("bc");
  });

  test.each([["bad.json"], ["empty.json"]])("a failed record leaves the old baseline whole: %s", async (file) => {
    inFolder({ "base.json": envelope(five()), "bad.json": "{", "empty.json": stored([]) });
    expect((await cli(`record --from ${file} --out base.json`)).code).toBe(2);
    expect(await idsIn("base.json")).toBe("abcde");
  });

  test.each([
    [envelope([]), /runs is empty/],
    [envelope([run("a"), { ...run("b"), steps: 3 }]), /runs\[1\]: steps is 3/],
    [envelope(five(), { schema_version: "3.0.0" }), /upgrade/],
    [envelope(five(), { mode: "loose" }), /mode is "loose"/],
  ])("a bad one exits 2, case %#", async (content, message) => {
    inFolder({ "base.json": content, "new.json": run("n") });
    expect(await cli("diff base.json new.json")).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });

  test("its scenario chooses the settings, and its mode can be strict", async () => {
    const toml = "[scenario.other]\n[scenario.stay.hard_invariants]\nmax_tool_repeats = 0";
    inFolder({
      "base.json": envelope(five(), { scenario: "stay" }),
      "strict.json": envelope(five(), { mode: "strict", scenario: "other" }),
      "new.json": run("n", booking().toSpliced(2, 1)),
      "agentdiff.toml": toml,
    });
    expect(codes((await cli("diff base.json new.json --json")).json().violations)).toContain("tool_repeats");
    expect((await cli("diff strict.json new.json")).code).toBe(0);
  });

  test.each([
    "2020-01-31T10:00:00.123456+00:00",
    "2020-01-31 10:00:00",
    "2020-01-31",
    "2020/01/31",
    "2020-01-31T10:00+0530",
  ])("recorded at %s, it is stale", async (recorded_at) => {
    inFolder({ "base.json": envelope(five(), { recorded_at }), "new.json": run("n") });
    expect((await cli("diff base.json new.json --json")).json()).toMatchObject({
      passed: true,
      warnings: [{ code: "stale_baseline" }],
    });
    expect((await cli("diff base.json new.json --json --stale-days 100000")).json().warnings).toEqual([]);
  });

  test("an ambiguous date is named", async () => {
    inFolder({ "base.json": envelope(five(), { recorded_at: "01/02/2020" }), "new.json": run("n") });
    expect((await cli("diff base.json new.json")).stderr).toContain('recorded_at is "01/02/2020"');
  });

  test("show prints what was learned, and how the baseline fares against itself", async () => {
    const runs = [...five().slice(1), run("odd", [...booking(), call("chat")])].map((one, i) => ({
      ...one,
      success: true,
      total_tokens: { total_tokens: 1000 + 10 * i },
    }));
    const snapshot = `${process.cwd()}/test/reporters/snapshots/show.txt`;
    inFolder({ "stay.envelope.json": envelope(runs) });
    expect((await cli("show stay.envelope.json --json")).json().self_check).toEqual({
      runs: 5,
      blocked: 1,
      inconclusive: 0,
      codes: ["new_tool"],
    });
    await expect((await cli("show stay.envelope.json")).stdout).toMatchFileSnapshot(snapshot);
  });
});

describe("rotation", () => {
  const [first, second, ...rest] = booking();
  const files = {
    "base.json": envelope(five()),
    "noisy.json": envelope([...five().slice(0, 4), run("e", booking(3))]),
    "same.json": run("n"),
    "drift.json": run("n", [second, first, ...rest]),
    "bad.json": run("n", booking(20)),
    "other.json": run("o", booking().with(2, call("read_terms", { topic: "pets" }))),
    "more.json": run("n", [...booking(), call("send_sms")]),
    "tooly.json": envelope([...five().slice(0, 4), run("e", [...booking(), call("send_note")])]),
  };

  test.each([
    ["diff base.json same.json", "base.json", "abcde"],
    ["diff base.json same.json --update-baseline", "base.json", "bcden"],
    ["diff ignored.json same.json -b base.json --update-baseline", "base.json", "bcden"],
    ["diff same.json --baseline base.json --baseline-rotation auto", "base.json", "bcden"],
    ["diff base.json bad.json --update-baseline --no-fail-on-regression", "base.json", "abcde"],
    ["diff base.json drift.json --baseline-rotation staged --update-baseline", "base.json", "abcde"],
    ["diff base.json drift.json --baseline-rotation staged --max-drift 0.2", "base.json", "bcden"],
    ["diff tooly.json more.json --baseline-rotation auto", "tooly.json", "abcde"],
    ["diff tooly.json more.json --update-baseline", "tooly.json", "bcden"],
    ["diff same.json other.json --baseline-rotation auto", "same.json", "n"],
    ["diff same.json other.json --update-baseline", "same.json", "o"],
    ["diff same.json drift.json --update-baseline", "same.json", "n"],
    ["diff new/base.json same.json --update-baseline", "new/base.json", "n"],
  ])("%s", async (line, path, ids) => {
    inFolder(files);
    expect((await cli(line)).code).toBe(0);
    expect(await idsIn(path)).toBe(ids);
  });

  test("a new baseline grows to sample_runs, then rolls", async () => {
    inFolder({
      ...Object.fromEntries([..."abcd"].map((id) => [`${id}.json`, run(id)])),
      "agentdiff.toml": '[cli]\nbaseline = "base.json"\n[scenario.stay]\nsample_runs = 3',
    });
    for (const id of "abcd") expect((await cli(`diff ${id}.json --update-baseline --json`)).json().passed).toBe(true);
    expect([await idsIn("base.json"), read("base.json").scenario]).toEqual(["bcd", "stay"]);
  });

  test("the only scenario's settings judge another's baseline with a warning, and never cut it down", async () => {
    inFolder({
      ...files,
      "base.json": envelope(five(), { scenario: "stay" }),
      "agentdiff.toml": '[scenario.other]\nmode = "strict"',
    });
    expect((await cli("diff base.json same.json --update-baseline")).stderr).toContain("settings of other");
    expect(await idsIn("base.json")).toBe("bcden");
  });

  test("creating a baseline still writes the report that was asked for", async () => {
    inFolder(files);
    await cli("diff none.json same.json --update-baseline --format junit --out report.xml");
    expect(readFileSync("report.xml", "utf8")).toContain('tests="1" failures="0"');
  });

  test("a missing baseline is an error unless it is to be created", async () => {
    inFolder(files);
    expect((await cli("diff none.json same.json --baseline-rotation auto")).code).toBe(2);
    expect((await cli("diff base.json same.json --baseline-rotation often")).code).toBe(2);
    expect(existsSync("none.json")).toBe(false);
  });

  test("--fail-on inconclusive exits 1, and holds the baseline", async () => {
    inFolder(files);
    expect((await cli("diff tooly.json more.json --fail-on inconclusive --update-baseline")).code).toBe(1);
    expect(await idsIn("tooly.json")).toBe("abcde");
  });
});

describe("folders", () => {
  const files = {
    "old/stay.envelope.json": envelope(five()),
    "old/long.json": five(),
    "old/cut.json": envelope(five()),
    "old/gone.json": envelope(five()),
    "old/README.md": "notes",
    "new/stay.JSON": run("n"),
    "new/long.jsonl": run("n", booking(20)),
    "new/cut.json": '{"steps": [',
    "new/fresh.json": run("n"),
  };

  test("each scenario gets its own verdict, the worst first, and a broken one exits 2", async () => {
    inFolder(files);
    const result = await cli("diff old new --json");
    expect([result.code, result.stderr]).toEqual([2, ""]);
    expect(result.json().scenarios.map((one) => `${one.name} ${one.status}`)).toEqual([
      "cut error",
      "gone error",
      "long fail",
      "stay pass",
    ]);
    expect(codes(result.json().warnings)).toEqual(["no_baseline"]);
    expect((await cli("diff old new --no-fail-on-regression")).code).toBe(2);
    expect((await cli("diff old new --scenario long")).code).toBe(1);
  });

  test.each([
    ["terminal", "txt"],
    ["pr", "md"],
    ["junit", "xml"],
  ])("the %s report", async (format, extension) => {
    const snapshot = `${process.cwd()}/test/reporters/snapshots/suite.${format}.${extension}`;
    inFolder(files);
    await expect(
      (await cli(`diff old new --format ${format}`)).stdout.replaceAll(/(old|new)\\+/g, "$1/"),
    ).toMatchFileSnapshot(snapshot);
  });

  test("JUnit is well-formed whatever the trace holds", async () => {
    inFolder({
      "old/a&b.json": five(),
      "new/a&b.json": run("n", [call('<x>"]]>\u0000\ud800\uffff&amp;', { k: "</failure>" })]),
    });
    const { stdout } = await cli("diff old new --format junit");
    expect(XMLValidator.validate(stdout)).toBe(true);
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}\uffff]/u);
    const { testsuite } = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: "" }).parse(stdout).testsuites;
    expect(testsuite).toMatchObject({ tests: "1", failures: "1", errors: "0", testcase: { name: "a&b" } });
  });

  test.each([
    [{ "old/.keep": "", "new/.keep": "" }, /nothing to compare/],
    [{ "old/.keep": "", "new/x.json": run("n") }, /nothing to compare/],
    [{ "old/x.json": five(), new: run("n") }, /two folders or two files/],
    [{ "old/x.json": five() }, /new: there is no such folder/],
    [{ "old/x.json": five(), "old/x.envelope.json": five(), "new/x.json": run("n") }, /are one\s+scenario/],
  ])("what cannot be paired exits 2, case %#", async (content, message) => {
    inFolder(content);
    const { code, stdout, stderr } = await cli("diff old new");
    expect([code, stdout + stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test.each(["old/stay.envelope.json", "new/report.json"])("the report may not be written to %s", async (path) => {
    inFolder(files);
    expect(await cli(`diff old new --out ${path}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("suite's folder"),
    });
    expect(await idsIn("old/stay.envelope.json")).toBe("abcde");
  });

  test("--update-baseline creates and advances a folder of baselines", async () => {
    inFolder({ "new/x.json": run("n"), "new/y.json": run("m") });
    for (let round = 0; round < 2; round++) expect((await cli("diff old new --update-baseline")).code).toBe(0);
    expect([await idsIn("old/x.envelope.json"), await idsIn("old/y.envelope.json")]).toEqual(["nn", "mm"]);
  });
});
