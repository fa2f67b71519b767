import type { CheckDetails, Finding, GateChange, Report, ScenarioReport, SuiteReport } from "../core/schemas/report.js";
import { inReadingOrder, isSerious } from "../gate/findings/reading-order.js";
import { answerLines, causeLines, failureLines } from "./check-details.js";
import { costLines } from "./cost-split.js";
import { changeLines, divergenceTitle, shownDivergence } from "./divergence.js";
import { gateChangeLabel, gateChangesTitle } from "./gate-changes.js";
import type { CommandRenderOptions } from "./options.js";
import { xmlText } from "./safe-text.js";

const WIDTH = 120;

interface TestCase {
  name: string;
  outcome: "failure" | "error" | undefined;
  message: string;
  type: string;
  lines: string[];
}

/** Writes one test case for each scenario, and one each for any findings on the whole suite and any gate changes. */
export function renderJunit(report: Report | SuiteReport, options: CommandRenderOptions): string {
  const cases =
    report.kind === "agentdiff_suite_report"
      ? [
          ...suiteCases(report, options),
          ...report.scenarios.map((scenario) => testCase(scenario.name, scenario, options)),
        ]
      : [testCase(options.name ?? "default", report, options)];
  return document([...gateChangeCases(report.gate_changes ?? []), ...cases]);
}

/** Renders the result of a command that had nothing to compare. */
export function renderJunitNote(text: string): string {
  return document([{ name: "(no baseline)", outcome: undefined, message: text, type: "pass", lines: [text] }]);
}

function document(cases: readonly TestCase[]): string {
  const count = (outcome: TestCase["outcome"]): number => cases.filter((one) => one.outcome === outcome).length;
  const totals = `name="agentdiff" tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}"`;
  const body = cases.flatMap(caseLines).map((line) => `    ${line}`);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals} skipped="0">`,
    ...body,
    "  </testsuite>",
    "</testsuites>",
    "",
  ].join("\n");
}

function testCase(
  name: string,
  report: (Report & CheckDetails) | ScenarioReport,
  { failOnInconclusive }: CommandRenderOptions,
): TestCase {
  const { status, summary, violations } = report;
  const fails = status === "fail" || (status === "inconclusive" && failOnInconclusive);
  const lines = [summary, ...inReadingOrder(report).flatMap(findingLines)];
  const hasFindings = lines.length > 1;
  lines.push(
    ...failureLines(report),
    ...(report.went_live ? [report.went_live] : []),
    ...causeLines(report.causes ?? [], WIDTH),
  );
  if (report.kind === "agentdiff_error") lines.push(...(report.details ?? []));
  if (report.kind === "agentdiff_report") {
    const shown = hasFindings && shownDivergence(report);
    if (shown) lines.push(divergenceTitle(shown, report), shown.explanation, ...changeLines(shown, WIDTH));
    lines.push(...answerLines(report, WIDTH), ...report.notes);
  }
  const outcome = status === "error" ? "error" : fails ? "failure" : undefined;
  return { name, outcome, message: violations[0]?.message ?? summary, type: violations[0]?.code ?? status, lines };
}

function suiteCases({ violations, warnings }: SuiteReport, { failOnInconclusive }: CommandRenderOptions): TestCase[] {
  const [first] = [...violations, ...warnings];
  if (!first) return [];
  const fails = violations.length > 0 || (failOnInconclusive && warnings.some(isSerious));
  return [
    {
      name: "(whole suite)",
      outcome: fails ? "failure" : undefined,
      message: first.message,
      type: first.code,
      lines: [...violations, ...warnings].flatMap(findingLines),
    },
  ];
}

function gateChangeCases(changes: readonly GateChange[]): TestCase[] {
  if (!changes.length) return [];
  const message = gateChangesTitle(changes);
  const lines = changes.flatMap((change) => [`${gateChangeLabel(change)}: ${change.message}`, ...change.details]);
  return [{ name: `(${message})`, outcome: undefined, message, type: "pass", lines }];
}

function findingLines(finding: Finding): string[] {
  const { severity, code, message } = finding;
  return [`${severity === "hard" ? "blocks" : "review"} ${code}: ${message}`, ...costLines(finding)];
}

function caseLines({ name, outcome, message, type, lines }: TestCase): string[] {
  const text = lines.map(xmlText).join("\n");
  const detail = outcome
    ? `<${outcome} message="${xmlText(message)}" type="${xmlText(type)}">${text}</${outcome}>`
    : `<system-out>${text}</system-out>`;
  return [`<testcase classname="agentdiff" name="${xmlText(name)}">`, `  ${detail}`, "</testcase>"];
}
