import { execSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { XMLParser } from "fast-xml-parser";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { agentdiff, BUILT_CLI, KEY } from "../support/capture.js";
import { cli, inFolder } from "../support/cli.js";
import { scenario, shop } from "../support/shop.js";
import { booking, stored } from "../support/traces.js";
import { commitAll, GIT_ENV, git, startRepository } from "./support/git.js";

const brief = ({ gate_changes }) =>
  gate_changes.map(({ kind, subject, change, loosens }) => `${kind} ${subject} ${change}${loosens ? "!" : ""}`);
const envelope = (...nights) => ({
  kind: "agentdiff_baseline_envelope",
  runs: nights.map((count, i) => stored(booking(count), { trace_id: `t${i}` })),
});

describe("a setting", () => {
  async function changes(before, after, format = "json") {
    inFolder({ "a.json": stored(booking()), "old.toml": before, "agentdiff.toml": after });
    return cli(`diff a.json a.json --baseline-config old.toml --format ${format}`);
  }

  test.each([
    ["cli.max_divergence", "0.1", "0.2"],
    ["cli.max_divergence", "0.1", undefined],
    ["cli.max_divergence", undefined, "0.9"],
    ["cli.max_cost_delta", undefined, "500"],
    ["cli.max_loops", undefined, "1"],
    ["cli.stale_baseline_days", undefined, "90"],
    ["assertions.allow_loops", undefined, "true"],
    ["assertions.allow_loops", "false", undefined],
    ["invariants.max_tool_repeats", "3", undefined],
    ["invariants.critical_tools", '["a", "b"]', '["a"]'],
    ["invariants.allow_repeats", undefined, '["a"]'],
    ["invariants.fail_on_identical_loops", undefined, "false"],
    ["invariants.fail_on_identical_loops", "true", undefined],
    ["compare.ignore", '["id"]', '["id", "amount"]'],
    ["compare.ignore_patterns", undefined, '["\\\\d+"]'],
    ["compare.detect_loops", "true", "false"],
    ["compare.strict_tool_signatures", "true", "false"],
    ["compare.error_pattern", undefined, '""'],
    ["gate.alpha", undefined, "0.0001"],
    ["gate.min_trials", "3", undefined],
    ["gate.max_trials", undefined, "2"],
    ["rules.changed_argument", undefined, '"warn"'],
    ["rules.changed_argument", '"block"', undefined],
    ["rules.changed_answer", undefined, '"off"'],
    ["redaction.rules", undefined, '[{ action = "drop", key_pattern = "amount" }]'],
    ["scenario.a.tolerances.divergence_ceiling", "0.2", "0.5"],
    ["scenario.a.hard_invariants.critical_tools", '["x"]', undefined],
    ["scenario.a.expected.output_contains", '["x", "y"]', '"x"'],
    ["scenario.a.expected.contains_any", '["x"]', '["x", "y"]'],
    ["scenario.a.expected.forbidden_tools", '["x"]', "[]"],
    ["scenario.a.expected.max_cost", "1", "2"],
    ["scenario.a.tags", '["smoke"]', undefined],
    ["scenario.a.mode", '"strict"', undefined],
    ["scenario.a.expected.tool_calls", '[{ tool = "x", params = { n = 1 } }]', '[{ tool = "x" }]'],
    ["scenario.a.expected.forbidden_tools", '["delete_*"]', '["delete_user_*"]'],
    ["scenario.a.expected.forbidden_tools", '["rm*"]', '["rm?"]'],
    ["scenario.a.expected.forbidden_calls", '[{ tool = "x" }]', undefined],
    ["scenario.a.expected.forbidden_calls", '[{ tool = "x*" }]', '[{ tool = "x" }]'],
    ["scenario.a.expected.forbidden_calls", '[{ tool = "x" }]', '[{ tool = "x", params_contain = { n = 1 } }]'],
    [
      "scenario.a.expected.forbidden_calls",
      '[{ tool = "x", params_match = { c = "curl|wget" } }]',
      '[{ tool = "x", params_match = { c = "curl" } }]',
    ],
    [
      "scenario.a.expected.tool_calls",
      '[{ tool = "x", params_match = { c = "a" } }]',
      '[{ tool = "x", params_match = { c = "a|b" } }]',
    ],
    ["scenario.a.expected.tool_calls", '[{ tool = "get_x" }]', '[{ tool = "get_*" }]'],
    ["scenario.a.expected.tool_calls", '[{ tool = "x" }, { tool = "x" }]', '[{ tool = "x" }]'],
    ["scenario.a.steps", '[{ expected_tool = "get_x" }]', '[{ expected_tool = "get_*" }]'],
    ["scenario.a.steps", '[{ output_contains = "x" }]', "[{ step_index = 0 }]"],
    ["invariants.critical_tools", '["pay_*"]', '["pay_card"]'],
    ["invariants.allow_repeats", '["poll_job"]', '["poll_*"]'],
    ["tools.reads", undefined, '["refund"]'],
    ["tools.reads", '["get_a"]', '["get_*"]'],
    ["tools.writes", '["x", "y"]', '["x"]'],
    ["tools.writes", '["x*"]', '["xy*"]'],
    ["scenario.a.tools.reads", undefined, '["x"]'],
    ["scenario.a.watch", '["*.py"]', undefined],
  ])("%s from %s to %s loosens the gate, and the reverse is only a change", async (key, before, after) => {
    const [strict, loose] = [before, after].map((value) => (value ? `${key} = ${value}` : ""));
    const [there, back] = [await changes(strict, loose), await changes(loose, strict)];
    expect(there.json().gate_changes).toMatchObject([{ kind: "setting", subject: key, loosens: true }]);
    expect(back.json().gate_changes).toMatchObject([{ subject: key, loosens: false }]);
  });

  test.each([
    ["cli.max_divergence = 0.1", "scenario.a.tolerances.divergence_ceiling = 0.2"],
    ["assertions.max_divergence = 0.05", "cli.max_divergence = 0.29"],
    ["scenario.a.hard_invariants.max_tool_repeats = 2", "invariants.max_tool_repeats = 100"],
    ["cli.max_cost_delta = 5", "scenario.a.tolerances.step_count_std_dev = 1000"],
    ["", "compare.error_pattern = 'zzzz'"],
    ['tools.writes = ["x"]', 'scenario.a.tools.reads = ["x"]'],
  ])("beside %j, a new %s loosens", async (before, added) => {
    expect(brief((await changes(before, `${before}\n${added}`)).json())).toEqual([
      `setting ${added.split(" ")[0]} added!`,
    ]);
  });

  test("that makes a tool a read by the longer pattern loosens, though no list names more or less", async () => {
    const lists = (writes) => `[tools]\nreads = ["get_*"]\nwrites = ["${writes}"]`;
    expect(brief((await changes(lists("get_token"), lists("g*"))).json())).toEqual(["setting tools.writes changed!"]);
  });

  test("that forbids the same by another key loosens nothing", async () => {
    const [before, after] = ['forbidden_tools = ["x"]', 'forbidden_calls = [{ tool = "x" }]'];
    const report = (await changes(`scenario.a.expected.${before}`, `scenario.a.expected.${after}`)).json();
    expect(report.gate_changes.map(({ loosens }) => loosens)).toEqual([false, false]);
  });

  test("that moves to another table with the same effect loosens nothing", async () => {
    const report = (await changes("assertions.max_divergence = 0.1", "cli.max_divergence = 0.1")).json();
    expect(brief(report)).toEqual(["setting assertions.max_divergence removed", "setting cli.max_divergence added"]);
  });

  test("that is only spelt otherwise is no change", async () => {
    const report = await changes(
      "[scenarios.a]\nmax_cost_increase_pct = 5.0\n[rules]\nloops = 'Block'",
      "\ufeffrules.loops = 'block'\r\nscenario.a = { max_cost_increase_pct = 5 }\r\n",
    );
    expect(report.json().gate_changes).toEqual([]);
  });

  test.each(["terminal", "markdown", "pr", "junit", "json"])("is shown in %s, without its secret", async (format) => {
    const after = `[scenario.a]\ncommand = ["run", "--api-key", "hunter2hunter2"]\nenv = { DB_PASSWORD = "opensesame99", OTHER = "${KEY}" }`;
    const { stdout, code } = await changes('invariants.critical_tools = ["book"]', after, format);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/invariants\.critical_tools.*scenario\.a\.command.*DB_PASSWORD/s),
    ]);
    expect(stdout).not.toMatch(/hunter2|opensesame|aB3aB3/);
    if (format !== "json" && format !== "junit")
      expect(stdout).toMatch(/^.*PASS.*\n\n.*The gate itself is loosened \(4 changes\)/);
  });
});

describe("diff --base-ref", () => {
  const LINE = "diff baselines runs --base-ref main --json";

  function project(files = {}) {
    const names = ["same", "edited", "mixed", "gone"];
    const sides = names.flatMap((name) => [
      [`app/baselines/${name}.envelope.json`, envelope(2, 2, 2)],
      [`app/runs/${name}.json`, stored(booking())],
    ]);
    inFolder({ ...Object.fromEntries(sides), "app/agentdiff.toml": "cli.max_loops = 0\n", ...files });
    startRepository();
    git("switch", "--quiet", "--create", "change");
    process.chdir("app");
  }

  test("says what each changed baseline now accepts, and nothing of later work on the base", async () => {
    project();
    git("switch", "--quiet", "main");
    writeFileSync("agentdiff.toml", "cli.max_loops = 5\n");
    commitAll();
    git("switch", "--quiet", "change");
    expect(brief((await agentdiff(LINE)).json())).toEqual([]);

    writeFileSync("baselines/edited.envelope.json", JSON.stringify(envelope(20, 20, 20)));
    writeFileSync("baselines/mixed.envelope.json", JSON.stringify(envelope(2, 2, 2, 2)));
    writeFileSync("baselines/né w.envelope.json", JSON.stringify(envelope(3)));
    rmSync("baselines/gone.envelope.json");
    const report = (await agentdiff(LINE)).json();
    expect(brief(report)).toEqual([
      "baseline edited changed!",
      "baseline gone removed!",
      "baseline mixed changed",
      "baseline né w added",
    ]);
    expect(report.gate_changes[0].details[0]).toContain("book.nights: 2 in 3 of 3 baseline runs, 20 in 3 of 3 now");
    const one = await agentdiff("diff baselines/edited.envelope.json runs/edited.json --base-ref main --json");
    expect(brief(one.json())).toEqual(["baseline edited changed!"]);
  });

  test("is blind to line ends, and to its own update of the baseline", async () => {
    project({ "app/baselines/same.envelope.json": JSON.stringify(envelope(2, 2, 2), null, 1) });
    writeFileSync("baselines/same.envelope.json", JSON.stringify(envelope(2, 2, 2), null, 1).replaceAll("\n", "\r\n"));
    expect(brief((await agentdiff(`${LINE} --update-baseline`)).json())).toEqual([]);
  });

  test("sees a config that is deleted, or hidden behind a nearer one", async () => {
    project({ "agentdiff.toml": "cli.max_loops = 9\n" });
    rmSync("agentdiff.toml");
    expect(brief((await agentdiff(LINE)).json())).toEqual(["setting cli.max_loops changed!"]);
    git("switch", "--quiet", "main");
    commitAll();
    writeFileSync("agentdiff.toml", "");
    expect(brief((await agentdiff(LINE)).json())).toEqual(["setting cli.max_loops removed"]);
  });

  test("sees a change of the judge's labels, which can keep it from blocking", async () => {
    project({
      "app/labels.jsonl": "{}",
      "app/agentdiff.toml": 'scenario.x.expected.judge = { rubric = "Good.", labelled = "labels.jsonl" }',
    });
    appendFileSync("labels.jsonl", "\n{}");
    expect(brief((await agentdiff(LINE)).json())).toEqual(["file app/labels.jsonl changed"]);
  });

  test("sees the workflow and a plug-in change, and says when the base cannot be read", async () => {
    const plugin = 'export default { name: "x", detect: () => false, read: () => [] };\n';
    project({
      ".github/workflows/gate.yml": "a",
      "app/x.mjs": plugin,
      "app/agentdiff.toml": 'adapter.plugins = ["./x.mjs"]',
    });
    for (const file of ["x.mjs", "../.github/workflows/gate.yml"]) appendFileSync(file, "\n");
    const env = { GITHUB_WORKFLOW_REF: "acme/shop/.github/workflows/gate.yml@refs/pull/1/merge" };
    expect(brief((await agentdiff(LINE, env)).json())).toEqual([
      "file .github/workflows/gate.yml changed",
      "file app/x.mjs changed",
    ]);

    writeFileSync("agentdiff.toml", "[cli");
    const broken = commitAll();
    writeFileSync("agentdiff.toml", "");
    const [{ details }] = (await agentdiff(LINE.replace("main", broken))).json().gate_changes;
    expect(details).toEqual([expect.stringMatching(`^${broken.slice(0, 7)}:app/agentdiff.toml: line 1`)]);
  });

  test.each(["nowhere", "--output=x", ""])("refuses the ref %j", async (ref) => {
    project();
    const { code, stderr } = await agentdiff(["diff", "baselines", "runs", `--base-ref=${ref}`]);
    expect([code, stderr]).toEqual([2, expect.stringContaining("no commit in this clone")]);
  });

  test("needs a checkout", async () => {
    inFolder({ "a.json": stored(booking()) });
    expect(await agentdiff("diff a.json a.json --base-ref main")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--base-ref needs git"),
    });
  });
});

test("check --base-ref sees scenarios, suites and cassettes, and so does the manual's GitLab job", async () => {
  const [, gitLab] = /# \.gitlab-ci\.yml\n(.*?)```/s.exec(readFileSync(resolve("docs/ci.md"), "utf8"));
  const suite = (word, name = "cased") =>
    `command: [node, agent.mjs]\ncases: [{ name: ${name}, expected: { contains: [${word}] } }]\n`;
  const { ok, prompt } = await shop(scenario("kept") + scenario("dropped"), {
    files: {
      "tests/test_shop.yml": suite("Refunded, 20"),
      "evals/test_a.yml": suite("R", "a"),
      "evals/test_b.yml": suite("R", "b"),
    },
  });
  await ok("record kept dropped cased evals --runs 1");
  const base = startRepository();
  for (const flag of ["--base-ref main", "--baseline-config agentdiff.toml"])
    expect(brief((await ok(`check kept evals ${flag} --json`)).json())).toEqual([]);

  writeFileSync("agentdiff.toml", scenario("kept") + scenario("fresh", 'input = "Another task."'));
  writeFileSync("tests/test_shop.yml", suite("Refunded"));
  await ok("record fresh --runs 1");
  prompt("Be polite.");
  await ok("check --refresh-cassettes");
  appendFileSync("baselines/kept.envelope.json", "\n");
  for (const file of ["evals/test_b.yml", "baselines/b.envelope.json"]) rmSync(file);
  expect(brief((await ok("check evals --base-ref main --json")).json())).toEqual([
    "scenario dropped removed!",
    "scenario b removed!",
    "setting scenario.cased.expected.contains changed!",
    "cassette kept changed",
    "cassette cased changed",
    "scenario fresh added",
  ]);

  const { script, artifacts } = parse(gitLab).agentdiff;
  mkdirSync("node_modules/.bin", { recursive: true });
  symlinkSync(BUILT_CLI, "node_modules/.bin/agentdiff");
  execSync(script.at(-1), { env: { ...GIT_ENV, CI_MERGE_REQUEST_DIFF_BASE_SHA: base }, stdio: "pipe" });
  const { testsuites } = new XMLParser({ ignoreAttributes: false }).parse(readFileSync(artifacts.reports.junit));
  expect(testsuites.testsuite.testcase.map((one) => one["@_name"]).sort()).toEqual([
    "(The gate itself is loosened (6 changes))",
    "(whole suite)",
    "cased",
    "fresh",
    "kept",
  ]);
  expect(JSON.parse(readFileSync(artifacts.paths[0])).kind).toBe("agentdiff_check");
});
