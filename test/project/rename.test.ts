import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { GIT_ENV, git, startRepository } from "../ci/support/git.js";
import { BUILT_CLI, read } from "../support/capture.js";
import { cli, inFolder } from "../support/cli.js";
import { baselineOf, cassetteOf, scenario, shop } from "../support/shop.js";
import { booking, codes, stored } from "../support/traces.js";

const FAULTS = resolve("test/support/faults.cjs");
const envelope = (name, nights = 2) => ({
  kind: "agentdiff_baseline_envelope",
  scenario: name,
  runs: [stored(booking(nights), { trace_id: `t${nights}`, agent_name: name })],
});
const configure = (...tables) => writeFileSync("agentdiff.toml", tables.join(""));
const files = () => readdirSync("baselines").filter((name) => name.endsWith(".json"));
const REFUND = scenario("refund", 'input = "Refund it."');
const ORDER = scenario("order", 'input = "Order it."');

describe("a baseline with no scenario", () => {
  test("makes the suite inconclusive, whole or in shards, until it is removed", async () => {
    const { ok, run } = await shop(REFUND + ORDER);
    await ok("record --runs 1");
    configure(ORDER);
    const whole = (await ok("check --json")).json();
    expect([whole.status, codes(whole.warnings)]).toEqual(["inconclusive", ["stray_baseline"]]);
    expect(whole.warnings[0].message).toMatch(/agentdiff rename refund NEW.*delete baselines\/refund.envelope.json/);
    const junit = await run("check --fail-on inconclusive --format junit");
    expect([junit.code, junit.stdout]).toEqual([1, expect.stringContaining('failures="1"')]);
    expect((await run("check --fail-on stray_baseline")).code).toBe(1);
    expect((await ok("check order --json")).json().status).toBe("pass");

    for (const shard of ["1/2", "2/2"]) await ok(`check --shard ${shard}`);
    expect((await ok("merge --json")).json()).toMatchObject({ status: "inconclusive", warnings: whole.warnings });

    rmSync("baselines/refund.envelope.json");
    expect((await ok("check --json")).json().status).toBe("pass");
  });

  test("is not one that a table keeps for diff, or whose suite is run by name", async () => {
    const { ok } = await shop(`${ORDER}[scenario.saved]\n`, {
      files: {
        "baselines/saved.envelope.json": envelope("saved"),
        "baselines/slow.envelope.json": envelope("slow"),
        "evals/test_nightly.yml": "command: x\ncases: [{ name: slow }]\n",
        "evals/test_other_tool.yml": "- 1\n",
      },
    });
    await ok("record --runs 1");
    const { status, notes } = (await ok("check --json")).json();
    expect([status, notes]).toEqual(["pass", [expect.stringMatching(/^Not checked.*saved, slow/)]]);
  });

  test("is offered the scenario that has its task, before one that is spelt alike", async () => {
    const { ok, run } = await shop(REFUND + ORDER);
    await ok("record --runs 1");
    configure(scenario("money-back", 'input = "Refund it."'), scenario("refunds"), scenario("ordre"));
    const { warnings } = (await run("check --offline --json")).json();
    expect(warnings.map(({ message }) => /"agentdiff (.*)"/.exec(message)[1])).toEqual([
      "rename order ordre",
      "rename refund money-back",
    ]);
  });

  test("does not pass a diff of folders either, which names the same command", async () => {
    inFolder({ "baselines/refund.envelope.json": envelope("refund"), "runs/refunds.json": stored(booking()) });
    const before = await cli("diff baselines runs --json");
    expect([before.code, before.json().scenarios[0].summary]).toEqual([
      2,
      expect.stringContaining('"agentdiff rename refund refunds"'),
    ]);
    await cli("rename refund refunds");
    expect((await cli("diff baselines runs --json")).json().status).toBe("pass");
  });
});

describe("rename", () => {
  test.each([
    ["before the config is edited", REFUND, () => {}],
    ["after it is", REFUND, () => configure(REFUND.replace("refund", "money-back"))],
    ["with no scenario in the config", "", () => {}],
  ])("%s keeps a baseline that replays", async (_, config, edit) => {
    const { ok } = await shop(config);
    await ok(config ? "record --runs 2" : "record refund --runs 2 -- node agent.mjs");
    const [baseline, cassette] = [baselineOf("refund"), cassetteOf("refund")];
    edit();
    expect((await ok("rename refund money-back")).stderr).not.toContain("warning");
    expect(files()).toEqual(["money-back.cassette.json", "money-back.envelope.json"]);
    expect(cassetteOf("money-back")).toBe(cassette);
    // The agent has a tool of the scenario's name, which must stay.
    expect(baselineOf("money-back")).toBe(baseline.replace(/("scenario": |"agent_name":)"refund"/g, '$1"money-back"'));
    expect((await ok("check --offline --json")).json()).toMatchObject({
      status: "pass",
      scenarios: [{ name: "money-back", replayed: true }],
    });
  });

  test.each([
    ["headers", '# a\n[scenario.@] # a\ncommand = "a"\n\n[scenario.@.expected]\nregex = "a"\n[scenario.aa]\n'],
    ["CRLF and a byte-order mark", '\ufeff[scenarios.@]\r\ncommand = "a"\r\n[scenarios.@.env]\r\na = "a"'],
    ["dotted keys", 'scenario.@.command = "a"\nscenario.@.tags = [\n  "a",\n]\n'],
    ["inline tables", '[scenario]\n@ = { command = "a" }\nb = { command = "a" }\n'],
    ["one inline table for all", 'scenario = { b = { command = "😀" }, @.command = "a", @.tags = ["a"] }'],
    [
      "a header in a text",
      '[scenario.@]\ncommand = "x"\ninput = """\n[scenario.a]\n"""\n[[scenario.@.expected.tool_calls]]\ntool = "a"\n',
    ],
  ])("changes only the name in a config with %s", async (_, text) => {
    inFolder({ "agentdiff.toml": text.replaceAll("@", "a"), "baselines/a.envelope.json": envelope("a") });
    expect(await cli(["rename", "a", "new/$& one"])).toMatchObject({ code: 0 });
    expect(read("agentdiff.toml")).toBe(text.replaceAll("@", () => '"new/$& one"'));
    expect(JSON.parse(read("baselines/new%2F$& one.envelope.json")).scenario).toBe("new/$& one");
  });

  test("renames a case of a YAML suite, and its table", async () => {
    const suite = (name) => `suite: a\ncommand: a\ncases:\n  - name: ${name} # a\n    input: a\n`;
    inFolder({
      "test_a.yml": suite("a"),
      "agentdiff.toml": '[scenario."a"]\ntrials = 2\n',
      "baselines/a.envelope.json": envelope("a"),
    });
    await cli("rename a 1.50");
    expect([read("test_a.yml"), read("agentdiff.toml")]).toEqual([suite('"1.50"'), '[scenario."1.50"]\ntrials = 2\n']);
    expect((await cli("scenarios --json")).json().scenarios).toMatchObject([{ name: "1.50", has_baseline: true }]);
  });

  test.each([
    ["a b", { "baselines/b.envelope.json": envelope("b", 3) }, "overwrites nothing"],
    ["a b", { "baselines/b.cassette.json": "{}" }, "overwrites nothing"],
    ["a B", { "baselines/b.envelope.json": envelope("b", 3) }, "would share a baseline"],
    ["aa b", {}, 'Did you mean "a"'],
    ["a a", {}, "Both names"],
    ["a b", { "baselines/a.envelope.json": "{" }, "not valid JSON|cut off"],
  ])("%s is refused, and changes nothing (%#)", async (names, others, message) => {
    inFolder({ "agentdiff.toml": scenario("a"), "baselines/a.envelope.json": envelope("a"), ...others });
    const everything = () => [read("agentdiff.toml"), ...files().map((name) => name + read(`baselines/${name}`))];
    const before = everything();
    expect(await cli(`rename ${names}`)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect(everything()).toEqual(before);
  });

  test("keeps a cassette that the new name only links to", async () => {
    const { ok, run } = await shop(REFUND);
    await ok("record --runs 1");
    symlinkSync("refund.cassette.json", "baselines/back.cassette.json");
    expect((await run("rename refund back")).code).toBe(2);
    await ok("check --offline");
  });

  test.runIf(process.platform !== "win32")("loses nothing to a kill, and can then be run again", async () => {
    const { ok } = await shop(REFUND);
    await ok("record --runs 1");
    const cassette = cassetteOf("refund");
    renameSync("baselines", "former");
    for (let moment = 1; ; moment++) {
      rmSync("baselines", { recursive: true, force: true });
      cpSync("former", "baselines", { recursive: true });
      configure(REFUND);
      const { signal } = spawnSync(process.execPath, ["-r", FAULTS, BUILT_CLI, "rename", "refund", "back"], {
        env: { KILL_AT: String(moment), KILL_AT_DELETIONS: "1" },
      });
      if (signal) await ok("rename refund back");
      expect([files(), cassetteOf("back")]).toEqual([["back.cassette.json", "back.envelope.json"], cassette]);
      expect(read("agentdiff.toml")).toContain("[scenario.back]");
      if (!signal) return expect(moment).toBeGreaterThan(8);
    }
  });
});

describe("among the changes to the gate, a rename", () => {
  const brief = ({ gate_changes }) =>
    gate_changes.map(({ kind, subject, change, loosens }) => `${kind} ${subject} ${change}${loosens ? "!" : ""}`);

  async function renamed(config = `${REFUND}[scenario.refund.expected]\nforbidden_tools = ["x"]\n`) {
    const project = await shop(config);
    await project.ok("record --runs 2");
    startRepository();
    await project.ok("rename refund back");
    const changes = async (line = "check") =>
      brief((await project.run(`${line} --base-ref main --json`, GIT_ENV)).json());
    return { ...project, changes };
  }

  test("loosens nothing", async () => {
    const { changes, ok } = await renamed();
    expect(await changes()).toEqual(["scenario back changed"]);
    expect(await changes("diff baselines baselines")).toEqual(["scenario back changed"]);
    const { stdout } = await ok("check --base-ref main", GIT_ENV);
    expect(stdout).toContain("The scenario refund is renamed to back.");
    expect(stdout).not.toContain("loosened");
  });

  test("hides no setting that is loosened with it", async () => {
    const { changes } = await renamed();
    configure(REFUND.replace("refund", "back"));
    expect(await changes()).toEqual([
      "setting scenario.back.expected.forbidden_tools removed!",
      "scenario back changed",
    ]);
  });

  test("hides no baseline that accepts more, though it shares no run with the old one", async () => {
    const { changes, ok, prompt } = await renamed();
    prompt("Be generous.");
    await ok("record --runs 2");
    expect(await changes()).toEqual(["baseline back changed!", "scenario back changed"]);
  });

  test("hides none that was recorded beside the old one either", async () => {
    const { changes, ok, prompt } = await renamed();
    git("checkout", "main", "--", "baselines");
    prompt("Be generous.");
    await ok("record --runs 2");
    expect(await changes()).toEqual(["baseline back changed!", "scenario back changed"]);
  });

  test("is not the end of one scenario and the start of another", async () => {
    const { changes, ok } = await renamed(REFUND);
    rmSync("baselines", { recursive: true });
    configure(ORDER);
    await ok("record --runs 1");
    expect(await changes()).toEqual(["scenario refund removed!", "scenario order added"]);
  });

  test("does not free a baseline from the limits of its old name", async () => {
    const { changes } = await renamed(REFUND);
    appendFileSync("agentdiff.toml", "[scenario.refund]\n");
    expect(await changes("diff baselines baselines")).toContain("baseline refund removed!");
  });

  test("is told by its task where there is no git", async () => {
    const { ok } = await renamed(REFUND);
    writeFileSync("old.toml", REFUND);
    expect(brief((await ok("check --baseline-config old.toml --json")).json())).toEqual(["scenario back changed"]);
  });
});
