import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { BUILT_CLI, builtCli, KEY, read } from "../support/capture.js";
import { cli, inFolder, main } from "../support/cli.js";
import { amountsIn, baselineOf, cassetteOf, scenario, shop } from "../support/shop.js";
import { booking, stored } from "../support/traces.js";

const FAULTS = resolve("test/support/faults.cjs");
const hasShell = process.platform !== "win32";
const idsIn = (path) => JSON.parse(read(path)).runs.map(({ trace_id }) => trace_id);
const named = (id, nights) => stored(booking(nights), { trace_id: id });
const untracked = () => execFileSync("git", ["ls-files", "--others", "--exclude-standard"], { encoding: "utf8" });

/** `agentdiff` in the script is the built CLI. */
function shell(script, env = {}) {
  const prelude = `agentdiff() { exec "${process.execPath}" -r "${FAULTS}" "${BUILT_CLI}" "$@"; }`;
  return new Promise((done) => {
    execFile("sh", ["-c", `${prelude}; ${script}`], { env: { PATH: process.env.PATH, ...env } }, (error, _, stderr) =>
      done({ code: error?.signal ?? error?.code ?? 0, stderr }),
    );
  });
}

/** A project whose agent now overpays, after the check that shows it. */
async function changedShop() {
  const project = await shop(scenario("refund", "sample_runs = 2"));
  await project.ok("record");
  project.prompt("Be generous.");
  await project.run("check --max-trials 2");
  return { ...project, env: { OPENAI_BASE_URL: `${project.model.url}/v1`, OPENAI_API_KEY: KEY } };
}

describe.runIf(hasShell)("a kill at any moment of a write", () => {
  /** Starts from the same baselines each time, until the command gets through. Resolves to the number of kills. */
  async function killEverywhere(line, env, inspect) {
    execFileSync("git", ["init", "--quiet"]);
    cpSync("baselines", "former", { recursive: true });
    const files = untracked();
    for (let moment = 1; ; moment++) {
      const { code, stderr } = await shell(`agentdiff ${line}`, { ...env, KILL_AT: moment, TMPDIR: resolve(".git") });
      expect(untracked()).toBe(files);
      if (code === 0) return moment - 1;
      expect(code, stderr).toBe("SIGKILL");
      await inspect();
    }
  }

  test.each(["approve", "record --runs 1"])("of %s leaves the old baseline, and it can be run again", async (line) => {
    const { run, ok, env } = await changedShop();
    const old = baselineOf("refund");
    const kills = await killEverywhere(line, env, async () => {
      expect(baselineOf("refund")).toBe(old);
      expect(await run("replay refund")).toMatchObject({ code: 0 });
      expect(await run("list")).toMatchObject({ code: 0, stderr: "" });
    });
    expect(kills).toBeGreaterThanOrEqual(4);
    expect(amountsIn("refund")).toContain(2000);
    expect(readdirSync("baselines")).toEqual(["refund.cassette.json", "refund.envelope.json"]);
    await ok("check --offline");

    // The last kill fell between the two renames. That cassette replays, but not the baseline's behaviour.
    writeFileSync("baselines/refund.envelope.json", old);
    expect(await run("check --offline")).toMatchObject({
      code: 2,
      stdout: expect.stringContaining("another baseline"),
    });
  });

  test("of --update-baseline leaves nothing that is taken for a scenario", async () => {
    inFolder({ "baselines/trip.json": named("old"), "runs/trip.json": named("new") });
    const kills = await killEverywhere("diff baselines runs --update-baseline", {}, async () => {
      expect(await cli("diff baselines former --exact")).toMatchObject({ code: 0, stderr: "" });
    });
    expect([kills, JSON.parse(read("baselines/trip.json")).trace_id]).toEqual([2, "new"]);
  });
});

test("a store that a kill left empty still comes to ignore itself", async () => {
  const { ok } = await shop();
  mkdirSync(".agentdiff");
  await ok("run --runs 1");
  expect(read(".agentdiff/.gitignore")).toBe("*\n");
});

describe.runIf(hasShell)("a full disk", () => {
  test("leaves the old baseline and cassette", async () => {
    const { ok } = await changedShop();
    const old = [baselineOf("refund"), cassetteOf("refund")];
    for (const env of [{ QUIET_LIMIT: "1" }, {}]) {
      expect(await shell("ulimit -f 1; agentdiff approve", env)).toEqual({
        code: 2,
        stderr: expect.stringMatching(/^error: .*refund.envelope.json: it would be larger than the system allows/),
      });
      expect([baselineOf("refund"), cassetteOf("refund"), readdirSync("baselines").length]).toEqual([...old, 2]);
    }
    await ok("approve");
  });

  test.each(["> report.json", "--out report.json"])("is an error for a report, with %s", async (output) => {
    inFolder({ "a.json": named("a") });
    const { code } = await shell(`ulimit -f 1; agentdiff diff a.json a.json --json ${output}`, { QUIET_LIMIT: "1" });
    expect([code, existsSync("report.json")]).toEqual([2, output.startsWith(">")]);
  });
});

test.each([
  ["a.json", 0],
  ["b.json", 1],
  ["none.json", 2],
])("with stdout and stderr closed, diff with %s still exits %i", async (candidate, expected) => {
  inFolder({ "a.json": { ...named("a"), stray: 1 }, "b.json": named("b", 20) });
  const child = spawn(process.execPath, [BUILT_CLI, "diff", "a.json", candidate, "--exact", "--json"]);
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await once(child, "exit"))[0]).toBe(expected);
});

test("a stray exception is our bug, and no regression", async () => {
  const plugin =
    'setImmediate(() => { throw new Error("late"); }); export default { name: "x", detect() {}, read() {} };';
  inFolder({ "a.json": named("a"), "x.mjs": plugin, "agentdiff.toml": '[adapter]\nplugins = ["./x.mjs"]' });
  expect(await builtCli("diff a.json a.json")).toMatchObject({ code: 3, stderr: expect.stringContaining("late") });
});

describe("two writers", () => {
  test.each(["diff base.json - --update-baseline", "approve base.json -", "record --from base.json - --out base.json"])(
    "%s keeps an update that came while it ran",
    async (line) => {
      inFolder({ "a.json": named("a"), "b.json": named("b") });
      await cli("record --from a.json --out base.json");
      // It has read the baseline by the time that it asks for stdin.
      async function* candidate() {
        await cli("diff base.json b.json --update-baseline");
        yield Buffer.from(JSON.stringify(named("c")));
      }
      const said = [];
      const sink = { write: (text, done) => said.push(text) && done?.() };
      const io = {
        args: line.split(" "),
        stdin: () => Readable.from(candidate()),
        stdout: sink,
        stderr: sink,
        env: {},
      };
      expect([await main(io), idsIn("base.json")]).toEqual([2, ["a", "b"]]);
      expect(said.join("")).toContain("base.json: something else changed it");
    },
  );

  test("so does record", async () => {
    const main =
      'await converse("Hi"); fs.mkdirSync("baselines"); fs.writeFileSync("baselines/refund.envelope.json", "theirs");';
    const { run } = await shop(undefined, { main });
    expect([(await run("record --runs 1")).code, baselineOf("refund")]).toEqual([2, "theirs"]);
    expect(readdirSync("baselines")).toHaveLength(1);
  });

  test("of several processes, each that says it updated the baseline has its run in it", async () => {
    const ids = ["a", "b", "c", "d"];
    inFolder(Object.fromEntries(["first", ...ids].map((id) => [`${id}.json`, named(id)])));
    await cli("record --from first.json --out base.json");
    const ends = await Promise.all(ids.map((id) => builtCli(`diff base.json ${id}.json --update-baseline`)));
    const updated = ids.filter((_, i) => ends[i].code === 0);
    expect(updated).not.toEqual([]);
    expect(idsIn("base.json").sort()).toEqual([...updated, "first"]);
  });
});

test("a cassette does not pass for that of other runs with the same ids", async () => {
  const { ok, run } = await shop();
  await ok("record --runs 1");
  const recorded = { ...JSON.parse(baselineOf("refund")).runs[0], trace_id: "run" };
  rmSync("baselines", { recursive: true });
  writeFileSync("run.json", JSON.stringify(recorded));
  await ok("record refund --from run.json");
  await ok("check --refresh-cassettes");
  await ok("check --offline");
  writeFileSync("run.json", JSON.stringify(recorded).replace('"amount":20', '"amount":5'));
  await ok("record refund --from run.json");
  expect((await run("check --offline")).code).toBe(2);
});

test("check warns of a recorded_at that it cannot read", async () => {
  const { ok } = await shop();
  await ok("record --runs 1");
  writeFileSync(
    "baselines/refund.envelope.json",
    baselineOf("refund").replace(/(recorded_at": ")[^"]+/, "$101/02/2026"),
  );
  expect((await ok("check")).stderr).toContain('recorded_at is "01/02/2026", so its age is unknown');
});
