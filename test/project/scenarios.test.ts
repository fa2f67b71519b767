import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { scenarioListSchema } from "../../src/core/schemas/scenario-list.js";
import { tableLines } from "../../src/project/config/lines.js";
import { agentdiff } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { shop } from "../support/shop.js";

const CONFIG = `[scenario.refund]
command = "touch ran --token hunter2"
setup = "touch ran"
input = "hunter2"
env = { PASSWORD = "hunter2" }
tags = ["billing", "fast"]

[scenario.settings_only]
sample_runs = 3

[scenario.greet]
sample_runs = 3
`;
const SUITE = `suite: support
command: touch ran
tags: [chat]
cases:
  - name: greet
    tags: [chat, fast]

  # The name need not come first.
  - input: Bye.
    name: 1.50
`;
const PROJECT = { "agentdiff.toml": CONFIG, "tests/test_support.yml": SUITE, "baselines/refund.envelope.json": "{}" };

const listed = async (line = "") => (await agentdiff(`scenarios --json ${line}`.trim())).json().scenarios;
const places = async (line) => (await listed(line)).map(({ name, file, line }) => `${name} ${file}:${line}`);

test("lists each scenario with its tags, place and baseline", async () => {
  inFolder(PROJECT);
  const list = (await agentdiff("scenarios --format json")).json();
  expect(scenarioListSchema.parse(list)).toEqual(list);
  const inSuite = { suite: "support", file: "tests/test_support.yml", has_baseline: false };
  expect(list.scenarios).toEqual([
    {
      name: "refund",
      tags: ["billing", "fast"],
      suite: null,
      file: "agentdiff.toml",
      line: 1,
      baseline: "baselines/refund.envelope.json",
      has_baseline: true,
    },
    { ...inSuite, name: "greet", tags: ["chat", "fast"], line: 5, baseline: "baselines/greet.envelope.json" },
    { ...inSuite, name: "1.50", tags: ["chat"], line: 9, baseline: "baselines/1.50.envelope.json" },
  ]);
});

test("prints a table, without the columns that are empty", async () => {
  inFolder({ ...PROJECT, "other/agentdiff.toml": '[scenario."a\\u001b[31m"]\ncommand = "x"' });
  expect((await agentdiff("scenarios")).stdout).toMatchInlineSnapshot(`
    "  scenario  suite    tags           defined in                baseline
      refund             billing, fast  agentdiff.toml:1          baselines/refund.envelope.json
      greet     support  chat, fast     tests/test_support.yml:5  none
      1.50      support  chat           tests/test_support.yml:9  none

    3 scenarios, 2 with no baseline. Make one with "agentdiff record SCENARIO".
    "
  `);
  expect((await agentdiff("scenarios --config other/agentdiff.toml")).stdout).toMatchInlineSnapshot(`
    "  scenario     defined in              baseline
      a\\u001b[31m  other/agentdiff.toml:1  none

    1 scenario, 1 with no baseline. Make one with "agentdiff record SCENARIO".
    "
  `);
});

test("runs nothing, loads no plug-in, and prints no command, input or variable", async () => {
  const plugin = 'process.getBuiltinModule("node:fs").writeFileSync("ran", "");';
  inFolder({ ...PROJECT, "agentdiff.toml": `${CONFIG}[adapter]\nplugins = ["./plugin.mjs"]`, "plugin.mjs": plugin });
  for (const line of ["scenarios", "scenarios --json"]) {
    const { code, stdout, stderr } = await agentdiff(line);
    expect(code).toBe(0);
    expect(stdout + stderr).not.toMatch(/hunter2|touch|PASSWORD/);
  }
  expect(existsSync("ran")).toBe(false);
});

test.each(["", "--tag fast", "support", "refund"])("chooses what check chooses, given %j", async (words) => {
  inFolder({ "agentdiff.toml": CONFIG, "tests/test_support.yml": SUITE });
  const checked = (await agentdiff(`check --json ${words}`.trim())).json().scenarios;
  const names = (scenarios) => scenarios.map(({ name }) => name).sort();
  expect(names(await listed(words))).toEqual(names(checked));
});

test("places cases that share a name, from a folder below the config", async () => {
  inFolder({ "agentdiff.toml": "", "test_a.yml": "command: x\ncases: [{name: greet}]", "tests/test_b.yml": SUITE });
  process.chdir("tests");
  expect(await places()).toEqual([
    "test_a.greet ../test_a.yml:2",
    "support.greet ../tests/test_b.yml:5",
    "1.50 ../tests/test_b.yml:9",
  ]);
});

test("a recorded command is defined by its cassette", async () => {
  const { ok } = await shop("[scenario.default]\nsample_runs = 1");
  await ok("record -- node agent.mjs");
  expect(await places()).toEqual(["default baselines/default.cassette.json:null"]);
});

test.each([
  ["", "There is no scenario to run."],
  ["[scenario.a", "this is not valid TOML"],
  ['[scenario.a]\ninput = "x"', "cannot be run"],
])("exits 2 where check would, for %j", async (config, problem) => {
  inFolder({ "agentdiff.toml": config });
  const { code, json } = await agentdiff("scenarios --json");
  expect([code, json().summary]).toEqual([2, expect.stringContaining(problem)]);
});

test.each([
  ["quoted names", `\n[ scenario . "a b.c" ] # why\n[scenario.'-x']`, { "a b.c": 2, "-x": 3 }],
  ["a table before its sub-table", "[scenario.a]\r\n[scenario.a.env]\r\n[scenario.b.env]", { a: 1, b: 3 }],
  ["keys under [scenario]", '[scenario]\na = { command = "x" }\n\nb.command = "x"', { a: 2, b: 4 }],
  ["dotted keys at the top", '# [scenario.b]\nscenario.a.command = "x"', { a: 2 }],
  [
    "headers inside values",
    `[scenario.a]\ninput = """\n[scenario.b]\n"""\nx = [\n[1]\n]\n[scenario.b]`,
    { a: 1, b: 8 },
  ],
  ["both spellings", "[scenarios.a]\n[scenarios.b]\n[scenario.a]", { a: 3, b: 2 }],
  ["an inline table over several lines", '\nscenario = {\n  a = { command = "x" },\n}', { a: 2 }],
  ["lists of tables", '[[redaction.rules]]\nscenario = "x"\n[[scenario.a.expected.tool_calls]]\ntool = "t"', { a: 3 }],
])("finds the lines of %s", (_, text, lines) => {
  expect(Object.fromEntries(tableLines(text))).toEqual(lines);
});

test("lists a scenario whose input is too long for the search for its line", async () => {
  inFolder({ "agentdiff.toml": `[scenario.a]\ncommand = "x"\ninput = "${"x".repeat(1e6)}"` });
  expect((await agentdiff("scenarios --json")).json().scenarios).toMatchObject([
    { name: "a", file: expect.any(String) },
  ]);
});
