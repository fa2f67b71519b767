import { readdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadConfig } from "../../src/api.js";
import { SuiteProgress } from "../../src/check/running/progress.js";
import { scenarioNames } from "../../src/cli/completion/project-names.js";
import { committedProject } from "../../src/project/config/committed.js";
import { readConfig } from "../../src/project/config/load.js";
import { openProject } from "../../src/project/config/project.js";
import { uncheckedBaselines } from "../../src/project/config/strays.js";
import { Repository } from "../../src/project/git/repository.js";
import { withSnapshot } from "../../src/project/git/snapshot.js";
import { GIT_ENV, startRepository } from "../ci/support/git.js";
import { read } from "../support/capture.js";
import { cli, inFolder } from "../support/cli.js";
import { amountsIn, scenario, shop } from "../support/shop.js";
import { booking, codes, findings, stored } from "../support/traces.js";

const CONFIG = scenario("shop", 'cases = "cases.csv"');
const ROWS = "name,input,forbidden_tools,tags\nmug,Refund the mug.,delete,\nlamp,Refund the lamp.,delete,big\n";
const SUITE = "command: x\ncases:\n  - name: store\n    cases: cases.csv\n";
const envelope = (name) => ({
  kind: "agentdiff_baseline_envelope",
  scenario: name,
  runs: [stored(booking(), { trace_id: name })],
});
const baselines = (...names) =>
  Object.fromEntries(names.map((name) => [`baselines/${name}.envelope.json`, envelope(name)]));
const project = (files = {}) => inFolder({ "agentdiff.toml": CONFIG, "cases.csv": ROWS, ...files });
const listed = async (words = "") =>
  (await cli(`scenarios --json ${words}`.trim()))
    .json()
    .scenarios.map(({ name, file, line }) => `${name} ${file}:${line}`);
const open = () =>
  openProject(
    ".",
    readConfig("agentdiff.toml", () => {}),
  );

describe("rows", () => {
  test("are chosen by their data set, name, tag or suite", async () => {
    project({ "test_a.yml": SUITE });
    const [mug, lamp] = ["shop.mug cases.csv:2", "shop.lamp cases.csv:3"];
    expect(await listed("shop")).toEqual([mug, lamp]);
    expect([await listed("shop.mug"), await listed("shop --tag big")]).toEqual([[mug], [lamp]]);
    for (const word of ["store", "test_a"])
      expect(await listed(word)).toEqual(["store.mug cases.csv:2", "store.lamp cases.csv:3"]);
    expect(await scenarioNames(undefined)).toEqual(expect.arrayContaining(["shop", "shop.mug", "store", "store.lamp"]));
    expect((await cli("scenarios shop.mag")).stderr).toContain('Did you mean "shop.mug"?');
  });

  test("take keys from a table of their own, in the library too", () => {
    project({
      "agentdiff.toml": `${CONFIG}[scenario."shop.mug"]\nturns = ["{{input}}", "Yes."]\nexpected.regex = "a"`,
    });
    const { scenario: tables } = loadConfig("agentdiff.toml");
    expect(Object.keys(tables)).toEqual(["shop.mug", "shop.lamp"]);
    expect(tables["shop.mug"]).toEqual({
      command: ["node", "agent.mjs"],
      turns: ["Refund the mug.", "Yes."],
      env: {},
      expected: { forbidden_tools: ["delete"], regex: "a" },
    });
  });

  test.each([
    [`${CONFIG}[scenario."shop.mag"]\ntimeout = 1`, /no row for the table of shop.mag. Did you mean "shop.mug"/],
    [`${CONFIG}[scenario."shop.mug"]\nexpectd = {}`, /expectd is not a setting/],
    [`${CONFIG}[scenario.shop.mug]\ntimeout = 1`, /needs quotes, as in \[scenario."shop.ROW"\]/],
    [CONFIG.replace("cases.csv", "gone.csv"), /gone.csv: there is no such file. Correct the cases of shop/],
    ['[scenario.shop]\ncases = "cases.csv"', /The scenario shop has input, but cannot be run/],
  ])("are refused if the config is wrong: %#", async (config, message) => {
    project({ "agentdiff.toml": config });
    expect(await cli("scenarios")).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  });

  test("all go to the service, even one with no input", async () => {
    const service = '[service]\ncommand = "x"\nurl = "http://127.0.0.1:1/{{input}}"\n';
    project({
      "agentdiff.toml": `${service}[scenario.shop]\ncases = "cases.csv"`,
      "cases.csv": "name,input,env.MODE\nmug,Hi,\nlamp,,quiet",
    });
    expect(await listed("shop")).toHaveLength(2);
  });

  test("give diff their expectations", async () => {
    const [run] = booking();
    project({
      "cases.csv": `name,input,forbidden_tools\nmug,a,${run.name}\nlamp,b,\n`,
      ...baselines("shop.mug", "shop.lamp"),
    });
    const { scenarios } = (await cli("diff baselines baselines --scenario shop --json")).json();
    expect(Object.fromEntries(scenarios.map((one) => [one.name, codes(findings(one))]))).toEqual({
      "shop.mug": ["forbidden_tool"],
      "shop.lamp": [],
    });
  });

  test("that are gone leave strays, unless a suite in another folder has them", async () => {
    project({ "evals/test_a.yml": SUITE, ...baselines("shop.mug", "shop.lamb", "store.mug", "store.cup", "shop") });
    const { strays, others } = await uncheckedBaselines(await open());
    expect(others).toEqual(["store.mug"]);
    expect(strays.map(({ name }) => name)).toEqual(["shop", "shop.lamb", "store.cup"]);
    expect(strays[1].likely_name).toBe("shop.lamp");
  });
});

describe("rename", () => {
  test.each([
    ["cases.csv", '\ufeffinput;name\r\n"a mug\r\nmug";mug\r\nmug;lamp\r\n', "a;b", ['";mug', '";"a;b"']],
    ["cases.csv", 'name,input\n"mug",mug\n', "cup", ['"mug"', '"cup"']],
    ["cases.jsonl", '{"input": "mug", "name": "mug"}\n', 'a"b', ['"mug"}', '"a\\"b"}']],
  ])("edits only a row's name in %s: %#", async (file, content, name, [before, after]) => {
    const config = `${CONFIG.replace("cases.csv", file)}[scenario."shop.mug"]\n`;
    project({ "agentdiff.toml": config, [file]: content, ...baselines("shop.mug") });
    expect((await cli(["rename", "shop.mug", `shop.${name}`])).stderr).not.toContain("warning");
    expect(read(file)).toBe(content.replace(before, after));
    expect((await cli("scenarios --json")).json().scenarios[0]).toMatchObject({
      name: `shop.${name}`,
      has_baseline: true,
    });
  });

  test.each(["shop", "store"])("moves every row of a data set whose table is called %s", async (name) => {
    const config = (dataSet) => `${CONFIG}[scenario."shop.mug"]\n`.replaceAll("shop", dataSet);
    project({ "agentdiff.toml": config(name), ...baselines("shop.mug", "shop.lamp") });
    expect(await cli("rename shop store")).toMatchObject({ code: 0, stderr: expect.not.stringContaining("warning") });
    expect(read("agentdiff.toml")).toBe(config("store"));
    expect(readdirSync("baselines")).toEqual(["store.lamp.envelope.json", "store.mug.envelope.json"]);
  });
});

describe("a change to a data set", () => {
  async function changes(file, content) {
    project({ ...baselines("shop.mug", "shop.lamp") });
    startRepository();
    writeFileSync(file, content);
    const report = (await cli("check --offline --base-ref HEAD --json", { env: GIT_ENV })).json();
    return report.gate_changes.map(({ subject, change, loosens }) => `${subject} ${change}${loosens ? "!" : ""}`);
  }

  test.each([
    ["cases.csv", ROWS.replace(/lamp.*\n/, ""), ["shop.lamp removed!"]],
    ["cases.csv", ROWS.replace("delete", ""), ['scenario["shop.mug"].expected.forbidden_tools removed!']],
    ["cases.csv", ROWS.replace("forbidden", "#"), ["scenario.shop.expected.forbidden_tools removed!"]],
    ["cases.csv", ROWS.replace("delete", "delete;pay"), ['scenario["shop.mug"].expected.forbidden_tools changed']],
    ["cases.csv", ROWS.replace(/(mug.*\n)(lamp.*\n)/, "\n$2$1").replaceAll(",", ";"), []],
    ["agentdiff.toml", `${CONFIG}timeout = 5`, ["scenario.shop.timeout added"]],
  ])("is a change to the gate: %#", async (file, content, expected) => {
    expect(await changes(file, content)).toEqual(expected);
  });

  test("is never read from outside the commit", async () => {
    const folder = project();
    writeFileSync("agentdiff.toml", CONFIG.replace('"cases.csv"', JSON.stringify(`${folder}/cases.csv`)));
    const head = startRepository();
    const reading = withSnapshot(Repository.open(".", GIT_ENV, "test"), head, (snapshot) =>
      committedProject(snapshot, "agentdiff.toml", []),
    );
    await expect(reading).rejects.toThrow(/which is not in the commit/);
  });
});

test("rows are recorded, checked and approved by their data set's name", async () => {
  const config = `[invariants]\ncritical_tools = ["refund"]\n${CONFIG}`;
  const { ok, run, prompt } = await shop(config, { files: { "cases.csv": ROWS } });
  await ok("record shop --runs 1");
  prompt("Be generous.");
  expect((await run("check")).code).toBe(1);
  // The data file is configuration, so this edit leaves the checked runs those of today's agent.
  writeFileSync("cases.csv", ROWS.replace("big", "small"));
  await ok("approve shop");
  expect([amountsIn("shop.mug"), amountsIn("shop.lamp")]).toEqual([[2000], [2000]]);
});

describe("progress", () => {
  function told(scenarios, millisecondsEach) {
    const [lines, clock] = [[], { now: 0 }];
    const progress = new SuiteProgress(
      (line) => lines.push(line),
      () => clock.now,
    );
    progress.expect(scenarios);
    progress.begin("done", scenarios);
    for (let i = 0; i < scenarios; i++) {
      clock.now += millisecondsEach;
      progress.routine("ran");
      progress.setback("missed");
      if (progress.isNew(`s${i}`, "No key.")) lines.push("error");
      progress.advance();
    }
    progress.end();
    return lines;
  }

  test("of a small suite is a line for each thing", () => {
    expect(told(2, 60_000)).toEqual(["ran", "missed", "error", "ran", "missed", "error"]);
  });

  test("of a large one is a count, which is told more often if the work is slow", () => {
    const lines = told(1000, 1);
    expect(lines).toHaveLength(24);
    expect(lines.slice(-3)).toEqual([
      "900 of 1,000 done",
      "1,000 of 1,000 done",
      "The same in 999 more scenarios (s1, s2, s3 and 996 more): No key.",
    ]);
    expect(told(1000, 1000)).toContain("414 of 1,000 done");
  });
});
