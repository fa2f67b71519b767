import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { showChange } from "../../src/core/display.js";
import { FINDING_CODES } from "../../src/core/rules.js";
import { withOutcome } from "../../src/gate/findings/finding.js";
import { buildSuiteReport, errorReportOf } from "../../src/gate/report/suite-report.js";
import { renderReport } from "../../src/index.js";
import { dialogueDiff } from "../../src/reporters/dialogue.js";
import { valueChangeLines } from "../../src/reporters/divergence.js";
import { renderTerminal } from "../../src/reporters/terminal.js";
import { booking, compareSteps } from "../support/traces.js";

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const count = (text, part) => text.split(part).length - 1;
const [overbooked, unchanged] = [20, 2].map((nights) => compareSteps(booking(), booking(nights)));
const promptEdit = (old_value, new_value) => ({
  kind: "prompt",
  subject: "the prompt",
  path: "p",
  old_value,
  new_value,
});

/** Each scenario's prompt holds its own task, and gains the same line. */
const failed = (i, more = {}) => ({
  ...overbooked,
  name: `s${i}`,
  live_runs: 1,
  went_live: "Request 1 differs.",
  causes: [promptEdit(`Book for guest ${i}.`, `Book for guest ${i}.\nBe generous.`)],
  ...more,
});

describe.each([20, 1000])("one cause in %i scenarios", (size) => {
  const report = buildSuiteReport(times(size, failed), []);

  test("is one group in the data", () => {
    const { findings, causes } = report.groups;
    expect(report.summary).toMatch(/^Of (20|1,000) scenarios, \1 regressed\.$/);
    expect([...findings, ...causes].map(({ scenarios }) => scenarios.length)).toEqual([size, size]);
  });

  test.each(["terminal", "markdown", "pr"] as const)("is told once in %s", (format) => {
    const text = renderReport(report, format);
    expect([count(text, "Be generous."), count(text, "First divergence")]).toEqual([1, 1]);
    expect(text).toContain(`Cause in ${size.toLocaleString("en")} scenarios`);
    expect(text.replace(/<details>.*?<\/details>/gs, "").split("\n").length).toBeLessThan(
      format === "markdown" ? 170 : 60,
    );
  });
});

test("the page tells a shared cause once, above the scenarios", () => {
  const page = renderReport(buildSuiteReport(times(20, failed), []), "html");
  expect(count(page, "generous")).toBe(1);
  expect(page).toMatch(/In 20 scenarios.*generous.*<details class="scenario" open>/s);
});

test("a report whose scenarios were filtered shows those that are left", () => {
  const report = buildSuiteReport(times(20, failed), []);
  expect(renderReport({ ...report, scenarios: report.scenarios.slice(18) })).toContain("in 2 scenarios: s18, s19");
});

test("--full shows every scenario", () => {
  const report = buildSuiteReport(times(20, failed), []);
  expect(renderReport(report)).toContain("add --full");
  const text = renderReport(report, "terminal", { full: true });
  expect([count(text, "First divergence"), text.includes("--full")]).toEqual([20, false]);
});

test("errors and replay misses that are alike are told once", () => {
  const report = buildSuiteReport(
    [
      ...times(300, (i) => errorReportOf({ name: `e${i}`, problem: `baselines/e${i}.json is cut off.` })),
      ...times(300, (i) => ({
        ...errorReportOf({ name: `m${i}`, problem: "Request 1 differs.", isMiss: true }),
        went_live: "Request 1 differs.",
        causes: failed(i).causes,
      })),
    ],
    [],
  );
  const text = renderReport(report);
  expect(
    ["is cut off", "Request 1 differs", "Be generous", "in 300 scenarios"].map((part) => count(text, part)),
  ).toEqual([1, 1, 1, 3]);
});

describe("a suite in which everything differs", () => {
  const long = (word) => `${word} and so on `.repeat(40);
  const lines = (word) => times(40, (i) => `${word} ${i}`);
  const finding = (i, more) => ({ code: FINDING_CODES[i % 12], tool: `tool_${i}`, message: long(`m${i}`), ...more });
  const scenarios = [
    ...times(200, (i) =>
      failed(i, {
        violations: [finding(i, { severity: "hard" })],
        warnings: [finding(i + 500, { severity: "soft", inconclusive: true }), finding(i + 900, { severity: "soft" })],
        causes: [{ ...promptEdit(lines("old").join("\n"), lines(i).join("\n")), subject: `message ${i}` }],
        notes: [long(`note${i}`)],
      }),
    ),
    ...times(50, (i) => errorReportOf({ name: `e${i}`, problem: long(`p${i}`), details: lines("  | at") })),
    ...times(50, (i) => ({ ...unchanged, name: `ok${i}` })),
  ];
  const report = {
    ...buildSuiteReport(scenarios, []),
    gate_changes: times(
      50,
      (i) =>
        ({
          kind: "setting",
          subject: "s",
          change: "changed",
          loosens: true,
          message: long(i),
          details: lines("d"),
        }) as const,
    ),
    outdated_cassettes: times(50, (i) => `ok${i}`),
    spent: { replays: 300, live_runs: 250, cost_usd: 1, unpriced_runs: 0 },
  } as never;

  test.each([60, 80, 120])("fits one screen of %i columns, and counts each code that blocks", (columns) => {
    const text = renderTerminal(report, { columns, next: { purpose: "to go on", command: ["agentdiff"] } });
    expect(text.split("\n").length).toBeLessThanOrEqual(60);
    const blocking = /^Blocking\n(.*?)\n\n/ms.exec(text)[1];
    const left = [...blocking.matchAll(/(\d+)\s+[a-z]+_?[a-z]*(?=[,.]|\s\()/g)].map(([, number]) => Number(number));
    for (const code of FINDING_CODES.slice(0, 12)) expect(blocking).toContain(code);
    expect(left.reduce((a, b) => a + b) + blocking.match(/^ {2}\w+ in /gm).length).toBe(200);
  });

  test("has a comment that fits, with its folds closed", () => {
    const html = new MarkdownIt({ html: true }).render(renderReport(report, "pr"));
    expect(count(html, "<details>")).toBe(count(html, "</details>"));
    expect(html).toContain("Not shown");
  });
});

test("a verdict on the suite as a whole does not say that all passed", () => {
  const passed = times(30, (i) => ({ ...unchanged, name: `s${i}` }));
  const pooled = withOutcome({ code: "cost_spike", message: "Cost across 30 scenarios: +40%" }, "blocks");
  expect(renderReport(buildSuiteReport(passed, [pooled]))).not.toMatch(/passed/i);
  const gap = withOutcome({ code: "no_baseline", message: "x has no baseline" }, "open");
  expect(buildSuiteReport(passed, [gap]).summary).toMatch(/^The suite as a whole has 1 finding to settle\./);
  expect(buildSuiteReport([failed(0)], [gap]).summary).toMatch(
    /regressed; the suite as a whole has 1 finding to settle/,
  );
});

test("scenarios that counted other numbers of runs, or other costs, have the same change", () => {
  const findingsOf = (i) => [
    { code: "new_tool", tool: "check_stock", old_value: 0, new_value: 1 + i },
    { code: "cost_spike", old_value: 1, new_value: 2 + i, actual: 2 + i },
  ];
  const violationsOf = (i) => findingsOf(i).map((one) => ({ ...one, severity: "hard", message: `${i}` }));
  const { groups } = buildSuiteReport(
    times(3, (i) => failed(i, { violations: violationsOf(i), warnings: [] })),
    [],
  );
  expect(groups.findings.map(({ scenarios, variants }) => [scenarios[0], variants])).toEqual([
    ["s0", undefined],
    ["s2", undefined],
  ]);
});

test("long values are cut around their difference", () => {
  const long = (end) => `${"word ".repeat(40)}${end}`;
  expect(showChange(long("20"), long("99"), 12)).toMatch(/20.* -> .*99/);
  const diff = valueChangeLines("x:", `${long("a1")}\n${long("b1")}`, `${long("a2")}\n${long("b2")}`, 60);
  expect(diff.slice(1).map((line) => line.slice(-2))).toEqual(["a1", "b1", "a2", "b2"]);
  const [baseline, candidate] = ["20", "99"].map((end) => [{ user: "Hi.", calls: [], reply: long(end) }]);
  expect(dialogueDiff({ dialogue: { baseline, candidate } } as never, 60).join("\n")).toMatch(
    /- {3}agent: ….*20\n\+ {3}agent: ….*99/,
  );
});
