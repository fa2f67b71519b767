import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { freePort, isListening } from "../../src/capture/service/client.js";
import { BUILT_CLI } from "../support/capture.js";
import { conversing, serviceSource, serviceTable, TURNS } from "../support/service.js";

test.skipIf(process.platform === "win32")("a service ends if agentdiff is killed", async () => {
  const port = await freePort();
  await conversing(`${serviceTable({ port })}[scenario.refund]\n${TURNS}`, {
    "service.mjs": serviceSource({ before: 'return process.kill(process.ppid, "SIGKILL");' }),
  });
  const env = { PATH: process.env.PATH, STARTS: "starts", TMPDIR: resolve(".") };
  const cli = spawn(process.execPath, [BUILT_CLI, "record"], { env, stdio: "ignore" });
  expect(await once(cli, "exit")).toEqual([null, "SIGKILL"]);
  await expect.poll(() => isListening(new URL(`http://127.0.0.1:${port}`)), { timeout: 20_000 }).toBe(false);
});
