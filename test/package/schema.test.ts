import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import * as z from "zod";
import { FINDING_CODES } from "../../src/core/rules.js";
import { envelopeSchema } from "../../src/core/schemas/envelope.js";
import { flameReportSchema } from "../../src/core/schemas/figures.js";
import { profileSchema } from "../../src/core/schemas/profile.js";
import { pruneReportSchema } from "../../src/core/schemas/prune-report.js";
import { replayReportSchema, runListSchema, runReportSchema } from "../../src/core/schemas/replay-report.js";
import {
  creationReportSchema,
  errorReportSchema,
  reportSchema,
  suiteReportSchema,
} from "../../src/core/schemas/report.js";
import { resultsSchema } from "../../src/core/schemas/results.js";
import { scenarioListSchema } from "../../src/core/schemas/scenario-list.js";
import { settingsSchema } from "../../src/core/schemas/settings.js";
import { traceSchema } from "../../src/core/schemas/trace.js";
import { whyReportSchema } from "../../src/core/schemas/why-report.js";
import { benchmarkReportSchema, paretoReportSchema, scoreReportSchema } from "../../src/extras/analysis/schema.js";
import { dashboardSchema } from "../../src/extras/dashboard/schema.js";
import { mcpLockSchema, mcpScanSchema } from "../../src/extras/mcp-audit/schema.js";
import { driftEventSchema, monitorSummarySchema } from "../../src/extras/monitor/schema.js";
import { packListSchema } from "../../src/extras/packs/schema.js";
import { promptDiffSchema, promptListSchema } from "../../src/extras/prompts/schema.js";
import { publicationSchema, verificationSchema } from "../../src/extras/publishing/schema.js";
import * as library from "../../src/index.js";
import { booking, compareSteps, failing, trace } from "../support/traces.js";

const MODELS = {
  trace: traceSchema,
  envelope: envelopeSchema,
  report: z.union([
    reportSchema,
    suiteReportSchema,
    errorReportSchema,
    creationReportSchema,
    profileSchema,
    replayReportSchema,
    whyReportSchema,
    runReportSchema,
    runListSchema,
    pruneReportSchema,
    resultsSchema,
    flameReportSchema,
    scoreReportSchema,
    benchmarkReportSchema,
    paretoReportSchema,
    dashboardSchema,
    driftEventSchema,
    monitorSummarySchema,
    promptListSchema,
    promptDiffSchema,
    packListSchema,
    scenarioListSchema,
    mcpScanSchema,
    verificationSchema,
  ]),
  publication: publicationSchema,
  "mcp-lock": mcpLockSchema,
  config: settingsSchema,
};

function generate(name) {
  // Later versions add fields, so only the config, which people type, is closed.
  const override = ({ jsonSchema }) => {
    if (name !== "config" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
  };
  return {
    title: `agentdiff ${name}`,
    ...z.toJSONSchema(MODELS[name], { unrepresentable: "any", reused: "ref", override }),
  };
}

function errorsIn(name, value) {
  const check = new Ajv({ strict: false }).compile(generate(name));
  check(JSON.parse(JSON.stringify(value)));
  return check.errors;
}

test.each(Object.keys(MODELS))("schema/%s.schema.json is current (npm run schema rewrites it)", async (name) => {
  await expect(`${JSON.stringify(generate(name), null, 2)}\n`).toMatchFileSnapshot(`../../schema/${name}.schema.json`);
});

test("what is written and read fits the schemas", () => {
  const stored = (name) => JSON.parse(readFileSync(`test/data/python-agentdiff/${name}.json`, "utf8"));
  expect(errorsIn("report", compareSteps(booking(), [...booking(20), failing("x"), failing("x")]))).toBeNull();
  expect(errorsIn("trace", trace(booking()))).toBeNull();
  expect(errorsIn("trace", stored("trace"))).toBeNull();
  expect(errorsIn("envelope", stored("envelope"))).toBeNull();
  expect(errorsIn("trace", { ...stored("trace"), task_input: [] })).not.toBeNull();
});

test("a suite's report fits too", () => {
  const runs = (nights) => [0, 1, 2].map((i) => trace(booking(nights), { success: i > 0, total_latency_ms: 5 + i }));
  const suite = library.evaluateSuite([
    { name: "changed", baseline: runs(2), candidate: runs(20) },
    { name: "broken", baseline: runs(2), candidate: [] },
  ]);
  expect(errorsIn("report", suite)).toBeNull();
});

test("the package exports these names and no others", () => {
  expect(Object.keys(library).sort()).toEqual([
    "assertNoRegressions",
    "check",
    "compare",
    "evaluate",
    "evaluateSuite",
    "loadConfig",
    "loadRuns",
    "parseTrace",
    "renderReport",
  ]);
});

test("the manual has every finding code", () => {
  const manual = readFileSync("docs/findings.md", "utf8");
  expect(FINDING_CODES.filter((code) => !manual.includes(`\n| \`${code}\` `))).toEqual([]);
});
