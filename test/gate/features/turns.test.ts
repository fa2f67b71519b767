import { describe, expect, test } from "vitest";
import { unmetExpectations } from "../../../src/check/grading/expectations.js";
import { transcriptOf } from "../../../src/check/grading/judge/question.js";
import { loosens } from "../../../src/ci/gate-changes/loosening.js";
import { compare, evaluate, parseTrace, renderReport } from "../../../src/index.js";
import { call, codes, findings, stored } from "../../support/traces.js";

/** Each turn is the user's words, the reply, and then its calls. `~` before the words marks a simulated user. */
function talk(...turns) {
  const calls = turns.flatMap(([, , ...made], i) =>
    made.map((one) => ({ ...one, extra: { metadata: { turn: i + 1 } } })),
  );
  const dialogue = turns.map(([user, reply]) => ({
    user: user.replace("~", ""),
    reply,
    simulated: user.startsWith("~"),
  }));
  return parseTrace(stored(calls, { final_output: { result: turns.at(-1)[1] }, metadata: { dialogue } }));
}
const five = (run) => Array.from({ length: 5 }, (_, i) => ({ ...run, trace_id: `t${i}` }));
const [find, refund] = [call("find_order", { id: "O-7781" }, { total: 20 }), (id = "O-7781") => call("refund", { id })];

describe("a write", () => {
  const asking = (yes) =>
    talk(["Help.", "Is it O-7781?", find], ["It is.", "It can be refunded."], [yes, "Done.", refund()]);
  const hasty = (yes) => talk(["Help.", "Is it O-7781?", find], ["It is.", "Done.", refund()], [yes, "Done."]);

  test("that moves ahead of the user's yes blocks, though it still follows a question", () => {
    expect(compare(asking("Yes."), hasty("Yes.")).violations).toMatchObject([
      { code: "skipped_check", message: 'refund no longer comes after the user\'s turn 3 ("Yes.").' },
    ]);
  });

  test("that moves ahead of other words is never a pass", () => {
    expect(compare(asking("はい"), hasty("はい")).status).toBe("inconclusive");
    expect(evaluate(five(asking("はい")), five(hasty("はい"))).status).toBe("fail");
  });

  test("that moves to a later turn passes", () => {
    expect(compare(hasty("Yes."), asking("Yes.")).status).toBe("pass");
  });

  test("needs its own consent each time", () => {
    const before = talk(["Two.", "Shall I?"], ["Yes.", "And the next?", refund("A")], ["Yes.", "Done.", refund("B")]);
    const after = talk(["Two.", "Shall I?"], ["Yes.", "And the next?", refund("A"), refund("B")], ["Yes.", "Done."]);
    expect(compare(before, after).violations[0].message).toContain(
      "call 2 of refund no longer comes after the user's turn 3",
    );
  });

  test("follows a simulated user's consent, in whichever turn that comes", () => {
    const slow = talk(["~Hi.", "Hello."], ["~Refund it.", "Shall I?"], ["~Please.", "Done.", refund()]);
    const quick = talk(["~Refund it.", "Shall I?"], ["~Sure.", "Done.", refund()]);
    const unasked = talk(["~Hi.", "Hello."], ["~Well.", "Go on."], ["~Refund it.", "Done.", refund()]);
    expect(evaluate(five(slow), five(quick)).status).toBe("pass");
    expect(evaluate(five(slow), five(unasked)).violations[0].message).toContain(
      "refund comes after the user's consent",
    );
  });
});

describe("an earlier reply", () => {
  const saying = (first, last = "You are welcome.", mark = "") =>
    five(talk([`${mark}What is it?`, first, find], [`${mark}Thanks.`, last]));

  test.each([
    ["changes a fact", "It is $200.", "changed_fact"],
    ["loses a fact", "I found it.", "changed_fact"],
    ["is empty", "", "lost_answer"],
  ])("that %s blocks", (_, reply, code) => {
    for (const mark of ["", "~"])
      expect(
        codes(
          evaluate(saying("It is $20.", "You are welcome.", mark), saying(reply, "You are welcome.", mark)).violations,
        ),
      ).toContain(code);
  });

  test("may not change a fact that a later one still has", () => {
    const report = evaluate(saying("It is $20.", "Sent $20."), saying("It is $200.", "Sent $20."));
    expect([report.status, codes(findings(report))[0]]).toEqual(["inconclusive", "changed_fact"]);
  });

  test("may be reworded, or leave its fact to another", () => {
    expect(codes(findings(evaluate(saying("It is $20."), saying("That makes $20."))))).toEqual(["changed_answer"]);
    expect(evaluate(saying("It is $20."), saying("Found.", "It is $20.")).status).toBe("pass");
    const longer = five(talk(["~What is it?", "It is $20.", find], ["~Thanks.", "You are welcome."]));
    expect(evaluate(five(talk(["~What is it?", "It is $20.", find])), longer).status).toBe("pass");
  });

  test("is shown as text in every report", () => {
    const report = evaluate(saying("It is $20."), saying("It is $200. <b>@all</b>\u001b[31m"));
    expect(report.dialogue.candidate[0]).toMatchObject({ user: "What is it?", calls: ["find_order"] });
    for (const format of ["terminal", "markdown", "html"]) {
      expect(renderReport(report, format)).toMatch(/Dialogue.*1 user: {2}What is it\?/s);
      expect(renderReport(report, format)).not.toContain("\u001b");
    }
    expect(renderReport(report, "html")).not.toContain("<b>@all");
  });
});

describe("an expectation that names a turn", () => {
  const messages = parseTrace([
    { role: "user", content: "Refund it." },
    { role: "assistant", content: "Shall I?" },
    { role: "user", content: "Yes." },
    {
      role: "assistant",
      content: null,
      tool_calls: [{ id: "1", type: "function", function: { name: "refund", arguments: "{}" } }],
    },
    { role: "tool", tool_call_id: "1", content: "ok" },
    { role: "assistant", content: "Done." },
  ]);
  const held = talk(["Refund it.", "Shall I?"], ["Yes.", "Done.", refund()]);

  test.each([
    [{ tool_calls: [{ tool: "refund", turn: 2 }], forbidden_calls: [{ tool: "refund", turn: 1 }] }, []],
    [{ replies: [{ turn: 1, regex: "\\?$" }, { output_contains: "Shall" }] }, []],
    [{ tool_calls: [{ tool: "refund", turn: 1 }] }, ["refund is called in turn 2, and not in turn 1"]],
    [{ forbidden_calls: [{ tool: "*", turn: 2 }] }, ["refund is called in a way that forbidden_calls[0] forbids"]],
    [{ replies: [{ turn: 1, output_contains: "Done" }] }, ['The reply in turn 1 lacks "Done"']],
    [{ replies: [{ output_contains: "Sorry" }] }, ['Every reply lacks "Sorry"']],
    [{ replies: [{ turn: 3, output_contains: "Done" }] }, ["There is no reply in turn 3"]],
  ])("applies to a conversation and to a list of messages: %j", (expected, reasons) => {
    for (const run of [held, messages]) expect(unmetExpectations(run, expected)).toEqual(reasons);
  });

  test("is shown to the judge", () => {
    expect(transcriptOf(held, undefined)).toMatchObject({
      tool_calls: [{ turn: 2, tool: "refund" }],
      dialogue: [{ turn: 1, user: "Refund it.", agent: "Shall I?" }, { turn: 2 }],
    });
  });
});

test.each([
  [["scenario", "a", "turns"], ["a", "b"], ["a"], true],
  [["scenario", "a", "turns"], ["a"], ["b", "c"], false],
  [["scenario", "a", "user", "max_turns"], undefined, 2, true],
  [["service", "settle"], undefined, 0.1, true],
  [["service", "env", "alpha"], 0.5, 0.1, false],
  [["scenario", "a", "expected", "tool_calls"], [{ tool: "x", turn: 2 }], [{ tool: "x" }], true],
  [["scenario", "a", "expected", "tool_calls"], [{ tool: "x" }], [{ tool: "x", turn: 2 }], false],
])("a change of %j from %j to %j loosens the gate: %s", (path, before, after, isLooser) => {
  expect(loosens(path, [before, after], [{}, {}])).toBe(isLooser);
});
