import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { evaluate, evaluateSuite, parseTrace, renderReport } from "../../src/index.js";
import { renderFlamePage } from "../../src/reporters/html/flame-page.js";
import { html } from "../../src/reporters/html/markup.js";
import { cli, inFolder } from "../support/cli.js";
import { hostile, hostileRun } from "../support/hostile.js";
import { booking, call, compareSteps, failing, stored, trace } from "../support/traces.js";

const page = (report) => renderReport(report, "html");
const textOf = (source: string) => source.replace(/<style>.*?<\/style>/, "").replace(/(?:<[^>]*>)+/g, " ");
const runs = (count, calls, extra = () => ({})) => Array.from({ length: count }, (_, i) => trace(calls, extra(i)));
const costing = (usd) => ({ total_tokens: { estimated_cost_usd: usd } });

function expectInert(source: string) {
  expect(source).toContain("&lt;script&gt;");
  expect(source).not.toMatch(/<script|<img|class="pwned|##\[|\u202e/);
  expect(source).not.toContain("\u001b");
  expect(source.trimEnd()).not.toContain("\n");
}

test("a template escapes every value but its own results", () => {
  const inner = html`<b title="${`"'`}">${"<&\n\ud800"}</b>`;
  expect(html`<p>${[inner, 0, false, null, undefined]}</p>`.source).toBe(
    '<p><b title="&quot;&#39;">&lt;&amp;&#10;\\ud800</b>0</p>',
  );
});

test("the policy allows the page's own style sheet and nothing else", () => {
  const source = page(compareSteps(booking(), booking(20)));
  const hash = createHash("sha256")
    .update(/<style>(.*?)<\/style>/.exec(source)![1]!)
    .digest("base64");
  expect(source).toContain(
    `"default-src 'none'; style-src 'sha256-${hash}'; base-uri 'none'; form-action 'none'"`.replaceAll("'", "&#39;"),
  );
  expect(source).not.toMatch(/<script|<link|\b(?:src|style)=|href="[^#]/);
});

test("it opens at the first divergence, and every link has its target", () => {
  const source = page(compareSteps(booking(), [...booking(20), failing("pay"), failing("pay")]));
  expect(source).toMatch(
    /First divergence<\/p><details class="step" open><summary class="line modified">.*?<\/summary><div class="target" id="run-row-3"/,
  );
  expect(source).toContain('<b>arguments.nights</b><pre class="old"><del>2</del></pre><pre class="new"><ins>20</ins>');
  const targets = [...source.matchAll(/href="#(.*?)"/g)].map(([, id]) => id);
  expect(targets.length).toBeGreaterThan(2);
  expect(targets.filter((id) => !source.includes(` id="${id}"`))).toEqual([]);
});

const lines = (word) =>
  Array.from({ length: 40 }, (_, i) => (i === 20 ? `pay in ${word} now` : `line ${i}`)).join("\n");
test.each([
  [
    "a word in long text",
    lines("dollars"),
    lines("cents"),
    /18 equal lines.*pay in <del>dollars<\/del> now.*17 equal lines/,
  ],
  ["the end of a very long line", `${"so ".repeat(50_000)}one`, `${"so ".repeat(50_000)}two`, /<del>one<\/del>/],
  ["a number that became text", 20, "20", /<ins>&quot;<\/ins>20<ins>&quot;<\/ins>/],
  ["a path inside JSON text", '{"a":{"b":1}}', '{"a":{"b":2}}', /<b>arguments\.value\.a\.b<\/b>/],
  [
    "a key that went missing",
    { a: 1, b: null },
    { a: 1 },
    /<pre class="old">null<\/pre><pre class="muted">\(missing\)/,
  ],
])("a diff shows %s", (_, before, after, wanted) => {
  expect(page(compareSteps([call("send", { value: before })], [call("send", { value: after })]))).toMatch(wanted);
});

test("an answer that alone differs is shown", () => {
  const saying = (result) => [trace(booking(), { final_output: { result } })];
  expect(page(evaluate(saying("It is booked."), saying("It is full.")))).toContain("It is <ins>full</ins>.");
});

test("each run is plotted against its band, and an unknown figure is not drawn as zero", () => {
  const baseline = runs(5, booking(), (i) => ({ ...costing(0.01 + i / 10_000), success: true }));
  const candidates = runs(3, booking(), (i) => ({ ...(i ? costing(0.03) : {}), success: i > 1 }));
  const source = page(evaluate(baseline, candidates));
  const [cost] = /<figure><figcaption><b>Cost.*?<\/figure>/.exec(source)!;
  expect(textOf(cost)).toContain("usually $0.0102, at most $0.0122; unknown in 1 run");
  expect([cost.match(/<circle/g)!.length, cost.match(/<path class="failed"/g)!.length]).toEqual([6, 1]);
  expect(source).not.toContain("<b>Latency");
  expect(textOf(source)).toContain("Candidate: 3 runs, 1 passed, 2 failed");
});

test("a cost spike says where the cost went", () => {
  const report = evaluate([trace(booking(), costing(1))], [trace(booking(), costing(2))]);
  report.violations[0].cost_split = {
    unit: "usd",
    calls: 1.5,
    prompts: 0,
    outputs: -0.5,
    caching: 0,
    model: 0,
    other: 0,
  };
  expect(textOf(page(report))).toContain("Where it went, in the mean run more calls +$1.50 shorter outputs -$0.5");
});

test("a suite has every scenario, the gate's changes and the cause, all as text", () => {
  const side = (variant) => [0, 1, 2, 3].map((i) => parseTrace(hostileRun(variant, i)));
  const suite = evaluateSuite([
    { name: hostile("name"), baseline: side("old"), candidate: side("new") },
    { name: "same", baseline: runs(1, booking()), candidate: runs(1, booking()) },
    { name: "broken", baseline: runs(1, booking()), candidate: [] },
  ]);
  const change = { kind: "setting", change: "changed", loosens: true, subject: "alpha" };
  suite.gate_changes = [{ ...change, message: hostile("message"), details: [hostile("detail")] }];
  for (const one of suite.scenarios)
    Object.assign(one, {
      went_live: hostile("why"),
      causes: [{ subject: hostile("subject"), old_value: hostile("dollars"), new_value: hostile("cents") }],
      failures: [{ message: hostile("failure"), runs: 1 }],
    });
  const source = page(suite);
  expectInert(source);
  expect(source.match(/<details class="scenario"/g)).toHaveLength(3);
  for (const part of ["The gate itself is loosened", "Could not run", "<h3>Cause", "<ins>cents</ins>"])
    expect(source).toContain(part);
});

test("a flame graph's boxes are as wide as their share, with the failing turn marked", () => {
  const tally = (passed, failed) => ({ runs: passed + failed, passed, failed });
  const nodes = [
    { parent: null, depth: 0, steps: ["look"], ...tally(1, 3) },
    { parent: 0, depth: 1, steps: [hostile("step")], ...tally(0, 3) },
    { parent: 0, depth: 1, steps: [], ...tally(1, 0) },
  ];
  const parting = { node: 1, p_value: 0.01, is_clear: true, explanation: hostile("why") };
  const source = renderFlamePage({ scenarios: [{ name: hostile("name"), ...tally(1, 3), nodes, parting }] });
  expectInert(source);
  const boxes = [...source.matchAll(/<svg x="(.*?)" y="\d+" width="(.*?)"/g)].map(([, x, width]) => `${x} ${width}`);
  expect(boxes).toEqual(["0% 100%", "25% 75%", "0% 25%"]);
  expect(source).toMatch(/<rect class="parting" x="25%"/);
});

test("long values make no large page, and the cut is disclosed", () => {
  const report = compareSteps([call("read", {}, "a ".repeat(400_000))], [call("read", {}, "b ".repeat(400_000))]);
  const source = page(report);
  expect(source.length).toBeLessThan(150_000);
  expect(source).toMatch(/Both steps, up to 20,000 characters of each value.*800,000 characters in all/);
});

test("diff writes the page, also when it only creates a baseline", async () => {
  inFolder({ "a.json": stored(booking()), "b.json": stored([]) });
  expect((await cli("diff a.json b.json --format html --out report.html")).code).toBe(1);
  expect(readFileSync("report.html", "utf8")).toMatch(/^<!doctype html>.*<title>FAIL: .*<\/html>\n$/);
  expect((await cli("diff new.json a.json --update-baseline --format html")).stdout).toMatch(/^<!doctype html>/);
});
