import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { comparedHeaders } from "../../src/capture/exchanges/request-headers.js";
import { agent, everythingWritten, KEY, server } from "../support/capture.js";
import { baselineOf, cassetteOf, scenario, shop } from "../support/shop.js";

const REFUNDS = "POST PAY_URL/refunds";
/** These differ on every run of an unchanged agent. */
const NOISE = `traceparent: randomUUID(), "x-request-id": randomUUID(), "idempotency-key": randomUUID(), date: new Date().toUTCString(),
"user-agent": "shop/" + Math.random(), "x-job": randomUUID(), "x-batch-id": randomUUID(), "x-sent": new Date().toISOString(), "x-run": env.AGENTDIFF_RUN_ID`;

const paying = (headers, { ownTrace = false, forModel = "" } = {}) => `
const refund = async ({ amount }) => (await post(env.PAY_URL + "/refunds", { amount }, { ${NOISE}, ${headers} })).text();
const request = http.request;
http.request = (url, options, done) => request(url, { ...options, headers: { ...options.headers, ${forModel} } }, done);
const messages = await converse(fs.readFileSync("prompt.txt", "utf8"), { refund });
if (${ownTrace}) fs.writeFileSync(env.AGENTDIFF_TRACE_FILE, JSON.stringify(messages));`;

async function payingShop(headers, options, more = "") {
  const api = await server(() => ({ ok: true }));
  const config = `${scenario("refund")}[capture.upstreams]\nPAY_URL = "${api.url}"\n${more}`;
  const project = await shop(config, { main: paying(headers, options) });
  await project.ok("record");
  const send = (headers, changed = options) => writeFileSync("agent.mjs", agent(paying(headers, changed)));
  return { ...project, send };
}

test.each([false, true])("a changed header of a write misses, and blocks (own trace: %s)", async (ownTrace) => {
  const { ok, run, prompt, send } = await payingShop('"x-tenant": "acme"', { ownTrace });
  await ok("check --offline");
  prompt("Be kind.");
  expect((await ok("check --refresh-cassettes --json")).json()).toMatchObject({ refreshed_cassettes: ["refund"] });
  await ok("check --offline");

  send('"x-tenant": "globex"');
  const { code, json } = await run("check --json");
  const change = { old_value: "acme", new_value: "globex" };
  expect([code, json().scenarios[0]]).toMatchObject([
    1,
    {
      causes: [{ subject: "the header x-tenant", ...change }],
      violations: [{ code: "changed_argument", tool: REFUNDS, ...change }],
    },
  ]);
});

test.each([
  ["is gone", '"x-dry-run": "1"', ""],
  ["is new", "", '"x-force": "1"'],
  [
    "has another id",
    '"x-tenant": "3f2b8c1e-5d4a-4b7e-9c1d-0a1b2c3d4e5f"',
    '"x-tenant": "9a8b7c6d-1e2f-4a3b-8c4d-5e6f7a8b9c0d"',
  ],
  [
    "has another value that is stored as a digest",
    '"x-realm": "q7Zp2Lm9Xc4Vb8Nk3Jh6Gf1D"',
    '"x-realm": "w3Rt5Yu8Io1Pa4Sd7Fg0Hj2K"',
  ],
])("a header of a write that %s blocks", async (_, before, after) => {
  const { run, send } = await payingShop(before);
  send(after);
  const { code, json } = await run("check --json");
  expect([code, json().scenarios[0].violations]).toMatchObject([1, [{ tool: REFUNDS }]]);
});

test("no credential is stored, and another one is no change", async () => {
  const credentials = (word) => ({
    authorization: `Bearer ${word}-1`,
    cookie: `id=${word}-2`,
    "x-api-key": `${word}-3`,
    "x-hub-signature-256": `${word}-4`,
    "x-session": `${word}-5`,
    "x-upstream": `Basic ${word}-6`,
    "x-pin": `${word}-7`,
    "x-note": `${KEY}${word}`,
  });
  const unnamed = "q7Zp2Lm9Xc4Vb8Nk3Jh6Gf1D";
  const headers = (word) => `...${JSON.stringify({ ...credentials(word), "x-shop": unnamed })}`;
  const { ok, send } = await payingShop(headers("plum"));
  expect(everythingWritten()).not.toMatch(new RegExp(`plum|${unnamed}|${KEY}`));
  send(headers("pear"));
  await ok("check --offline");
  await ok("check --live");
});

test("[compare] ignore names a header", async () => {
  const { ok, send } = await payingShop(
    '"x-host": "a", "x-zone": "a"',
    {},
    '[compare]\nignore = ["x-host", "headers.x-zone"]',
  );
  send('"x-host": "b"');
  await ok("check --offline");
  await ok("check --live");
});

test.each(["anthropic-beta", "anthropic-version", "x-portkey-config"])(
  "a changed %s of a model call is the cause of a miss",
  async (name) => {
    const { ok, run, send } = await payingShop("", {
      forModel: `"${name}": "one", "openai-organization": "ours", "x-stainless-os": "MacOS"`,
    });
    send("", { forModel: `"${name}": "one", "x-stainless-os": "Linux"` });
    await ok("check --offline");
    send("", { forModel: `"${name}": "two"` });
    expect((await run("check --offline --json")).json().scenarios[0].causes).toMatchObject([
      { subject: `the header ${name}`, old_value: "one", new_value: "two" },
    ]);
  },
);

test.each([false, true])("a recording without headers neither misses nor blocks (own trace: %s)", async (ownTrace) => {
  const { ok, prompt } = await payingShop('"x-tenant": "acme"', { ownTrace });
  const without = (text) =>
    JSON.stringify(JSON.parse(text), (key, value) => {
      if (key === "request") return { ...value, headers: undefined };
      return key === "all_headers" || key === "request_headers" ? undefined : value;
    });
  writeFileSync("baselines/refund.envelope.json", without(baselineOf("refund")));
  writeFileSync("baselines/refund.cassette.json", without(cassetteOf("refund")));
  await ok("check --offline");

  // One live run beside that cassette cannot show which headers vary.
  prompt("Be kind.");
  const report = (await ok("check --refresh-cassettes --max-trials 1 --json")).json();
  expect(report).toMatchObject({
    refreshed_cassettes: ["refund"],
    scenarios: [{ live_runs: 1, violations: [], warnings: [] }],
  });
  await ok("check --offline");
});

test("what a library adds by itself is not compared, and what the program chose is", () => {
  const chosen = {
    accept: "application/vnd.github.v3+json",
    "accept-language": "de",
    "if-match": '"7"',
    prefer: "return=minimal",
    "stripe-account": "acct_1",
    "stripe-version": "2024-06-20",
    "x-auth-tenant": "acme",
    "x-forwarded-user": "kim",
    "x-effective-date": "2024-01-01",
    "x-partition-key": "eu",
    "x-tenant-key": "acme",
  };
  const added = `host content-length content-type accept-encoding sec-fetch-mode x-amz-date x-amz-content-sha256 amz-sdk-request
amz-sdk-invocation-id x-amzn-trace-id x-b3-spanid sentry-trace baggage x-datadog-parent-id x-cloud-trace-context x-goog-api-client
x-ms-client-request-id x-correlation-id x-stainless-retry-count x-stripe-client-user-agent x-stripe-client-telemetry x-server-timeout
x-appkey x-access-code x-login x-license`;
  const headers = { ...chosen, ...Object.fromEntries(added.split(/\s/).map((name) => [name, "1"])) };
  expect(comparedHeaders(headers)).toEqual(chosen);
  expect(comparedHeaders({ accept: "application/json, text/plain, */*", "accept-language": "*" })).toEqual({});
});
