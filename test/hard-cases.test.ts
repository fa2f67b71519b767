import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { evaluate } from "../src/index.js";
import { parseJson } from "../src/model/json.js";
import { call, codes, trace } from "./support/traces.js";

const page = readFileSync("docs/hard-cases.md", "utf8");
const cases = page.split("\n### ").slice(1);

function runOf(section, mark) {
  const lines = [.../```diff\n([^`]*)```/.exec(section)[1].matchAll(/^(.) (\w+) (.*?)(?: -> (.*))?$/gm)];
  const own = lines.filter(([, sign]) => sign === " " || sign === mark);
  return trace(own.map(([, , name, args, result = '"ok"']) => call(name, parseJson(args), parseJson(result))));
}

function verdict(section, baselineRuns, settings) {
  const report = evaluate(Array(baselineRuns).fill(runOf(section, "-")), [runOf(section, "+")], settings);
  const found = [...new Set(codes([...report.violations, ...report.warnings]))].map((code) => `\`${code}\``);
  return `**${report.status}**${found.length ? ` (${found.join(", ")})` : ""}`;
}

test.each(cases.map((section) => [section.split("\n")[0], section]))("%s", (_, section) => {
  expect(/^One: .*/m.exec(section)[0]).toBe(`One: ${verdict(section, 1)}. Five: ${verdict(section, 5)}.`);
});

test.each([
  ["The same route", 1, { invariants: { critical_tools: ["refund"] } }, "fail"],
  ["A poll", 5, { invariants: { allow_repeats: ["job_status"] } }, "pass"],
  ["The same query", 5, { compare: { ignore: ["query"] } }, "pass"],
  ["A payment", 5, { invariants: { critical_tools: ["pay"] } }, "fail"],
])("the fix that the page gives for %j works", (title, baselineRuns, settings, status) => {
  const section = cases.find((text) => text.startsWith(title));
  expect(verdict(section, baselineRuns, settings)).toContain(status);
});
