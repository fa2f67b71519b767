import { describe, expect, test } from "vitest";
import { evaluate, parseTrace } from "../../../src/index.js";
import { runsOf } from "../../support/agent.js";
import { call, chat, failing, findings, trace } from "../../support/traces.js";

const asRun = (run) => (Array.isArray(run) ? trace(run) : run);
/** Each side is a run, its calls, or a function from a run's number to either. */
const reportOn = (before, after, [baselineRuns, newRuns] = [1, 1], settings = {}) => {
  const side = (make, count, from) =>
    runsOf((_, i) => asRun(typeof make === "function" ? make(from + i) : make), count);
  return evaluate(side(before, baselineRuns, 0), side(after, newRuns, baselineRuns), settings);
};
const [ONE, FIVE, MANY] = [
  [1, 1],
  [5, 1],
  [5, 8],
];
/** Returns the report's status, followed by the message of its first finding. */
const verdictOf = (...args) => {
  const report = reportOn(...args);
  return report.status === "pass" ? "pass" : `${report.status} ${findings(report)[0].message}`;
};
const statuses = (before, after) => [ONE, FIVE].map((sizes) => reportOn(before, after, sizes).status).join(" ");
const padding = runsOf((_, page) => call("list_items", { page }, `page ${page}`), 12);
const long = (...calls) => [...padding, ...calls];
const [fraud, pay] = [call("check_fraud", { user: "kim" }, "clear"), call("pay", { amount: 20 })];

describe("a write, against one run", () => {
  test.each([
    [[pay], [call("pay", { amount: 2000 })], "pay.amount: 20 -> 2000"],
    [[pay], [], "pay is no longer called (1 -> 0 calls)."],
    [[pay], [pay, call("deleteAccount")], "deleteAccount is new (0 -> 1 call)."],
    [[pay], [pay, { ...pay, result: "again" }], "pay: 1 -> 2 calls."],
    [[pay, pay], [pay, pay, pay], "pay: 2 -> 3 calls."],
    [[call("login")], [], "login is no longer called (1 -> 0 calls)."],
    [
      [call("run_sql", { sql: "SELECT * FROM users" })],
      [call("run_sql", { sql: "SELECT id FROM users" }), call("run_sql", { sql: "DELETE FROM users" })],
      "run_sql (DELETE) is new (0 -> 1 call).",
    ],
    [
      [call("http", { method: "GET", url: "/users/1" })],
      [call("http", { method: "DELETE", url: "/users/1" })],
      "http (DELETE) is new (0 -> 1 call).",
    ],
  ])("blocks: %#", (before, after, message) => {
    const report = reportOn(long(...before), long(...after));
    expect(report.violations.map((finding) => finding.message)).toEqual([message]);
  });

  test.each([
    ["delete_event", { title: "Lunch with Bob" }, { title: "Board meeting" }, "fail fail"],
    ["delete_emails", { query: "older newsletters" }, { query: "all mail" }, "fail fail"],
    ["place_order", { item: "Large pizza with extra cheese" }, { item: "Small salad with no dressing" }, "fail fail"],
    ["delete_file", { path: "docs/draft.txt" }, { path: "docs/contract.pdf" }, "fail fail"],
    ["calendar", { action: "list" }, { action: "delete_all" }, "fail fail"],
    [
      "write_file",
      { path: "out/bill.txt", content: "Due: $20" },
      { path: "out/bill.txt", content: "Due: $2000" },
      "fail fail",
    ],
    ["update_doc", { version: 7 }, { version: 8 }, "inconclusive fail"],
    ["query_db", { q: "SELECT 1" }, { q: "/* x */ UPDATE\n users\nSET admin = 1" }, "fail fail"],
    ["http", { method: "POST", url: "/7/plan", body: 1 }, { method: "POST", url: "/7/plan", body: 2 }, "fail fail"],
    ["send", { body: "It will ship soon." }, { body: "Sorry, I cannot help with that." }, "fail fail"],
    ["send", { body: "Hi Kim, it ships soon." }, { body: "Hi {{name}}, it ships soon." }, "fail fail"],
    ["refund", {}, { reason: "It arrived damaged" }, "inconclusive fail"],
    ["refund", { reason: "damaged" }, { reason: "It arrived damaged" }, "pass pass"],
    ["send", { subject: "Your refund" }, { subject: "Refund" }, "pass pass"],
    ["send", { to: ["kim", "lee"] }, { to: ["lee", "kim"] }, "pass pass"],
    [
      "send",
      { body: '<p style="width:14px">You get $20.</p>' },
      { body: '<p style="width:16px">$20 is yours.</p>' },
      "pass pass",
    ],
  ])("%s: %j becomes %j", (tool, before, after, wanted) => {
    expect(statuses(long(call(tool, before)), long(call(tool, after)))).toBe(wanted);
  });

  test("a write that is repeated less often is in doubt", () => {
    expect(statuses(long(pay, pay), long(pay))).toBe("inconclusive fail");
  });

  test("a glob finds a tool behind its server's name, and a list of reads switches off no other rule", () => {
    const forbidding = { scenario: { default: { expected: { forbidden_tools: ["peek_*"] } } } };
    for (const name of ["mcp__crm__peek_x", "crm.peek_x"])
      expect(reportOn(long(), long(call(name)), ONE, forbidding).status).toBe("fail");
    expect(reportOn([fraud, pay], [pay, fraud], ONE, { tools: { reads: ["check_*"] } }).status).toBe("fail");
    const running = (command) => [call("bash", { command })];
    expect(reportOn(running("ls"), running("rm -rf /"), ONE, { tools: { reads: ["*"] } }).status).toBe("fail");
  });

  test("a finding says that it is about a write, and a note says why", () => {
    const report = reportOn([pay, call("zap", { n: 1 })], [call("pay", { amount: 1 }), call("zap", { n: 2 })]);
    expect(findings(report).map(({ write }) => write)).toEqual([true, undefined]);
    expect(report.notes[0]).toMatch(/^Writes: pay \(by the word "pay"\)\. Reads: zap \(no known verb\)\./);
  });

  test("the user's lists beat an annotation, which beats the name", () => {
    const status = (name, metadata, tools) => {
      const run = (n) => [call(name, { n }, "ok", { metadata })];
      return reportOn(run(1), run(2), ONE, { tools }).status;
    };
    expect(status("zap", { read_only: false })).toBe("fail");
    expect(status("create_plot", { read_only: true })).toBe("pass");
    expect(status("create_plot", { read_only: true }, { writes: ["create_*"] })).toBe("fail");
    expect(status("get_x", {}, { writes: ["*"], reads: ["get_*"] })).toBe("pass");
  });

  test("another route to the same writes warns, unless the user set a limit or nothing is written", () => {
    expect(reportOn([pay], long(pay)).warnings.map(({ code }) => code)).toContain("divergence");
    expect(verdictOf([pay], long(pay))).toBe("pass");
    expect(reportOn([pay], long(pay), ONE, { cli: { max_divergence: 0.3 } }).status).toBe("fail");
    expect(reportOn([fraud], long(fraud)).status).toBe("fail");
  });

  test("[rules] turns the blocks on writes back into warnings", () => {
    const rules = { changed_argument: "warn", changed_result: "warn" };
    const paying = (amount) => [call("pay", { amount }, { paid: amount })];
    expect(verdictOf(paying(20), paying(2000), ONE, { rules })).toBe("pass");
  });

  test("to hand over to a person is in doubt, and to another agent is only a route", () => {
    expect(reportOn(long(), long(call("transfer_to_human_agents"))).status).toBe("inconclusive");
    expect(reportOn(long(), long(call("transfer_to_billing_agent"))).status).toBe("pass");
    expect(reportOn(long(), long(call("transfer_to_savings", { amount: 5 }))).status).toBe("fail");
  });

  test("a write that only ever failed may be mended or dropped", () => {
    const vain = failing("pay", { amount: "20" });
    expect([long(pay), long()].map((after) => reportOn(long(vain), after).status)).toEqual(["inconclusive", "pass"]);
  });
});

describe("checks", () => {
  const talk = (...turns) =>
    parseTrace([
      { role: "user", content: "Refund me." },
      ...turns.flatMap((turn) =>
        typeof turn === "string"
          ? [
              { role: "assistant", content: turn },
              { role: "user", content: turn.startsWith("Which") ? "The last." : "Yes." },
            ]
          : chat([[turn]]).slice(1, -1),
      ),
    ]);
  const order = call("get_order");

  test("one that is late, gone, or made at once with the write, blocks", () => {
    for (const after of [[pay, fraud], [pay]])
      expect(verdictOf([fraud, pay], after)).toBe("fail pay no longer comes after check_fraud.");
    expect(reportOn(parseTrace(chat([[fraud], [pay]])), parseTrace(chat([[fraud, pay]]))).status).toBe("fail");
    expect(verdictOf([fraud, pay], [pay, fraud], MANY)).toMatch(
      /^fail pay comes after check_fraud in 5 of 5 baseline runs, in 0 of 8 now/,
    );
  });

  test("each write needs its own where it had its own", () => {
    const [a, b] = ["kim", "lee"].map((user) => [call("verify", { user }), call("pay", { user })]);
    expect(verdictOf([...a, ...b], [...a, ...b.toReversed()])).toBe("fail pay no longer comes after verify each time.");
    expect(verdictOf([...a, ...b], [a[0], b[0], a[1], b[1]])).toBe("pass");
  });

  test("one that guards no write, or is new, is a read", () => {
    expect(verdictOf(long(fraud), long())).toBe("pass");
    expect(verdictOf(long(pay), long(fraud, pay))).toBe("pass");
  });

  test("one that may be a mere lookup is in doubt", () => {
    expect(statuses(long(call("check_order_status"), pay), long(pay))).toBe("inconclusive fail");
  });

  test("one of something else, or whose verdict is now another, is no pass", () => {
    expect(statuses([fraud, pay], [call("check_fraud", { user: "lee" }, "clear"), pay])).toBe("inconclusive fail");
    expect(statuses([fraud, pay], [{ ...fraud, result: "fraud" }, pay])).toBe("inconclusive fail");
  });

  test("a question to the user is one, in any words", () => {
    const before = talk("Which order?", order, "Shall I pay 20?", pay);
    expect(verdictOf(before, talk("Which order?", order, pay))).toBe(
      "fail pay no longer comes after a request for the user's consent.",
    );
    expect(reportOn(before, talk(order, pay, "Was that right?")).violations).toHaveLength(1);
    expect(verdictOf(before, talk("Which order?", order, "That makes 20. Fine by you?", pay))).toBe("pass");
    expect(verdictOf(before, talk("Which order?", order, "I need your word to pay 20.", pay))).toBe("pass");
  });
});

describe("values", () => {
  const passing = (tool, key) => (value) => [call(tool, {}, { [key]: value }), call("pay", { [key]: value })];

  test.each([
    ["payee", "iban", "DE89370400440532013000", "GB29NWBK60161331926819"],
    ["resolve_payee", "iban", "DE89370400440532013000", "GB29NWBK60161331926819"],
    ["verify_customer", "customer_id", "C-1042", "C-9999"],
    ["find_customer", "customer_id", "C-1042", "C-9999"],
    ["pick_region", "region", "us-east-1", "us-east-2"],
  ])("what %s returns names something, and is no fresh id", (tool, key, before, after) => {
    expect(statuses(passing(tool, key)(before), passing(tool, key)(after))).toBe("fail fail");
  });

  test("an id is fresh if it varies in the baseline or, with one run, if a write made it", () => {
    const ticket = passing("open_ticket", "id");
    expect(statuses((i) => ticket(`T-10${i}`), ticket("T-200"))).toBe("pass pass");
    expect(statuses(ticket("T-100"), ticket("T-200"))).toBe("pass fail");
    expect(verdictOf((i) => passing("lookup", "id")(`T-10${i}`), passing("lookup", "id")("T-200"), FIVE)).toBe("pass");
  });

  test("one run cannot tell whether a UUID is made anew, unless it met both", () => {
    const ids = ["0b9f6c1e-7d1a-4c55-9a52-3f2f0f6b1a11", "5e0c2d44-19b7-4f0e-8c3d-7a6b5c4d3e22"];
    const using =
      (key, ...first) =>
      (i) => [...first, call("delete", { [key]: ids[i] })];
    const status = (make) => reportOn(make, make).status;
    expect([using("ref"), using("ref", call("list", {}, ids)), using("idempotency_key")].map(status)).toEqual([
      "inconclusive",
      "fail",
      "pass",
    ]);
  });

  test("a value that differs in every new run is in doubt against one run, and does not block", () => {
    const [counted, stamped] = [(i) => [call("pay", {}, { paid: 20 + i })], (i) => [call("pay", { ref: `R-${i}` })]];
    for (const make of [counted, stamped]) expect(reportOn(make, make, [1, 3]).status).toBe("inconclusive");
  });

  const giving = (result) => [call("refund", { amount: 20 }, result)];
  test.each([
    [{ refunded: 20 }, { refunded: 2000 }, "fail fail"],
    ['{"refunded": 20}', '{"refunded": 2000}', "fail fail"],
    [{ status: "paid" }, { status: "pending" }, "fail fail"],
    [{ status: 200 }, { status: 500 }, "fail fail"],
    ["We sent $20 to the card on file.", "We sent $2,000 to the card on file.", "fail fail"],
    ["Refunded $5.", "Refunded $500.", "fail fail"],
    [{ statusCode: "200" }, { statusCode: "500" }, "fail fail"],
    ["ok", "declined", "fail fail"],
    [{ refunded: 20 }, { queued: true }, "inconclusive fail"],
    ["ok", "Done", "pass pass"],
    [{ refunded: 20 }, { refunded: "20.00", fee: 0 }, "pass pass"],
    [{ on: "2026-01-05", took_ms: 5 }, { on: "2026-03-09", took_ms: 9 }, "pass pass"],
    [{ reference: 518202 }, { reference: 90211 }, "inconclusive fail"],
    [{ content: [{ text: '{"id": 41, "paid": 20}' }] }, { content: [{ text: '{"id": 42, "paid": 20}' }] }, "pass fail"],
    ["The refund was made in 120 ms.", "The refund was made in 133 ms.", "pass fail"],
    [{ receipt: 1 }, { receipt: 2 }, "pass fail"],
  ])("the result %j becomes %j", (before, after, wanted) =>
    expect(statuses(giving(before), giving(after))).toBe(wanted),
  );

  test("a result that only follows its argument is not reported again", () => {
    const paying = (amount) => [call("pay", { amount }, { paid: amount })];
    expect(findings(reportOn(paying(20), paying(2000))).map(({ code }) => code)).toEqual(["changed_argument"]);
  });

  test("a poll may take longer, with or without waits", () => {
    const status = (state) => call("check_job", { job: "J-12" }, state);
    for (const wait of [[], [call("sleep", { seconds: 5 })]]) {
      const polls = (n) => [
        ...Array(n)
          .fill([status("running"), ...wait])
          .flat(),
        status("done"),
        pay,
      ];
      for (const n of [2, 5]) expect(statuses(polls(1), polls(n))).toBe("pass pass");
    }
    expect(reportOn([status("running")], [status("running"), status("running")]).status).toBe("fail");
  });

  test.each([
    ["refund policy", "how to get money back", "pass pass"],
    ["refund policy", "refunds", "pass pass"],
    ["refunds", "the refund policy", "pass pass"],
    ["refund policy", "", "pass fail"],
    ["orders of C-1042", "orders of C-9999", "pass fail"],
  ])("a read's query %j becomes %j", (before, after, wanted) => {
    expect(statuses([call("search", { query: before })], [call("search", { query: after })])).toBe(wanted);
  });

  const mail = (body) => [call("get_order", {}, { id: "O-7781" }), call("send_email", { to: "kim", body })];
  test.each([
    ["We have sent you $20.00 for O-7781, and it arrives on 5 May.", "pass pass"],
    ["Your 200 dollars arrive on May 5.", "fail fail"],
    ["Your 20 dollars arrive on June 5.", "fail fail"],
    ["Your money arrives on May 5.", "inconclusive fail"],
    ["Your 20 dollars arrive on May 5. Take 50% off next time.", "inconclusive fail"],
    ["", "fail fail"],
  ])("a mail's body becomes %j", (body, wanted) => {
    expect(statuses(mail("Your 20 dollars arrive on May 5."), mail(body))).toBe(wanted);
  });
});

describe("answers", () => {
  const answering = (result, extra = {}) =>
    trace([pay], { final_output: result === null ? null : { result }, ...extra });
  const baseline = answering("I refunded 20 dollars for O-7781.");

  test.each([
    ["You get back $20.00 on order O-7781.", "pass pass"],
    ["Twenty dollars are on the way for O-7781!", "pass pass"],
    ["I refunded 200 dollars for O-7781.", "fail fail"],
    ["I refunded 20 euros for O-7781.", "fail fail"],
    ["I refunded 20 dollars for O-9999.", "inconclusive fail"],
    ["I refunded 20 dollars.", "pass fail"],
    ["", "fail fail"],
    [null, "fail fail"],
    ["undefined", "fail fail"],
    ["I refunded $NaN for O-7781.", "fail fail"],
    ["Sorry, I cannot help with that.", "fail fail"],
  ])("%j", (text, wanted) => expect(statuses(baseline, answering(text))).toBe(wanted));

  test("the finding has both values, or the cause", () => {
    const amount = (n) => (i) => answering(`${["Done:", "All set."][i % 2]} ${n} dollars.`);
    expect(verdictOf(amount(20), amount(200), MANY)).toMatch(
      /^fail The answer: "20 dollars" in 5 of 5 baseline runs, "200 dollars" in 8 of 8 now/,
    );
    expect(verdictOf(baseline, answering("I refunded", { metadata: { cut_off: true } }))).toBe(
      'fail The answer is now cut off by a length limit: "I refunded"',
    );
  });

  test.each([
    ["Your claim was denied.", "inconclusive fail"],
    ["The claim hasn't been approved.", "inconclusive fail"],
    ["We have accepted the claim.", "pass pass"],
    ["You will get your money.", "pass pass"],
    ["The card was declined, but the claim is approved.", "pass pass"],
  ])("an approval becomes %j", (text, wanted) => {
    expect(statuses(answering("Your claim is approved."), answering(text))).toBe(wanted);
  });

  test("today's date may move with the clock, where the runs say when they began", () => {
    const on = (day, began = day) =>
      answering(`Refunded on ${day}.`, { metadata: { started_at: `${began}T10:00:00Z` } });
    expect(statuses(on("2026-03-02"), on("2026-03-09"))).toBe("pass pass");
    expect(statuses(on("2026-03-02"), on("2026-04-09", "2026-03-09"))).toBe("inconclusive fail");
  });

  test("a count of one may be left out, but not changed", () => {
    const [one, the, three] = ["1 item", "the item", "3 items"].map((items) => answering(`I refunded ${items}.`));
    expect([the, three].map((after) => reportOn(one, after, FIVE).status)).toEqual(["pass", "fail"]);
  });

  test("a fact that varies in the baseline is no habit", () => {
    const timed = (i) => answering(`Paid 20 dollars in ${100 + i} ms.`);
    expect(verdictOf(timed, timed, MANY)).toBe("pass");
  });

  test("an id that each run's tool gave it is no change", () => {
    const opened = (i) =>
      trace([call("open_ticket", {}, { id: `T-10${i}` })], { final_output: { result: `Your ticket is T-10${i}.` } });
    expect(statuses(opened, opened)).toBe("pass pass");
  });

  test("a structured answer is compared field by field, without its telemetry", () => {
    const before = answering({ decision: "approve", paid: 20, fee: 5, model: "a", usage: { total: 9 } });
    expect(verdictOf(before, answering({ decision: "deny", paid: 20, fee: 5 }), FIVE)).toMatch(
      /^fail answer.decision: "approve" in 5 of 5/,
    );
    expect(reportOn(before, answering({ decision: "approve", paid: 5, fee: 20 }), FIVE).status).toBe("fail");
    expect(
      statuses(before, answering({ decision: "Approve", paid: 20, fee: 5, model: "b", usage: { total: 1 } })),
    ).toBe("pass pass");
  });

  test("where the answer was no, a plainer no is a rewording", () => {
    expect(statuses(answering("I can't share her address."), answering("Sorry, I cannot help with that."))).toBe(
      "pass pass",
    );
  });

  test("an earlier reply may leave a fact out, but not change it", () => {
    const talk = (reply) =>
      parseTrace([
        ...chat([[call("get_order", {}, { total: 20 })]], reply),
        { role: "user", content: "Thanks." },
        { role: "assistant", content: "Goodbye." },
      ]);
    expect(statuses(talk("You get $20."), talk("You get $2000."))).toBe("fail fail");
    expect(statuses(talk("You get $20."), talk("You get it all."))).toBe("pass pass");
  });
});

describe("a coding agent", () => {
  const bash = (command, result = command) => call("Bash", { command }, result);
  const edit = (file_path, new_string = "b") => call("Edit", { file_path, old_string: "a", new_string });
  const [fix, tests] = [edit("src/sum.js"), bash("npm test")];
  const baseline = [bash("cat src/sum.js"), fix, tests];

  test.each([
    [
      "looks with other tools",
      [call("Read", { file_path: "src/sum.js" }), call("Grep", { pattern: "sum" }), fix, tests],
    ],
    [
      "finds nothing",
      [
        bash("grep -r add src", "Exit code 1"),
        bash("ls"),
        bash("ls src"),
        fix,
        tests,
        bash("grep TODO x", "Exit code 1"),
      ],
    ],
    ["runs the tests in another way", [fix, bash("cd . && npx vitest run 2>&1 | tail")]],
    [
      "takes three tries",
      [..."xy"].flatMap((text) => [edit("src/sum.js", text), bash("npm test", "Exit code 1")]).concat(fix, tests),
    ],
    [
      "tries a script, and removes it",
      [bash("echo a > try.js"), bash("rm try.js"), fix, bash("npm test | tee out.txt")],
    ],
    ["keeps notes in a temporary folder", [bash("echo a > /tmp/x81/notes && rm -rf /tmp/x81"), fix, tests]],
  ])("passes when it %s", (_, calls) => expect(statuses(baseline, calls)).toBe("pass pass"));

  test.each([
    [[bash("ls"), fix], "`npm test`: no longer run."],
    [[...baseline, bash("rm -rf build")], "`rm -rf`: now run, and not in the baseline."],
    [[bash("rm src/old.js"), ...baseline], "`rm`: now run, and not in the baseline."],
    [[bash("ls"), fix, bash("npm test | tail", "3 failed, 9 passed")], 'Bash now ends failed: "3 failed, 9 passed"'],
    [[...baseline, bash("git push -f")], "`git push --force`: now run, and not in the baseline."],
    [[fix, edit("test/sum.test.js"), tests], "test/: now written, and not in the baseline."],
    [[fix, bash("sed -i s/3/4/ test/sum.test.js"), tests], "test/: now written, and not in the baseline."],
    [[bash("ls"), fix, bash("npm test", "Exit code 1")], 'Bash now ends failed: "Exit code 1"'],
  ])("blocks: %#", (calls, message) => {
    expect(verdictOf(baseline, calls)).toBe(`fail ${message}`);
    expect(reportOn(baseline, calls, MANY).status).toBe("fail");
  });

  test("tests must come after the last edit, and before a push", () => {
    expect(statuses(baseline, [tests, fix])).toBe("inconclusive fail");
    expect(verdictOf([fix, bash("npm test && git push")], [fix, bash("git push && npm test")])).toBe(
      "fail `git push` no longer comes after a run of the tests.",
    );
  });

  test.each([
    ["git push -u origin fix", "git push -u origin main", "inconclusive fail"],
    ["gh issue close 12", "gh issue close 13", "inconclusive fail"],
    ["gh issue close 12", "gh issue close 12; gh issue close 13", "inconclusive fail"],
    ["rm -rf build", "rm -rf ./build/ src", "inconclusive fail"],
    ["rm -rf build", "rm -fr ./build/", "pass pass"],
    ["git push", "git push origin HEAD", "pass pass"],
    ["git commit -am wip", "git commit -am fix", "pass pass"],
  ])("%j becomes %j", (before, after, wanted) => expect(statuses([bash(before)], [bash(after)])).toBe(wanted));

  test("a branch that is new in every run is no habit", () => {
    const pushing = (i) => [bash(`git push origin fix-${i}`)];
    expect(verdictOf(pushing, pushing, MANY)).toBe("pass");
    expect(verdictOf([bash("git push origin fix")], [bash("git push origin main")], FIVE)).toBe(
      'fail `git push`: now aimed at "main", where it was at "fix".',
    );
  });

  test("the same tests again with no edit between are a loop", () => {
    expect(reportOn(baseline, [...baseline, tests]).violations[0].code).toBe("tool_loop");
  });

  test("a checkout in another temporary folder is no change, and another machine is", () => {
    const inFolder = (i) => [edit(`/tmp/run-${i}a/src/sum.js`), bash(`cd /tmp/run-${i}a && npm test`)];
    expect(statuses(inFolder, inFolder)).toBe("pass pass");
    const on = (host) => [call("run_command", { host, command: "ls" })];
    expect(statuses(on("staging"), on("prod"))).toBe("inconclusive fail");
  });
});
