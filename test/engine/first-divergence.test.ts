import { expect, test } from "vitest";
import { compare } from "../../src/index.js";
import { booking, call, compareSteps, failing, trace } from "../support/traces.js";

const base = booking();
const first = (after, settings) => compareSteps(base, after, settings).first_divergence;

test.each([
  ["exact_match", base, null, null, 4],
  ["input_divergence", booking(20), 3, 3, 2],
  ["input_divergence", base.with(3, call("book", { room: "R-12b", nights: 2, force: true })), 3, 3, 2],
  ["output_divergence", base.with(2, { ...base[2], result: "pay now" }), 2, 2, 1],
  ["op_divergence", base.with(0, call("guess_guest")), 0, 0, -1],
  ["error_divergence", base.with(4, failing("confirm", { by: "mail" })), 4, 4, 3],
  ["missing_steps", base.toSpliced(2, 1), 2, 2, 1],
  ["missing_steps", base.slice(0, 3), 3, 3, 2],
  ["missing_steps", [], 0, 0, -1],
  ["extra_steps", base.toSpliced(1, 0, call("x"), call("y")), 1, 1, 0],
  ["extra_steps", [...base, call("x")], 5, 5, 4],
])("%s (case %#)", (status, after, idx_a, idx_b, last_equal_idx) => {
  expect(first(after)).toMatchObject({ status, idx_a, idx_b, last_equal_idx });
});

test("a changed result of a repeated call is not taken for an extra step", () => {
  const poll = (states) => states.map((state) => call("status", {}, state));
  expect(compareSteps(poll(["a", "b", "c"]), poll(["a", "x", "c"])).first_divergence).toMatchObject({
    status: "output_divergence",
    idx_a: 1,
  });
});

test("a final answer that differs alone is a divergence", () => {
  const report = compare(trace(base, { final_output: { text: "yes" } }), trace(base, { final_output: { text: "no" } }));
  expect(report.first_divergence).toMatchObject({
    status: "output_divergence",
    output_diff: [{ path: "$.text", old: "yes", new: "no" }],
  });
});

test("patches come in a stable order, with odd keys escaped", () => {
  const before = { z: 1, gone: 1, "a.b": { list: [1, 2, 3] }, kind: [1], also: 1 };
  const after = { kind: { 0: 1 }, "a.b": { list: [1, 9] }, new: null, z: 2 };
  expect(compareSteps([call("f", before)], [call("f", after)]).first_divergence.input_diff).toEqual([
    { op: "remove", path: "$.also", old: 1 },
    { op: "remove", path: "$.gone", old: 1 },
    { op: "add", path: "$.new", value: null },
    { op: "replace", path: '$["a.b"].list[1]', old: 2, new: 9 },
    { op: "remove", path: '$["a.b"].list[2]', old: 3 },
    { op: "replace", path: "$.kind", old: [1], new: { 0: 1 } },
    { op: "replace", path: "$.z", old: 1, new: 2 },
  ]);
});

test("the window sets the context", () => {
  const around = (window) => first(booking(20), { compare: { window } }).context_a.map((step) => step.idx);
  expect([around(undefined), around(0), around(9)]).toEqual([[1, 2, 3, 4], [3], [0, 1, 2, 3, 4]]);
});
