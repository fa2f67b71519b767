// Work on a message is done once, however many requests repeat it. These tests hold each shortcut to the long way.
import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { redactRequest } from "../../src/capture/exchanges/redact.js";
import { SharedParts } from "../../src/capture/exchanges/shared-parts.js";
import { comparableForm } from "../../src/capture/replay/comparable.js";
import { matches } from "../../src/capture/replay/differences.js";
import { Player } from "../../src/capture/replay/player.js";
import { TextMatcher } from "../../src/capture/replay/text-matcher.js";
import { isObject, parseJsonText, stringifyJson } from "../../src/core/json.js";
import { jsonProblem } from "../../src/core/payload.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import { Walker } from "../../src/core/redaction/walker.js";
import { Masking } from "../../src/engine/masking.js";

afterEach(() => vi.restoreAllMocks());

const upTo = (length, make) => Array.from({ length }, (_, i) => make(i));
const post = (path, body) => ({ kind: "http", upstream: "openai", method: "POST", path, body });
const chat = (messages) => post("/chat/completions", { model: "m", messages });
const exchangeOf = (request, body = "") => ({ kind: "http", request, response: { status: 200, headers: {}, body } });
const cassetteOf = (exchanges, ids = [], redaction_version = 3) => ({
  exchanges,
  volatile: new Map(ids.map((id) => [id, "id"])),
  all_headers: true,
  redaction_version,
});
const playerOf = (cassette, redactor = new Redactor(), masking = new Masking()) =>
  new Player(cassette, { redactor, masking, placeholders: new Map(), onMiss() {} });

test("a body that is parsed by its parts is what parsing it whole gives", () => {
  const deep = (levels) => `${"[".repeat(levels)}${"]".repeat(levels)}`;
  const good = ['{"a":"x\\\\"}', '{"a":"\\"]}é😀"}', '"s"', '"s,"', "1", "12", " null ", "[1, 2]", "[]", '[{"b":[]}]'];
  const odd = ["12345678901234567890", '{"n":-12345678901234567890}', "1e999", deep(198), deep(199)];
  const value = fc.constantFrom(...good, ...good, ...good, ...odd, "", '"open', '{"a":]', "1 2", "\ufeff1");
  const list = fc.array(value, { maxLength: 4 }).map((items) => `[ ${items.join(",\n")}]`);
  const field = fc.tuple(
    fc.constantFrom('"a"', '"a"', '"b" ', '"7"', '"__proto__"', '"\\u0061"'),
    fc.oneof(value, list),
  );
  const body = fc
    .tuple(fc.array(field, { maxLength: 3 }), fc.constantFrom("}", "}", "}", " }\n", "", ",}", "}}"))
    .map(([fields, end]) => `{"pad":"${"p".repeat(5000)}"${fields.map((pair) => `,${pair.join(":")}`).join("")}${end}`);
  let parsed = 0;
  fc.assert(
    fc.property(fc.array(body), (bodies) => {
      const parts = new SharedParts();
      for (const text of [...bodies, ...bodies]) {
        const [whole, found] = [parseJsonText(text), parts.parse(Buffer.from(text))];
        if (found) parsed++;
        if (!isObject(whole) || jsonProblem(whole)) expect(found).toBeUndefined();
        else if (found) expect(stringifyJson(found)).toBe(stringifyJson(whole));
      }
    }),
    { seed: 20, numRuns: 150 },
  );
  expect(parsed).toBeGreaterThan(300);
  expect(new SharedParts().parse(Buffer.from(`{"a":"${"p".repeat(5000)}\xff"}`, "latin1"))).toBeUndefined();
});

/** Each run spells these in its own way. The first three are ids that vary, and the others are secrets. */
const wordsOf = (run) => [
  ...upTo(3, (i) => `job_${run}${i}f3a9c71`),
  `Zq${run}7hunter99`,
  `p"w/${run}d4x9Kq`,
  `${run}c9f1e7a-52bd-4c1e-9a77-0d3b6e8f21aa`,
];
const TEXTS = [
  (word) => `See ${word}.`,
  (word) => `Line one\r\nand ${word}`,
  (word) => JSON.stringify({ [word]: 1, note: 2 }),
  (word) => JSON.stringify({ note: word }).replace("7h", "\\u0037h"),
  (word) => JSON.stringify({ password: word }),
  (word) => JSON.stringify({ session_id: word }),
  (word) => `https://example.com/?q=${encodeURIComponent(word)}`,
  () => "The key is undefined",
  () => "plain words",
];
const call = (id, name) => ({ id, type: "function", function: { name, arguments: "{}" } });
const result = (id, content) => ({ type: "tool_result", tool_use_id: id, content });
const MESSAGES = [
  (content) => ({ role: "user", content }),
  (content) => ({ role: "tool", tool_call_id: "a", content }),
  (content) => ({ role: "tool", tool_call_id: "b", content }),
  (content) => ({ role: "assistant", content, tool_calls: [call("a", "read"), call("b", "write")] }),
  (content) => ({ role: "assistant", content, tool_calls: [call("b", "read"), call("a", "write")] }),
  (content) => ({ role: "user", content: [result("a", content), result("b", '{"note":1}')] }),
];
const below = (count) => fc.nat(count - 1);
const pool = fc.array(fc.tuple(below(MESSAGES.length), below(TEXTS.length), below(6)), { minLength: 6, maxLength: 6 });
const picks = fc.array(below(6), { minLength: 1, maxLength: 3 });
const messagesOf = (shapes, words) => shapes.map(([kind, text, word]) => MESSAGES[kind](TEXTS[text](words[word])));

/** Makes a redactor that redacts each message anew every time. */
function forgetful(...settings) {
  const redactor = new Redactor(...settings);
  redactor.repeatedPart = (part) => redactor.protocol(part);
  return redactor;
}

test("a repeated message is redacted as a new one is, whatever is learned in between", () => {
  const words = wordsOf(1);
  const actions = [
    (redactor, request) => redactRequest(request, redactor),
    (redactor, request) => redactor.withEchoes(() => redactRequest(request, redactor)),
    (redactor, request) => redactor.inOneRun(() => redactRequest(request, redactor)),
    (redactor, _, word) => redactor.learn(word),
    (redactor, _, word) => redactor.learn(word, "SHOP_KEY"),
    (redactor, _, word) => redactor.learnEcho(word, "[REDACTED]"),
    (redactor, _, word) => redactor.replace(word, "[agentdiff:x]"),
    (redactor) => redactor.maskByNameAlone(),
  ];
  const step = fc.tuple(fc.oneof(below(2), below(actions.length)), picks, below(6));
  const rules = fc.constantFrom([], [{ key_pattern: "note", action: "hash" }]);
  fc.assert(
    fc.property(pool, fc.array(step, { minLength: 12, maxLength: 20 }), rules, (shapes, steps, rules) => {
      const messages = messagesOf(shapes, words);
      const outcomes = (redactor) =>
        steps.map(([action, chosen, word]) => [
          actions[action](redactor, chat(chosen.map((i) => messages[i])), words[word]),
          [...redactor.seenVariables],
        ]);
      expect(outcomes(new Redactor({ rules }))).toEqual(outcomes(forgetful({ rules })));
    }),
    { seed: 20, numRuns: 100 },
  );
});

/** Returns a function that answers as a player does, by trying each waiting request in turn with nothing kept. */
function plainPlayer(cassette, redactor, masking) {
  const matcher = new TextMatcher(cassette, redactor);
  const waiting = new Set(cassette.exchanges);
  return (given) => {
    const redact = () => redactRequest(given, redactor);
    const form = comparableForm(matcher.masksEchoes ? redactor.withEchoes(redact) : redact(), masking);
    for (const exchange of waiting) {
      const proposed = new Map();
      if (!matches(comparableForm(redactRequest(exchange.request, redactor), masking), form, matcher, proposed))
        continue;
      matcher.accept(proposed);
      waiting.delete(exchange);
      return matcher.rebind(exchange.response.body);
    }
    return undefined;
  };
}

test("a player gives the answers that trying every request in turn gives", () => {
  const requests = fc.array(fc.tuple(fc.boolean(), picks, fc.nat(), below(12)), { minLength: 30, maxLength: 30 });
  const counts = { answered: 0, missed: 0 };
  fc.assert(
    fc.property(pool, requests, fc.constantFrom(3, 3, 2), (shapes, plans, version) => {
      const requestsOf = (words) => {
        const messages = messagesOf(shapes, words);
        const api = ([i]) => post("/items", { text: TEXTS[shapes[i][1]](words[shapes[i][2]]) });
        return plans.map(([isChat, chosen]) => (isChat ? chat(chosen.map((i) => messages[i])) : api(chosen)));
      };
      const [old, now, recorder] = [wordsOf(1), wordsOf(2), new Redactor()];
      const redactAll = () => requestsOf(old).map((request) => redactRequest(request, recorder));
      const recorded = version === 3 ? recorder.withEchoes(redactAll) : redactAll();
      const ids = old.slice(0, 3);
      const cassette = cassetteOf(
        recorded.map((request, i) => exchangeOf(request, `${i} ${ids.join()}`)),
        ids,
        version,
      );
      // Now and then the agent mixes up its ids, or sends a secret as a credential.
      const [usual, mixed] = [requestsOf(now), requestsOf([now[1], now[0], ...now.slice(2)])];
      const order = [...plans.keys()].sort((a, b) => plans[a][2] - plans[b][2]);
      const masking = new Masking(["write.note"], ["one"]);
      const answers = (redactor, answer) =>
        order.map((i) => {
          if (plans[i][3] === 1) redactor.learn(now[3]);
          return answer((plans[i][3] ? usual : mixed)[i]);
        });
      const [quick, plain] = [new Redactor(), forgetful()];
      const player = playerOf(cassette, quick, masking);
      const expected = answers(plain, plainPlayer(cassette, plain, masking));
      expect(answers(quick, (request) => player.answer(request)?.response.body)).toEqual(expected);
      for (const answer of expected) counts[answer ? "answered" : "missed"]++;
    }),
    { seed: 20, numRuns: 20 },
  );
  expect(counts.answered).toBeGreaterThan(200);
  expect(counts.missed).toBeGreaterThan(5);
});

test("the work on a conversation grows with its messages, though each brings a new id and a new secret", () => {
  const work = (turns) => {
    const run = (name) => {
      const parts = new SharedParts();
      const ids = upTo(turns, (i) => `job_${name}${1000 + i}f3a`);
      const messages = ids.map((id, i) => ({ role: "user", content: `${id} ${"word ".repeat(i ? 1 : 1000)}` }));
      const bodies = upTo(turns, (i) => Buffer.from(JSON.stringify(chat(messages.slice(0, i + 1)).body)));
      return { ids, requests: bodies.map((bytes) => post("/chat/completions", parts.parse(bytes))) };
    };
    const [old, now, redactor] = [run("a"), run("b"), new Redactor()];
    const exchanges = old.requests.map((request) => exchangeOf(request));
    const player = playerOf(cassetteOf(exchanges, old.ids), redactor);
    const spies = [
      vi.spyOn(Walker.prototype, "redactText"),
      vi.spyOn(Masking.prototype, "text"),
      vi.spyOn(TextMatcher.prototype, "sameText"),
    ];
    for (const [i, request] of now.requests.entries()) {
      redactor.learn(`signature${i}of9x`);
      expect(player.answer(request)).toBeDefined();
    }
    const calls = spies.map(({ mock }) => mock.calls.length);
    vi.restoreAllMocks();
    return calls;
  };
  const short = work(20);
  for (const [i, calls] of work(40).entries()) expect(calls / short[i]).toBeLessThan(2.2);
});

test("hundreds of requests in another order are each tried against a few recorded ones", () => {
  const count = 300;
  const run = () => {
    const ids = upTo(count, () => randomUUID());
    const created = ids.map((id, i) => post("/jobs", { query: `stock of item ${i}`, id }));
    return { ids, created, polled: ids.map((id) => post(`/jobs/${id}`, {})) };
  };
  const [old, now] = [run(), run()];
  const exchanges = [...old.created, ...old.polled].map((request, i) => exchangeOf(request, old.ids[i % count]));
  const player = playerOf(cassetteOf(exchanges, old.ids));
  const compared = vi.spyOn(TextMatcher.prototype, "sameText");
  for (const i of upTo(count, (i) => (i * 127 + 5) % count))
    for (const request of [now.created[i], now.polled[i]])
      expect(player.answer(request).response.body).toBe(now.ids[i]);
  expect(compared.mock.calls.length).toBeLessThan(10 * count);
});
