import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { openJob } from "../../src/ci/github/job.js";
import { fitToSize } from "../../src/reporters/fit.js";
import { server } from "../support/capture.js";
import { cli, inFolder } from "../support/cli.js";
import { booking, call, stored } from "../support/traces.js";
import { openApi } from "./support/openapi.js";
import { ACTIONS_BOT, APP_BOT, refusal, standIn } from "./support/stand-in.js";

const FILES = { "a.json": stored(booking()), "b.json": stored(booking().slice(0, 2)) };
const [FAILS, PASSES] = ["diff a.json b.json --pr 1", "diff a.json a.json --pr 1"];
const MALLORY = { login: "mallory", type: "User" };
const POST = "POST /repos/{owner}/{repo}/issues/{issue_number}/comments";

async function job({ level = "write", user = ACTIONS_BOT, files = {}, ...options } = {}) {
  const hub = await standIn(options);
  inFolder({ ...FILES, "summary.md": "Earlier steps.\n", ...files });
  const env = { ...hub.env(hub.issueToken({ pull_requests: level }, user)), GITHUB_STEP_SUMMARY: "summary.md" };
  const verdicts = () => hub.comments.map(({ body }) => /^## agentdiff: (\w+)/m.exec(body)?.[1]);
  return { hub, env, verdicts, run: (line, more) => cli(line, { env: { ...env, ...more } }) };
}

describe("--pr", () => {
  test.each([false, true])(
    "keeps one comment up to date, and adds to the summary; enterprise: %s",
    async (enterprise) => {
      const { hub, run, verdicts } = await job({ enterprise });
      const failed = await run(`${FAILS} --json`, { GITHUB_API_URL: `${hub.url}/` });
      expect([failed.code, failed.json().status, failed.stderr, verdicts()]).toEqual([1, "fail", "", ["FAIL"]]);
      expect(hub.comments[0].body).not.toContain("--pr");
      expect((await run(PASSES)).code).toBe(0);
      expect(verdicts()).toEqual(["PASS"]);
      expect(readFileSync("summary.md", "utf8")).toMatch(/^Earlier steps.\n## agentdiff: FAIL.*## agentdiff: PASS/s);
    },
  );

  test("finds its comment on the third page", async () => {
    const { hub, run, verdicts } = await job();
    for (let i = 0; i < 230; i++) hub.addComment(1, "Looks good.", MALLORY);
    await run(FAILS);
    await run(PASSES);
    expect(verdicts().filter(Boolean)).toEqual(["PASS"]);
  });

  test.each([ACTIONS_BOT, { login: "maria", type: "User" }])(
    "as $login, leaves a copy by someone else alone",
    async (user) => {
      const { hub, run, verdicts } = await job({ user });
      await run(FAILS);
      hub.addComment(1, hub.comments[0].body, MALLORY);
      await run(PASSES);
      expect(verdicts()).toEqual(["PASS", "FAIL"]);
    },
  );

  test("gives each key a comment of its own", async () => {
    const { run, verdicts } = await job();
    for (const line of [`${FAILS} --pr-key a-->`, `${PASSES} --pr-key b`, `${FAILS} --pr-key a-->`]) await run(line);
    expect(verdicts()).toEqual(["FAIL", "PASS"]);
  });

  test("replaces an old pass when the command cannot run", async () => {
    const { hub, run, verdicts } = await job();
    await run(PASSES);
    writeFileSync("agentdiff.toml", "[cli\n");
    expect((await run(PASSES)).code).toBe(2);
    expect(verdicts()).toEqual(["ERROR"]);
    expect(hub.comments[0].body).toContain("not valid TOML");
  });

  test("with a fork's read-only token, only writes the summary, and exits the same", async () => {
    const { hub, run } = await job({ level: "read" });
    const [failed, passed] = [await run(FAILS), await run(PASSES)];
    expect([failed.code, passed.code, hub.comments]).toEqual([1, 0, []]);
    expect(passed.stderr).toMatch(/^warning: The report is only in the job summary.*fork/);
    expect(readFileSync("summary.md", "utf8")).toContain("## agentdiff: FAIL");
  });

  test.each([
    [{ GITHUB_TOKEN: "" }, /There is no token/],
    [{ GITHUB_TOKEN: "ghs_top\nsecret" }, /holds a space/],
    [{ GITHUB_TOKEN: "ghs_expired" }, /401: Bad credentials/],
    [{ GITHUB_REPOSITORY: "acme/shop/../other" }, /must name the repository/],
    [{ GITHUB_API_URL: "github.example" }, /must start with https/],
    [{ GITHUB_STEP_SUMMARY: "a.json/summary" }, /job summary is not written/],
  ])("with %j it warns, and keeps the verdict", async (env, warning) => {
    const { run } = await job();
    const { code, stderr } = await run(FAILS, env);
    expect([code, stderr]).toEqual([1, expect.stringMatching(warning)]);
    expect(stderr).not.toContain("ghs_");
  });

  test.each([
    [undefined, "https://api.github.com"],
    ["https://git.example.com/", "https://git.example.com/api/v3"],
    ["https://acme.ghe.com", "https://api.acme.ghe.com"],
  ])("the API of the server %s is %s", (GITHUB_SERVER_URL, apiUrl) => {
    expect(openJob({ GITHUB_SERVER_URL, GITHUB_REPOSITORY: "a/b", GH_TOKEN: "t" }, {}).apiUrl).toBe(apiUrl);
  });

  test("approve says who approved what", async () => {
    const { hub, run } = await job();
    expect((await run("approve a.json b.json --pr 1", { AGENTDIFF_APPROVER: "@maria" })).code).toBe(0);
    expect(hub.comments[0].body).toMatch(/approved\n\nBy `"@maria"`\.\n\nThe baseline of a: replaced by 1 new run/);
  });
});

describe("when GitHub is busy", () => {
  const inSeconds = (seconds) => String(Math.floor(Date.now() / 1000) + seconds);
  const spent = (seconds) =>
    refusal(403, "API rate limit exceeded", { "x-ratelimit-remaining": "0", "x-ratelimit-reset": inSeconds(seconds) });

  test.each([
    ["a secondary limit", () => refusal(429, "You have exceeded a secondary rate limit", { "retry-after": "0" })],
    ["a limit that lifts at once", () => spent(-2)],
    ["an error before the post was made", () => refusal(502, "Bad Gateway")],
    ["an error after it was made", (work) => work() && refusal(502, "Bad Gateway")],
  ])("there is one comment after %s", async (_, fault) => {
    const { hub, run, verdicts } = await job();
    let posts = 0;
    hub.intercept = (route, work) => (route === POST && !posts++ ? fault(work) : undefined);
    expect((await run(FAILS)).stderr).not.toContain("warning");
    expect(verdicts()).toEqual(["FAIL"]);
  });

  test.each([
    ["a long limit", () => spent(3000), 1],
    ["a limit that never lifts", () => refusal(403, "Slow down", { "retry-after": "0" }), 3],
  ])("it gives up on %s, and does not blame a fork", async (_, fault, tries) => {
    const { hub, run } = await job();
    hub.intercept = fault;
    const { code, stderr } = await run(PASSES);
    expect([code, hub.requests.length]).toEqual([0, tries]);
    expect(stderr).toMatch(/rate limit lasts another [\d,.]+ m?s\.\n$/);
  });
});

describe("a long report", () => {
  test("is cut to fit, keeps its verdict, and leaves nothing open", async () => {
    const calls = (word) =>
      Array.from({ length: 60 }, (_, i) => call(`tool_${i}`, { text: `${word}${i}${"`@😀".repeat(20)}` }));
    const sides = Array.from({ length: 8 }, (_, i) => [
      [`old/s${i}.json`, stored(calls("a"))],
      [`new/s${i}.json`, stored(calls("b"))],
    ]);
    const lost = Array.from({ length: 900 }, (_, i) => `[scenario.lost_${i}]\nmax_cost_increase_pct = 5`).join("\n");
    const { hub, run } = await job({ files: { ...Object.fromEntries(sides.flat()), "old.toml": lost } });
    expect((await run("diff old new --fail-on changed_argument --baseline-config old.toml --pr 1")).code).toBe(1);
    const [{ body }, summary] = [hub.comments[0], readFileSync("summary.md", "utf8")];
    expect([body.length <= 65_536, summary.length > 70_000]).toEqual([true, true]);
    expect(body).toMatch(
      /^<!--.*\n## agentdiff: FAIL.*The gate itself is loosened \(900 changes\).*Blocking.*First divergence.*Next.*cut to fit/s,
    );
    expect(new MarkdownIt().render(body).replace(/<code.*?<\/code>/gs, "")).not.toContain("@");
    expect(summary).not.toContain("cut to fit");
  });

  test("fits at every size, with whole blocks and items", () => {
    const blocks = [
      "## Verdict",
      "- one\n  - more\n- two\n- three",
      "```\n- code\n- more code\n```",
      "<details>\n\nfold\n\n</details>",
      "x".repeat(200),
      "End.",
    ];
    for (let most = 90; most < 320; most++) {
      const text = fitToSize(blocks, most);
      expect([text.length <= most, text.startsWith("## Verdict\n")]).toEqual([true, true]);
      expect([0, 2]).toContain(text.split("```").length - 1);
      expect(text.includes("<details>")).toBe(text.includes("</details>"));
    }
  });
});

describe("the bot's identity", () => {
  const { privateKey } = generateKeyPairSync("rsa", {
    modulusLength: 2048,
    privateKeyEncoding: { type: "pkcs1", format: "pem" },
  });
  const APP = { AGENTDIFF_APP_ID: "42", AGENTDIFF_APP_PRIVATE_KEY: privateKey };
  const SERVICE_BOT = { login: "hosted-gate[bot]", type: "Bot" };

  async function withService({ works = true } = {}) {
    const { hub, env, run } = await job();
    hub.appKey = privateKey;
    const issuer = await server(({ url }) => ({ value: `proof.${Buffer.from(url).toString("base64url")}` }));
    const service = await server((_, response) => {
      response.statusCode = works ? 200 : 403;
      return works ? { token: hub.issueToken({ pull_requests: "write" }, SERVICE_BOT) } : { error: "Not this job." };
    });
    const variables = {
      GITHUB_ACTIONS: "true",
      AGENTDIFF_TOKEN_SERVICE: `${service.url}/`,
      ACTIONS_ID_TOKEN_REQUEST_URL: `${issuer.url}/id?v=2`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "pass",
    };
    return { hub, env, service, run: (more) => run(PASSES, { ...variables, ...more }) };
  }

  test.each([privateKey, privateKey.replaceAll("\n", "\r\n"), privateKey.replaceAll("\n", "\\n")])(
    "is first the App's, with a narrow token that is masked and revoked (%#)",
    async (AGENTDIFF_APP_PRIVATE_KEY) => {
      const { hub, service, run } = await withService();
      const { stdout, stderr } = await run({ ...APP, AGENTDIFF_APP_PRIVATE_KEY });
      const { token } = hub.requests.find(({ route }) => route === POST);
      expect([hub.comments[0].user, service.requests, hub.tokens.has(token)]).toEqual([APP_BOT, [], false]);
      expect(hub.requests[1].body).toEqual({
        repositories: ["shop"],
        permissions: { contents: "write", pull_requests: "write" },
      });
      expect([stderr, stdout.includes(token)]).toEqual([`::add-mask::${token}\n`, false]);
    },
  );

  test.each([
    [{}, /^::add-mask/],
    [{ ...APP, AGENTDIFF_APP_ID: "43" }, /^warning: The App's secrets gave no token.*401/],
    [{ ...APP, AGENTDIFF_APP_PRIVATE_KEY: "key.pem" }, /is no RSA key/],
    [{ AGENTDIFF_APP_ID: "42" }, /Set both/],
  ])("is then the service's, which never sees the workflow's token (%#)", async (more, said) => {
    const { hub, env, service, run } = await withService();
    expect((await run(more)).stderr).toMatch(said);
    expect(hub.comments[0].user).toEqual(SERVICE_BOT);
    const [{ url, headers }] = service.requests;
    const asked = Buffer.from(headers.authorization.split(".")[1], "base64url").toString();
    expect([url, asked]).toEqual(["/token", `/id?v=2&audience=${encodeURIComponent(service.url)}`]);
    expect(JSON.stringify(service.requests)).not.toContain(env.GITHUB_TOKEN);
  });

  test.each([
    [{}, /answered 403: Not this job/],
    [{ ACTIONS_ID_TOKEN_REQUEST_URL: "" }, /id-token: write/],
    [{ AGENTDIFF_TOKEN_SERVICE: "" }, /^$/],
  ])("is last the workflow's (%#)", async (more, said) => {
    const { hub, run } = await withService({ works: false });
    expect((await run(more)).stderr).toMatch(said);
    expect(hub.comments[0].user).toEqual(ACTIONS_BOT);
  });
});

test("the stand-in would notice a request that GitHub does not describe", () => {
  const { requestFaults } = openApi("api.github.com");
  const place = { owner: "acme", repo: "shop", issue_number: "1" };
  expect(requestFaults(POST, place, { body: "Hello" })).toEqual([]);
  const wrong = [
    [POST, place, { text: "Hello" }],
    [POST, place, { body: "Hello", extra: 1 }],
    [POST, { ...place, issue_number: "one" }, { body: "Hello" }],
    [POST, { ...place, limit: "5" }, { body: "Hello" }],
    [POST.replace("POST", "PUT"), place, { body: "Hello" }],
    [
      "POST /repos/{owner}/{repo}/check-runs",
      { owner: "a", repo: "b" },
      { name: "n", head_sha: "s", conclusion: "green" },
    ],
  ];
  expect(wrong.map((request) => requestFaults(...request).length)).toEqual(wrong.map(() => 1));
});
