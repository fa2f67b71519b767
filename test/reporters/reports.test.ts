import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { compare, loadRuns, renderReport } from "../../src/index.js";
import { cli, inFolder } from "../support/cli.js";
import { booking, call, compareSteps, stored, trace } from "../support/traces.js";

const ALL = { explain: true, tree: true };

test.each([
  ["terminal", "txt"],
  ["markdown", "md"],
  ["pr", "md"],
])("the %s report of the sample", async (format, extension) => {
  const [[before], [after]] = await Promise.all(
    ["before", "after"].map((name) => loadRuns(`fixtures/refund/${name}.json`)),
  );
  await expect(renderReport(compare(before, after), format, ALL)).toMatchFileSnapshot(
    `snapshots/refund.${format}.${extension}`,
  );
});

test("long text shows as a line diff", () => {
  const letter = (amount) => [
    call("send", { body: `${"Dear Kim,\n\nhello\nagain\n"}We refund ${amount}.\nBye\nfor\nnow` }),
  ];
  expect(renderReport(compareSteps(letter(20), letter(2000)))).toContain(
    "  send.body:\n    …\n    again\n  - We refund 20.\n  + We refund 2000.\n    Bye\n    …\n",
  );
});

test("a change deep in a long value stays in sight", () => {
  const query = (limit) => [
    call("sql", { q: `select ${"column, ".repeat(40)} limit ${limit} ${"and more ".repeat(20)}` }),
  ];
  const text = renderReport(compareSteps(query(10), query(99)));
  expect(text).toMatch(/sql\.q: .*limit 10.* -> .*limit 99/);
  expect(text).toMatch(/- ….*limit 10.*\n.*\+ ….*limit 99/);
});

test("10,000 steps fit two screens of 80 columns", () => {
  const run = (change) =>
    Array.from({ length: 10_000 }, (_, i) =>
      call(`tool_${i % 40}`, { row: change && i % 9 === 0 ? `changed ${i}` : i }),
    );
  const report = compareSteps(run(false), run(true));
  const lines = renderReport(report, "terminal", { tree: true }).split("\n");
  expect(lines.length).toBeLessThan(100);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(renderReport(report).split("\n").length).toBeLessThan(40);
  expect(renderReport(compareSteps(run(false), run(false)), "terminal", ALL)).toContain("… 10,000 matching steps");
});

test("colour is for terminals, and NO_COLOR turns it off", async () => {
  inFolder({ "a.json": stored(booking()), "b.json": stored([]) });
  const isColoured = async (options) => (await cli("diff a.json b.json", options)).stdout.includes("\u001b[");
  const settings = [{}, { isTTY: true }, { isTTY: true, env: { NO_COLOR: "1" } }, { env: { FORCE_COLOR: "1" } }];
  expect(await Promise.all(settings.map(isColoured))).toEqual([false, true, false, true]);
});

describe("text from a trace stays text", () => {
  const pieces = [
    "\n# Big\n",
    "\u001b[2J",
    "\u009b2J",
    "\r",
    "\u202e",
    "<img src=x>",
    "</details>",
    "@octocat",
    "#12",
    "[a](http://x.io)",
    "www.x.io",
    "**b**",
    "_i_",
    "`",
    "```",
    '"',
    "\\",
    "|",
    "\n::error::x",
    " ::stop-commands::x",
    "##[error]",
    " ",
    "word ".repeat(14),
  ];
  const hostile = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(""));
  const reports = fc
    .tuple(hostile, hostile, hostile, fc.boolean())
    .map(([name, key, value, sameTool]) =>
      compare(
        trace([call(sameTool ? name : "plain", { [key]: "old" }), call("f")], { final_output: { text: "old" } }),
        trace([call(name, { [key]: value }), call("f", {}, `Error: ${value}`)], { final_output: { text: value } }),
        { invariants: { critical_tools: [key] } },
      ),
    );

  test.each(["terminal", "markdown", "pr", "json"])("%s has no control code or workflow command", (format) => {
    fc.assert(
      fc.property(reports, (report) => {
        const text = renderReport(report, format, ALL);
        expect(text.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]|##\[/u);
        expect(text).not.toMatch(/^\s*::/m);
        if (format === "json") expect(JSON.parse(text)).toEqual(JSON.parse(JSON.stringify(report)));
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test.each(["markdown", "pr"])("%s renders it only as code", (format) => {
    const markdown = new MarkdownIt({ html: true, linkify: true });
    fc.assert(
      fc.property(reports, (report) => {
        const outsideCode = markdown.render(renderReport(report, format, ALL)).replace(/<code[^>]*>.*?<\/code>/gs, "");
        expect(outsideCode).not.toMatch(/<img|<a |<h1|<em>|<strong>b|@|#12|x\.io|`/);
        expect(outsideCode.split("</details>").length).toBe(outsideCode.split("<details>").length);
      }),
      { seed: 2, numRuns: 300 },
    );
  });
});
