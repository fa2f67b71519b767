// These tests pair each kind of unnamed secret with look-alikes that must stay in clear. All the secrets are made up.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor } from "../../../src/core/redaction/redactor.js";
import { redactTrace } from "../../../src/core/redaction/traces.js";
import { CARD, PLANTED, random, SEED } from "../../support/secrets.js";
import { call, trace } from "../../support/traces.js";

const MASK = "[REDACTED]";
const plain = new Redactor();

/** The text between « and » must be masked, and nothing else. */
function expectMasked(marked) {
  const expected = marked.replace(/«[^»]*»/g, MASK);
  expect(plain.text(marked.replace(/[«»]/g, ""))).toBe(expected);
  expect(plain.text(expected)).toBe(expected);
}

test.each(PLANTED)("$name is masked, as a value and inside JSON text", ({ value, secret }) => {
  for (const form of [value, JSON.stringify(value), JSON.stringify({ output: JSON.stringify(value) })]) {
    const redacted = plain.payload(form);
    expect(JSON.stringify(redacted)).not.toContain(secret);
    expect(plain.payload(redacted)).toEqual(redacted);
  }
});

test.each([
  `cloned with «ghs_${"123456"}_eyJ${random(12)}.eyJ${random(12)}.${random(20)}».`,
  `key «SG.${random(10)}-${random(11)}.${random(20)}-${random(10)}-${random(11)}»`,
  `https://api.telegram.org/bot123456789:«AA${random(33)}»/sendMessage`,
  `client-key-data: «${btoa(`-----BEGIN RSA ${"PRIVATE"} KEY-----\n${random(64)}`)}»\nname: prod`,
  `certificate-authority-data: ${btoa(`-----BEGIN CERTIFICATE-----\n${random(64)}`)}`,
  `(«shpat_${random(32)}») and «lin_api_${random(40)}».`,
  'id,user,password,role\n1,kim,«abc»,admin\n2,lee,"«a,b»",user\n3,max,,user\n\n1,2,3,4',
  "Here, as asked:\nuser,password\r\nkim,«swordfish»\r\n",
  "| user | api_key |\n|---|---|\n| kim | `«abc123»` |\nDone.",
  " id | password\n----+---------\n  1 | «abc»\n(1 row)",
  "user   password\nkim    «abc»",
  "   user password\n0   kim  «abc123»\n1   lee    «abcd»",
  "COPY users (id, password) FROM stdin;\n1\t«abc»\n2\t\\N\n\\.",
  "INSERT INTO users (name, `password`, age) VALUES ('a,b', '«it''s»', 20), (lower('X'), '«abc»', 30);",
  "CREATE USER kim IDENTIFIED BY '«abc»'; ALTER ROLE lee WITH PASSWORD '«abc»';",
  "mysql -u root -p«abc» -P3306 shop && mkdir -p out",
  "mysqldump -p'«a b»' shop",
  `Command '['mysql', '-u', 'root', '-p«abc»', 'shop']' failed`,
  '{"cvv":"«737»","cvc":"«0123»","exp":"12/27"}',
  '[["x-api-key","«abcdefgh»"],["accept","text/html"]]',
  '[["password","«swordfish»"],["user","kim"]]',
  '[["password","user"],["«abc»","kim"]]',
  '[["password","note"],["«abc123»","old"]]',
  "Result: user,password\nkim,«abc»",
  "password\n«hunter2x»\nSubmit",
  "Your temporary password is: «Hunter»! The password is «P@ss.w0rd». Your code is «849217».",
  "sshpass -p «abc» ssh -p 22 host",
  "docker login -u kim -p «abc» registry.example",
  "redis-cli -h db -a «abc» ping",
  "sent [('Accept', 'text/html'), ('X-Api-Key', '«abc123»')]",
  "Your password is «swordfish».",
  "Your new password is:\n\n«Zk8-qp27-Lm»",
  "<table><tr><th>user</th><th>password</th></tr><tr><td>kim</td><td>«Gq7zzk9Lpx»</td></tr></table>",
  "<p>Your password is <b>«Zk8-qp27-Lm»</b></p>",
  "The password for kim has been reset to «Zk8-qp27!» today",
  'The password is "«a b c»", and the PIN is «4821».',
  "Log in with password «hunter22» and verification code «849217».",
  "«849217» is your Shop verification code",
  `The seed phrase is «${SEED}».`,
  "postgres://kim:«123/abc»@db/x https://user:«123/abc»@x.example",
  "SSN «078-05-1120», otp=«849217»",
])("masked, and no more: %j", expectMasked);

test.each([
  "mysql -u root -p shop",
  '[["password","text"],["email","text"]]',
  "from grammar import token, tokenize\nfrom symbols import patterns, python",
  'mysql -p$DB_PASSWORD -p"$X"',
  "docker run --name mysql -p3306:3306 mysql",
  "The password is incorrect. Your password is too short. The password is case-sensitive.",
  "The password is 12 characters long, and the password is stored in the vault.",
  "Your password was changed on 2024-05-01. The password is SHA-256 hashed. The password is secure.",
  "The API key is missing. The password is sent to kim2@example.com.",
  "Pin 1042 to the board. The pin is 13. The error code is 4012.",
  "| field | type |\n|---|---|\n| password | string |\n| email | string |",
  "user,password_changed_at\nkim,2024-05-01",
  "city,pin\nPune,411001",
  "INSERT INTO users (name, password) VALUES (?, ?), ($1, :password)",
  "http://api:8080/users/kim@example.com http://web:3000/@scope/pkg oci://registry:5000/app@sha256:ab12",
  "Order 4242424242424242, tracking number: 4111 1111 1111 1111, part no. 123-45-6789",
  "4242424242424241 1715436330123456 0.4242424242424242 /orders/4242424242424242 9400 4242 4242 4242 4242",
  "2024-05-01 555-123-4567 900-12-3456 A-123-45-6789",
  `commit ${"a1b2".repeat(10)} in cus_${random(24)} at src/components/${random(20)}.tsx`,
])("what only looks like a secret stays: %j", expectMasked);

test.each([
  { order_id: "4242424242424242", orders: ["4111111111111111"], amount: 4242424242424242 },
  {
    pin: { lat: 48.1, lng: 11.5 },
    map_pin: "12345",
    gpio: { pin: 13 },
    post: { pin: true },
    dependency: { pin: "1.2.3" },
  },
  { address: { city: "Pune", pin: "411001" } },
  { mnemonic: "MOV", aid: { mnemonic: "Every good boy does fine" }, otp: "sent", cvv: "match" },
  { required: ["password", "username"], allowed: ["Authorization", "Content-Type"], f: ["password", "address_line1"] },
  { session_id: "S-101", a: { session_id: "keynote2024" }, b: { session_id: 123456789012 }, session: "morning" },
])("and so does %j", (value) => {
  expect(plain.payload(value)).toBe(value);
});

test("a card keeps its last four digits, so that another card is a change", () => {
  expect(plain.text(`paid by ${CARD}, 12/27`)).toBe(`paid by ${MASK}*4242, 12/27`);
  expect(plain.payload({ card_number: 4111111111111111, amex: "3782 822463 10005" })).toEqual({
    card_number: `${MASK}*1111`,
    amex: `${MASK}*0005`,
  });
});

test("a keep rule exempts a column, and a user's pattern comes before ours", () => {
  const rules = [
    { action: "keep", key_pattern: "pin" },
    { action: "hash", value_pattern: String.raw`\d{3}-\d\d-\d{4}` },
  ];
  expect(new Redactor({ rules }).text("part,pin\n078-05-1120,4821")).toMatch(/^part,pin\nhash:\w{32},4821$/);
});

test("different session ids get different stand-ins, and a UUID's is a UUID", () => {
  const id = fc.oneof(fc.uuid({ version: 4 }), fc.stringMatching(/^sess_\d[a-z]\d[A-Za-z\d]{5,30}$/));
  fc.assert(
    fc.property(fc.uniqueArray(id, { maxLength: 30 }), (given) => {
      const ids = given.filter((one) => !one.startsWith("00000000"));
      const redacted = new Redactor().payload(ids.map((session_id) => ({ session_id })));
      expect(new Set([...ids, ...redacted.map(({ session_id }) => session_id)]).size).toBe(2 * ids.length);
      for (const [i, { session_id }] of redacted.entries()) expect(session_id.length).toBe(ids[i][0] === "s" ? 33 : 36);
    }),
    { seed: 1 },
  );
});

test("short session ids share stand-ins between runs, so none can be guessed from one, but never within a run", () => {
  const ids = Array.from({ length: 1500 }, (_, i) => ({ session_id: `7${String(i).padStart(9, "0")}` }));
  const count = (redacted) => new Set(redacted.map(({ session_id }) => session_id)).size;
  expect(count(ids.map((one) => new Redactor().payload(one)))).toBeLessThan(ids.length);
  expect(count(new Redactor().payload(ids))).toBe(ids.length);
});

test.each([
  { session: { id: "9f8Kq2LmZx7Vb4Nc" } },
  { session_id: "sess-4821-ab9f-77c2" },
  { sessionId: `${"a".repeat(200)}1b` },
])("%j is a session's id", (value) => {
  expect(JSON.stringify(plain.payload(value))).toMatch(/:"redacted_[\da-f]{24}"/);
});

test("a secret that has a name anywhere in a run is masked in all of it, and in no other run", () => {
  const redactor = new Redactor();
  const said = call("say", { text: "Enter 849217 by 12:30:05.849217, for order 18492170." });
  const text = (steps) => redactTrace(trace(steps), redactor).steps[0].input_payload.text;
  expect(text([said, call("send", {}, { otp: "849217" })])).toBe(
    `Enter ${MASK} by 12:30:05.849217, for order 18492170.`,
  );
  expect(text([said])).toContain("Enter 849217");
});

test.each([
  ..."password, a,password\n a|pin\n 'password', 4242- ab_ SG. ://a:1/ password\n |".split(" "),
  ...[
    "password is ",
    "mysql -u ",
    "INSERT INTO a (password) VALUES (",
    "4242 ",
    'pin,"',
    "seed phrase is abc ",
    "| pin ",
  ],
])("a long text of %j is read to its end", (piece) => {
  expect(plain.text(`${piece.repeat(300_000 / piece.length)}\n\n@ ${random(16)}, otp=849217`).endsWith(MASK)).toBe(
    true,
  );
});

test("the password in a variable's URL is masked by itself too", () => {
  const redactor = new Redactor({}, { DATABASE_URL: "postgres://kim:Plum0tter77@db/shop" });
  expect(redactor.text("no login with Plum0tter77")).toBe("no login with [REDACTED]");
});
