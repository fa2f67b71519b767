// What the proxy adds to a model call, how it holds up under many streams, and how long `list` takes.
// usage: npm run bench:capture   (it needs openssl)
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { createServer } from "node:http";
import https from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "agentdiff-bench-"));
const now = () => performance.timeOrigin + performance.now();
const [CHUNKS, CHUNK_GAP_MS] = [100, 20];

async function answer(request, response) {
  const { stream } = await json(request);
  if (!stream) return response.end(JSON.stringify({ choices: [{ message: { content: "An answer. ".repeat(50) } }] }));
  response.setHeader("content-type", "text/event-stream");
  for (let i = 0; i < CHUNKS; i++) {
    response.write(`data: ${JSON.stringify({ sent: now(), choices: [{ delta: { content: "word " } }] })}\n\n`);
    await delay(CHUNK_GAP_MS);
  }
  response.end("data: [DONE]\n\n");
}
const selfSigned =
  "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost -addext subjectAltName=DNS:localhost";
execFileSync("openssl", selfSigned.split(" "), { cwd: folder, stdio: "ignore" });
const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(folder, name)));
const [model, secureModel] = [createServer(answer), https.createServer({ key, cert }, answer)];
for (const server of [model, secureModel]) await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${model.address().port}/v1`;
const WAYS = {
  "over TLS": {
    MODEL_URL: `https://localhost:${secureModel.address().port}/v1`,
    NODE_EXTRA_CA_CERTS: join(folder, "cert"),
  },
  "to a URL in code": { MODEL_URL: url },
  "by a variable": { MODEL_URL: url, OPENAI_BASE_URL: url },
};
let env;

async function timed(...args) {
  const start = now();
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: folder, env, maxBuffer: 2 ** 30 });
  return { stdout, seconds: (now() - start) / 1000 };
}
const agentdiff = (...args) => timed(here("../dist/cli.cjs"), ...args);

async function measured(...args) {
  await agentdiff("run", "--", process.execPath, here("capture-client.mjs"), ...args);
  return JSON.parse((await agentdiff("show", "latest", "--json")).stdout).final_output;
}

for (const [way, variables] of Object.entries(WAYS)) {
  env = { PATH: process.env.PATH, ...variables };
  for (const kilobytes of ["2", "20", "200"])
    console.log(`calls of ${kilobytes} kB ${way}:`, await measured("calls", kilobytes));
  console.log(`50 streams of ${CHUNKS} chunks ${way}:`, await measured("streams", "50"));
}

const runs = join(folder, ".agentdiff", "runs");
const newest = () => join(runs, readdirSync(runs).sort().at(-1));
for (const turns of ["100", "200", "400"]) {
  await measured("conversation", turns);
  const { seconds } = await agentdiff("replay", "latest", "--rerun");
  console.log(`${turns} turns: ${Math.round(statSync(newest()).size / 1000)} kB, replayed in ${seconds.toFixed(1)} s`);
}

await measured("conversation", "3");
const sample = newest();
for (let i = readdirSync(runs).length; i < 10_000; i++)
  copyFileSync(sample, join(runs, `20260101T${String(i).padStart(9, "0")}Z-${i.toString(16).padStart(12, "0")}.json`));
for (const flags of [[], ["--limit", "10000"]]) {
  const times = [];
  while (times.length < 7) times.push((await agentdiff("list", ...flags)).seconds);
  console.log(`list ${flags.join(" ")} at 10,000 runs: ${times.sort()[3].toFixed(2)} s`);
}
model.close();
secureModel.close();
rmSync(folder, { recursive: true });
