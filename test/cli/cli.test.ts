import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, inFolder } from "../support/cli.js";
import { booking, call, chat, codes, stored } from "../support/traces.js";

const BIN = resolve("dist/cli.js");
const files = {
  "a.json": stored(booking()),
  "short.json": stored(booking().slice(0, 4)),
  "more.json": stored(booking(20)),
  "pets.json": stored(booking().with(2, call("read_terms", { topic: "pets" }))),
  "far.json": stored([call("x"), booking()[3]]),
  "bad.json": stored([call("x")]),
};

describe("diff", () => {
  test.each([
    ["diff a.json a.json --exact", 0],
    ["a.json bad.json", 1],
    ["diff a.json bad.json --no-fail-on-regression", 0],
    ["diff a.json bad.json --fail-on-regression", 1],
    ["diff a.json far.json", 0],
    ["diff a.json far.json --max-divergence 0.3", 1],
    ["diff a.json more.json", 1],
    ["diff a.json pets.json", 0],
    ["diff a.json pets.json --exact", 1],
    ["diff a.json pets.json --fail-on new_tool,changed_argument", 1],
    ["diff a.json pets.json --fail-on changed_argument --fail-on new_tool", 1],
    ["diff a.json a.json --max-tool-repeats 0", 1],
    ["diff a.json a.json --max-loops 0 --max-recovery-ratio 1 --max-cost-delta 5 --adapter GENERIC", 0],
  ])("%s exits %i", async (line, code) => {
    inFolder(files);
    expect(await cli(line)).toMatchObject({ code, stderr: "" });
  });

  test.each([
    ["diff a.json", /needs two sides/],
    ["dif a.json a.json", /Did you mean diff/],
    ["diff a.json a.json --max-divergance 1", /Did you mean --max-divergence/],
    ["diff a.json a.json --max-divergence 30", /from 0 to 1/],
    ["diff a.json a.json --max-cost-delta ten", /number of 0 or more/],
    ["diff a.json a.json --fail-on changed_arguments", /Did you mean "changed_argument"/],
    ["diff a.json a.json --format jsno", /Did you mean "json"/],
    ["diff a.json a.json --adapter nope", /Choose from: auto, .*generic, .*openai_chat/],
    ["diff a.json a.json --config none.toml", /none.toml: there is no such file/],
    ["diff a.json a.json --baseline-config none.toml", /none.toml: there is no such file/],
    ["diff a.json a.json --scenario refund", /no scenario named "refund"/],
    ["diff a.json more.json --out ./more.json", /would overwrite/],
    ["diff - -", /Only one side/],
  ])("%s exits 2", async (line, message) => {
    inFolder(files);
    expect(await cli(line)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
  });

  test("reads a side from stdin, in another format", async () => {
    inFolder({ "a.json": chat([booking()]) });
    const canonical = (await cli("convert a.json")).stdout;
    expect((await cli("diff a.json - --exact --adapter openai-chat", { stdin: canonical })).code).toBe(0);
    expect((await cli("diff a.json - --adapter generic", { stdin: canonical })).code).toBe(2);
  });

  test("JSON is one value whatever else is asked for, and so is an error", async () => {
    inFolder(files);
    expect((await cli("diff a.json bad.json --json --explain --tree")).json().status).toBe("fail");
    expect((await cli("diff a.json none.json --format json")).json()).toMatchObject({ status: "error", passed: false });
  });

  test.each(["--out", "-o", "--output-file"])("%s writes the report in place of stdout", async (flag) => {
    inFolder(files);
    expect(await cli(`diff a.json bad.json --format markdown ${flag} new/report.md`)).toMatchObject({
      code: 1,
      stdout: "",
    });
    expect(readFileSync("new/report.md", "utf8")).toMatch(/^## agentdiff: FAIL/);
  });

  test("the next command keeps the gate's flags, and runs", async () => {
    inFolder(files);
    const next = (await cli("diff a.json more.json --format=terminal --exact")).stdout.trim().split("\n").at(-1).trim();
    expect(next).toBe("agentdiff diff a.json more.json --exact --explain --tree");
    expect((await cli(next.split(" ").slice(1))).stdout).toContain("likely cause");
  });
});

describe("config", () => {
  const run = async (toml, flags = "") => {
    inFolder({ ...files, "agentdiff.toml": toml, "sub/keep": "" });
    process.chdir("sub");
    return cli(`diff ../a.json ../short.json --json ${flags}`.trim());
  };

  test("the nearest file upward applies, and a flag beats it", async () => {
    const toml = "\ufeff[cli]\r\nmax_divergence = 0.05\r\n";
    expect((await run(toml)).json().rules[0]).toMatchObject({ code: "divergence", source: "agentdiff.toml" });
    expect((await run(toml, "--max-divergence 0.5")).json()).toMatchObject({
      passed: true,
      gate_provenance: expect.stringContaining("0.5 blocks (flag)"),
    });
  });

  test.each([
    ["[cli]\nmax_divergance = 0.1", "cli.max_divergence"],
    ["[invariant]\nmax_tool_repeats = 1", "invariants"],
    ["max_divergence = 0.1", "cli.max_divergence"],
    ['[compare]\ncritical_tools = ["book"]', "invariants.critical_tools"],
    ['[rules]\nchanged_arguments = "block"', "rules.changed_argument"],
    ["[scenario.x]\ndivergence_ceiling = 0.1", "scenario.x.tolerances.divergence_ceiling"],
  ])("an unknown key warns: %j", async (toml, meant) => {
    expect(await run(toml)).toMatchObject({ code: 0, stderr: expect.stringContaining(`Did you mean ${meant}?`) });
  });

  test.each([
    ["[cli\n", /line 1, column \d+: this is not valid TOML/],
    ['[cli]\nmax_loops = "two"', /cli.max_loops is "two". It must be a/],
    ["[cli]\nmax_cost_delta = nan", /cli.max_cost_delta is NaN/],
    ['[invariants]\ncritical_tools = "book"', /critical_tools is "book". It must be a list/],
    ['[rules]\nloops = "blok"', /Did you mean "block"/],
    ['[compare]\nignore_patterns = ["("]', /ignore_patterns\[0\] cannot be used/],
    ['[compare]\nignore = ["a..b"]', /ignore\[0\] cannot be used/],
  ])("a wrong value exits 2: %j", async (toml, message) => {
    const { code, stderr } = await run(toml);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr).toContain("agentdiff.toml");
  });

  test("scenarios: the only one, the named one, or a warning", async () => {
    const tight = "[scenario.tight.tolerances]\ndivergence_ceiling = 0.05\n";
    expect(codes((await run(tight)).json().violations)).toEqual(["divergence"]);
    expect((await run(`${tight}[scenario.loose]`, "--scenario tight")).code).toBe(1);
    expect(await run(`${tight}[scenario.loose]`)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("No scenario is chosen"),
    });
    expect((await run(tight, "--scenario tigth")).stderr).toContain('Did you mean "tight"?');
  });

  test("the example config is valid with every setting switched on", async () => {
    const example = readFileSync("agentdiff.toml.example", "utf8").replace(/^# (?=\[|\w+ = )/gm, "");
    inFolder({ ...files, "agentdiff.toml": example, "cases.csv": "name,input\nmug,Refund the mug.\n" });
    expect((await cli("convert a.json")).stderr).toBe("");
  });
});

test("convert prints one run a line, keeps long integers, and reads its own output", async () => {
  const one = JSON.stringify(chat([[call("get", '{"id": 9007199254740993}')]]));
  inFolder({ "two.jsonl": `${one}\n${one}\n` });
  const { stdout } = await cli("convert two.jsonl");
  expect(stdout.trim().split("\n")).toEqual([0, 1].map(() => expect.stringContaining('{"id":9007199254740993}')));
  expect((await cli("convert -", { stdin: stdout })).stdout).toBe(stdout);
});

describe("the built program", () => {
  test("prints what the README shows for diff", () => {
    const readme = readFileSync("README.md", "utf8");
    const [, args, shown] = /node dist\/cli\.js (diff .*)\n```\n+```text\n([^`]*)```/.exec(readme);
    const { status, stdout } = spawnSync(process.execPath, [BIN, ...args.split(" ")], { encoding: "utf8", env: {} });
    expect(status).toBe(1);
    expect(stdout.slice(0, shown.length)).toBe(shown);
  });

  test("gives its version", () => {
    expect(execFileSync(process.execPath, [BIN, "--version"], { encoding: "utf8" }).trim()).toBe(
      JSON.parse(readFileSync("package.json", "utf8")).version,
    );
  });

  test("keeps its exit code when the reader closes the pipe", async () => {
    inFolder({ ...files, "long.json": stored(Array.from({ length: 5000 }, (_, i) => call("f", { i }))) });
    const child = spawn(process.execPath, [BIN, "a.json", "long.json", "--json"]);
    child.stdout.once("data", () => child.stdout.destroy());
    const [[code], stderr] = await Promise.all([once(child, "exit"), child.stderr.toArray()]);
    expect([code, stderr]).toEqual([1, []]);
  });
});

test("--help leads with the everyday commands, and puts every other in a group", async () => {
  const [, , options, first, ...others] = (await cli("--help")).stdout.split("\n\n");
  expect([options.split("\n")[0], first.match(/^\S+|^ {2}\w+/gm).map((word) => word.trim())]).toEqual([
    "Options:",
    ["Everyday:", "init", "record", "check", "why", "diff", "approve"],
  ]);
  const headings = others.map((group) => group.split(":")[0]);
  expect(headings).toEqual(["Runs and traces", "Analysis", "Sharing", "Set-up and CI", "Exit codes"]);
});
