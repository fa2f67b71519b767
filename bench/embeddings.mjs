// The size of `git diff` for a cassette with 200 embedded chunks, when one chunk is edited, inserted or removed and the
// agent is recorded again. The unit is that chunk with its vector, as one reply spells it with no white space. The last
// cassette of each case is replayed, and the agent must get the very bytes that it got in the recording.
// usage: npm run bench:embeddings -- [--cli FILE] [--only TEXT]
import { execFile, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { prose, random, reply } from "./replay-traffic.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const option = (value) => ({ type: "string", default: value });
const { cli, only } = parseArgs({ options: { cli: option(here("../dist/cli.cjs")), only: option("") } }).values;
const DIMENSIONS = 1536;

function vectorOf(text) {
  const next = random(createHash("sha256").update(text).digest().readInt32LE());
  return Float32Array.from({ length: DIMENSIONS }, () => (next(2 ** 24) / 2 ** 24 - 0.5) / 10);
}
const short = (text) => Array.from(vectorOf(text), (number) => Number(number.toPrecision(8)));
const base64 = (text) => Buffer.from(vectorOf(text).buffer).toString("base64");
const pretty = (body) => `${JSON.stringify(body, null, 2)}\n`;
/** Python's `json.dumps` puts a space after each comma and colon, and writes small numbers as `1.5e-05`. */
const python = (body) =>
  JSON.stringify(body)
    .replace(/[,:]/g, "$& ")
    .replace(/0\.0000\d+/g, (number) => Number(number).toExponential().replace("e-", "e-0"));
const openai = (input, encode) => ({
  object: "list",
  data: input.map((text, index) => ({ object: "embedding", index, embedding: encode(text) })),
  model: "embedder",
  usage: { prompt_tokens: input.join().length >> 2, total_tokens: input.join().length >> 2 },
});
const long = (text) => [...vectorOf(text)];
const gemini = ({ content }) => ({ values: short(content.parts[0].text) });

/** Each has the agent's provider and encoding, a vector's spelling, and the server's reply. */
const SHAPES = {
  "OpenAI, base64": ["openai", "base64", base64, ({ input }) => pretty(openai(input, base64))],
  "OpenAI, floats": ["openai", "float", short, ({ input }) => pretty(openai(input, short))],
  "floats from Python": ["openai", "float", long, ({ input }) => python(openai(input, long))],
  "floats from JavaScript": ["openai", "float", long, ({ input }) => JSON.stringify(openai(input, long))],
  Gemini: [
    "gemini",
    "float",
    short,
    (body) => pretty(body.requests ? { embeddings: body.requests.map(gemini) } : { embedding: gemini(body) }),
  ],
  Ollama: [
    "ollama",
    "float",
    short,
    ({ input }) => JSON.stringify({ model: "embedder", embeddings: input.map(short) }),
  ],
};
const WAYS = {
  "one batch": ["200"],
  "a request each": ["1"],
  "a request each, 8 at once": ["1", "concurrent"],
  "batches of 20, 8 at once": ["20", "concurrent"],
};
const chunks = Array.from({ length: 200 }, (_, i) => prose(i, 800).replace(/^Page \d+\. /, ""));
const CHANGES = {
  none: chunks,
  edit: chunks.with(50, chunks[50].replace(" ", " not ")),
  insert: chunks.toSpliced(50, 0, prose(999, 800)),
  remove: chunks.toSpliced(50, 1),
};

let answer;
const server = createServer(async (request, response) => {
  const body = await json(request);
  response.setHeader("content-type", "application/json");
  response.end(body.messages ? reply(1, 1) : answer(body));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${server.address().port}`;
const env = { PATH: process.env.PATH, OPENAI_BASE_URL: `${url}/v1`, GOOGLE_GEMINI_BASE_URL: url, OLLAMA_HOST: url };
const kB = (bytes) => `${(bytes / 1000).toFixed(1)} kB`;

for (const [shape, [provider, encoding, encode, respond]] of Object.entries(SHAPES)) {
  for (const [way, [size, ...flags]] of Object.entries(WAYS)) {
    if (!`${shape}, ${way}`.includes(only)) continue;
    answer = respond;
    const cwd = mkdtempSync(join(tmpdir(), "agentdiff-bench-"));
    const agentdiff = (...args) => promisify(execFile)(process.execPath, [resolve(cli), ...args], { cwd, env });
    const [cassette, first] = [join(cwd, "baselines", "rag.cassette.json"), join(cwd, "first.json")];
    const agent = [process.execPath, here("embeddings-agent.mjs"), provider, size, encoding, ...flags];
    const record = async (texts) => {
      rmSync(join(cwd, "baselines"), { recursive: true, force: true });
      writeFileSync(join(cwd, "chunks.json"), JSON.stringify(texts));
      await agentdiff("record", "rag", "--runs", "1", "--", ...agent);
    };
    await record(chunks);
    copyFileSync(cassette, first);
    const diffs = [];
    for (const [change, texts] of Object.entries(CHANGES)) {
      await record(texts);
      const { stdout } = spawnSync("git", ["diff", "--no-index", first, cassette], { maxBuffer: 2 ** 30 });
      diffs.push(`${change} ${kB(stdout.length)}`);
    }
    const { stdout } = await agentdiff("replay", "baselines/rag.envelope.json", "--rerun", "--format", "json");
    if (JSON.parse(stdout).changed_output) throw new Error(`${shape}, ${way}: the replay gave other bytes.`);
    const unit = chunks[50].length + JSON.stringify(encode(chunks[50])).length;
    console.log(`${shape}, ${way}: cassette ${kB(statSync(first).size)}, unit ${kB(unit)}; ${diffs.join(", ")}`);
    rmSync(cwd, { recursive: true });
  }
}
server.close();
