import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { homedir, hostname } from "node:os";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { createAnonymiser } from "../../../src/extras/publishing/anonymity.js";
import { hashOfContent } from "../../../src/extras/publishing/signing.js";
import { agentdiff, builtCli, KEY, read } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { scenario, shop } from "../../support/shop.js";
import { call, stored, trace } from "../../support/traces.js";

const STORED = resolve("test/data/releases/0.1.0/publication.json");

function keyFiles(name, type = "ed25519") {
  const { privateKey, publicKey } = generateKeyPairSync(type);
  return {
    [`${name}.pem`]: privateKey.export({ type: "pkcs8", format: "pem" }),
    [`${name}.pub`]: publicKey.export({ type: "spki", format: "pem" }),
  };
}

const results = (runs, status = "pass") => ({
  ...{ kind: "agentdiff_results", schema_version: "1.0.0", recorded_at: "2026-01-31T10:00:00Z" },
  scenarios: [{ name: "refund", status, threshold: 0.7, runs }],
});
const RUNS = [true, true, false, true].map((success, i) =>
  stored([call("refund", { amount: 20 })], {
    trace_id: `r${i}`,
    success,
    total_latency_ms: 100 + i,
    total_tokens: { estimated_cost_usd: 0.03 },
  }),
);

async function published(flags = "", runs = RUNS, env = {}) {
  inFolder({ "results.json": results(runs), ...keyFiles("ours"), ...keyFiles("theirs") });
  return read((await agentdiff(`publish results.json --json ${flags}`.trim(), env)).json().file);
}

/** Returns the names of the checks that the text fails. */
async function failures(text, flags = "") {
  writeFileSync("copy.json", text);
  const { code, json } = await agentdiff(`verify copy.json --json ${flags}`.trim());
  const failed = json().checks.flatMap(({ name, passed }) => (passed ? [] : name));
  expect(code).toBe(failed.length ? 1 : 0);
  return failed;
}

function rehashed(text, edit) {
  const data = JSON.parse(text);
  edit(data);
  return JSON.stringify({ ...data, sha256: hashOfContent(data) });
}

test("the built CLI publishes a run's results, and verifies them with no config", async () => {
  const { ok } = await shop(undefined, { files: keyFiles("ours") });
  await ok("run --runs 2 --out results.json");
  const line =
    "publish results.json --name shop/bot --agent-version 1.2 --key ours.pem --registry public --format json";
  const { file, sha256 } = (await builtCli(line)).json();
  expect(file).toBe(`public/shop%2Fbot_1.2_${sha256.slice(0, 12)}.json`);
  expect((await builtCli(line)).json().file).toBe(file);
  expect(JSON.parse(read(file)).scenarios[0].figures.statistics).toEqual(
    JSON.parse(read("results.json")).scenarios[0].statistics,
  );
  expect(read(file)).not.toContain("Be brief");
  expect((await ok(`diff results.json ${file}`)).stdout).toMatch(/^PASS/);

  writeFileSync("agentdiff.toml", "not toml");
  const { code, stdout } = await builtCli(`verify ${file} --key ours.pub`);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^VERIFIED.*the one that you gave.*pass rate 100%/s)]);
});

test("a publication is found by its agent and version, in agentrial's spelling too", async () => {
  const which = "--agent-name bot --agent-version 1.2 --registry-dir public";
  await published(which);
  await agentdiff("publish results.json --name bot --agent-version 1.2_b --registry public");
  expect((await agentdiff(`verify ${which} --json`)).json()).toMatchObject({ passed: true, agent_version: "1.2" });
  const refusal = async (line) => (await agentdiff(line)).stderr;
  expect(await refusal("verify --name bot --registry public")).toContain("public has no publication of bot.");
  expect(await refusal("verify")).toContain("Name a published file");
  await agentdiff(`publish results.json ${which} --key ours.pem`);
  expect(await refusal(`verify ${which}`)).toContain("bot 1.2 was published 2 times");
});

test("the figures are those of the runs", async () => {
  const { figures, scenarios } = JSON.parse(await published());
  expect(figures).toMatchObject({ status: "pass", runs: 4, pass_rate: { value: 0.75 } });
  expect(scenarios[0].figures).toMatchObject({
    cost_per_correct_usd: expect.closeTo(0.04, 12),
    statistics: { latency_ms: { value: 101.5 } },
  });
});

test("an edit of any value is caught", async () => {
  const text = await published();
  const paths = (value, path = []) =>
    value && typeof value === "object"
      ? Object.entries(value).flatMap(([key, item]) => paths(item, [...path, key]))
      : [path];
  const all = paths(JSON.parse(text)).filter(([first]) => first !== "sha256");
  expect(all.length).toBeGreaterThan(90);
  for (const path of all) {
    const data = JSON.parse(text);
    const parent = path.slice(0, -1).reduce((node, key) => node[key], data);
    parent[path.at(-1)] = `${parent[path.at(-1)]}`.concat(" ");
    expect(hashOfContent(data), path.join(".")).not.toBe(data.sha256);
  }
  expect(await failures(text.replace('"amount":20', '"amount":21'))).toEqual(["hash"]);
  expect(await failures(text.replace('"agent"', '"endorsed": true, "agent"'))).toEqual(["hash"]);
});

test("how the file is laid out or saved does not matter", async () => {
  const data = JSON.parse(await published("--key ours.pem"));
  const reversed = Object.fromEntries(Object.entries(data).reverse());
  expect(
    await failures(`\ufeff${JSON.stringify(reversed, null, 4).replaceAll("\n", "\r\n")}\r\n`, "--key ours.pub"),
  ).toEqual([]);
});

test("false figures are caught though the hash is renewed", async () => {
  const text = await published();
  for (const edit of [
    (data) => (data.figures.score = 99),
    (data) => (data.scenarios[0].figures.statistics.pass_rate.lower = 0.7),
    (data) => data.scenarios[0].runs.splice(2, 1),
    (data) => (data.scenarios[0].threshold = 0.9),
    (data) => (data.scenarios[0].figures = null),
  ])
    expect(await failures(rehashed(text, edit))).toEqual(["figures"]);
});

test("a signature must be of this content, and of the key that is given", async () => {
  const text = await published("--key ours.pem");
  const unsigned = rehashed(text, (data) => delete data.signature && delete data.public_key);
  expect(await failures(text, "--key theirs.pub")).toEqual(["signature"]);
  expect(await failures(rehashed(text, (data) => (data.agent = "other")))).toEqual(["signature"]);
  expect(await failures(rehashed(text, (data) => delete data.signature))).toEqual(["signature"]);
  expect(await failures(rehashed(text, (data) => (data.public_key = "x")))).toEqual(["signature"]);
  expect([await failures(unsigned), await failures(unsigned, "--key ours.pub")]).toEqual([[], ["signature"]]);
});

test("it holds no secret, host name or home folder", async () => {
  const step = call(
    "log",
    { note: `${KEY} hunter2-hunter2 on ${hostname()}` },
    `${homedir()}/x, https://llm.corp.test/v1`,
  );
  const runs = [
    stored([step], { success: true, metadata: { "host.name": "build-7", failure: "at llm.corp.test:443" } }),
  ];
  const text = await published("", runs, {
    DB_PASSWORD: "hunter2-hunter2",
    OPENAI_BASE_URL: "https://llm.corp.test/v1",
  });
  expect(text).not.toMatch(new RegExp(`${KEY}|hunter2|corp|build-7`));
  expect(JSON.parse(text).scenarios[0].runs[0].steps[0].input_payload.note).toMatch(/on (?:\[HOST\]|localhost)$/);
  const [masked] = createAnonymiser(
    ["db1"],
    "/home/kim",
  )(trace([call("x", { DB1: "db10 /home/kim/a /home/kimi" })])).steps;
  expect(masked.input_payload).toEqual({ "[HOST]": "db10 ~/a /home/kimi" });
});

test("hosts are found in a scenario's variables and in JSON text, and masking leaves the judge's scores", async () => {
  const judge_scores = {
    ...{ model: "m", rubric_id: "r", transcript_id: "t", reason: "At llm.corp.test." },
    ...{ scores: [5, 1, 5], min_score: 3, min_alpha: 0.667 },
  };
  const step = call("shell", { log: JSON.stringify({ out: "up\nllm.corp.test" }) });
  inFolder({
    "results.json": results([
      stored([step], { success: true, agent_version: "llm.corp.test", metadata: { judge_scores } }),
    ]),
    "agentdiff.toml": `[judge]\nbase_url = "http://model:8080/v1"\n${scenario("refund", 'env.OPENAI_BASE_URL = "https://llm.corp.test"')}`,
  });
  const { file, figures } = (await agentdiff("publish results.json --json")).json();
  expect([figures.status, read(file).includes("corp")]).toEqual(["inconclusive", false]);
  const home = String.raw`C:\Users\kim`;
  const [masked] = createAnonymiser([], home)(trace([call("x", { log: JSON.stringify([home]) })])).steps;
  expect(masked.input_payload).toEqual({ log: '["~"]' });
});

test("a file of format 1.0.0, whose hash and signature Python's rfc8785 and cryptography agree with, verifies", async () => {
  const { code, json } = await agentdiff(["verify", STORED, "--json"]);
  expect([code, json().signer]).toEqual([0, expect.stringMatching(/^[\da-f]{64}$/)]);
});

test.each([
  ["publish trace.json", "it is not a result file"],
  ["publish broken.json", "refund could not run"],
  ["publish unstated.json", "scenarios[0].status is missing"],
  ["publish missing.json", "there is no such file"],
  ["publish results.json --key ours.pub", "no Ed25519 private key"],
  ["publish results.json --key other.pem", "no Ed25519 private key"],
  ["publish results.json --registry trace.json", "part of the path is a file"],
  ["verify results.json", "it is not a published result"],
  ["verify cut.json", "cut.json"],
  ["verify twice.json", 'the key "agent" is there twice'],
  ["verify later.json", "upgrade"],
  [`verify whole.json --key trace.json`, "no Ed25519 public key"],
])("%s exits 2", async (line, message) => {
  const whole = read(STORED);
  inFolder({
    ...{
      "trace.json": RUNS[0],
      "results.json": results(RUNS),
      "broken.json": results([], "error"),
      "unstated.json": { ...results(RUNS), scenarios: [{ name: "refund", threshold: 1, runs: RUNS }] },
    },
    ...{ "whole.json": whole, "cut.json": whole.slice(0, 900), "later.json": whole.replace("1.0.0", "2.0.0") },
    "twice.json": whole.replace('"agent"', '"agent": "other", "agent"'),
    ...{ ...keyFiles("ours"), ...keyFiles("other", "ed448") },
  });
  expect(await agentdiff(line)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
