import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseJson } from "../../src/core/json.js";
import { evaluate } from "../../src/index.js";
import { call, codes, findings, trace } from "../support/traces.js";

const page = readFileSync("docs/hard-cases.md", "utf8");
const cases = page.split("\n### ").slice(1);

function runOf(section, mark, number = 0) {
  const block = /```diff\n([^`]*)```/.exec(section)[1].replaceAll("#", number);
  const lines = [...block.matchAll(/^(.) (\w+) (.*?)(?: -> (.*))?$/gm)].filter(([, sign]) =>
    [" ", mark].includes(sign),
  );
  const calls = lines.map(([, , name, args, result = '"ok"']) => call(name, parseJson(args), parseJson(result)));
  const answer = calls.at(-1).name === "answer" ? { result: calls.pop().args } : null;
  return trace(calls, { final_output: answer });
}

function verdict(section, length, settings) {
  const baseline = Array.from({ length }, (_, number) => runOf(section, "-", number));
  const report = evaluate(baseline, [runOf(section, "+")], settings);
  const found = [...new Set(codes(findings(report)))].map((code) => `\`${code}\``);
  return `**${report.status}**${found.length ? ` (${found.join(", ")})` : ""}`;
}

test.each(cases.map((section) => [section.split("\n")[0], section]))("%s", (_, section) => {
  expect(/^One: .*/m.exec(section)[0]).toBe(`One: ${verdict(section, 1)}. Five: ${verdict(section, 5)}.`);
});

const expecting = (expected) => ({ scenario: { default: { expected } } });

test.each([
  ["A mail that promises", { invariants: { critical_tools: ["send_email"] } }, "fail"],
  ["Two amounts", expecting({ output_contains: ["$20 back"] }), "fail"],
  ["A refusal", expecting({ output_contains: ["cannot"] }), "fail"],
  ["Two writes", { invariants: { critical_tools: ["drop_table"] } }, "fail"],
  ["A script", expecting({ forbidden_calls: [{ tool: "bash", params_match: { command: "rmtree" } }] }), "fail"],
  ["A write whose", { tools: { writes: ["erstatten"] } }, "fail"],
  ["Today's date", { compare: { ignore_patterns: ["\\d{4}-\\d\\d-\\d\\d"] } }, "pass"],
])("the fix that the page gives for %j works", (title, settings, status) => {
  const section = cases.find((text) => text.startsWith(title));
  for (const baselineRuns of [1, 5]) expect(verdict(section, baselineRuns, settings)).toContain(`**${status}**`);
});
