import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { clusteredRate, wilsonInterval } from "../../../src/core/statistics/intervals.js";
import { benchmarkReportSchema, paretoReportSchema } from "../../../src/extras/analysis/schema.js";
import { agentdiff, completion, server } from "../../support/capture.js";
import { cli, inFolder } from "../../support/cli.js";
import { scenario, shop } from "../../support/shop.js";
import { call, failing, stored } from "../../support/traces.js";

const run = ({ steps = 2, tokens = 100, ms = 1000, cost = 0.01, success = true, calls = [] } = {}) =>
  stored([...Array.from({ length: steps }, (_, i) => call(`t${i}`)), ...calls], {
    success,
    total_latency_ms: ms,
    total_tokens: { total_tokens: tokens, estimated_cost_usd: cost },
  });
const filesOf = (cases) =>
  Object.fromEntries(
    Object.entries(cases).flatMap(([name, sides]) =>
      sides.flatMap((runs, i) => (runs ? [[`${"abcd"[i]}/${name}.json`, runs.map(run)]] : [])),
    ),
  );
const each = (key, values) => values.map((value) => ({ [key]: value }));

describe("benchmark", () => {
  test("goes case by case, with ties and a tally", async () => {
    inFolder(
      filesOf({
        leaner: [[{}], [{ steps: 3, tokens: 200, ms: 900 }]],
        wasteful: [[{ steps: 1, calls: [failing("x")] }], [{}]],
        near: [[{}], [{ tokens: 104, ms: 960 }]],
        noisy: [each("ms", [500, 2000, 900, 1500]), each("ms", [700, 3000, 1000, 1900])],
        steady: [each("ms", [500, 600, 700, 800]), each("ms", [900, 1000, 1100, 1200])],
        quitter: [[{ steps: 0, tokens: 1, ms: 1, success: false }], [{}]],
        "quits often": [[true, true, false, false].map((success) => ({ steps: 1, success })), [{}, {}, {}, {}]],
        lucky: [each("ms", [500, 2000, 900]), each("ms", [700, 3000, 1000])],
        unjudged: [[{ steps: 1, success: null }], [{}]],
        unmeasured: [[{ tokens: 0, ms: 0 }], [{}]],
        alone: [[{}], undefined],
      }),
    );
    const report = benchmarkReportSchema.parse((await cli("benchmark a b --json")).json());
    expect(Object.fromEntries(report.cases.map(({ name, winner }) => [name, winner]))).toEqual({
      leaner: "a",
      wasteful: "b",
      near: "tie",
      noisy: "tie",
      steady: "a",
      quitter: "b",
      "quits often": "tie",
      lucky: "tie",
      unjudged: "tie",
      unmeasured: "tie",
    });
    expect(report).toMatchObject({ winner: "tie", tally: { a: 2, b: 2, tie: 6 }, unmatched: { a: ["alone"], b: [] } });
    expect(report.cases.find(({ name }) => name === "unmeasured").tokens).toEqual({ a: null, b: 100, winner: null });
    const { stdout } = await cli("benchmark a b");
    expect(stdout).toMatch(
      /^It is a tie. Of 10 cases, A won 2, B won 2, and 6 tied.*leaner +A wins +100% +2\*.*only A has them: alone/s,
    );
  });

  test("pairs two lone files whatever their names, and refuses suites with nothing in common", async () => {
    inFolder(filesOf({ x: [[{}], undefined], y: [[{}], undefined], z: [undefined, [{ steps: 1 }]] }));
    expect((await cli("benchmark a/x.json b/z.json --json")).json().winner).toBe("b");
    expect(await cli("benchmark a b")).toMatchObject({ code: 2, stderr: expect.stringContaining("share no case") });
  });
});

describe("pareto", () => {
  test("an interval counts runs of one task for less when the tasks differ", () => {
    const [all, none, half] = [Array(10).fill(1), Array(10).fill(0), [1, 0, 1, 0, 1, 0, 1, 0, 1, 0]];
    expect(clusteredRate([half])).toEqual(wilsonInterval(5, 10));
    expect(clusteredRate([half, half, half, half])).toEqual(wilsonInterval(20, 40));
    expect(clusteredRate([all, none, all, none])).toEqual(wilsonInterval(2, 4));
    expect(clusteredRate([all, [0]]).value).toBe(0.5);
  });

  test("finds the frontier of saved runs, by the cost of one run", async () => {
    const side = (cost, passes, count = 10) => Array.from({ length: count }, (_, i) => ({ cost, success: i < passes }));
    inFolder(filesOf({ x: [side(0.1, 40, 40), side(0.01, 6), side(0.2, 9), side(0, 10)] }));
    const { points, best, cheapest } = paretoReportSchema.parse((await cli("pareto a b c d --json")).json());
    expect(
      points.map(({ name, cost_usd, on_frontier, dominated_by }) => [name, cost_usd?.value, on_frontier, dominated_by]),
    ).toEqual([
      ["b", 0.01, true, null],
      ["a", 0.1, true, null],
      ["c", 0.2, false, "a"],
      ["d", undefined, null, null],
    ]);
    expect([best, cheapest, points[0].pass_rate]).toEqual(["a", "b", wilsonInterval(6, 10)]);
    expect((await cli("pareto a b c d")).stdout).toMatch(
      /C +c +90% \(60%-98%\) +\$0.2 +under B.*100% ┤.* B.*log scale.*cost of some run is unknown: d/s,
    );
  });

  test("a model with a price of 0 is free, and one with a run of unknown cost is not placed", async () => {
    const asked = (model) => ({
      cost: 0,
      tokens: 0,
      calls: [call("llm", {}, "", { step_type: "llm_call", tokens: { prompt_tokens: 100 }, metadata: { model } })],
    });
    inFolder({
      ...filesOf({ x: [[asked("local")], [asked("gpt-4o")], [asked("gpt-4o"), asked("unheard-of")]] }),
      "agentdiff.toml": "[pricing.local]\ninput = 0\noutput = 0\n",
    });
    const { points } = (await cli("pareto a b c --json")).json();
    expect(points.map(({ cost_usd, dominated_by, is_clear }) => [cost_usd?.value, dominated_by, is_clear])).toEqual([
      [0, null, false],
      [0.00025, "a", false],
      [undefined, null, false],
    ]);
    expect((await cli("pareto a b c")).stdout).toMatch(/100% ┤A +B.*\$0[.0]* +cost, log scale/s);
  });

  test("refuses sides that ran other scenarios", async () => {
    inFolder(filesOf({ x: [[{}], [{}]], y: [[{}], undefined] }));
    expect(await cli("pareto a b")).toMatchObject({ code: 2, stderr: expect.stringContaining("b has no run of y") });
  });

  test("swaps the model of an unchanged agent, and only of its model calls", async () => {
    const main = `await post(env.OPENAI_BASE_URL + "/embeddings", { model: "embed", input: "x" });
      await ask("Route it.", { model: "router" });
      console.log((await ask("Which model are you?")).content);`;
    const { model, ok, run } = await shop(scenario("ask", 'expected = { contains = "4o" }'), { main });
    model.fault = (response) => {
      const asked = model.requests.at(-1).body.model;
      response.statusCode = asked === "gone" ? 404 : 200;
      return asked === "gone"
        ? { error: { message: "No such model." } }
        : { ...completion(asked), model: asked === "router" ? "gpt-4o-mini" : asked };
    };
    const asked = () => model.requests.splice(0).map(({ body }) => body.model);
    const { points } = (await ok("pareto --models gpt-4o,gpt-4.1-nano --runs 1 --out results --json")).json();
    expect(asked()).toEqual(["embed", "gpt-4o", "gpt-4o", "embed", "gpt-4.1-nano", "gpt-4.1-nano"]);
    expect(points.map(({ name, pass_rate, cost_usd }) => [name, pass_rate.value, cost_usd.value])).toEqual([
      ["gpt-4.1-nano", 0, 2 * 0.000014],
      ["gpt-4o", 1, 2 * 0.00035],
    ]);
    expect(JSON.parse(readFileSync("results/gpt-4.1-nano.json")).spent.live_runs).toBe(1);
    expect((await ok("list --json")).json().runs.map(({ name }) => name)).toEqual(["ask@gpt-4.1-nano", "ask@gpt-4o"]);
    expect((await run("score")).stderr).toContain("or of another model");
    expect((await ok("score --scenario ask@gpt-4o --json")).json().parts.accuracy).toBe(1);

    const partly = await run("pareto --models gone,gpt-4o --runs 1 --replace gpt-4o-mini");
    expect(asked()).toEqual(["embed", "router", "gone", "embed", "router", "gpt-4o"]);
    expect(partly).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/gpt-4o .*frontier.*gone .*no result/s),
    });
    expect(await run("pareto --models a --runs 1 --replace typo")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("did not call typo"),
    });
  });

  test.each([
    ["gemini", ({ url }) => /models\/([^:]+)/.exec(url)[1]],
    ["anthropic", ({ body }) => body.model],
  ])("swaps it for the real %s client", async (client, modelOf) => {
    const script = resolve(`test/capture/agents/${client}.mjs`);
    const model = await server((_, response) => void response.writeHead(400).end("{}"));
    inFolder();
    const env = {
      GOOGLE_GEMINI_BASE_URL: model.url,
      ANTHROPIC_BASE_URL: model.url,
      GEMINI_API_KEY: "k",
      ANTHROPIC_API_KEY: "k",
    };
    await agentdiff(["pareto", "--models", "other-1", "--runs", "1", "--", "node", script], env);
    expect(model.requests.map(modelOf)).toEqual(["other-1"]);
  });

  test("an agent whose calls bypass the proxy is an error, and not a row of equal models", async () => {
    const { run } = await shop(scenario("own"), {
      main: `fs.writeFileSync(env.AGENTDIFF_TRACE_FILE, ${JSON.stringify(JSON.stringify(stored([call("x")])))});`,
    });
    expect(await run("pareto --models a,b --runs 1")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("none was swapped"),
    });
  });
});
