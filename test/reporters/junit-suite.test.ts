import { expect, test } from "vitest";
import { renderJunit } from "../../src/reporters/junit.js";

test("a suite that fails as it is inconclusive has a failing test case", () => {
  const warnings = [{ severity: "soft", code: "cost_spike", message: "It costs more.", inconclusive: true }];
  const report = { kind: "agentdiff_suite_report", violations: [], warnings, scenarios: [] };
  expect(renderJunit(report, { failOnInconclusive: true })).toContain('<failure message="It costs more."');
  expect(renderJunit(report, {})).not.toContain("<failure");
});
