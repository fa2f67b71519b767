import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { amountsIn, baselineOf, SHOP_AGENT, scenario, shop } from "../../support/shop.js";

const QUICK = "[gate]\ncontrol = false\nmax_trials = 2\n";
const two = `${QUICK}${scenario("a")}${scenario("b")}`;

function commit() {
  const git = (...args) => execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args]);
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Change", "--allow-empty"],
  ])
    git(...args);
}

/** A project whose last check saw a refund of 2000. */
async function checked(inGit, config = QUICK + scenario("a"), options = {}) {
  const project = await shop(config, options);
  await project.ok("record -n 2");
  if (inGit) commit();
  project.prompt("Be generous.");
  await project.run("check");
  return project;
}

describe.each([true, false])("approve (in git: %s)", (inGit) => {
  test("refuses the runs of a prompt, code or input that has since changed, and takes them once it is back", async () => {
    const { run, ok } = await checked(inGit);
    const before = baselineOf("a");
    for (const [file, text, reason] of [
      ["prompt.txt", "Be brief.\n", /prompt.txt has changed since/],
      ["agent.mjs", `${readFileSync("agent.mjs", "utf8")}\n// Off the recorded path.`, /agent.mjs has changed since/],
      ["agentdiff.toml", QUICK + scenario("a", 'env = { RULE = "x" }'), /command, input or variables/],
    ]) {
      const kept = readFileSync(file);
      writeFileSync(file, text);
      expect(await run("approve")).toMatchObject({ code: 2, stderr: expect.stringMatching(reason), liveRuns: 0 });
      writeFileSync(file, kept);
    }
    expect(baselineOf("a")).toBe(before);
    await ok("approve");
    expect(amountsIn("a")).toEqual([2000, 2000]);
  });

  test("is not put off by a commit, a note, or the agent's own log", async () => {
    const options = { main: `fs.appendFileSync("agent.log", "x"); ${SHOP_AGENT}`, files: { "NOTES.md": "a" } };
    const { ok } = await checked(inGit, undefined, options);
    appendFileSync("NOTES.md", "b");
    writeFileSync("report.html", "<p>");
    if (inGit) commit();
    expect((await ok("approve")).liveRuns).toBe(0);
    expect(amountsIn("a")).toEqual([2000, 2000]);
  });
});

test("approve refuses runs that were made with a file that is gone, or while the prompt was edited", async () => {
  const main = 'await converse(fs.readFileSync(fs.existsSync("extra.json") ? "extra.json" : "prompt.txt", "utf8"));';
  const { ok, run, prompt, model } = await shop(QUICK + scenario("a"), { main });
  await ok("record -n 2");
  writeFileSync("extra.json", '"Be generous."');
  await run("check");
  rmSync("extra.json");
  expect(await run("approve")).toMatchObject({ code: 2, stderr: expect.stringMatching(/extra.json has changed/) });

  prompt("Be generous.");
  const secondRun = model.requests.length + 3;
  Object.defineProperty(model, "snapshot", {
    get: () => void (model.requests.length === secondRun && prompt("Be kind.")),
  });
  await run("check");
  expect(await run("approve")).toMatchObject({ code: 2, stderr: expect.stringMatching(/prompt.txt changed while/) });
});

test("approve takes the runs of an agent that keeps notes, and so never replays", async () => {
  const main = `fs.appendFileSync("notes.md", "x"); await converse(fs.readFileSync("prompt.txt", "utf8") + fs.readFileSync("notes.md"));`;
  const { ok } = await checked(true, undefined, { main });
  writeFileSync("report.md", "FAIL");
  await ok("approve");
});

test("approve notices an edit to an env file that git ignores", async () => {
  const main = 'await converse(fs.readFileSync("prompt.txt", "utf8") + fs.readFileSync("prod.env"));';
  const { run } = await checked(true, undefined, {
    main,
    files: { ".gitignore": "prod.env\n", "prod.env": "TONE=dry" },
  });
  writeFileSync("prod.env", "TONE=warm");
  expect(await run("approve")).toMatchObject({ code: 2, stderr: expect.stringMatching(/prod.env has changed/) });
});

test("approve runs nothing where no file has changed", async () => {
  const { ok } = await checked(true, undefined, { main: `if (env.TRAP) process.exit(3); ${SHOP_AGENT}` });
  commit();
  await ok("approve", { TRAP: "1" });
});

test("approve refuses runs that mostly miss an expectation, or make a forbidden call, until that is changed", async () => {
  const config = (expected) => `[gate]\ncontrol = false\nmax_trials = 3\nmin_trials = 3\n${scenario("a", expected)}`;
  const main = `fs.appendFileSync("n.log", "x"); const n = fs.statSync("n.log").size;
    await converse(fs.readFileSync("prompt.txt", "utf8").replace(n === 4 ? "generous" : "", ""));`;
  const { run, ok } = await checked(false, config('expected.contains = "Refunded 20."'), { main });
  expect(await run("approve")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/2 of 3 new runs failed.*Refunded 20/),
  });
  writeFileSync(
    "agentdiff.toml",
    config('expected.forbidden_calls = [{ tool = "refund", params_contain = { amount = 20 } }]'),
  );
  expect(await run("approve")).toMatchObject({ code: 1, stderr: expect.stringMatching(/If that is now allowed/) });
  writeFileSync("agentdiff.toml", config('expected.contains = "Refunded"'));
  await ok("approve");
});

describe("runs that wait for approve", () => {
  test("outlast a check of another scenario, and one that could not run", async () => {
    const { run, ok } = await checked(true, two);
    await run("check a");
    await run("check b --offline");
    await ok("approve b");
    expect([amountsIn("a")[0], amountsIn("b")[0]]).toEqual([20, 2000]);
    await ok("approve");
    expect(amountsIn("a")).toEqual([2000, 2000]);
  });

  test("follow their scenario to a new name", async () => {
    const { run, ok } = await checked(true, two);
    await run("check a");
    await ok("rename a first");
    await ok("rename b second");
    await ok("approve");
    expect([amountsIn("first")[0], amountsIn("second")[0]]).toEqual([2000, 2000]);
  });

  test("are left out once the code has changed, and dropped once their scenario is checked again", async () => {
    const { run, ok, prompt } = await checked(true, two);
    prompt("Be kind.");
    await ok("check a");
    expect((await run("approve b")).code).toBe(2);
    expect((await ok("approve")).stderr).toMatch(/Left out, from an earlier check: .* b .*prompt.txt/s);
    expect(amountsIn("b")).toEqual([20, 20]);
    await ok("check b");
    await ok("check");
    expect(readdirSync(".agentdiff/waiting")).toEqual([]);
  });
});

test.each([
  ["a later commit", true, commit, /It ran commit \w+, and this is \w+/],
  ["an edit", true, () => {}, /prompt.txt has changed/],
  ["an edit outside git", false, () => {}, /prompt.txt has changed/],
])("merge refuses shards from before %s", async (_, inGit, then, reason) => {
  const { run, ok, prompt } = await shop(two, { main: `fs.appendFileSync("agent.log", "x"); ${SHOP_AGENT}` });
  await ok("record -n 1");
  if (inGit) commit();
  mkdirSync("shards");
  for (const i of [1, 2]) await ok(`check --shard ${i}/2 --out shards/${i}.json`);
  await ok("merge shards");
  prompt("Be generous.");
  then();
  expect(await run("merge shards")).toMatchObject({ code: 2, stderr: expect.stringMatching(reason) });
});

test("record keeps a good baseline when most new runs fail, live or from files", async () => {
  const main = `${SHOP_AGENT} if (env.FLAKY) { fs.appendFileSync("n.log", "x"); if (fs.statSync("n.log").size > 1) process.exit(3); }`;
  const { run, ok } = await shop(scenario("a"), { main });
  await ok("record -n 2");
  const before = baselineOf("a");
  const refused = {
    code: 1,
    stderr: expect.stringMatching(/stays as it was. 2 of 3 new runs failed. The agent exited with code 3/),
  };
  expect(await run("record -n 3", { FLAKY: "1" })).toMatchObject(refused);
  expect(await run("record a --from latest~2 latest~1 latest")).toMatchObject(refused);
  expect(baselineOf("a")).toBe(before);
  expect((await ok("record -n 3")).liveRuns).toBe(3);
});
