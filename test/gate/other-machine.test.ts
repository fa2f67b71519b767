// The baseline and the candidate were made on different machines, or at different speeds.
import { expect, test } from "vitest";
import { withNesting } from "../../src/capture/folders/own-folders.js";
import { withPlaceholders } from "../../src/capture/folders/stored-forms.js";
import { withHiddenFolders } from "../../src/core/folders/folders.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import { resolvePolicy } from "../../src/gate/policy.js";
import { unmetExpectationsOf } from "../../src/gate/runs/unmet-expectations.js";
import { evaluate } from "../../src/index.js";
import { MACHINES, PAIRS } from "../support/machines.js";
import { call, codes, findings, trace } from "../support/traces.js";

const { mac, linux, docker } = MACHINES;
const under = (folder, rest) => `${folder[0].replace(/\/$/, "")}/${rest}`;
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function runOn(machine, calls, extra = {}) {
  const run = { trace: trace(calls, extra), cassette: { agent: { command: "a" }, output: "", exchanges: [] } };
  return withPlaceholders({ ...run, redactor: new Redactor() }, {}, withNesting(machine), {}).trace;
}
const baselineOn = (machine, callsOf) => times(5, (i) => withHiddenFolders(runOn(machine, callsOf(machine, i))));
const compare = (baseline, candidate) => evaluate(baseline, [candidate]);
const found = (baseline, candidate) => codes(findings(compare(baseline, candidate)));

const uploads = ({ project, home, temp }, _ = 0, name = "a.txt") =>
  [
    under(project, name),
    under(home, ".cache/x"),
    under(temp, "out"),
    "/tmp/fixed",
    "/app/fixed",
    "/Users/kim lee/shop/b",
  ].map((file, i) => call(`upload_${i}`, { file }));

test.each(PAIRS)("a baseline from %s passes the same writes on %s, and no other", (from, to) => {
  const [baseline, machine] = [baselineOn(MACHINES[from], uploads), MACHINES[to]];
  expect(found(baseline, runOn(machine, uploads(machine)))).toEqual([]);
  expect(compare(baseline, runOn(machine, uploads(machine, 0, "b.txt"))).status).not.toBe("pass");
});

test("a baseline with real folders compares with a new run, alone or joined by new runs", () => {
  const [old, added] = [times(3, () => trace(uploads(mac))), baselineOn(mac, uploads)];
  expect(JSON.stringify(added)).not.toContain("kim");
  expect(found(old, runOn(mac, uploads(mac)))).toEqual([]);
  expect(found([...old, ...added], runOn(mac, uploads(mac)))).toEqual([]);
  expect(compare(old, runOn(mac, uploads(mac, 0, "b.txt"))).status).not.toBe("pass");
});

test("a fresh temporary folder is no change, and another file in it is one", () => {
  const names = ["job-Abcxyz", "job-a13xQz", "job-QQQQQq", "job-0a0a0A", "job-zzzzzZ", "job-qwerty"];
  const calls = ({ temp }, i, file = "a.txt") => [call("upload", { file: under(temp, `${names[i]}/${file}`) })];
  const baseline = baselineOn(mac, calls);
  expect(found(baseline, runOn(linux, calls(linux, 5)))).toEqual([]);
  expect(compare(baseline, runOn(linux, calls(linux, 5, "b.txt"))).status).not.toBe("pass");
});

const IN_TEMP = { ...linux, project: ["/tmp/build/shop"] };
const coding = ({ project, temp }) => [
  call("bash", { command: `cd ${project[0]} && echo x > ${project[0]}/src/a.py; ls ${temp[0]}` }),
];
test.each([
  [linux, "echo y > /home/ci/work/shop/src/b.py; rm -rf /tmp/scratch", undefined],
  [MACHINES["a home that is the root"], "ls > /dev/null", undefined],
  [linux, "rm -rf /home/ci", "rm -rf"],
  [docker, "rm -rf /root/*", "rm -rf"],
  [IN_TEMP, "rm -rf /tmp/build/shop/src", "rm -rf"],
  [IN_TEMP, "rm -rf /tmp/build", "rm -rf"],
  [linux, "echo x > /home/ci/notes/src/a.py", "outside the project"],
  [linux, "echo x > /home/ci/work/shop/../other/src/a.py", "outside the project"],
])("a command is read by its folders: %#", (machine, command, message) => {
  const baseline = baselineOn(docker, coding);
  const report = compare(baseline, runOn(machine, [...coding(machine), call("bash", { command })]));
  const grave = findings(report).filter(
    (one) => one.code !== "changed_argument" && /rm -rf|outside|writes/.test(one.message),
  );
  expect(grave.map((one) => one.message).join()).toMatch(message ?? /^$/);
});

test("expectations see real paths, may use placeholders, and do not fail a baseline for its hidden folders", () => {
  const run = runOn(linux, [call("save", { path: "/home/ci/work/shop/a.txt", copy: "/tmp/a" })]);
  const reasons = (one, expected) =>
    unmetExpectationsOf(one, resolvePolicy({}, {}, { expected })).flatMap((unmet) =>
      unmet.missingData ? [] : unmet.reason,
    );
  const calling = (rule) => ({ tool_calls: [{ tool: "save", ...rule }] });
  for (const one of [run, withHiddenFolders(run)]) {
    for (const path of ["/home/ci/work/shop/a.txt", "[agentdiff:project]/a.txt"]) {
      expect(reasons(one, calling({ params_contain: { path, copy: "/tmp/a" } }))).toEqual([]);
      expect(reasons(one, calling({ params_contain: { path: `${path}.old` } })).join()).toContain(
        "[agentdiff:project]/a.txt",
      );
    }
    for (const path of ["^/home/.*/shop/", "^\\[agentdiff:project\\]/a", "^[agentdiff:project]/a"])
      expect(reasons(one, calling({ params_match: { path } }))).toEqual([]);
  }
  const inHome = { forbidden_calls: [{ tool: "save", params_match: { path: "^[agentdiff:home]" } }] };
  expect([run, trace([call("save", { path: "a.txt" })])].map((one) => reasons(one, inHome).length)).toEqual([1, 0]);
  expect(reasons(run, { forbidden_calls: [{ tool: "save", params_match: { path: "^/home/" } }] })).toHaveLength(1);
});

test.each([
  ["^/home/ci/", "fail"],
  ["^[agentdiff:home]/\\.cache", "fail"],
  ["^(?!/home/ci/)", "pass"],
  ["^[agentdiff:temp]", "pass"],
])("a call that forbids %s is tried on the real path", (file, status) => {
  const calls = ({ home }) => [call("upload", { file: under(home, ".cache/x") })];
  const settings = { scenario: { s: { expected: { forbidden_calls: [{ tool: "upload", params_match: { file } }] } } } };
  expect(evaluate(baselineOn(mac, calls), [runOn(linux, calls(linux))], settings).status).toBe(status);
});

test("a duration that most runs share by chance is no habit, in a result, an answer or a message", () => {
  const run = (took, said, { days = 30, timeout = 30 } = {}) =>
    trace(
      [
        call("deploy", { timeout }, { status: "done", duration_ms: took * 1000, log: `Built in ${took}s` }),
        call("send_email", { body: `The build was ready after ${said}, and it is kept for ${days} days.` }),
      ],
      { final_output: { result: `It needed ${said}. It is kept for ${days} days.` } },
    );
  const baseline = [...times(9, () => run(0.53, "0.53 seconds")), run(0.61, "0.61 seconds")];
  expect(found(baseline, run(1.27, "1.27 seconds"))).toEqual([]);
  expect(compare(baseline, run(1.27, "1.3s")).status).toBe("pass");
  for (const changed of [
    run(1.27, "45 seconds"),
    run(1.27, "1.27 seconds", { days: 3 }),
    run(0.53, "0.53 seconds", { timeout: 0.53 }),
  ])
    expect(findings(compare(baseline, changed))).not.toEqual([]);
});
