import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { loadStream } from "../../src/adapters/load.js";
import { redactAndPrice } from "../../src/adapters/redact-and-price.js";
import { stringifyJson } from "../../src/core/json.js";
import { randomSource } from "../../src/core/statistics/random.js";
import { evaluate, renderReport } from "../../src/index.js";
import { tracePieces } from "../../src/project/store/baselines.js";
import { FUZZ_OPTIONS, fuzz } from "../support/fuzz.js";
import { mutate, mutateJson, pick } from "../support/mutations.js";

const FOLDERS = process.env.FUZZ_SAMPLES ? [process.env.FUZZ_SAMPLES] : ["fixtures/story", "fixtures/python-agentdiff"];
const FORMATS = ["terminal", "json", "markdown", "pr", "junit", "html"];

async function read(bytes, onWarning = () => {}) {
  return (await loadStream("file", Readable.from([Buffer.from(bytes)]), { onWarning })).runs;
}

const samples = [];
for (const folder of FOLDERS) {
  for (const name of readdirSync(folder, { recursive: true }).sort()) {
    if (!statSync(join(folder, name)).isFile()) continue;
    const bytes = readFileSync(join(folder, name));
    const runs = await read(bytes).catch(() => undefined);
    if (runs) samples.push({ name, bytes, runs });
  }
}

test("a damaged trace is refused, or can be judged, reported and stored", FUZZ_OPTIONS, () =>
  fuzz("traces", 120, async (next) => {
    const sample = pick(samples, next);
    const bytes = next() < 0.03 ? mutate(gzipSync(sample.bytes), next) : mutate(sample.bytes, next);
    const runs = redactAndPrice(await read(bytes), {}, {});
    const [baseline, candidate] = next() < 0.5 ? [runs, sample.runs] : [sample.runs, runs];
    renderReport(evaluate(baseline, candidate), pick(FORMATS, next));
    const [stored] = await read(tracePieces(runs[0]).join("")).catch(({ message }) =>
      expect.fail(`It would be stored in a file that does not open: ${message}`),
    );
    expect(stored.steps).toHaveLength(runs[0].steps.length);
  }),
);

test("a file that is cut short is refused, unless the cut falls between two records", FUZZ_OPTIONS, () =>
  fuzz("cut traces", 150, async (next) => {
    const { name, bytes } = pick(samples, next);
    const whole = next() < 0.1 ? gzipSync(bytes) : Buffer.from(bytes.toString("latin1").trimEnd(), "latin1");
    const cut = whole.subarray(0, Math.floor(whole.length * (1 - next() ** 3)));
    await read(cut);
    const records = () =>
      cut
        .toString()
        .split(/\n(?=\{)/)
        .map((record) => JSON.parse(record));
    if (!name.endsWith(".pb")) expect(records, `${name} was read`).not.toThrow();
  }),
);

/** This matches the refund in the fixtures, at any depth of quoting. */
const overpaid = (text) => text.replace(/(amount\\*["']: ?)20\b/g, "$12000");
const workOf = (runs) =>
  stringifyJson(
    runs.map(({ steps }) =>
      steps.map(({ name, input_payload, output_payload }) => [name, input_payload, output_payload]),
    ),
  );
const stories = [];
for (const { name, bytes, runs } of samples) {
  const [text, changed] = [bytes.toString(), overpaid(bytes.toString())];
  if (
    !name.includes(".envelope.") &&
    changed !== text &&
    mutateJson(text, () => 0.5) &&
    workOf(await read(changed)) !== workOf(runs)
  )
    stories.push({ name, texts: [text, changed] });
}

test.runIf(stories.length)(
  "the same damage to two runs does not hide a changed argument without a word",
  FUZZ_OPTIONS,
  () =>
    fuzz("changed arguments", 100, async (next) => {
      const { name, texts } = pick(stories, next);
      const seed = next() * 2 ** 32;
      const damaged = texts.map((text) => mutateJson(text, randomSource(seed)));
      const warnings = [];
      const [before, after] = await Promise.all(damaged.map((text) => read(text, (line) => warnings.push(line))));
      // If the damage removes the amount from the file, no change in it can show.
      const isInBoth =
        damaged[0].split(/amount\\*["']: ?20\b/).length === texts[0].split(/amount\\*["']: ?20\b/).length;
      if (!isInBoth || warnings.length || before.some(({ unrecorded }) => unrecorded)) return;
      expect(workOf(before) === workOf(after), `${name} hides the change`).toBe(false);
    }),
);
