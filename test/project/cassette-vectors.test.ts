import { resolve } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Player } from "../../src/capture/replay/player.js";
import { finishedCassette } from "../../src/capture/result/finished-cassette.js";
import { sha256 } from "../../src/core/digest.js";
import { parseJson } from "../../src/core/json.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import { Masking } from "../../src/engine/masking.js";
import { cassetteText, parseCassette } from "../../src/project/store/cassette/format.js";

const HEAD = { run_id: "r", agent: { command: "agent" }, cwd: resolve("."), key_variables: [], output: "" };
const FLAGS = { hashed_prompts: false, succeeded: true, did_task: true, bypassed: false, redaction_version: 3 };
const cassetteOf = (exchanges) => ({ ...HEAD, ...FLAGS, volatile: new Map(), exchanges });
const finished = (exchanges) =>
  finishedCassette({ cassette: cassetteOf(exchanges), period: { start: 0, end: 1 } }, [], {});
const textOf = (exchanges) => cassetteText(finished(exchanges), "c.json");
const read = (text) => parseCassette(parseJson(text), "c.json");
const post = (path, body, reply, flags = {}) => ({
  kind: "http",
  request: { kind: "http", upstream: "openai", method: "POST", path, body },
  response: { status: 200, headers: {}, body: reply },
  ...flags,
});

const upTo = (length, make) => Array.from({ length }, (_, i) => make(i));
const floats = (text) => {
  const seed = Number.parseInt(sha256(text).slice(0, 8), 16);
  return upTo(256, (i) => Math.fround(Math.sin(seed + i) / 10));
};
const base64 = (text) =>
  Buffer.from(new Float32Array([...floats(text), ...floats(`${text}.`)]).buffer).toString("base64");
const pretty = (body) => `${JSON.stringify(body, null, 2)}\n`;
const python = (body) => JSON.stringify(body).replace(/[,:]/g, "$& ");
const openai = (spell, encode) => (input) => {
  const data = input.map((text, index) => ({ object: "embedding", index, embedding: encode(text) }));
  return ["/embeddings", { model: "e", input }, spell({ object: "list", data })];
};
const SHAPES = {
  "OpenAI's floats": openai(pretty, floats),
  "OpenAI's base64": openai(pretty, base64),
  "Python's floats": openai(python, floats),
  "Gemini's floats": (input) => [
    "/v1beta/models/e:batchEmbedContents",
    { requests: input.map((text) => ({ model: "models/e", content: { parts: [{ text }] } })) },
    pretty({ embeddings: input.map((text) => ({ values: floats(text) })) }),
  ],
  "Ollama's floats": (input) => [
    "/api/embed",
    { model: "e", input },
    JSON.stringify({ embeddings: input.map(floats) }),
  ],
};

const FOOTER = "This line is the same at the foot of every chunk, and is long enough to be worth a reference.";
const chunk = (i) => `${sha256(`${i}`).replace(/\d/g, " ")} is the subject of this chunk.\n${FOOTER}`;
const CHUNKS = upTo(16, chunk);
const CHANGED = [CHUNKS.with(7, `Now ${CHUNKS[7]}`), CHUNKS.toSpliced(7, 0, chunk(99)), CHUNKS.toSpliced(7, 1)];

/** Counts the characters of the lines that a shortest diff adds and removes. */
function diffSize(before, after) {
  const [a, b] = [before.split("\n"), after.split("\n")];
  const shared = new Float64Array(b.length + 1);
  const places = new Map();
  for (const [j, line] of b.entries()) places.set(line, [j, ...(places.get(line) ?? [])]);
  for (const line of a) {
    for (const j of places.get(line) ?? []) {
      const size = shared[j] + line.length + 1;
      for (let k = j + 1; k <= b.length && shared[k] < size; k++) shared[k] = size;
    }
  }
  return before.length + after.length + 2 - 2 * shared[b.length];
}

test.each(Object.entries(SHAPES))("a changed chunk changes little more than itself, with %s", (_, shape) => {
  const ways = [
    (chunks) => [post(...shape(chunks))],
    (chunks) => chunks.map((text) => post(...shape([text]))),
    (chunks) =>
      (chunks === CHUNKS ? chunks : chunks.toReversed()).map((text) => post(...shape([text]), { concurrent: true })),
  ];
  const unit = textOf([post(...shape(CHUNKS.slice(0, 2)))]).length / 2;
  for (const exchangesOf of ways) {
    const before = textOf(exchangesOf(CHUNKS));
    const bodies = (exchanges) => exchanges.map(({ response }) => response.body).sort();
    expect(bodies(read(before).exchanges)).toEqual(bodies(exchangesOf(CHUNKS)));
    expect(Math.max(...before.split("\n").map(({ length }) => length))).toBeLessThan(600);
    const [edited, ...others] = CHANGED.map((chunks) => diffSize(before, textOf(exchangesOf(chunks))));
    expect(edited).toBeLessThan(2.2 * unit);
    expect(Math.max(...others)).toBeLessThan(1.2 * unit);
  }
});

test("any text around and inside vectors comes back exactly", () => {
  const number = fc.constantFrom("0", "-0.0", "1e-05", "1.5E+3", "0.10000000149011612", "12345678901234567890");
  const between = fc.constantFrom(",", ", ", ",\n    ", ",\r\n\t");
  const list = fc
    .tuple(fc.array(number, { minLength: 15, maxLength: 40 }), between, fc.constantFrom("", "\n ", ",", " 1"))
    .map(([numbers, comma, edge]) => `[${edge}${numbers.join(comma)}${edge}]`);
  const words = ['"index": 0', '"index":1', '"index": 01', '"embedding": ', `"embedding":"${"Ab+/".repeat(70)}=="`];
  const other = fc.constantFrom(...words, "😀".repeat(251), '",', "~", "~index~", "[", "]", "\n");
  fc.assert(
    fc.property(fc.array(fc.oneof(list, other, other)), (pieces) => {
      const exchanges = [post("/p", { vector: floats("v").slice(0, 25) }, pieces.join(""))];
      expect(read(textOf(exchanges)).exchanges).toEqual(exchanges);
    }),
    { seed: 20, numRuns: 100 },
  );
});

const embedding = (text, flags) => post(...SHAPES["Ollama's floats"]([text]), flags);
const chat = (reply) => post("/chat/completions", { messages: [] }, reply);
const inputsOf = ({ exchanges }) =>
  exchanges.map(({ request }) => request.body.input?.[0] ?? request.path.replace("/chat/completions", "chat"));

test("only embeddings that overlapped are sorted, and never past a model call or from under a reference", () => {
  const together = (text) => embedding(text, { concurrent: true });
  const write = post("/refunds", {}, "", { concurrent: true });
  const first = [together("d"), write, together("c"), embedding("b"), chat("")];
  const inTurn = [embedding("y"), embedding("a"), chat("")];
  const sorted = finished([...first, ...inTurn, together("z"), together("e"), chat("[REDACTED.request.8.0]")]);
  expect(inputsOf(sorted).join(" ")).toBe("b /refunds c d chat y a chat z e chat");
  expect(sorted.exchanges[0].concurrent).toBe(true);
});

test("a retried embedding still fails first, and an edited one is compared with its own recording", () => {
  const together = CHUNKS.map((text) => embedding(text, { concurrent: true }));
  const limited = { ...together[3], response: { status: 429, headers: {}, body: "" } };
  const options = { redactor: new Redactor(), masking: new Masking(), placeholders: new Map(), onMiss() {} };
  const player = new Player(read(textOf([limited, ...together])), options);
  expect([1, 2].map(() => player.answer(limited.request).response.status)).toEqual([429, 200]);
  const last = CHUNKS.toSorted().at(-1);
  expect(player.answer(embedding(`Now ${last}`).request)).toBeUndefined();
  expect(player.miss.nearest.request.body.input).toEqual([last]);
  expect(player.reordering()).toBeUndefined();
});

test("a cassette that lacks a vector, or repeats one without end, is refused", () => {
  const stored = JSON.parse(textOf([embedding("a")]));
  expect(() => parseCassette({ ...stored, vectors: {} }, "c.json")).toThrow(/not there.*record it again/);
  stored.vectors = { long: { lines: ["x".repeat(1e6)] } };
  stored.exchanges[0].response.pieces = upTo(101, () => "~long~");
  expect(() => parseCassette(stored, "c.json")).toThrow("longer than any that can be recorded");
});
