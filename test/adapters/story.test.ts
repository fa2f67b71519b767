// These tests read one conversation as each real framework wrote it: see fixtures/README.md.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compare, evaluate, loadRuns, parseTrace } from "../../src/index.js";
import { cli, inFolder } from "../support/cli.js";
import { tokensOf } from "../support/steps.js";
import { codes } from "../support/traces.js";

const FOLDER = resolve("fixtures/story");
const story = JSON.parse(readFileSync("fixtures/generators/story.json", "utf8"));
const read = async (name) => (await loadRuns(`${FOLDER}/${name}`, { onWarning: expect.fail }))[0];
const text = (name) => readFileSync(`${FOLDER}/${name}`, "utf8");
const WITHOUT_TOOLS = ["crewai-no-messages.json", "smolagents-code.json", "langsmith-root-only.json"];
const FILES = readdirSync(FOLDER).filter((name) => !WITHOUT_TOOLS.includes(name));
const TEXT_FILES = FILES.filter((name) => !name.endsWith(".pb"));
const WITHOUT_USAGE =
  /^(?:anthropic|gemini|openai-chat|openai-responses|openai-agents-py-items|vercel-ai-(?:messages|ui))\.json$/;
/** This matches the refund's amount, at any depth of quoting and in flattened attributes. */
const overpaid = (content) => content.replace(/(amount\\*["']: ?)20\b/g, "$12000");

test.each(FILES)("%s gives the story's tool steps and tokens", async (name) => {
  const run = await read(name);
  const tools = compare(run, run)
    .step_diffs.map((row) => row.candidate_step)
    .filter((step) => step.step_type === "tool_call" && step.name !== "final_answer");
  expect(
    tools.map((step) => ({
      name: step.name,
      args: step.input_payload,
      ...(step.status === "error" ? { error: "card expired" } : { result: step.output_payload.result }),
    })),
  ).toEqual(story.turns.flatMap((turn) => turn.calls ?? []));
  // The text protocol has no parallel calls.
  expect(run.steps.filter((step) => step.step_type === "llm_call")).toHaveLength(name === "crewai-react.json" ? 5 : 4);
  expect(tokensOf(run)).toEqual(WITHOUT_USAGE.test(name) ? [undefined, undefined] : [1000, 100]);
  if (name !== "openai-agents-py-responses.jsonl") expect(run.final_output).toEqual({ result: story.turns[3].answer });
});

test.each(FILES.filter((name) => !/^(?:smolagents|crewai-react)/.test(name)))(
  "%s aligns in full with chat",
  async (name) => {
    const report = compare(await read("openai-chat.json"), await read(name));
    expect([report.trajectory_divergence_index, report.violations]).toEqual([0, []]);
  },
);

test.each(TEXT_FILES)("%s: a refund of 2000 shows", async (name) => {
  inFolder({ "before.json": text(name), "after.json": overpaid(text(name)) });
  expect((await cli("diff before.json after.json --json")).json().violations[0]).toMatchObject({
    code: "changed_argument",
    old_value: 20,
    new_value: 2000,
  });
});

test.each(FILES)("%s reads the same gzipped, converted, or as Windows saves it", async (name) => {
  const run = await read(name);
  const bytes = readFileSync(`${FOLDER}/${name}`);
  const saved = name.endsWith(".pb") ? bytes : `\ufeff\r\n${text(name).replaceAll("\n", "\r\n\r\n")}`;
  inFolder({ "a.gz": gzipSync(bytes), saved });
  await cli("convert a.gz --out converted.json");
  for (const file of ["a.gz", "saved", "converted.json"]) expect(await loadRuns(file)).toEqual([run]);
});

test("a format that hides its tools says so", async () => {
  const crew = await read("crewai-no-messages.json");
  expect([tokensOf(crew), codes(compare(crew, crew).warnings)]).toEqual([[1000, 100], ["calls_unknown"]]);
  const code = (await read("smolagents-code.json")).steps.filter((step) => step.name === "python_interpreter");
  expect(code[1]).toMatchObject({ status: "error", input_payload: { code: expect.stringContaining("amount=20") } });
  await expect(read("langsmith-root-only.json")).rejects.toThrow(/1 span \(LangGraph\), and no model call.*children/);
});

test.each(["autogen-result.json", "crewai.json", "google-adk.json", "openai-agents-py.jsonl"])(
  "%s keeps the agent of each step",
  async (name) => {
    expect(new Set((await read(name)).steps.map((step) => step.metadata.agent))).toEqual(new Set(["support"]));
  },
);

test("a suite may hold any format", async () => {
  const bytes = readFileSync(`${FOLDER}/otel-genai.otlp.pb`);
  inFolder({ "old/x.json": text("pydantic-ai.json"), "new/x.otlp.pb.gz": gzipSync(bytes) });
  expect((await cli("diff old new --json")).json().scenarios).toMatchObject([{ name: "x", passed: true }]);
});

test("a value of the wrong type anywhere gives a trace or a user's error", () => {
  const documents = TEXT_FILES.filter(
    (name) => name.endsWith(".json") && !name.includes("console") && text(name).length < 30_000,
  ).map(text);
  const wrong = fc.constantFrom(null, 7, -1, "x", "", true, [], [null], [[]], {}, { type: 3 }, { toString: 1 });
  fc.assert(
    fc.property(
      fc.constantFrom(...documents),
      fc.array(fc.nat(), { minLength: 1, maxLength: 9 }),
      wrong,
      (document, route, value) => {
        const data = JSON.parse(document);
        let [node, key] = [{ data }, "data"];
        for (const choice of route) {
          const keys = typeof node[key] === "object" ? Object.keys(node[key] ?? {}) : [];
          if (keys.length) [node, key] = [node[key], keys[choice % keys.length]];
        }
        node[key] = value;
        try {
          expect(parseTrace(data, { onWarning() {} }).steps.length).toBeGreaterThan(0);
        } catch (error) {
          if (error.name !== "UserError") throw error;
        }
      },
    ),
    { seed: 4, numRuns: 2000 },
  );
});

describe("baselines that the Python AgentDiff stored", () => {
  const STORED = resolve("fixtures/python-agentdiff");
  const cases = readdirSync(STORED).map((file) => [
    file,
    readdirSync(FOLDER).find((name) => name.replace(/\.jsonl?$/, ".envelope.json") === file),
  ]);

  test.each(cases)("%s passes %s cleanly", async (file, source) => {
    const baseline = await loadRuns(`${STORED}/${file}`, { onWarning: expect.fail });
    for (const runs of [baseline, baseline.slice(0, 1)]) {
      const report = evaluate(runs, [await read(source)]);
      const findings = codes([...report.violations, ...report.warnings]).filter((code) => code !== "calls_unknown");
      expect([report.trajectory_divergence_index, findings]).toEqual([0, []]);
    }
  });

  test.each(cases.filter(([, source]) => FILES.includes(source)))(
    "%s blocks a refund of 2000",
    async (file, source) => {
      inFolder({ "after.json": overpaid(text(source)) });
      const { violations } = evaluate(await loadRuns(`${STORED}/${file}`), await loadRuns("after.json"));
      expect(violations).toMatchObject([{ code: "changed_argument", tool: "issue_refund", new_value: 2000 }]);
    },
  );

  test("tokens that it counted twice count once, and tokens whose cache count it dropped are not priced", async () => {
    expect(tokensOf((await loadRuns(`${STORED}/langgraph-flat.envelope.json`))[0])).toEqual([1000, 100]);
    expect(
      (await loadRuns(`${STORED}/openai-agents-py.envelope.json`))[0].total_tokens.estimated_cost_usd,
    ).toBeUndefined();
  });
});
