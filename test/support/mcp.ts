import { resolve } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { Recorder } from "../../src/capture/recorder.js";
import { describeMiss } from "../../src/capture/replay/wording.js";
import { withoutTimes } from "../../src/capture/result/overlaps.js";

export const SHOP = resolve("test/capture/agents/mcp-shop.mjs");

/** Makes one run in which the test plays the agent. `work` gets the agent's variables. */
export async function mcpRun(work, { cassette, liveOnMiss = false, env = {}, settings = {} } = {}) {
  const replaying = cassette && { cassette, liveOnMiss };
  const options = { cwd: ".", env: { PATH: process.env.PATH, ...env }, settings, replays: replaying && [replaying] };
  const recorder = await Recorder.open(options);
  try {
    const run = recorder.beginRun({ replaying });
    const result = await work(recorder.agentEnv);
    await recorder.endRun();
    if (run.problem) throw run.problem;
    const exchanges = withoutTimes(run.journal.exchanges);
    return {
      run,
      result,
      cassette: {
        exchanges,
        volatile: new Map(),
        key_variables: [],
        all_traffic: {},
        all_headers: true,
        redaction_version: 3,
      },
      miss: run.player?.miss && describeMiss(run.player.miss, false),
      neverMade: run.player?.neverMade(),
    };
  } finally {
    await recorder.close();
  }
}

/** Connects the official client, which gives `action` as its answer to every question for the user, and as its root. */
export async function withClient(transport, work, action = "decline") {
  const options = { capabilities: { elicitation: { form: {} }, roots: {} }, versionNegotiation: { mode: "auto" } };
  const client = new Client({ name: "agent", version: "1" }, options);
  client.setRequestHandler("elicitation/create", () => ({ action }));
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: `file:///${action}` }] }));
  await client.connect(transport);
  try {
    return await work(client);
  } finally {
    await transport.terminateSession?.();
    await client.close();
  }
}

/** Resolves to the text of a tool's result, or to the message of its error. */
export function call(client, name, input = {}, options = {}) {
  return client.callTool({ name, arguments: input }, options).then(
    ({ content, isError }) => `${isError ? "failed: " : ""}${content[0].text}`,
    ({ message }) => `error: ${message}`,
  );
}
