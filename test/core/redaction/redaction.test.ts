import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor } from "../../../src/core/redaction/redactor.js";
import { renderReport } from "../../../src/index.js";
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
} from "../../support/capture.js";
import { cli, inFolder } from "../../support/cli.js";
import { call, compareSteps, stored } from "../../support/traces.js";

const MASK = "[REDACTED]";
const plain = new Redactor();
const random = (length) => "aB3x".repeat(length).slice(0, length);
const [BEGIN, END] = ["BEGIN", "END"].map((word) => `-----${word} RSA PRIVATE KEY-----`);
const DOCS = readFileSync("docs/redaction.md", "utf8");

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
  const value = { token: "ETH", password: 1234, credentials: { code: "kim", valid: true } };
  expect(plain.payload(value)).toEqual({ token: "ETH", password: MASK, credentials: { code: MASK, valid: true } });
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

/** The text between « and » must be masked, and nothing else. */
function expectMasked(marked) {
  const expected = marked.replace(/«[^»]*»/g, MASK);
  expect(plain.text(marked.replace(/[«»]/g, ""))).toBe(expected);
  expect(plain.text(expected)).toBe(expected);
}

const LINE = random(64);

test.each([
  `Keys start with «${BEGIN}». Refund at most 20.`,
  `«${BEGIN}»\nNever\nrefund more than 20.`,
  `From «${BEGIN}» refund at most 20, to ${END}`,
  `«${BEGIN}\n${LINE}\n${LINE}»\nRefund at most 20.`,
  `«${BEGIN}\n${LINE}»\n\n20\n`,
  `«${BEGIN}\r\n${LINE}\r\naB3x==»\r\n\r\nRefund`,
  `«${BEGIN}\n${LINE}\naB3xa»... cut short`,
  `«${BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n${LINE}»\nLimit: 20`,
  String.raw`got "«${BEGIN}\n${LINE}\n${LINE}»\nRefund at most 20."`,
  String.raw`got «${BEGIN}\\n${LINE}\/${LINE}\\nabcd\\n${END}» ok`,
  `«${BEGIN} ${LINE} ${LINE} aB3x ${END}» ok`,
  `key = "«${BEGIN}\\n" +\n  "${LINE}\\n" +\n  "${END}»"`,
  `1\t«${BEGIN}\n2\t${LINE}\n3\t${END}»\n4\tok`,
  `-«${BEGIN}\n-${LINE}\n-${END}»`,
])("a private key is masked, and no more: %j", expectMasked);

test.each([
  "deploy --api-key «abc» --region eu",
  'login --password  "«a b»" --user kim',
  "login --password=«swordfish» -password «swordfish» && ls",
  `login --token «${random(12)}»`,
  "DB_PASSWORD = «swordfish»\nUSER = kim",
  "password   =   «swordfish»",
  "api_key  :\t«abc123»",
  "password: «lettersonly»\nuser: kim",
  "user: kim, password: «lettersonly», role: admin",
  "**Password:** «swordfish»\n**API-key**: `«abc»`",
  "password=«ab;cd» user=kim",
  "password=«ab(cd» user=kim",
  "password: «p4ss(w0rd)»",
  "DB_PASS=«Xy(9)z;1&a»; echo ok",
  "Server=db;Password=«a;b»;Initial Catalog=shop;Timeout=20",
  "user=kim&password=«abc»&amount=20",
  "Login(user=kim, password=«swordfish»)",
  String.raw`got "USER=kim\npassword=«abc»\nLIMIT=20`,
  'password: str = "«abc»"',
  'config["password"] = "«abc»"',
  `MAPS_KEY=«${"AbC123" + "dEf456"}» SORT_KEY=created_at`,
  `SECRET_KEY_BASE=«${random(12)}»`,
  "<user>kim</user><password>«x»</password>",
  '<wsse:Password Type="text">«a;b»</wsse:Password>',
  "<apiKey><![CDATA[«abc»]]></apiKey>",
  "Cookie: «a=b; c=d»\nAccept: text/html",
  "curl -H 'cookie: «a=b; c=d»' -d amount=20",
  "Set-Cookie: «sid=abc»; Max-Age=20",
  "curl -s -u kim:«swordfish» https://x.example && docker run -u 1000:1000 app",
  "curl https://x.example \\\n  --user 'kim:«a b»' -d n=20",
  `authorization: basic «${btoa("user:pass")}»`,
  `AUTHORIZATION=Bearer «${random(8)}»`,
  `https://hooks.slack.com/${"services"}/T0001/B0002/«${random(24)}» ok`,
  `https://discord.com/api/${"webhooks"}/123/«${random(60)}»`,
  "postgres://kim:«ab/cd+e»@db/x",
  "postgres://kim:«ab@cd»@db/x",
])("in text: %j", expectMasked);

test.each([
  "connect(user=user, password=password, api_key=OPENAI_API_KEY)",
  'password = os.environ["X"]',
  "const password = process.env.DB_PASS;",
  "password = await vault.read(name)",
  "password=getpass(prompt)",
  "self.password = hashed_password",
  "token = next_token_in_line",
  "def log_in(password: str, secret: Optional[str] = None):",
  "if password == other: password = None",
  "WHERE password = ? AND id = 20",
  'PASSWORD=$DB_PASSWORD login --password "$DB_PASSWORD" --api-key <your key>',
  "Password: must be 8 characters",
  "Password: 8-character minimum",
  "Password: required",
  "Forgot your password: https://x.example/reset2",
  "Password: forgotten.",
  "Credentials: PhD",
  "Authorization: basic checks only",
  "Pass --password to log in, or --api-key KEY.",
  "psql --no-password shop",
  "run --credentials ./keys.json --sort-key created_at",
  "<authorization>Refund at most 20.</authorization>",
  "JIRA_PROJECT_KEY=PLATFORM FEATURE_KEY=new-checkout-2",
  "http://[agentdiff:CRM_URL]/users/kim@example.com",
  "http://localhost:$PORT/users/kim@example.com",
])("code and prose stay: %j", expectMasked);

test.each([
  '[{"name":"Authorization","value":"«Basic abc»"},{"name":"Accept","value":"text/html"}]',
  '[{"Key":"DB_PASSWORD","Value":"«abc»"},{"key":"token","value":"ETH"}]',
  `{"db_pass":"«abc»","stripe_key":"«${random(24)}»","SECRET_KEY_BASE":"«abc»"}`,
  `{"boarding_pass":"LH-400-12A","feature_key":"new_checkout_2","cache_key":"${random(24)}"}`,
  '{"tenant_key":"123e4567-e89b-12d3-a456-426614174000"}',
  `{"tokens":{"access":"«${random(24)}»","refresh":"«${random(9)}»","input":20,"model":"gpt-4o-mini"}}`,
  `{"tokens":["hello","world_2024","«${random(24)}»"]}`,
  `{"authorization":{"amount":2000,"id":"a_1","card":"ic_${random(24)}","total":{"value":"20000.00"}}}`,
  `{"authorization":{"type":"bearer","value":"«${random(24)}»","password":"«abc»"}}`,
  '{"authorization":"declined","errors":{"password":["must be 8 characters"]}}',
  '{"credentials":{"user":"kim","pass":"«abc»","github":"«abc»","expires_in":20}}',
  '{"cookies":[{"name":"sid","value":"«abc»","domain":"x.example"}]}',
  '{"argv":["curl","-u","kim:«abc»","--password","«abc»","--limit","20"]}',
])("in JSON: %s", expectMasked);

test("a command line is redacted as a text or as words", () => {
  expect(plain.commandLine('run --password "a b" --api-key=k -n 2')).toBe(
    `run --password "${MASK}" --api-key=${MASK} -n 2`,
  );
  expect(plain.commandLine(["run", "--password", "a b", "--secret=a b"])).toEqual([
    "run",
    "--password",
    MASK,
    `--secret=${MASK}`,
  ]);
});

test.each([
  ["JIRA_PROJECT_KEY", "PLATFORM", false],
  ["SORT_KEY", "created_at", false],
  ["S3_KEY", "reports/2024/q3-summary.pdf", false],
  ["SECRET_NAME", "billing-prod", false],
  ["BASE_TOKEN", "ethereum", false],
  ["MAPS_KEY", random(16), true],
  ["COSMOS_PRIMARY_KEY", `${random(42)}==`, true],
  ["HEROKU_KEY", "123e4567-e89b-12d3-a456-426614174000", true],
  ["CRM_API_KEY", "lettersonly", true],
  ["DB_PASS", "lettersonly", true],
])("the value of %s=%s is a secret: %s", (name, value, isSecret) => {
  expect(new Redactor({}, { [name]: value }).text(`use ${value}`)).toBe(`use ${isSecret ? MASK : value}`);
});

test.each([
  ..."a= password: secrets: password:http: --token=a a_key= a_key: token: token=https: password= password=( password:a; password=a( Cookie:a=b; <a> <password>a</ ://a: ://a:b/@ token=\" password='*".split(
    " ",
  ),
  ...["--password ", "--token ", "curl -u ", "curl -u a:", "password: a ", " ", BEGIN, `${BEGIN}\na\n`, "a_key:aB"],
])("a long text of %j takes linear time", (piece) => {
  const start = performance.now();
  plain.text(`${piece.repeat(300_000 / piece.length)}</ @ :`);
  expect(performance.now() - start).toBeLessThan(5000);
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
  const redactor = new Redactor({ rules: RULES }, { A_SECRET: "value-of-a-key" });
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
    ..."; ( ) , \n \\n ' @ / : :// -- - < > </ Cookie token maps_key word $X".split(" "),
    ...["<secret>", "</secret>", " --password ", "curl -u ", "authorization: basic ", BEGIN, END, random(44)],
  ];
  const text = fc.array(fc.constantFrom(...words), { maxLength: 20, size: "max" }).map((all) => all.join(""));
  fc.assert(
    fc.property(fc.dictionary(fc.constantFrom("a", "email", "token", "secret", "a_key", "value"), text), (value) => {
      const once = redactor.payload(value);
      expect(redactor.payload(once)).toEqual(once);
    }),
    { seed: 1, numRuns: 3000 },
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
  const env = { CRM_API_KEY: "value-of-a-key" };
  await cli("record --from a.json", { env });
  expect((await cli(`diff ${BASELINE} a.json --exact`, { env })).code).toBe(0);
  const { stdout } = await cli("diff a.json b.json --json", { env });
  expect(everythingWritten() + stdout).not.toMatch(/hunter|sk-proj|value-of/);
  expect(renderReport(compareSteps(run(20), run(2000)), "json")).not.toMatch(/hunter|sk-proj/);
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
  const replayed = await agentdiff(`replay ${BASELINE} --json -- node agent.mjs`);
  expect(replayed.json()).toMatchObject({ passed: true, changed_output: null });
  expect((await agentdiff(`diff ${BASELINE} latest`)).code).toBe(0);
});

test("a replay needs no key variable, and does not mask one that is a setting", async () => {
  const model = await chatModel("Done.");
  inFolder({
    "agent.mjs": agent(`if (!env.CRM_KEY) throw new Error("no key");
      const messages = [{ role: "user", content: "Sort PLATFORM by created_at with " + env.MAPS_KEY + " " + env.CRM_KEY }];
      await post(env.OPENAI_BASE_URL + "/chat/completions", { messages }, { "x-crm-key": env.CRM_KEY, "x-sort-key": "created_at" });`),
  });
  await record({ ...model.env, JIRA_PROJECT_KEY: "PLATFORM", MAPS_KEY: random(16), CRM_KEY: "only-words" });
  expect(everythingWritten()).toContain(`Sort PLATFORM by created_at with ${MASK} ${MASK}`);
  expect(await replay()).toMatchObject({ passed: true });
});

test("the rules in the docs record and replay", async () => {
  const customer = { id: "c_1", email: "kim@example.com", address: "Elm St", note: "Ask EMP-204817" };
  const crm = await server(() => ({ customer }));
  const model = await chatModel([["look_up", { id: "c_1" }]], "Found.");
  inFolder({
    "agentdiff.toml": `[capture.upstreams]\nCRM_URL = "${crm.url}"\n${/```toml\n([^`]*)/.exec(DOCS)[1]}`,
    "agent.mjs": agent(`await converse("Help.", { look_up: async (args) => (await post(env.CRM_URL, args)).json() });`),
  });
  await record(model.env);
  expect(everythingWritten()).toMatch(/hash:[\da-f]{32}/);
  expect(everythingWritten()).not.toMatch(/kim@|Elm St|204817/);
  expect(await replay()).toMatchObject({ passed: true, changed_output: null });
});

test.each(["hash", "drop"])("a %s rule for an argument that the tool needs breaks the replay", async (action) => {
  const model = await chatModel([["look_up", { email: "kim@example.com" }]], "Found.");
  inFolder({
    "agentdiff.toml": `[[redaction.rules]]\naction = "${action}"\nkey_pattern = "email"`,
    "agent.mjs": agent(
      `await converse("Help.", { look_up: ({ email }) => (email?.includes("@") ? "c_1" : "nobody") });`,
    ),
  });
  await record(model.env);
  expect(await replay()).toMatchObject({ passed: false });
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

test("results that record copies into one file are redacted too", async () => {
  const key = `sk-proj-${"k7Q".repeat(14)}`;
  const scenarios = ["a", "b"].map((name) => ({
    name,
    status: "pass",
    runs: [stored([call("login", { note: key })])],
  }));
  inFolder({ "results.json": { kind: "agentdiff_results", schema_version: "1.0.0", scenarios } });
  expect((await cli("record --from results.json --out copy.json")).code).toBe(0);
  expect(readFileSync("copy.json", "utf8")).not.toContain(key);
  expect((await cli("diff copy.json results.json")).code).toBe(0);
});

const ADDRESS = `0x${"a1B2".repeat(10)}`;
const MINT = "7xKq".repeat(11);

test.each([
  `{"token":"${ADDRESS}","sell_token":"${MINT}","to_token":"wrapped-bitcoin"}`,
  `{"token":"${MINT}","slippage":1}`,
  '[{"token":"ETH-PERP"},{"token":"0x2::sui::SUI"},{"auth":"read-only"},{"authorization":"api_key"}]',
  '[{"credentials":"PhD"},{"credentials":"none"},{"credentials":["Ph.D.","MD, FACS"]},{"credentials":"include"}]',
  '{"credentials":{"degree":"history","code":"«MD»","token":"«ETH»"},"secrets":{"university":"«Leeds»"}}',
  '{"credentials":"Registered nurse since 2019","cookies":12,"cookie":"chocolate chip"}',
  '{"api_key":"undefined","password":"none","authorization":"Bearer null"}',
  `send --token ${ADDRESS} https://x.example/?token=${ADDRESS}&key=reports/q3.pdf&from_token=ETH`,
])("what is no secret stays, so that a change shows: %s", expectMasked);

test.each([
  `{"secret":"«${ADDRESS}»","access_token":"«${ADDRESS}»","token":"«0x${"a1B2".repeat(16)}»"}`,
  `{"token":"«${MINT}»","amount":20}`,
  '{"token":"«plum-otter-vault»","password":"«PhD»","secret":"«registered nurse»"}',
  '[{"credentials":"«swordfish»"},{"credentials":"«XKCD»"},{"credentials":"«MD:hunter2»"},{"credentials":"«master»"}]',
  '{"credentials":"«correct horse battery staple»","cookie":"«sessionvalue»"}',
  "https://x.example/?token=«abcd»&key=«ETH»",
])("what may be one does not: %s", expectMasked);

test("a mask says nothing of its secret", () => {
  const secret = fc.oneof(fc.stringMatching(/^\d{4,8}$/), fc.stringMatching(/^[a-z]{5,12}\d?$/), fc.nat(999_999));
  fc.assert(
    fc.property(fc.constantFrom("password", "credentials", "secret", "api_key"), secret, (name, value) => {
      expect(plain.payload({ [name]: value })).toEqual({ [name]: MASK });
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a variable that holds an address is no secret, unless its name is sure", () => {
  expect(new Redactor({}, { USDC_TOKEN: ADDRESS }).text(ADDRESS)).toBe(ADDRESS);
  expect(new Redactor({}, { CAPTCHA_SECRET: ADDRESS }).text(ADDRESS)).toBe(MASK);
});
