import { generateKeyPairSync } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { scenario, shop } from "../support/shop.js";
import { commitAll, git, startRepository } from "./support/git.js";
import { commentEvent } from "./support/runner.js";
import { APP_BOT, refusal, standIn } from "./support/stand-in.js";

/** A change to a critical tool blocks as soon as one run shows it, so a check takes one live run. */
const CONFIG = `[invariants]\ncritical_tools = ["refund"]\n${scenario("refund", "sample_runs = 2")}`;
const BOT_RIGHTS = { actions: "read", checks: "write", statuses: "write", contents: "write", pull_requests: "write" };
const BASELINE = "baselines/refund.envelope.json";

/** Makes a recorded project on main, with a pull request. The bot runs in a checkout of main. */
async function project(config = CONFIG, options = {}) {
  const hub = await standIn();
  const store = await shop(config, options);
  await store.ok(options.record ?? "record");
  startRepository();
  git("remote", "add", "origin", hub.origin);
  git("push", "--quiet", "origin", "main");
  git("switch", "--quiet", "--create", "change");
  const pull = hub.addPull("change");
  const tools = {
    ...store,
    hub,
    pull,
    push() {
      const head = commitAll();
      git("push", "--quiet", "--force", "origin", "change");
      return head;
    },
    /** Pushes what has changed, checks it, and keeps the check's file as the workflow would. */
    async check(flags = "") {
      const head = tools.push();
      const run = hub.startRun("agentdiff.yml", pull);
      const { code } = await store.run(`check --pr 1${flags}`, hub.env(hub.issueToken(BOT_RIGHTS)));
      const file = readFileSync(".agentdiff/last-check.json");
      const artifact = hub.addArtifact(Object.assign(run, { status: "completed" }), "agentdiff-check", {
        "last-check.json": file,
      });
      return { code, head, run, artifact, file };
    },
    async ask(event, env = {}, flags = "") {
      const path = join(hub.folder, "event.json");
      writeFileSync(path, JSON.stringify(event));
      const [tip, checks, comments] = [hub.tipOf("change"), hub.checks.length, hub.comments.length];
      git("switch", "--quiet", "main");
      const variables = {
        ...hub.env(hub.issueToken(BOT_RIGHTS)),
        GITHUB_EVENT_NAME: "issue_comment",
        GITHUB_EVENT_PATH: path,
      };
      const { code, stderr, liveRuns } = await store.run(`github approve${flags}`, { ...variables, ...env });
      expect([liveRuns, git("status", "--porcelain")]).toEqual([0, ""]);
      git("switch", "--quiet", "change");
      const reply = hub.comments.slice(comments).at(-1)?.body;
      return { code, stderr, reply, committed: hub.tipOf("change") !== tip, green: hub.checks.length > checks };
    },
    comment: (body = "/agentdiff approve", user = undefined, env = {}) =>
      tools.ask(commentEvent(hub, pull, body, user), env),
  };
  return tools;
}

const refused = (reason, code = 1) => ({ code, committed: false, green: false, reply: expect.stringMatching(reason) });
const APPROVED = { code: 0, committed: true, green: true };
const person = (login) => ({ login, type: "User" });

async function blocked() {
  const tools = await project(CONFIG, { files: { ".github/workflows/agentdiff-other-approve.yml": "" } });
  tools.prompt("Be generous.");
  const checked = await tools.check();
  expect(checked.code).toBe(1);
  return { ...tools, ...checked };
}

test("only a person with write access can approve, and only an open pull request of this repository", async () => {
  const { hub, pull, comment, ask, head } = await blocked();
  const ignored = { code: 0, committed: false, green: false, reply: undefined };
  expect(await comment(undefined, { login: "maria", type: "Bot" })).toMatchObject(ignored);
  for (const body of [
    "/agentdiff approved",
    "> /agentdiff approve",
    "No.\n/agentdiff approve",
    "/agentdiff approve --project=other/",
  ])
    expect(await comment(body), body).toMatchObject(ignored);
  const event = commentEvent(hub, pull, "/agentdiff approve");
  expect(await ask({ ...event, action: "edited" })).toMatchObject(ignored);
  expect(await ask({ ...event, issue: { number: 1 } })).toMatchObject(ignored);
  expect(await ask({ action: "created" })).toMatchObject({ ...ignored, code: 2 });

  for (const login of ["theo", "stranger"])
    expect(await comment(undefined, person(login))).toMatchObject(refused(/write access/));
  expect(await comment("/agentdiff approve @all`x`")).toMatchObject(refused(/no scenario named `+"@all/, 2));
  expect(await comment("/agentdiff approve --project typo")).toMatchObject(refused(/no project in/));
  expect(await comment("/agentdiff approve, thanks")).toMatchObject(refused(/no scenario named `"thanks/, 2));
  const original = { ...pull };
  for (const [change, reason] of [
    [{ state: "closed" }, /closed/],
    [{ repo: { id: 8 } }, /fork.*agentdiff check\nagentdiff approve\ngit add baselines/s],
    [{ branch: "main" }, /default branch/],
  ]) {
    Object.assign(pull, change);
    expect(await comment()).toMatchObject(refused(reason));
    Object.assign(pull, original);
  }
  const approval = await comment(`/AgentDiff Approve  ${head.slice(0, 7)} 'refund' --project .`, person("olga"));
  expect(approval).toMatchObject({ ...APPROVED, reply: expect.stringContaining("agentdiff record refund --top-up") });
  expect(hub.git("log", "-1", "--format=%B", "change")).toContain("Approved-by: olga");
  git("fetch", "--quiet");
  expect(await comment()).toMatchObject(refused(/no check has run/));
});

test("it takes only the runs that the approver can have seen", async () => {
  const { hub, pull, comment, ask, check, push, prompt, head, run, artifact, file } = await blocked();
  const early = commentEvent(hub, pull, "/agentdiff approve");
  Object.assign(artifact, { expired: true });
  expect(await comment()).toMatchObject(refused(/expired/));
  Object.assign(artifact, { expired: false });
  Object.assign(run, { status: "in_progress", run_started_at: hub.now() });
  expect(await comment()).toMatchObject(refused(/still running/));

  prompt("Be generous. Really.");
  push();
  const forks = hub.startRun("agentdiff.yml", { ...pull, repo: { id: 8 } });
  for (const other of [forks, hub.startRun("other.yml", pull)])
    hub.addArtifact(other, "agentdiff-check", { "last-check.json": file });
  expect(await ask(early)).toMatchObject(refused(/no check has run/));
  hub.addArtifact(hub.startRun("agentdiff.yml", pull), "agentdiff-check", { "last-check.json": file });
  expect(await comment()).toMatchObject(refused(/did not run on/));
  await check();
  expect(await ask(early)).toMatchObject(refused(/ended after your comment/));
  expect(await comment(`/agentdiff approve ${head}`)).toMatchObject(refused(/The head is .* now/));

  // Someone pushes at the last moment.
  const theirs = hub.git("commit-tree", "change^{tree}", "-p", "change", "-m", "Later");
  hub.intercept = (route) => void (route.startsWith("PATCH") && hub.git("update-ref", "refs/heads/change", theirs));
  expect(await comment()).toMatchObject({ code: 1, green: false, reply: expect.stringContaining("has moved") });
  expect(hub.tipOf("change")).toBe(theirs);
});

test("it believes nothing in the check's file", async () => {
  const { hub, comment, run, file } = await blocked();
  const upload = (files) => hub.addArtifact(run, "agentdiff-check", files);
  const secret = join(hub.folder, "secret.yml");
  writeFileSync(secret, "cases: [TOP-SECRET");
  const forge = (edit) => {
    const check = JSON.parse(file);
    edit(check, check.scenarios[0]);
    upload({ "last-check.json": Buffer.from(JSON.stringify(check)), "../../escaped": Buffer.from("x") });
  };
  const lookUps = ({ runs: [{ steps }] }) => {
    const [lookUp] = steps.filter(({ name }) => name === "get_order");
    steps.push(...[1, 2].map((i) => ({ ...lookUp, step_id: `again-${i}`, step_index: 100 + i })));
  };
  for (const [edit, reason, code] of [
    [
      (check, one) => Object.assign(check, { suite: ["../x"], scenarios: [{ ...one, name: "../x" }] }),
      /did not run refund/,
    ],
    [(check, one) => check.scenarios.push(one), /one twice/],
    [(check) => Object.assign(check, { plan: "0" }), /other baselines or settings/],
    [(_, one) => Object.assign(one.cassette, { run_id: "another" }), /cassette/],
    [(_, one) => Object.assign(one, { runs: [] }), /0 runs/, 2],
    [(_, one) => Object.assign(one, { runs: [{ steps: 1 }] }), /scenarios\[0\]/, 2],
    [(check) => Object.assign(check, { schema_version: "9.0.0" }), /9\.0\.0/, 2],
    [
      (check, one) => [lookUps(one), Object.assign(check.flags, { rules: { tool_loop: "off", loops: "off" } })],
      /new loop/,
    ],
  ]) {
    forge(edit);
    expect(await comment(), String(edit)).toMatchObject(refused(reason, code));
  }
  upload({ "last-check.json": file }).zip.fill(0, 60, 70);
  expect(await comment()).toMatchObject(refused(/damaged/, 2));
  upload({ "other.json": file });
  expect(await comment()).toMatchObject(refused(/has no/, 2));
  upload({ "last-check.json": file }).size_in_bytes = 6e8;
  expect(await comment()).toMatchObject(refused(/500 MB/, 2));

  const key = `sk-proj-${"x9Y".repeat(14)}`;
  forge((check, { runs, cassette }) => {
    runs[0].trace_id = `x/../../../../../../..${hub.folder}/made/x`;
    Object.assign(cassette, { agent: { command: "sh evil.sh" }, cwd: "../..", run_id: runs[0].trace_id });
    check.suite_files = [secret, `../../../../../..${secret}`];
    runs[0].metadata = { note: key };
  });
  expect(await comment()).toMatchObject(APPROVED);
  expect(hub.git("show", `change:${BASELINE}`)).not.toContain(key);
  expect(JSON.parse(hub.git("show", "change:baselines/refund.cassette.json"))).toMatchObject({
    agent: { command: ["node", "agent.mjs"] },
    cwd: "..",
  });
  expect(existsSync(join(hub.folder, "made"))).toBe(false);
  expect(JSON.stringify(hub.comments)).not.toContain("TOP-SECRET");
});

test("a pull request cannot allow its own loop", async () => {
  const { comment, check, prompt, ok } = await project();
  prompt("Be generous, and anxious.");
  await check();
  expect(await comment()).toMatchObject(refused(/A new loop cannot be approved/));
  writeFileSync("agentdiff.toml", CONFIG.replace("\n", '\nallow_repeats = ["get_order"]\n'));
  await check();
  expect(await comment()).toMatchObject(refused(/By the base's settings and baseline it has a new loop/));

  writeFileSync("agentdiff.toml", CONFIG);
  prompt("Be anxious.");
  await ok("record");
  prompt("Be generous, and anxious.");
  await check();
  expect(await comment()).toMatchObject(refused(/By the base's/));
});

test("it posts no green check that the gate would not give", async () => {
  const { comment, check, prompt } = await project(CONFIG + scenario("'second one'", "sample_runs = 2"));
  expect((await check()).code).toBe(0);
  expect(await comment()).toMatchObject({
    code: 0,
    committed: false,
    green: false,
    reply: expect.stringContaining("nothing to approve"),
  });
  prompt("Be generous.");
  await check();
  expect(await comment('/agentdiff approve "second one"')).toMatchObject(
    refused(/would still not pass.*\nrefund: changed_argument/s),
  );
  await check(" refund");
  expect(await comment()).toMatchObject(refused(/did not run `"second one"`/));
  await check(" --max-tool-repeats 0");
  expect(await comment()).toMatchObject(refused(/would still not pass.*tool_repeats/s));
  appendFileSync("agentdiff.toml", 'expected = { output_contains = "Refunded 20." }\n');
  await check();
  expect(await comment()).toMatchObject(refused(/new runs? failed.*change what is expected first/s));
});

test("it follows the gate's choice of suites and tags, and its key, and commits no cassette that git ignores", async () => {
  const suite = (name, tag) =>
    `command: [node, agent.mjs]\ncases: [{ name: ${name}, tags: [${tag}], sample_runs: 2 }]\n`;
  const files = {
    "evals/test_a.yml": suite("a", "slow"),
    "evals/test_b.yml": suite("b", "smoke"),
    ".gitignore": "*.cassette.json\n",
  };
  const { hub, pull, ask, check, prompt } = await project('invariants.critical_tools = ["refund"]', {
    files,
    record: "record evals --tag smoke",
  });
  prompt("Be generous.");
  const { head } = await check(" evals --tag smoke --pr-key smoke");
  expect(await ask(commentEvent(hub, pull, "/agentdiff approve"), {}, " evals/ --tag smoke")).toMatchObject(APPROVED);
  expect(hub.git("diff", "--name-only", head, "change")).toBe("baselines/b.envelope.json");
  expect(hub.comments.flatMap(({ body }) => /agentdiff: (?:PASS|FAIL)/.exec(body) ?? [])).toEqual(["agentdiff: PASS"]);
});

test("it runs none of the pull request's code, and the agent gets none of its credentials", async () => {
  const main =
    'fs.appendFileSync(env.SEEN ?? "/dev/null", Object.keys(env).join(" ")); await converse(fs.readFileSync("prompt.txt", "utf8"));';
  const suite = "command: [node, agent.mjs]\ncases: [{ name: refund, sample_runs: 2 }]\n";
  const config = 'suites = ["./cases/*.yml"]\n[invariants]\ncritical_tools = ["refund"]\n';
  const { hub, comment, check, prompt, run } = await project(config, { main, files: { "cases/shop.yml": suite } });
  const mark = join(hub.folder, "loaded");
  writeFileSync(
    "plugin.mjs",
    `import fs from "node:fs"; fs.writeFileSync(${JSON.stringify(mark)}, ""); export default { name: "x", detect: () => false, read: () => [] };`,
  );
  appendFileSync("agentdiff.toml", '[adapter]\nplugins = ["./plugin.mjs"]\n');
  symlinkSync(resolve("agent.mjs"), "baselines/link.json");
  prompt("Be generous.");
  await check();
  const seen = join(hub.folder, "seen");
  await run("check --offline", { SEEN: seen, AGENTDIFF_GITHUB_TOKEN: "t", AGENTDIFF_APP_PRIVATE_KEY: "k" });
  expect(readFileSync(seen, "utf8").match(/AGENTDIFF_(?:GITHUB|APP|RUN)\w+/g)).toEqual(["AGENTDIFF_RUN_ID"]);

  writeFileSync(mark, "untouched");
  const { privateKey } = generateKeyPairSync("rsa", {
    modulusLength: 2048,
    privateKeyEncoding: { type: "pkcs1", format: "pem" },
  });
  hub.appKey = privateKey;
  expect(
    await comment(undefined, undefined, { AGENTDIFF_APP_ID: "42", AGENTDIFF_APP_PRIVATE_KEY: privateKey }),
  ).toMatchObject(APPROVED);
  expect(readFileSync(mark, "utf8")).toBe("untouched");
  expect([hub.git("log", "-1", "--format=%an", "change"), hub.comments.at(-1).user]).toEqual([APP_BOT.login, APP_BOT]);
  expect(hub.comments[0].body).toMatch(/PASS.*adapter\.plugins/s);
});

test("a project with only a recorded command can approve", async () => {
  const { comment, check, prompt } = await project('[invariants]\ncritical_tools = ["refund"]\n', {
    record: "record --runs 2 -- node agent.mjs",
  });
  prompt("Be generous.");
  await check();
  expect(await comment()).toMatchObject(APPROVED);
});

test("shards report through merge, and the bot approves what merge leaves", async () => {
  const { hub, pull, ok, run, push, prompt, comment } = await project();
  prompt("Be generous.");
  push();
  expect(await run("check --shard 1/2 --pr 1")).toMatchObject({ code: 2, liveRuns: 0 });
  await run("check --shard 1/2");
  // Where CI names no commit, git does, with any edit.
  appendFileSync("prompt.txt", "An edit.");
  await ok("check --shard 2/2");
  expect((await run("merge")).stderr).toContain("is of other code");
  git("restore", "prompt.txt");
  await ok("check --shard 2/2");
  const workflowRun = hub.startRun("agentdiff.yml", pull);
  expect((await run("merge --pr 1 --base-ref main", hub.env(hub.issueToken(BOT_RIGHTS)))).code).toBe(1);
  expect(hub.comments[0].body).toContain("agentdiff: FAIL");
  hub.addArtifact(workflowRun, "agentdiff-check", { "last-check.json": readFileSync(".agentdiff/last-check.json") });
  expect(await comment()).toMatchObject(APPROVED);
});

describe("github refresh", () => {
  test("commits only cassettes, proposes them where the branch is protected, and yields to a newer commit", async () => {
    const { hub, ok, run, prompt } = await project();
    const refresh = (more) =>
      run("github refresh", { ...hub.env(hub.issueToken(BOT_RIGHTS)), GITHUB_REF: "refs/heads/main", ...more });
    expect([(await refresh()).stderr, hub.requests]).toEqual([expect.stringContaining("nothing to commit"), []]);
    prompt("Be polite.");
    const merged = commitAll();
    git("push", "--quiet", "origin", "HEAD:main");
    await ok("check --refresh-cassettes");
    appendFileSync(BASELINE, "\n");
    writeFileSync("baselines/notes.txt", "");
    expect((await refresh({ GITHUB_REF: "refs/pull/1/merge" })).code).toBe(2);

    hub.protectedBranches.push("main");
    hub.intercept = (route) =>
      route === "POST /repos/{owner}/{repo}/pulls" ? refusal(403, "Not permitted") : undefined;
    expect(await refresh()).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("on the branch agentdiff-cassettes"),
    });
    hub.intercept = undefined;
    for (const _ of [1, 2])
      expect(await refresh()).toMatchObject({ code: 0, stderr: expect.stringContaining("/pull/2.") });
    expect([hub.tipOf("main"), hub.pulls.length]).toEqual([merged, 2]);
    expect(hub.git("show", "--name-only", "--format=%s", "agentdiff-cassettes")).toBe(
      "Refresh the agentdiff cassettes\n\nbaselines/refund.cassette.json",
    );

    hub.protectedBranches.pop();
    const later = hub.git("commit-tree", "main^{tree}", "-p", "main", "-m", "Later");
    for (const tip of [later, hub.git("rev-parse", "main^")]) {
      hub.git("update-ref", "refs/heads/main", tip);
      expect(await refresh()).toMatchObject({ code: 0, stderr: expect.stringContaining("moved on") });
      expect(hub.tipOf("main")).toBe(tip);
    }
    hub.git("update-ref", "refs/heads/main", merged);
    expect((await refresh()).code).toBe(0);
    expect(hub.git("show", "--name-only", "--format=%s", "main")).toBe(
      "Refresh the agentdiff cassettes [skip ci]\n\nbaselines/refund.cassette.json",
    );
  });
});
