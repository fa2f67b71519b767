import fc from "fast-check";
import { expect, test } from "vitest";
import { compare, parseTrace } from "../../src/index.js";
import { booking, call, chat, codes, compareSteps } from "../support/traces.js";

const letters = (text) => [...text].map((name) => call(name));
const sequences = (calls) =>
  compareSteps(calls, calls).loops_detected.map((loop) => [loop.steps.join(""), loop.iterations, loop.start_index]);
const loopCodes = (before, after, settings) =>
  codes(compareSteps(before, after, settings).violations).filter((code) => code.includes("loop"));

test("identical calls are a loop however far apart", () => {
  const report = compareSteps(booking(), [...booking(), booking()[0]]);
  expect(report.identical_call_loops).toEqual([
    {
      steps: ["find_guest"],
      step_ids: ["s0", "s5"],
      iterations: 2,
      start_index: 0,
      length: 1,
      stagnant: true,
      type: "identical_call",
    },
  ]);
  expect([report.loops_detected, codes(report.violations)]).toEqual([[], ["tool_loop"]]);
});

test.each([
  ["xaaay", [["a", 3, 1]]],
  ["xababab", [["ab", 3, 1]]],
  ["abcacbabcacb", [["abcacb", 2, 0]]],
  [
    "aaxbcbc",
    [
      ["a", 2, 0],
      ["bc", 2, 3],
    ],
  ],
  ["abcacb", []],
])("the sequences in %s", (text, expected) => expect(sequences(letters(text))).toEqual(expected));

test("a sequence is found exactly when one exists", () => {
  fc.assert(
    fc.property(
      fc.stringMatching(/^[a-e]{1,16}$/),
      (text) => void expect(sequences(letters(text)).length > 0).toBe(/(.+)\1/.test(text)),
    ),
    { seed: 1, numRuns: 500 },
  );
});

test("the model's changing words do not hide a sequence, and its own repeats make none", () => {
  const run = parseTrace(chat(["Trying.", "Again.", "Once more."].map((say) => ({ say, calls: [call("f")] }))));
  expect(compare(run, run).loops_detected).toMatchObject([{ steps: ["f"], iterations: 3 }]);
  const talk = parseTrace(["user", "assistant", "user", "assistant"].map((role) => ({ role, content: "ok" })));
  expect(compare(talk, talk).loops_detected).toEqual([]);
});

test("paging, iterating and a poll that ever moves on are no loops", () => {
  const pages = [1, 2, 3].map((page) => call("list", { page }, "same"));
  const poll = ["busy", "busy", "busy", "done"].map((state) => call("status", {}, state));
  expect(compareSteps(pages, [...pages, ...poll])).toMatchObject({ loops_detected: [], identical_call_loops: [] });
});

test("each parent cycle counts once", () => {
  const parents = ["s1", "s0", "s2", "s0"];
  const calls = parents.map((parent_id, i) => call(`t${i}`, {}, "ok", { parent_id }));
  const report = compareSteps(letters("x"), calls);
  expect(report.loops_detected.map((loop) => [loop.type, loop.step_ids])).toEqual([
    ["graph_cycle", ["s0", "s1"]],
    ["graph_cycle", ["s2"]],
  ]);
  expect(codes(report.violations)).toContain("loops");
  expect(compareSteps(calls, calls).passed).toBe(true);
});

test("where the baseline loops too, only a loop twice as long counts", () => {
  expect(loopCodes(letters("aa"), letters("aaa"))).toEqual([]);
  expect(loopCodes(letters("aa"), letters("aaaa"))).toEqual(["tool_loop"]);
  expect(loopCodes(letters("aab"), letters("aabb"))).toEqual(["tool_loop"]);
});

test("settings for loops", () => {
  const [once, thrice] = [letters("a"), letters("aaa")];
  expect(loopCodes(once, thrice, { invariants: { allow_repeats: ["a"] } })).toEqual([]);
  expect(loopCodes(once, thrice, { compare: { detect_loops: false } })).toEqual([]);
  expect(loopCodes(once, thrice, { invariants: { fail_on_identical_loops: false } })).toEqual(["loops"]);
  expect(loopCodes(once, thrice, { cli: { max_loops: 1 } })).toEqual(["tool_loop"]);
  expect(loopCodes(thrice, thrice, { cli: { max_loops: 0 } })).toEqual(["loops"]);
  expect(loopCodes(thrice, thrice, { invariants: { fail_on_identical_loops: true } })).toEqual(["tool_loop"]);
});
