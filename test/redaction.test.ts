import fc from "fast-check";
import { expect, test } from "vitest";
import { renderReport } from "../src/index.js";
import { Redactor } from "../src/redaction/redactor.js";
import {
  agent,
  agentdiff,
  BASELINE,
  chatModel,
  everythingWritten,
  KEY,
  record,
  replay,
  server,
} from "./support/capture.js";
import { cli, inFolder } from "./support/cli.js";
import { call, judge, stored } from "./support/traces.js";

const MASK = "[REDACTED]";
const plain = new Redactor();
const random = (length) => "aB3x".repeat(length).slice(0, length);

test.each([
  ..."password Passwd client_secret apiKey API-KEY x-api-key accessToken refresh_token Authorization cookie private_key aws_secret_access_key credentials token github_token".split(
    " ",
  ),
])("%s is a secret's name", (name) => {
  expect(plain.payload({ outer: [{ [name]: "value-123" }] })).toEqual({ outer: [{ [name]: MASK }] });
});

test.each([
  ..."total_tokens max_tokens author authority key sort_key keyword page_token nextPageToken idempotency_key session_id secretary passenger token_count prior_authorization".split(
    " ",
  ),
])("%s is not", (name) => {
  expect(plain.payload({ [name]: "value-123" })).toEqual({ [name]: "value-123" });
});

test("a bare token is masked only if it is like a credential, and a schema describes no secret", () => {
  const value = { token: "ETH", password: 1234, credentials: { user: "kim", valid: true } };
  expect(plain.payload(value)).toEqual({ token: "ETH", password: MASK, credentials: { user: MASK, valid: true } });
  const schema = { input_schema: { properties: { password: { type: "string" } }, required: ["password"] } };
  expect(plain.protocol(schema)).toBe(schema);
});

test.each([
  [`use ${KEY}.`, `use ${MASK}.`],
  ...["sk-ant-api03-", "ghp_", "github_pat_", "xoxb-", "AIza", "sk_live_", "hf_"].map((start) => [
    `(${start}${random(36)})`,
    `(${MASK})`,
  ]),
  [`AKIA${"A1".repeat(8)}`, MASK],
  [`eyJ${random(12)}.eyJ${random(12)}.${random(9)} ok`, `${MASK} ok`],
  [`a\n-----BEGIN RSA PRIVATE KEY-----\n${random(64)}\n-----END RSA PRIVATE KEY-----\nb`, `a\n${MASK}\nb`],
  ["curl -H 'Authorization: Bearer abc123def'", `curl -H 'Authorization: Bearer ${MASK}'`],
  ["postgres://kim:hunter2@db/x", `postgres://kim:${MASK}@db/x`],
  ["https://x.example/a?q=1&key=abc&page_token=p1", `https://x.example/a?q=1&key=${MASK}&page_token=p1`],
  ["DB_PASSWORD=swordfish\nUSER=kim", `DB_PASSWORD=${MASK}\nUSER=kim`],
  ["failed: password: hunter22", `failed: password: ${MASK}`],
  ['{"password": "a b", "n": 1}', `{"password":"${MASK}","n":1}`],
  ["{'api_key': 'abc', 'ok': True}", `{"api_key":"${MASK}","ok":true}`],
  [`cut short: {"secret": "a \\" b", "x`, `cut short: {"secret": "${MASK}", "x`],
  [String.raw`got "{\"password\":\"abc\"}"`, String.raw`got "{\"password\":\"${MASK}\"}"`],
  ["error: password=abc", `error: password=${MASK}`],
  ["env=PASSWORD=abc", `env=PASSWORD=${MASK}`],
])("%s becomes %s", (text, expected) => {
  expect(plain.text(text)).toBe(expected);
});

test.each([
  "Password: reset it at the desk",
  "the task-based-approach-to-everything and sk-learn-compatible-estimators",
  "Bearer bonds are paper",
  "password = read_password()",
  '{ "amount": 20.0 }',
  "https://x.example:8080/a@b",
])("%s stays", (text) => {
  expect(plain.text(text)).toBe(text);
});

test("the values of secret variables are masked in any spelling", () => {
  const env = {
    CRM_TOKEN: 'p@ss "word" 1',
    MY_KEY: "short",
    DB_PASSWORD: "postgres",
    PWD: "/home/kim/app",
    AUTHOR: "Kim Example",
  };
  const redactor = new Redactor({}, env);
  expect(
    redactor.text(`${env.CRM_TOKEN}, ${encodeURIComponent(env.CRM_TOKEN)}, ${JSON.stringify(env.CRM_TOKEN)}`),
  ).toBe(`${MASK}, ${MASK}, "${MASK}"`);
  expect(redactor.text("short postgres /home/kim/app Kim Example")).not.toContain(MASK);
});

const RULES = [
  { action: "keep", key_pattern: "token", path_pattern: "swap" },
  { action: "hash", key_pattern: "EMAIL" },
  { action: "drop", path_pattern: "customer.address" },
  { action: "mask", key_pattern: "name" },
  { action: "mask", value_pattern: String.raw`\d{3}-\d\d-\d{4}` },
  { action: "hash", value_pattern: String.raw`\d{5}` },
];

test("the user's rules mask, hash, drop or keep, and the first that fits wins", () => {
  const redactor = new Redactor({ rules: RULES });
  const customer = (email) => ({ email, address: "Elm St", note: "SSN 123-45-6789" });
  const { customer: found, swap } = redactor.payload({
    swap: { token: "0xa0b86" },
    customer: ["a", "a", "b"].map(customer),
  });
  expect([swap, found[0]]).toEqual([
    { token: "0xa0b86" },
    { email: expect.stringMatching(/^hash:/), note: `SSN ${MASK}` },
  ]);
  expect([found[1].email === found[0].email, found[2].email === found[0].email]).toEqual([true, false]);
  expect(new Redactor({ rules: RULES }, { AGENTDIFF_HASH_KEY: "ours" }).payload({ email: "a" }).email).not.toBe(
    found[0].email,
  );
  expect(redactor.protocol({ name: "refund", input: { name: "Kim" } })).toEqual({
    name: "refund",
    input: { name: MASK },
  });
});

test("redacting twice is redacting once", () => {
  const redactor = new Redactor({ rules: RULES }, { A_KEY: "value-of-a-key" });
  const words = [
    KEY,
    "value-of-a-key",
    "password",
    "email",
    "=",
    ": ",
    '"',
    " ",
    "&",
    "?key",
    "12345",
    "x1y2z3",
    "Bearer ",
    "{",
    "}",
  ];
  const text = fc.array(fc.constantFrom(...words)).map((all) => all.join(""));
  fc.assert(
    fc.property(fc.dictionary(fc.constantFrom("a", "email", "token", "secret"), text), (value) => {
      const once = redactor.payload(value);
      expect(redactor.payload(once)).toEqual(once);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a misspelt rule is an error, since a warning would let the secret through", async () => {
  inFolder({ "a.json": stored([call("pay")]), "agentdiff.toml": '[[redaction.rules]]\naction = "mask"\nkey = "ssn"' });
  expect(await cli("convert a.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has the unknown key "key"'),
  });
});

test("reports hold no secret, and a redacted baseline equals a run that is not", async () => {
  const run = (amount) => [call("pay", { amount, password: `hunter${amount}` }, `used ${KEY} and value-of-a-key`)];
  inFolder({ "a.json": stored(run(20)), "b.json": stored(run(2000)) });
  const env = { CRM_KEY: "value-of-a-key" };
  await cli("record --from a.json", { env });
  expect((await cli(`diff ${BASELINE} a.json --exact`, { env })).code).toBe(0);
  const { stdout } = await cli("diff a.json b.json --json", { env });
  expect(everythingWritten() + stdout).not.toMatch(/hunter|sk-proj|value-of/);
  expect(renderReport(judge(run(20), run(2000)), "json")).not.toMatch(/hunter|sk-proj/);
});

test("no secret of a recorded run is in any file, and the run still replays and compares", async () => {
  const crm = await server(({ headers }) => ({ access_token: "fresh-access", echo: headers["x-crm-key"] }));
  const model = await chatModel(
    [["log_in", { user: "kim", password: "hunter2", email: "kim@example.com" }]],
    `Your key is ${KEY}.`,
  );
  inFolder({
    "agentdiff.toml": `[capture.upstreams]\nCRM_URL = "${crm.url}/hooks/private-path"\n[[redaction.rules]]\naction = "hash"\nkey_pattern = "email"`,
    ".env": "OTHER_SECRET=from-the-dotenv",
    "agent.mjs": agent(`await converse("Use " + env.CRM_TOKEN + " or from-the-dotenv.", {
      log_in: async (args) => (await post(env.CRM_URL + "/login?api_key=in-the-url", args, { "x-crm-key": "read-from-a-file" })).json(),
    });`),
  });
  const env = { ...model.env, CRM_TOKEN: "only-in-a-variable" };
  for (const _ of [1, 2]) await agentdiff("record -n 2 -- node agent.mjs --api-key on-the-command-line", env);
  expect(everythingWritten()).not.toMatch(
    /sk-proj|hunter2|kim@|fresh-access|in-the-url|from-a-file|in-a-variable|dotenv|private-path|command-line/,
  );
  expect(await replay()).toMatchObject({ passed: true, changed_output: null });
  expect((await agentdiff(`diff ${BASELINE} latest`)).code).toBe(0);
});

test("a secret that a stream sends in pieces is masked whole", async () => {
  const frames = (pieces, delta) =>
    pieces.map((piece) => `data: ${JSON.stringify({ choices: [{ delta: delta(piece) }] })}\n\n`);
  const model = await server((_, response) => {
    const words = frames(`Use ${KEY}`.match(/.{1,5}/g), (content) => ({ content }));
    const calls = frames(['{"pass', 'word":"hun', 'ter2"}'], (text) => ({
      tool_calls: [{ index: 0, function: { name: "log_in", arguments: text } }],
    }));
    response.setHeader("content-type", "text/event-stream").end([...words, ...calls].join(""));
  });
  inFolder({
    "agent.mjs": agent(`await (await post(env.OPENAI_BASE_URL + "/chat/completions", { messages: [] })).text();`),
  });
  await record({ OPENAI_BASE_URL: model.url });
  expect(everythingWritten()).toContain(`Use ${MASK}`);
  expect(everythingWritten()).not.toMatch(/aB3|hun|ter2/);
});
