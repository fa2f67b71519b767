import { execSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { trajectoryMismatch } from "../../src/check/assertions/trajectory.js";
import { commitAll, GIT_ENV, git, startRepository } from "../ci/support/git.js";
import { read } from "../support/capture.js";
import { cli, inFolder } from "../support/cli.js";
import { baselineOf, cassetteOf, scenario, shop } from "../support/shop.js";
import { booking, trace } from "../support/traces.js";

const CONFLICT = "unresolved git merge conflict";

/** Makes `change` on two branches, and joins them up to the conflict. */
async function collide(change, how = "merge", style = "merge") {
  startRepository();
  git("branch", "other");
  for (const branch of ["other", "main"]) {
    git("checkout", "--quiet", branch);
    await change(branch);
    commitAll(branch);
  }
  expect(() => git("-c", `merge.conflictStyle=${style}`, how, "other")).toThrow();
}

const gitCommandIn = (text) => /git checkout HEAD -- [^"\n]*/.exec(text)[0];

describe("two branches that record one scenario", () => {
  test.each([
    ["merge", "merge", scenario("refund")],
    ["rebase", "diff3", scenario("refund")],
    ["merge", "diff3", ""],
    ["rebase", "merge", ""],
  ])("in a %s, in %s style, are mended by the command that the error names (%#)", async (how, style, config) => {
    const { ok, run } = await shop(config);
    const record = () => ok("record refund --runs 2 -- node agent.mjs");
    await record();
    await collide(record, how, style);
    for (const line of ["check --json", "show baselines/refund.envelope.json", "replay refund", "rename refund b"]) {
      const { code, stdout, stderr } = await run(line, GIT_ENV);
      expect([code, stdout + stderr]).toEqual([2, expect.stringMatching(`${CONFLICT}.*agentdiff record refund`)]);
    }
    await ok("record refund --runs 2");
    git("add", "baselines");
    git("-c", "core.editor=true", how, "--continue");
    expect(await ok("check --offline", GIT_ENV)).toMatchObject({ stderr: expect.not.stringContaining("conflict") });
  });

  test.each(["merge", "rebase"])("in a %s can take one side whole, for nothing", async (how) => {
    const { ok, run } = await shop();
    await ok("record --runs 1");
    await collide(() => ok("record --runs 1"), how);
    execSync(gitCommandIn((await run("check --json")).json().scenarios[0].details[0]), { env: GIT_ENV });
    expect(git("ls-files", "--unmerged")).toBe("");
    await ok("check --offline");
  });

  test("are told of a conflict in the cassette alone", async () => {
    const { ok, run } = await shop();
    await ok("record --runs 2");
    await collide(() => ok("check --live --max-trials 2 --refresh-cassettes"));
    const { summary, details } = (await run("check --json")).json().scenarios[0];
    expect(summary).toMatch(new RegExp(`^baselines/refund.cassette.json: line \\d+: it has an ${CONFLICT}`));
    expect(gitCommandIn(details[0])).toBe("git checkout HEAD -- baselines/refund.cassette.json");
  });

  test("with different commands must say which one to record", async () => {
    const { ok, run } = await shop("");
    const record = (word) => ok(`record refund --runs 1 -- node agent.mjs ${word}`);
    await record("first");
    await collide(record);
    expect((await run("record refund")).stderr).toContain('"agentdiff record refund -- COMMAND"');
    await record("both");
    await ok("check --offline");
  });

  test("are never mixed after init, and check still says that they are in conflict", async () => {
    const { ok } = await shop();
    await ok("init", GIT_ENV);
    await ok("record --runs 2");
    await collide(() => ok("record --runs 2"));
    expect(baselineOf("refund").trimEnd()).toBe(git("show", "main:baselines/refund.envelope.json"));
    expect(cassetteOf("refund").trimEnd()).toBe(git("show", "main:baselines/refund.cassette.json"));
    expect((await ok("check", GIT_ENV)).stderr).toMatch(/merge conflict.*agentdiff record refund.*git add/);
  });
});

describe("a conflict in a file that people write", () => {
  const suite = (input) => `command: x\ncases:\n  - name: a\n    input: |\n      ${input}\n`;

  test.each([
    ["agentdiff.toml", "merge", (word) => `[scenario.a]\ncommand = "${word}"\n`],
    ["agentdiff.toml", "diff3", (word) => `[scenario.a]\r\ncommand = "${word}"\r\n`],
    ["agentdiff.toml", "merge", (word) => `[scenario.a]\ncommand = "x"\ninput = """\n${word}\n"""\n`],
    ["test_a.yml", "merge", suite],
    ["test_a.yml", "diff3", suite],
    ["test_a.yml", "merge", (word) => `suite: ${word}\n${suite("x")}`],
  ])("%s, in %s style, is named (%#)", async (file, style, text) => {
    inFolder({ [file]: text("first") });
    await collide((branch) => writeFileSync(file, text(branch)), "merge", style);
    const line =
      read(file)
        .split("\n")
        .findIndex((one) => one.startsWith("<<<")) + 1;
    const { code, stderr } = await cli("scenarios");
    expect([code, stderr]).toEqual([2, expect.stringContaining(`${file}: line ${line}: it has an ${CONFLICT}`)]);
    execSync(gitCommandIn(stderr), { env: GIT_ENV });
    expect(await cli("scenarios")).toMatchObject({ code: 0 });
  });

  test("is not a task that quotes one", async () => {
    inFolder({ "agentdiff.toml": scenario("a", 'input = """\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"""') });
    startRepository();
    expect(await cli("scenarios")).toMatchObject({ code: 0 });
  });
});

test("a test's baseline in conflict is mended by its update flag", async () => {
  inFolder();
  const match = (nights, update) =>
    trajectoryMismatch(
      { runs: [trace(booking(nights))], settings: {}, read: ({ runs }) => runs },
      "a.envelope.json",
      update,
      "-u",
    );
  match(1, "new");
  await collide((branch) => {
    rmSync("a.envelope.json");
    match(branch.length, "new");
  });
  expect(() => match(2, "none")).toThrow(new RegExp(`${CONFLICT}. Run the test with -u`));
  match(2, "all");
  expect(JSON.parse(read("a.envelope.json")).runs).toHaveLength(1);
});

describe("init", () => {
  const attributesOf = (file) =>
    git("check-attr", "linguist-generated", "gitlab-generated", "merge", "--", file).replace(/^.*: /gm, "").split("\n");

  test("marks the cassettes of a project in a sub-folder as generated, and not its baselines", async () => {
    inFolder();
    startRepository();
    mkdirSync("my app");
    process.chdir("my app");
    await cli("init -- node a.js", { env: GIT_ENV });
    expect(attributesOf("baselines/a.cassette.json")).toEqual(["set", "set", "unset"]);
    expect(attributesOf("baselines/a.envelope.json")).toEqual(["unspecified", "unspecified", "unset"]);
  });

  test("keeps the user's attributes in force, and adds its own once, also to a project that has all else", async () => {
    const theirs = Buffer.from("# caf\xe9\r\n*.cassette.json merge=lfs", "latin1");
    inFolder();
    startRepository();
    await cli("init -- node a.js", { env: GIT_ENV });
    writeFileSync(".gitattributes", theirs);
    expect(await cli("init", { env: GIT_ENV })).toMatchObject({ code: 0 });
    expect(readFileSync(".gitattributes").subarray(-theirs.length)).toEqual(theirs);
    expect(attributesOf("baselines/a.cassette.json")).toEqual(["set", "set", "lfs"]);
    appendFileSync(".gitattributes", "\r\n");
    const before = read(".gitattributes");
    await cli("init --force", { env: GIT_ENV });
    expect(read(".gitattributes")).toBe(before);
  });
});
