import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import * as z from "zod";
import * as library from "../src/index.js";
import { dashboardSchema } from "../src/model/dashboard.js";
import { envelopeSchema } from "../src/model/envelope.js";
import {
  benchmarkReportSchema,
  flameReportSchema,
  paretoReportSchema,
  scoreReportSchema,
} from "../src/model/insights.js";
import { mcpLockSchema, mcpScanSchema } from "../src/model/mcp.js";
import { driftEventSchema, monitorSummarySchema } from "../src/model/monitor.js";
import { packListSchema } from "../src/model/packs.js";
import { profileSchema } from "../src/model/profile.js";
import { promptDiffSchema, promptListSchema } from "../src/model/prompts.js";
import { pruneReportSchema } from "../src/model/prune-report.js";
import { publicationSchema, verificationSchema } from "../src/model/publication.js";
import { replayReportSchema, runListSchema, runReportSchema } from "../src/model/replay-report.js";
import { creationReportSchema, errorReportSchema, reportSchema, suiteReportSchema } from "../src/model/report.js";
import { resultsSchema } from "../src/model/results.js";
import { FINDING_CODES } from "../src/model/rules.js";
import { scenarioListSchema } from "../src/model/scenario-list.js";
import { settingsSchema } from "../src/model/settings.js";
import { traceSchema } from "../src/model/trace.js";
import { booking, failing, judge, trace } from "./support/traces.js";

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
  await expect(`${JSON.stringify(generate(name), null, 2)}\n`).toMatchFileSnapshot(`../schema/${name}.schema.json`);
});

test("what is written and read fits the schemas", () => {
  const stored = (name) => JSON.parse(readFileSync(`test/data/python-agentdiff/${name}.json`, "utf8"));
  expect(errorsIn("report", judge(booking(), [...booking(20), failing("x"), failing("x")]))).toBeNull();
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
