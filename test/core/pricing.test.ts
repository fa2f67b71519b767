import { calcPrice } from "@pydantic/genai-prices";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compare, loadRuns, parseTrace } from "../../src/index.js";
import { cli, inFolder } from "../support/cli.js";
import { codes } from "../support/traces.js";

const reply = (model, usage = {}) => ({
  role: "assistant",
  content: "a",
  model,
  usage: { prompt_tokens: 1e5, completion_tokens: 1e4, ...usage },
});
const run = (...args) => parseTrace([reply(...args)]);
const costOf = (trace) => trace.total_tokens.estimated_cost_usd;

test("costs equal the price table's own, with caching and long-prompt tiers", () => {
  const models = fc.constantFrom("gpt-4o-mini", "claude-sonnet-4-5", "gemini-2.5-pro", "gpt-5", "mistral-large-latest");
  const size = fc.oneof(fc.integer({ min: 10, max: 400_000 }), fc.constantFrom(200_000, 200_001));
  fc.assert(
    fc.property(
      models,
      size,
      fc.nat(5),
      fc.nat(5),
      fc.nat(9000),
      (model, input_tokens, read, written, output_tokens) => {
        const [cache_read_tokens, cache_write_tokens] = [read, written].map((tenths) =>
          Math.floor((input_tokens * tenths) / 10),
        );
        const usage = { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens };
        expect(costOf(parseTrace([{ role: "assistant", content: "a", model, usage }]))).toBeCloseTo(
          calcPrice(usage, model).total_price,
          10,
        );
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  "openai/gpt-4o",
  "Azure/GPT-4o",
  "openai:gpt-4o",
  "models/gemini-2.5-flash",
  "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
])("%s has a price", (model) => expect(costOf(run(model))).toBeGreaterThan(0));

test("the trace's own figure comes first, and an unknown model leaves the whole run unknown", () => {
  expect(costOf(run("gpt-4o", { cost: 7 }))).toBe(7);
  expect(costOf(parseTrace([reply("gpt-4o"), reply("our-own-model")]))).toBeUndefined();
});

test("a dearer model blocks, and so does a lost cache", () => {
  expect(codes(compare(run("gpt-4o-mini"), run("gpt-4o")).violations)).toEqual(["cost_spike"]);
  expect(codes(compare(run("gpt-4o", { cached_tokens: 9e4 }), run("gpt-4o")).violations)).toEqual(["cost_spike"]);
});

test("[pricing] prices both sides, the most particular name first", () => {
  const pricing = {
    "our-*": { input: 9, output: 9 },
    "Our-Small*": { input: 1, output: 10, cached_input: 0 },
    "our-small-2": { input: 2, output: 0 },
  };
  const report = compare(run("our-small-1", { cached_tokens: 5e4 }), run("our-small-2"), { pricing });
  expect([report.baseline_totals.cost_usd, report.candidate_totals.cost_usd]).toEqual([0.15, 0.2]);
});

test("a baseline that was priced by another table is priced afresh", async () => {
  const prices = (input) => `[pricing.gpt-4o]\ninput = ${input}\noutput = 0`;
  inFolder({ "run.json": [reply("gpt-4o")], "old.toml": prices(1), "new.toml": prices(50) });
  await cli("record --from run.json run.json --out base.json --config old.toml");
  for (const flags of ["", " --config new.toml"])
    expect((await cli(`diff base.json run.json --json${flags}`)).json()).toMatchObject({
      passed: true,
      cost_delta_percentage: 0,
    });
  expect(costOf((await loadRuns("base.json"))[0])).toBe(costOf(run("gpt-4o")));
});

test("a change in the producer's own prices is no regression, but more tokens at lower prices is", () => {
  const raised = compare(run("gpt-4o", { cost: 1 }), run("gpt-4o", { cost: 2 }));
  expect([raised.passed, raised.cost_delta_percentage, raised.notes]).toEqual([
    true,
    0,
    [expect.stringContaining("one price list")],
  ]);
  expect(compare(run("gpt-4o", { cost: 0.01 }), run("gpt-4o")).cost_delta_percentage).toBe(0);
  expect(compare(run("gpt-4o", { cost: 1 }), run("gpt-4o", { prompt_tokens: 2e5, cost: 1 })).passed).toBe(false);
  expect(compare(run("gpt-4o", { cost: 1 }), run("gpt-4o", { cost: 1 })).candidate_totals.cost_usd).toBe(1);
});

test("nor is a change in a total that was priced for the whole run", () => {
  const total = (estimated_cost_usd) => ({ ...run("gpt-4o"), total_tokens: { estimated_cost_usd } });
  expect(compare(total(1), total(2))).toMatchObject({
    passed: true,
    notes: [expect.stringContaining("2.86 to 5.71 times")],
  });
});

test("a misspelt price is an error", async () => {
  inFolder({ "run.json": [reply("x")], "agentdiff.toml": "[pricing.x]\ninpt = 1\noutput = 1" });
  expect(await cli("convert run.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("pricing.x.input is missing"),
  });
});
