// What the clients of ordinary APIs do must work under the proxy as it does without it, and again in a replay.
import { once } from "node:events";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { agent, baselineRuns, chatModel, record, replay, server } from "../support/capture.js";
import { inFolder } from "../support/cli.js";

/** `send` resolves to the response of Node's own client, with its `bytes` as they came. */
const SEND = `const send = (url, options, body) => new Promise((done, fail) => http.request(url, options ?? {}, (response) =>
  response.toArray().then((chunks) => done(Object.assign(response, { bytes: Buffer.concat(chunks) })), fail)).on("error", fail).end(body));`;

/** Records the agent in the current folder, expects it to replay with the same output, and returns that. */
async function recordAndReplay() {
  const recorded = await record((await chatModel("Hi.")).env);
  expect(recorded.code, recorded.stderr).toBe(0);
  expect(await replay()).toMatchObject({ passed: true, changed_output: null });
  return baselineRuns()[0].final_output.result;
}

const sending = (main) => ({ "agent.mjs": agent(`${SEND} await ask("Hi"); ${main}`) });

test.skipIf(process.platform === "win32")("a request to a Unix socket reaches it", async () => {
  inFolder(sending(`console.log(String((await send("http://localhost/x", { socketPath: "api.sock" })).bytes));`));
  const daemon = createServer((_, response) => response.end("running")).listen(resolve("api.sock"));
  onTestFinished(() => void daemon.close());
  await once(daemon, "listening");
  expect(await recordAndReplay()).toBe("running");
});
