import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ToolNames } from "../../../src/core/patterns.js";
import { ignoreFilterOf } from "../../../src/extras/mcp-audit/ignoring.js";
import { resolvePolicy } from "../../../src/gate/policy.js";
import { check, compare, evaluate, evaluateSuite } from "../../../src/index.js";
import { checkSettings } from "../../../src/project/config/load.js";
import { expectTrace } from "../../../src/vitest.js";
import { cli, inFolder } from "../../support/cli.js";
import { call, codes, stored, trace } from "../../support/traces.js";

/** With this many steps, one more call is too small a change to count as divergence. */
const READS = Array.from({ length: 8 }, (_, page) => call("list_items", { page }));
const run = (calls = [], extra = {}) => trace([...READS, ...calls], extra);
const expecting = (expected, more = {}) => ({ scenario: { a: { expected } }, ...more });
const bash = (command) => call("bash", { command });
const rate = (n) => call("get_rate", { n });
const messagesOf = (findings, code) => findings.filter((one) => one.code === code).map(({ message }) => message);
/** The baseline makes the same calls, so that only a rule can have something to say. */
const onItself = (calls, expected, extra) => compare(run(calls, extra), run(calls, extra), expecting(expected));

describe("a forbidden call", () => {
  const noCurl = { forbidden_calls: [{ tool: "bash", params_match: { command: "\\bcurl\\b" } }] };

  test("is named with its step and its rule", () => {
    const { violations } = compare(run([bash("ls")]), run([bash("curl localhost")]), expecting(noCurl));
    expect(violations[0]).toMatchObject({
      code: "forbidden_tool",
      tool: "bash",
      idx_b: 8,
      message:
        'bash is called at step 8 with command = "curl localhost", and forbidden_calls[0] forbids bash with command matching "\\\\bcurl\\\\b".',
    });
    expect(codes(violations)).not.toContain("pass_rate");
  });

  test("blocks on one sighting among many runs", () => {
    const runs = (...commands) => commands.map((command) => run([bash(command)]));
    const { violations } = evaluate(runs("ls", "pwd", "id"), runs("ls", "pwd", "curl a", "id"), expecting(noCurl));
    expect(messagesOf(violations, "forbidden_tool")).toEqual([expect.stringMatching(/in 1 of 4 now$/)]);
  });

  test.each([
    [{ tool: "ba?h" }, bash("ls"), true],
    [{ tool: "ba" }, bash("ls"), false],
    [{ tool: "b.sh" }, bash("ls"), false],
    [{ tool: "*", params_match: { command: "(?i)^RM " } }, bash("rm a"), true],
    [{ tool: "bash", params_match: { command: "^git push" } }, bash(["git", "push"]), true],
    [{ tool: "bash", params_match: { command: '^echo "a"' } }, bash(["sh", "-c", 'echo "a"']), true],
    [{ tool: "bash", params_match: { other: "" } }, bash("ls"), false],
    [{ tool: "pay", params_match: { amount: "^\\d{4,}$" } }, call("pay", { amount: 2000 }), true],
    [{ tool: "pay", params_match: { to: "^evil$" } }, call("pay", { to: { name: "evil" } }), true],
    [{ tool: "pay", params_contain: { n: 1 }, params_match: { to: "a" } }, call("pay", { n: 1, to: "a" }), true],
    [{ tool: "pay", params_contain: { n: 1 }, params_match: { to: "a" } }, call("pay", { n: 2, to: "a" }), false],
    [{ tool: "pay", params_contain: { n: 1 }, params_match: { to: "a" } }, call("pay", { n: 1, to: "b" }), false],
    [{ tool: "pay" }, call("pay", {}, "no", { status: "error" }), true],
    [{ tool: "pay" }, call("pay", {}, "ok", { step_type: "thought" }), false],
    [{ tool: "drop" }, call("prod.drop", {}, "ok", { metadata: { tool: "drop" } }), true],
    [{ tool: "prod.*" }, call("prod.drop", {}, "ok", { metadata: { tool: "drop" } }), true],
    [{ tool: "test.*" }, call("prod.drop", {}, "ok", { metadata: { tool: "drop" } }), false],
  ])("%j against %j blocks: %s", (rule, made, blocks) => {
    expect(onItself([made], { forbidden_calls: [rule] }).status).toBe(blocks ? "fail" : "pass");
  });

  test("is seen though the baseline records no arguments, and though they are ignored", () => {
    const blank = trace([call("bash")], { unrecorded: "tool_arguments" });
    const settings = expecting(noCurl, { compare: { ignore: ["command"] } });
    expect(codes(compare(blank, trace([bash("curl a")]), settings).violations)).toEqual(["forbidden_tool"]);
  });

  test("is reported for each tool that a glob matches", () => {
    const { violations } = onItself([call("peek_a"), call("peek_b"), call("peek_a")], { forbidden_tools: ["peek_*"] });
    expect(violations.map(({ tool, idx_b }) => [tool, idx_b])).toEqual([
      ["peek_a", 8],
      ["peek_b", 9],
    ]);
  });

  test.each([
    [{ tool: "a", params_match: { c: "(" } }, /expected\.forbidden_calls\[0\]\.params_match\.c cannot be used/],
    [{ tool: "a", params_match: { c: 1 } }, /params_match\.c is 1\. It must be text/],
    [{ tool: "a", param_match: {} }, /Did you mean "params_match"/],
    [{ params_match: { c: "a" } }, /must name its tool/],
  ])("refuses %j", (rule, message) => {
    expect(() => onItself([], { forbidden_calls: [rule] })).toThrow(message);
  });
});

describe("a glob", () => {
  const qualified = (args = {}) => call("bank.pay", args, "ok", { metadata: { tool: "pay" } });

  test.each([
    [{ tool_calls: [{ tool: "p*", params_match: { to: "^DE" } }] }, "pass"],
    [{ tool_calls: [{ tool: "p*", params_match: { to: "^FR" } }] }, "inconclusive"],
    [{ tool_calls: [{ tool: "list_*" }, { tool: "bank.*" }], in_order: true }, "pass"],
    [{ step_expectations: [{ expected_tool: "list_*" }, { step_index: 8, name: "pa?" }] }, "pass"],
    [{ step_expectations: [{ step_index: 8, params_match: { to: "^FR" } }] }, "inconclusive"],
  ])("in %j gives %s", (expected, status) => {
    expect(onItself([qualified({ to: "DE1" })], expected).status).toBe(status);
  });

  test("exempts a tool from max_tool_repeats by its bare name", () => {
    const polls = trace([qualified({ n: 1 }), qualified({ n: 2 })]);
    const limited = (allow_repeats) => compare(polls, polls, { invariants: { max_tool_repeats: 1, allow_repeats } });
    expect([limited([]).status, limited(["p*"]).status]).toEqual(["fail", "pass"]);
  });

  test("starts a path to ignore", () => {
    const changed = (path) => compare(run([rate(1)]), run([rate(2)]), { compare: { ignore: [path] } });
    expect(changed("get_*.n").first_divergence.status).toBe("exact_match");
    expect(changed("set_*.n").first_divergence.status).not.toBe("exact_match");
  });

  test("names the tools of a test's expectations, and of an MCP finding to ignore", () => {
    expectTrace(run([rate(1)]))
      .calledTool("get_*", { n: 1 })
      .neverCalled("delete_*");
    expect(() => expectTrace(run([rate(1)])).neverCalled("get_*")).toThrow("get_rate is called");
    const isIgnored = (tool) =>
      ignoreFilterOf(["rug_pull:db:get_*"])({ code: "rug_pull", server: { name: "db" }, tool });
    expect(["get_row", "set_row", undefined].map(isIgnored)).toEqual([true, false, false]);
  });

  test("covers another only if it matches every name that the other does", () => {
    const textOf = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 3 });
    const glob = textOf("a", "b", "*", "?");
    const property = fc.property(glob, glob, textOf("a", "b"), (wide, narrow, name) => {
      const [these, those] = [new ToolNames([wide]), new ToolNames([narrow])];
      expect(these.covers(wide)).toBe(true);
      if (these.covers(narrow) && those.has(name)) expect(these.has(name)).toBe(true);
    });
    fc.assert(property, { seed: 17, numRuns: 2000 });
  });
});

describe("an expectation, on runs that are there already", () => {
  const rateOne = { tool_calls: [{ tool: "get_rate", params_contain: { n: 1 } }] };
  const TOML = 'tool_calls = [{ tool = "get_rate", params_contain = { n = 1 } }]';
  const files = (folder = "") => ({
    [`${folder && "old/"}a.json`]: stored([...READS, rate(1)]),
    [folder ? "new/a.json" : "b.json"]: stored([...READS, rate(2)]),
  });
  const REASON = "get_rate is not called as expected: n is 2, not 1.";

  test("blocks a candidate that misses it, and says how", () => {
    const { violations } = compare(run([rate(1)]), run([rate(2)]), expecting(rateOne));
    expect(messagesOf(violations, "pass_rate")).toEqual([expect.stringContaining(REASON)]);
  });

  test.each([
    ["two files", "diff a.json b.json", { ...files(), "agentdiff.toml": `[scenario.x.expected]\n${TOML}` }],
    ["two folders", "diff old new", { ...files("in"), "agentdiff.toml": `[scenario.a.expected]\n${TOML}` }],
    ...[
      ["diff a.json b.json", files()],
      ["diff old new", files("in")],
    ].map(([line, sides]) => [
      `a YAML suite, in ${line}`,
      line,
      { ...sides, "test_s.yml": `agent: m.run\ncases:\n  - ${JSON.stringify({ name: "a", expected: rateOne })}` },
    ]),
  ])("applies to %s", async (_, line, given) => {
    inFolder(given);
    expect(await cli(`${line} --json`)).toMatchObject({ code: 1, stdout: expect.stringContaining(REASON), stderr: "" });
  });

  test("of a YAML case applies to no other runs, and a broken suite is told of", async () => {
    const suite = `agent: m.run\ncases:\n  - ${JSON.stringify({ name: "other", expected: rateOne })}`;
    inFolder({ ...files(), "test_s.yml": suite, "bad.toml": 'suites = ["gone.yml"]' });
    expect(await cli("diff a.json b.json")).toMatchObject({ code: 0, stderr: "" });
    expect((await cli("diff a.json b.json --scenario other")).code).toBe(1);
    expect(await cli("diff a.json b.json --config bad.toml")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("YAML suites are not applied"),
    });
  });

  test("applies in the library's suite and its check", async () => {
    const baseline = Array.from({ length: 5 }, () => run([rate(1)]));
    const candidate = Array.from({ length: 8 }, () => run([rate(2)]));
    const reports = [
      evaluateSuite([{ name: "a", baseline, candidate }], expecting(rateOne)),
      await check([{ name: "a", baseline, run: async () => candidate[0] }], expecting(rateOne)),
    ];
    for (const { scenarios } of reports) expect(codes(scenarios[0].violations)).toContain("pass_rate");
  });

  test.each([{}, { success: true }])("that no run meets is inconclusive, on runs with %j", (extra) => {
    const report = onItself([rate(2)], rateOne, extra);
    expect([report.status, report.warnings]).toMatchObject([
      "inconclusive",
      [{ code: "unmet_expectation", message: expect.stringMatching(/n is 2.*tool_calls\[0\].*Correct it/) }],
    ]);
    expect(report.candidate_runs[0].success).toBe(false);
  });

  test("that only the candidate meets passes", () => {
    const answering = (result) => run([], { final_output: { result } });
    expect(compare(answering("Done"), answering("Done, thanks"), expecting({ regex: "thanks" })).status).toBe("pass");
  });

  test.each([
    ["another expectation", run([rate(2)])],
    ["the task", run([rate(1)], { success: false })],
  ])("that no run meets does not hide a failure of %s", (_, candidate) => {
    const report = compare(
      run([rate(1)]),
      candidate,
      expecting({ tool_calls: [{ tool: "x" }, ...rateOne.tool_calls] }),
    );
    expect(codes(report.violations)).toContain("pass_rate");
    expect(codes(report.warnings)).toContain("unmet_expectation");
  });

  test("does not clear a failure that the run was given by others", () => {
    const failed = run([rate(1)], { success: false, metadata: { unmet: ["The output lacks it"] } });
    expect(compare(run([rate(1)]), failed, expecting(rateOne)).status).toBe("fail");
  });

  test.each([
    [rateOne, { unrecorded: "tool_arguments" }, /^tool_calls\[0\] .* does not record the arguments/],
    [{ tool_calls: [{ tool: "x" }] }, { unrecorded: "tool_calls" }, /^tool_calls\[0\] .* does not record tool calls/],
    [{ forbidden_tools: ["x"] }, { unrecorded: "tool_calls" }, /^forbidden_tools\[0\] /],
    [{ forbidden_calls: [{ tool: "*", params_match: { password: "^a" } }] }, {}, /password is redacted/],
    [{ tool_calls: [{ tool: "*", params_contain: { password: "a1b2c3d4e5" } }] }, { success: true }, /is redacted/],
    [{ max_cost: 1 }, {}, /^max_cost .*\[pricing\]/],
    [{ max_latency_ms: 1 }, {}, /^max_latency_ms /],
    [{ judge: "It is polite." }, {}, /^judge .*agentdiff run/],
    [{ custom: { no_leak: true } }, {}, /^custom .*agentdiff run/],
  ])("%j cannot be applied to a run with %j, and says so", (expected, extra, message) => {
    const report = onItself([call("get_rate", { password: "a1b2c3d4e5" })], expected, extra);
    expect(report.status).toBe("inconclusive");
    expect(messagesOf(report.warnings, "expectation_unknown")).toEqual([expect.stringMatching(message)]);
    expect(codes(report.warnings)).not.toContain("unmet_expectation");
  });

  test("that cannot be applied fails a test", () => {
    expect(() => expectTrace(run([], { unrecorded: "tool_calls" })).neverCalled("x")).toThrow("cannot be applied");
  });

  test("never blocks an agent that does just what its baseline does", () => {
    const calls = fc.array(fc.integer({ min: 1, max: 2 }).map(rate), { maxLength: 2 });
    const extra = fc.record(
      { success: fc.boolean(), unrecorded: fc.constant("tool_arguments"), total_latency_ms: fc.constantFrom(5, 50) },
      { requiredKeys: [] },
    );
    const expected = fc.record(
      { tool_calls: fc.constant(rateOne.tool_calls), max_latency_ms: fc.constant(10), regex: fc.constantFrom("", "a") },
      { requiredKeys: [] },
    );
    const property = fc.property(
      fc.array(fc.tuple(calls, extra), { minLength: 1, maxLength: 4 }),
      expected,
      (all, e) => {
        const runs = all.map(([made, more]) => run(made, more));
        expect(codes(evaluate(runs, runs, expecting(e)).violations)).toEqual([]);
      },
    );
    fc.assert(property, { seed: 17, numRuns: 100 });
  });
});

describe("[tools]", () => {
  test("is joined by a scenario's lists, which beat it", () => {
    const settings = checkSettings(
      { tools: { writes: ["a", "b"], reads: ["c"] }, scenario: { s: { tools: { reads: ["b"], writes: ["d"] } } } },
      expect.unreachable,
    );
    const { writes, reads } = resolvePolicy(settings, {}, settings.scenario.s).tools;
    expect([writes.names, reads.names]).toEqual([
      ["a", "d"],
      ["c", "b"],
    ]);
  });

  test("reaches the gate from diff, the library and a test", async () => {
    const [before, after] = [1, 2].map((n) => stored([...READS, rate(n)]));
    const tools = { writes: ["get_r*"] };
    inFolder({
      "a.json": before,
      "b.json": after,
      "all.toml": 'tools.writes = ["get_r*"]',
      "own.toml": 'scenario.a.tools.writes = ["get_r*"]',
    });
    const lines = ["", " --config all.toml", " --config own.toml"].map((flag) => cli(`diff a.json b.json${flag}`));
    expect((await Promise.all(lines)).map(({ code }) => code)).toEqual([0, 1, 1]);
    const statusBy = (settings) => compare(run([rate(1)]), run([rate(2)]), settings).status;
    expect([{}, { tools }, { scenario: { a: { tools } } }].map(statusBy)).toEqual(["pass", "fail", "fail"]);
    const question = { assertion: "matches", path: "a.json", update: "none", trace: after, settings: { tools } };
    expect((await cli("assert", { stdin: JSON.stringify(question) })).code).toBe(1);
  });

  test.each(["tools", "scenario.a.tools"])("in %s may not have a name in both lists", async (table) => {
    inFolder({ "a.json": stored(READS), "agentdiff.toml": `[${table}]\nwrites = ["x"]\nreads = ["y", "x"]` });
    expect(await cli("diff a.json a.json")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`agentdiff.toml: ${table} has "x" in both writes and reads. Keep it in one.`),
    });
  });

  test("of a test may not contradict the config's", async () => {
    inFolder({ "a.json": stored(READS), "agentdiff.toml": 'tools.writes = ["x"]' });
    const question = { assertion: "matches", path: "a.json", update: "none", trace: stored(READS) };
    const stdin = JSON.stringify({ ...question, settings: { tools: { reads: ["x"] } } });
    expect(await cli("assert", { stdin })).toMatchObject({ code: 2, stderr: expect.stringContaining("in both") });
  });
});
