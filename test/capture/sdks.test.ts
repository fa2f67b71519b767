// Real clients, unchanged, on the scripted model.
import { resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startModel } from "../../fixtures/generators/scripted-model.mjs";
import { agentdiff, BASELINE, baselineRuns, everythingWritten, replay } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { outline, tokensOf } from "../support/steps.js";

const AGENTS = resolve("test/capture/agents");
const KEY = "a-key-of-no-known-shape";

async function recorded(line) {
  const model = await startModel({ requireKey: KEY });
  onTestFinished(model.stop);
  inFolder();
  const [name, ...args] = line.split(" ");
  const { code, stderr } = await agentdiff(["record", "--runs", "1", "--", "node", `${AGENTS}/${name}.mjs`, ...args], {
    OPENAI_BASE_URL: `${model.url}/v1`,
    ANTHROPIC_BASE_URL: model.url,
    GOOGLE_GEMINI_BASE_URL: model.url,
    OLLAMA_HOST: model.url.replace("http://", ""),
    OPENAI_API_KEY: KEY,
    ANTHROPIC_API_KEY: KEY,
    GEMINI_API_KEY: KEY,
  });
  expect(code, stderr).toBe(0);
  model.stop();
  return baselineRuns()[0];
}

const CLIENTS = ["openai-chat", "openai-responses", "anthropic", "gemini", "ollama", "ai-openai", "ai-anthropic"];

test.each([...CLIENTS, ...CLIENTS.map((name) => `${name} stream`), "openai-responses chained"])(
  "%s is recorded, and replays with no model and no key",
  async (line) => {
    const run = await recorded(line);
    expect(outline(run)).toEqual([
      "llm",
      'lookup_order(order_id:A-1001) -> {"order_id":"A-1001","total":20}',
      'lookup_customer(email:kim@example.com) -> {"customer_id":"C-77","verified":true}',
      "llm",
      expect.stringMatching(/^issue_refund\(order_id:A-1001,amount:20,method:card\)!? -> .*card expired/),
      "llm",
      'issue_refund(order_id:A-1001,amount:20,method:credit) -> {"refund_id":"R-501","ok":true}',
      "llm",
    ]);
    expect(tokensOf(run)).toEqual([1000, 100]);
    if (!line.startsWith("ollama"))
      expect(run.total_tokens).toMatchObject({ cached_tokens: 448, estimated_cost_usd: expect.any(Number) });
    expect(run).toMatchObject({
      success: true,
      task_input: { input: "Refund order A-1001 for kim@example.com." },
      final_output: { result: "Refunded 20 as store credit." },
    });
    expect(everythingWritten()).not.toContain(KEY);
    expect(await replay()).toMatchObject({ passed: true, replayed_requests: 4, changed_output: null });
  },
);

test.each(["openai-responses", "anthropic stream", "gemini"])(
  "a changed prompt is the cause of a miss in %s",
  async (line) => {
    await recorded(line);
    const { code, stdout } = await agentdiff(`replay ${BASELINE} --rerun`, {
      PROMPT: "You handle refunds.\nBe generous.",
    });
    expect(code).toBe(1);
    expect(stdout).toContain("The system prompt:\n    You handle refunds.\n  + Be generous.\n");
  },
);

test("a stream without usage leaves tokens and cost unknown", async () => {
  expect((await recorded("openai-chat stream no-usage")).total_tokens).toBeUndefined();
});
