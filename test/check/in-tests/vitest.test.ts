import { execFile } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { BUILT_SDK, completion, KEY, server } from "../../support/capture.js";
import { inFolder } from "../../support/cli.js";
import { secureServer, trusting } from "../../support/https.js";

const AGENT = `
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { tool } from ${JSON.stringify(BUILT_SDK)};
const [openai, anthropic] = [new OpenAI({ maxRetries: 0 }), new Anthropic({ maxRetries: 0 })];
export const paid = [];
const pay = tool("pay", (order) => paid.push(order));
export async function run(content) {
  const messages = [{ role: "user", content }];
  messages.push((await openai.chat.completions.create({ model: "m", messages })).choices[0].message);
  pay(content);
  return messages;
}
export const stream = (content) =>
  anthropic.messages.stream({ model: "m", max_tokens: 9, messages: [{ role: "user", content }] }).finalText();`;

const TESTS = (home) => `
import { expectTrace } from ${JSON.stringify(`${home}/dist/vitest.js`)};
import { beforeAll, expect, test, vi } from "vitest";
import { paid, run, stream } from "./agent.mjs";
const { LIVE, WORD = "one" } = process.env;
beforeAll(() => LIVE && run("This leaves a connection in the pool."));
test.concurrent.for([WORD, "two"].map((word, i) => [i, word]))("refunds %i", async ([, word], { expect }) => {
  expect(await run(word).catch(() => run("two"))).toMatchTrajectory();
  expect(paid.includes(word)).toBe(Boolean(LIVE));
});
test("streams", { retry: 1 }, async ({ task }) => {
  expectTrace([{ role: "user", content: "Hi." }, { role: "assistant", content: await stream("Hi.") }]).outputContains("Hello");
  expect(task.result.retryCount).toBe(1);
  vi.useFakeTimers();
});
test.runIf(LIVE)("is unrelated", async () => {
  vi.useRealTimers();
  await run("Unrelated.");
  await expect(fetch(process.env.CLOSED)).rejects.toMatchObject({ cause: { code: "ECONNREFUSED" } });
});`;

const EVENTS = [
  { type: "message_start", message: { role: "assistant", content: [], model: "m", usage: { input_tokens: 1 } } },
  { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
  { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "Hello." } },
  { type: "content_block_stop", index: 0 },
  { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } },
  { type: "message_stop" },
];

test("under a real Vitest, each test of real clients gets a cassette and replays with no key", async () => {
  const home = resolve(".");
  inFolder({ "vitest.config.mjs": "export default {};", "agent.mjs": AGENT, "a.test.mjs": TESTS(home) });
  symlinkSync(`${home}/node_modules`, "node_modules");
  const model = await secureServer(({ body }, response) => {
    if (!body.stream) return completion(`Refunded ${body.messages[0].content}`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(EVENTS.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  const closed = await server(() => ({}));
  closed.stop();
  const urls = {
    CLOSED: closed.url,
    OPENAI_BASE_URL: `${model.url}/v1`,
    ANTHROPIC_BASE_URL: model.url,
    NO_COLOR: "1",
    ...trusting(),
  };
  const vitest = (env, pool) =>
    new Promise((done) => {
      const words = ["node_modules/vitest/vitest.mjs", "run", "--no-cache", `--pool=${pool}`];
      execFile(process.execPath, words, { env: { ...urls, ...env } }, (_, out, err) => done(out + err));
    });

  expect(await vitest({ LIVE: "1", OPENAI_API_KEY: KEY, ANTHROPIC_API_KEY: `${KEY}2` }, "forks")).toContain(
    "4 passed (4)",
  );
  const cassettes = readdirSync("__trajectories__/a.test.mjs").filter((name) => name.endsWith(".cassette.json"));
  expect(cassettes).toEqual(["refunds 0.cassette.json", "refunds 1.cassette.json", "streams.cassette.json"]);
  model.requests.length = 0;
  const replayed = await vitest({ CI: "1", WORD: "three" }, "threads");
  expect(replayed).toContain("1 failed | 2 passed | 1 skipped");
  expect(replayed).toMatch(/refunds 0.cassette.json.*one.*three.*without OPENAI_API_KEY/s);
  expect(model.requests).toEqual([]);
});
