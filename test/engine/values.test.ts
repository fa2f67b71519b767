import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson, stringifyJson } from "../../src/core/json.js";
import { compare, parseTrace } from "../../src/index.js";
import { call, chat, codes, compareSteps, findings } from "../support/traces.js";

const status = (a, b, compare) => compareSteps(a, b, { compare }).first_divergence.status;
const sameArguments = (a, b) =>
  compare(parseTrace(chat([[call("f", a)]])), parseTrace(chat([[call("f", b)]]))).first_divergence.status ===
  "exact_match";

describe("canonical form", () => {
  test.each([
    ['{"q":{"a":1,"b":2}}', '{ "q": { "b": 2, "a": 1 } }'],
    ['{"n":1}', '{"n":1.0}'],
    ['{"n":0}', '{"n":-0.0}'],
    ['{"n":1e21}', '{"n":1000000000000000000000}'],
    ['{"n":9007199254740993}', '{"n":9007199254740993.0}'],
    ['{"caf\u00e9":"caf\u00e9"}', '{"cafe\u0301":"cafe\u0301"}'],
    ['{"t":["a\\r\\nb"]}', '{"t":["a\\nb"]}'],
  ])("%s equals %s", (a, b) => expect(sameArguments(a, b)).toBe(true));

  test.each([
    ['{"n":9007199254740993}', '{"n":9007199254740992}'],
    ['{"n":[-9007199254740993]}', '{"n":[-9007199254740992]}'],
    ['{"n":9007199254740993}', '{"n":"9007199254740993"}'],
    ['{"n":1}', '{"n":"1"}'],
    ['{"q":{"a":null}}', '{"q":{}}'],
    ['{"q":[]}', '{"q":{}}'],
    ['{"q":[1,2]}', '{"q":[2,1]}'],
    ['{"__proto__":{"a":1}}', '{"__proto__":{"a":2}}'],
    ['{"constructor":1,"toString":1}', '{"constructor":1,"toString":2}'],
    ['{"broken": 1', '{"broken": 2'],
  ])("%s differs from %s", (a, b) => expect(sameArguments(a, b)).toBe(false));

  test("a result in JSON text equals its value", () => {
    expect(status([call("f", {}, '{"a": 1.0, "b": 2}')], [call("f", {}, { b: 2, a: 1 })])).toBe("exact_match");
  });

  test("long integers survive reading and writing, and long digits in text and fractions are left alone", () => {
    const text =
      '{"a":[12345678901234567890,-12345678901234567891],"b":"x\\\\","c":"\\" 12345678901234567890,","d":0.12345678901234568}';
    expect(stringifyJson(parseJson(text))).toBe(text);
    fc.assert(
      fc.property(fc.json(), fc.bigInt(), (json, big) => {
        const both = `[${json},${big},"${big}"]`;
        expect(JSON.parse(stringifyJson(parseJson(both)))).toEqual(JSON.parse(JSON.stringify(JSON.parse(both))));
        expect(stringifyJson(parseJson(both)).endsWith(`,${big},"${big}"]`)).toBe(true);
      }),
      { seed: 1 },
    );
  });
});

describe("ignore", () => {
  const search = (at) => [call("search", { q: "x", meta: { at, list: [{ at }] } }, { at })];
  test.each([
    [["at"], "exact_match"],
    [["**.at"], "exact_match"],
    [["meta", "result.at"], "exact_match"],
    [["search.meta.at", "list[*].at", "search.result.at"], "exact_match"],
    [["$.meta.*", "output_payload.result"], "exact_match"],
    [["search.input_payload.meta"], "output_divergence"],
    [["meta.at", "meta.list[0]"], "output_divergence"],
    [["meta.at", "meta.list[1]"], "input_divergence"],
    [["other.meta"], "input_divergence"],
    [["$.at"], "input_divergence"],
    [["search"], "input_divergence"],
  ])("%j gives %s", (ignore, expected) => expect(status(search(1), search(2), { ignore })).toBe(expected));

  test("an ignored key may be absent on one side", () => {
    expect(status([call("f", { a: 1, nonce: 2 })], [call("f", { a: 1 })], { ignore: ["nonce"] })).toBe("exact_match");
  });

  test("ignore_patterns masks only what it matches", () => {
    const note = (time, amount) => [call("log", { text: `AT ${time}: paid ${amount}` })];
    const settings = { ignore_patterns: ["(?i)at \\d\\d:\\d\\d"] };
    expect(status(note("10:00", 20), note("11:30", 20), settings)).toBe("exact_match");
    expect(status(note("10:00", 20), note("11:30", 2000), settings)).toBe("input_divergence");
  });
});

describe("failures in plain text", () => {
  const fails = (result, compare) =>
    codes(compareSteps([call("f")], [call("f", {}, result)], { compare }).violations).includes("new_error");
  test.each([
    "Error: no such order",
    "Error",
    "  ERROR 500",
    "Error executing tool 'f' with kwargs {}",
    "Traceback (most recent call last):\n  File",
    "ValueError: bad",
    "requests.exceptions.ConnectionError('x')",
    "An error occurred while running the tool.",
    "I encountered an error while trying to use the tool.",
    "<tool_use_error>no</tool_use_error>",
    '{"error": "not found"}',
    { error: { code: 5 } },
    { ok: false },
    '{"status": "error"}',
    { errors: ["x"] },
    "{'error': 'boom'}",
    "Exit code 1",
  ])("%j is one", (result) => expect(fails(result)).toBe(true));

  test.each([
    "Errors: 0",
    "Error rate is 2%",
    "Error handling guide",
    "No Error here",
    "Error: None",
    { error: null },
    { error: 0.02 },
    { error: { code: 0, message: "" } },
    { errors: [] },
    "Exit code: 0",
  ])("%j is none", (result) => expect(fails(result)).toBe(false));

  test("error_pattern matches JSON with or without spaces, parsed or not", () => {
    for (const error_pattern of ['"state": "bad", "n"', '"state":"bad","n"']) {
      for (const result of [{ state: "bad", n: 1 }, '{"state":"bad","n":1}'])
        expect(fails(result, { error_pattern })).toBe(true);
    }
  });

  test("error_pattern replaces the default, and an empty one turns it off", () => {
    expect([
      fails("DECLINED", { error_pattern: "^DECLINED" }),
      fails("Error: x", { error_pattern: "^DECLINED" }),
    ]).toEqual([true, false]);
    expect(fails("Error: x", { error_pattern: "" })).toBe(false);
  });
});

describe("renamed ids", () => {
  const flow = (made, used = made, key = "ticket") => [
    call("open", {}, { [key]: made }),
    call("close", { [key]: used }, `closed ${used}`),
  ];
  const changed = (a, b) => findings(compareSteps(a, b)).filter((finding) => finding.code === "changed_argument");

  test.each([
    ["T-100", "T-200", "ticket"],
    ["0b9f6c1e-7d1a-4c55-9a52-3f2f0f6b1a11", "5e0c2d44-19b7-4f0e-8c3d-7a6b5c4d3e22", "ticket"],
    ["cus_NffrFeUfNVbHib", "cus_QbbZkTreWWmnop", "customer"],
    [48213, 48214, "ticket_id"],
    ["ord_abc", "ord_xyz", "orderId"],
    ["UHDAHF", "QPLMNZ", "booking_id"],
  ])("%j to %j throughout is no change", (before, after, key) => {
    const report = compareSteps(flow(before, before, key), flow(after, after, key));
    expect(report.first_divergence.status).toBe("exact_match");
    expect(report.notes[0]).toContain("renamed");
  });

  test("ids inside text, and in the answer", () => {
    const run = (id) =>
      parseTrace(
        chat([[call("open", {}, `Opened ${id}.`)], [call("get", { url: `/tickets/${id}?full` })]], `See ${id}.`),
      );
    expect(compare(run("T-100"), run("T-200")).first_divergence.status).toBe("exact_match");
  });

  test("a counter that moved on by one", () => {
    const two = (first) =>
      [0, 1].flatMap((k) => [call("open", { k }, { id: first + k }), call("close", { ticket_id: first + k, k })]);
    expect(status(two(7), two(8))).toBe("exact_match");
    expect(status(two(8), two(7))).toBe("exact_match");
  });

  test("the baseline's id, used though this run got another, is a change", () => {
    expect(changed(flow("T-100"), flow("T-200", "T-100"))).toMatchObject([
      { old_value: "T-100", new_value: "T-100", message: expect.stringContaining("this run was given another id") },
    ]);
  });

  test("the other of two new ids is a change, shown as each run wrote it", () => {
    const pick = (ids, k) => [call("create_many", {}, { ids }), call("close", { ticket: ids[k] })];
    expect(changed(pick(["T-1", "T-2"], 0), pick(["T-8", "T-9"], 0))).toEqual([]);
    expect(changed(pick(["T-1", "T-2"], 0), pick(["T-8", "T-9"], 1))).toMatchObject([
      { old_value: "T-1", new_value: "T-9" },
    ]);
  });

  test("a list in another order renames nothing", () => {
    const first = (ids) => [call("list", {}, { ids }), call("close", { ticket: ids[0] })];
    expect(changed(first(["T-1", "T-2"]), first(["T-2", "T-1"]))).toHaveLength(1);
  });

  test("an id from a call with other arguments is another thing's id", () => {
    const refund = (email, id) => [call("find", { email }, { id }), call("refund", { id })];
    expect(changed(refund("a@x.io", "C-1"), refund("b@x.io", "C-2")).map((finding) => finding.tool)).toEqual([
      "refund",
      "find",
    ]);
  });

  test.each([
    [2000, 5000],
    [20000, 50000],
    ["20USD", "2000USD"],
    ["USD20", "USD2000"],
    ["2024-05-20", "2024-05-21"],
    ["2024-05-20T10:00:00Z", "2024-05-21T10:00:00Z"],
    ["APPROVED", "DECLINED"],
  ])("%j to %j is a value, not an id", (before, after) => {
    expect(changed(flow(before, before, "value"), flow(after, after, "value"))).toHaveLength(1);
  });

  test("an amount that equals a small id is left alone", () => {
    const pay = (id, amount) => [call("open", {}, { id }), call("pay", { order_id: id, amount })];
    expect(changed(pay(7, 7), pay(8, 8))).toMatchObject([{ argument: "amount" }]);
    expect(changed(pay(7, 8), pay(8, 8))).toEqual([]);
  });

  test.each([
    ["viewer", "admin", "role_id"],
    ["guest", "admin", "role_id"],
    ["staging", "main", "ref"],
    ["us-east-1", "cn-north-1", "region"],
    ["staging-db1", "prod-db1", "db"],
    ["stage1", "prod1", "host"],
  ])("%j to %j is another name, not a new id", (before, after, key) => {
    expect(changed(flow(before, before, key), flow(after, after, key))).toHaveLength(1);
  });

  test("an id beside another price is another thing, and beside another time is not", () => {
    const book = (flight, rest) => [call("reserve", {}, { flight, ...rest }), call("book", { flight })];
    expect(changed(book("HAT110", { price: 120 }), book("HAT172", { price: 2400 }))).toHaveLength(1);
    expect(
      changed(book("HAT110", { created: 17, url: "/f/HAT110" }), book("HAT172", { created: 18, url: "/f/HAT172" })),
    ).toEqual([]);
  });

  test("a constant that equals the baseline's id is not stale", () => {
    const close = (id, constant) => [call("open", {}, { id }), call("close", { ticket_id: id, ...constant })];
    expect(changed(close(1, { queue_id: 1 }), close(2, { queue_id: 1 }))).toEqual([]);
    expect(changed(close(10000, { cents: 10000 }), close(10001, { cents: 10000 }))).toEqual([]);
  });

  test("a number after # is an id", () => {
    const close = (ticket) => [call("open", {}, `Created ticket #${ticket}`), call("close", { ticket })];
    expect(status(close(48213), close(48299))).toBe("exact_match");
  });

  test("an id that no call uses is a changed result", () => {
    expect(status([call("f", {}, "E404")], [call("f", {}, "E500")])).toBe("output_divergence");
  });
});
