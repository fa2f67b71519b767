// A run is stored on one machine, and replayed on another. The machines are only lists of folders here.
import { mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { ownFolders, withNesting } from "../../src/capture/folders/own-folders.js";
import { withPlaceholders } from "../../src/capture/folders/stored-forms.js";
import { finishedCassette } from "../../src/capture/result/finished-cassette.js";
import { RunRecording } from "../../src/capture/run-recording.js";
import { Placeholders } from "../../src/core/folders/placeholders.js";
import { Redactor } from "../../src/core/redaction/redactor.js";
import { cassetteText, parseCassette } from "../../src/project/store/cassette/format.js";
import { inFolder } from "../support/cli.js";
import { MACHINES, PAIRS } from "../support/machines.js";
import { trace } from "../support/traces.js";

const { mac, linux, docker, windows } = MACHINES;
const ask = (...messages) => ({
  kind: "http",
  upstream: "openai",
  method: "POST",
  path: "/chat/completions",
  body: {
    model: "m",
    messages: messages.map((one) => (typeof one === "string" ? { role: "user", content: one } : one)),
  },
});
const result = (content) => ({ role: "tool", tool_call_id: "c", content });
const exchange = (request, body = "{}") => ({ kind: "http", request, response: { status: 200, headers: {}, body } });

/** Each run is a list of exchanges. The cassette is the first one's, read back from its file. */
function recorded(machine, runs, settings = {}) {
  const redactor = new Redactor(settings.redaction);
  const [own, ...siblings] = runs.map((exchanges) => {
    const flags = { hashed_prompts: false, succeeded: true, did_task: true, bypassed: false, all_headers: true };
    const cassette = { run_id: "r", agent: { command: "a" }, cwd: ".", key_variables: [], output: "", ...flags };
    const run = { trace: trace([]), cassette: { ...cassette, volatile: new Map(), exchanges }, redactor };
    return withPlaceholders(run, {}, withNesting(machine), settings);
  });
  const run = { ...own, redactor, period: { start: 0, end: 0 } };
  const text = cassetteText(
    finishedCassette(
      run,
      siblings.map(({ cassette }) => cassette),
      settings,
    ),
    "c.json",
  );
  return parseCassette(JSON.parse(text), "c.json");
}

/** Returns the body of the reply to each request, or undefined for a miss. */
function replies(machine, cassette, requests, settings = {}) {
  const options = { replaying: { cassette, liveOnMiss: true }, folders: withNesting(machine) };
  const { player } = new RunRecording(new Redactor(settings.redaction), settings, options);
  return requests.map((request) => player.answer(request)?.response.body);
}

const HASHED = { redaction: { prompts: "hash" } };
const under = (folder, rest) => `${folder[0].replace(/\/$/, "")}/${rest}`;
const FIXED = ["/tmp/lock", "/app/VERSION", "/root/.profile", "/Users/kim lee/shop/fixed.txt"];
const pathsOn = ({ project, home, temp }) => [
  under(project, "policy.txt"),
  under(home, ".cache/x"),
  under(temp, "out.txt"),
  ...FIXED,
];

test.each(PAIRS)("own and hard-coded paths that were recorded on %s replay on %s", (from, to) => {
  const [before, after] = [pathsOn(MACHINES[from]), pathsOn(MACHINES[to])];
  const prompt = (paths) => ask(`Use ${paths.join(" and ")}.`);
  for (const settings of [{}, HASHED]) {
    const cassette = recorded(MACHINES[from], [[exchange(prompt(before), JSON.stringify(before))]], settings);
    const [reply] = replies(MACHINES[to], cassette, [prompt(after)], settings);
    expect(JSON.parse(reply).map((path) => path.replaceAll("\\", "/"))).toEqual(after);
    for (const changed of [after.with(0, `${after[0]}.old`), after.with(0, "/srv/policy.txt")])
      expect(replies(MACHINES[to], cassette, [prompt(changed)], settings)).toEqual([undefined]);
  }
});

test("the home folder does not stand for the project's, and a cassette names neither", () => {
  const cassette = recorded(mac, [[exchange(ask("/Users/kim lee/shop/a /Users/kim lee/b"))]]);
  expect(cassetteText(cassette, "c.json")).not.toContain("kim");
  expect(replies(linux, cassette, [ask("/home/ci/a /home/ci/b"), ask("/home/ci/work/shop/a /home/ci/b")])).toEqual([
    undefined,
    "{}",
  ]);
});

test.each([
  "/application/x /app.py /app-2 /app_x",
  "https://x.com/app http://app/x http://h:80/app/x",
  "src/app ./app ~/app $HOME/app $(pwd)/app **/app <root></root>",
  "https%3A%2F%2Fx.com%2Fapp x.com\\/app",
])("no folder is in %s", (text) => {
  expect(new Placeholders(docker).put(text)).toBe(text);
});

const ACCENTED = { project: ["/srv/café x"] };
test.each([
  [docker, "In /app. cd /app; -I/app/lib PATH=/bin:/app", "In @. cd @; -I@/lib PATH=/bin:@"],
  [docker, String.raw`"a\n/app/x" "\/app\/x" file:///app/x`, String.raw`"a\n@/x" "@\/x" file://@/x`],
  [docker, "?path=%2Fapp%2Fx", "?path=[agentdiff:project-url]%2Fx"],
  [ACCENTED, String.raw`/srv/caf\u00e9 x/a file:///srv/caf%C3%A9%20x/a /srv/café\ x/a`, "@/a file://@/a @/a"],
  [mac, "/private/var/folders/ab/T/x /var/folders/ab/T/x", "[agentdiff:temp]/x [agentdiff:temp]/x"],
  [windows, String.raw`C:\work\shop\a\b c:/work/shop/a file:///C:/work/shop/a /c/work/shop`, "@/a/b @/a file://@/a @"],
  [windows, String.raw`{"a":"C:\\work\\shop\\a\\new\nx"}`, String.raw`{"a":"@/a/new\nx"}`],
])("each spelling gets the placeholder: %#", (machine, text, stored) => {
  expect(new Placeholders(machine).put(text)).toBe(stored.replaceAll("@", "[agentdiff:project]"));
});

test("a folder is escaped for the JSON that it is put into, and numbers keep their spelling", () => {
  const call = (path) => `{"n": 20.0, "arguments": ${JSON.stringify(JSON.stringify({ path }))}}`;
  const stored = call("[agentdiff:project]/a/b");
  expect(new Placeholders(windows).fill(stored)).toBe(call("C:\\work\\shop\\a\\b"));
  expect(new Placeholders({ project: ['/a "$&"'] }).fill(stored)).toBe(call('/a "$&"/a/b'));
  expect(new Placeholders(ACCENTED).fill("file://[agentdiff:project]/a")).toBe("file:///srv/caf%C3%A9%20x/a");
  expect(new Placeholders(windows).fill("file://[agentdiff:project]/a")).toBe("file:///C:/work/shop/a");
});

test("a streamed path is found across events, and a piece that only looks like a folder is left", () => {
  const stream = (key, ...pieces) => ({
    framing: "sse",
    events: pieces.map((piece) => ({ data: JSON.stringify({ delta: { [key]: piece } }) })),
  });
  const textOf = ({ events }) => events.map(({ data }) => Object.values(JSON.parse(data).delta)).join("");
  const cassette = recorded(docker, [
    [
      exchange(ask("In /app"), stream("arguments", '{"path":"/a', "pp/x", '"}')),
      exchange(ask("Next"), stream("content", "See https://x.com", "/app", " and ", "/app", "lication.")),
    ],
  ]);
  const [call, answer] = replies(windows, cassette, [ask("In C:\\work\\shop"), ask("Next")]).map(textOf);
  expect(JSON.parse(call)).toEqual({ path: "C:\\work\\shop\\x" });
  expect(answer).toBe("See https://x.com/app and /application.");
});

test("an API's paths, and one that the model thought of, stay as they were", () => {
  const get = (path) => ({ kind: "http", upstream: "CRM_URL", method: "GET", path });
  const run = (cwd) => [
    exchange(ask(`In ${cwd}`), '{"path":"/tmp/out.txt"}'),
    exchange(get("/app/users"), '{"next":"/app/users/2"}'),
    exchange(ask(result(JSON.stringify({ [`${cwd}/a.txt`]: "/tmp/out.txt /app/users/2" })))),
  ];
  const cassette = recorded(docker, [run("/app")]);
  const there = run(mac.project[0]);
  expect(cassette.exchanges[1].request.path).toBe("/app/users");
  expect(
    replies(
      mac,
      cassette,
      there.map(({ request }) => request),
    ),
  ).toEqual(there.map(({ response }) => response.body));
});

test("behind a hashed prompt too, a path that the model thought of stays as it was", () => {
  const cassette = recorded(linux, [[exchange(ask("See /tmp/a"), '"/tmp/out.txt"')]], HASHED);
  expect(replies(mac, cassette, [ask(`See ${mac.temp[0]}/a`)], HASHED)).toEqual(['"/tmp/out.txt"']);
});

test("the words around a duration are found beyond a path of any length", () => {
  const built = ({ project }, ms) => ask(result(`Built ${project[0]}/dist ${ms}ms ${project[0]} ok`));
  const cassette = recorded(linux, [[exchange(built(linux, 1))], [exchange(built(linux, 2))]]);
  expect(replies(docker, cassette, [built(docker, 3)])).toEqual(["{}"]);
});

test("a reply's reference to a word of its request survives the placeholders", () => {
  const prompt = ({ project }) => ask(`${project[0]} Tq7xWm2 zebra`);
  // The sorted words are "/Users/kim", "Tq7xWm2", and then the others.
  const cassette = recorded(mac, [[exchange(prompt(mac), "[REDACTED.word.1]")]]);
  expect(replies(docker, cassette, [prompt(docker)])).toEqual(["Tq7xWm2"]);
});

test("a pattern that ignores a path still does", () => {
  const settings = { compare: { ignore_patterns: ["/tmp/build-\\d+"] } };
  const cassette = recorded(linux, [[exchange(ask("In /tmp/build-1"))]], settings);
  expect(replies(mac, cassette, [ask("In /tmp/build-2")], settings)).toEqual(["{}"]);
});

test.each([
  ["job-Abcxyz", "job-a13xQz", "job-qwerty", "out-Zz9xyz"],
  ["tmpab_cdefg", "tmpk3j9x2aa", "tmp_zzzzzzz", "reports"],
  ["tmp.AbCdEfGhIj", "tmp.a1b2c3d4e5", "tmp.ZZZZZyyyyy", "tmp.old"],
  ["go-build123456789", "go-build3456789012", "go-build87654321", "go-cache87654321"],
])("a fresh name such as %s is learned, and given back in replies", (first, second, fresh, other) => {
  const prompt = (machine, name) => ask(`Work in ${machine.temp[0]}/${name}/a`);
  for (const settings of [{}, HASHED]) {
    const runs = [first, second].map((name) => [exchange(prompt(linux, name), `"/tmp/${name}/b"`)]);
    const cassette = recorded(linux, runs, settings);
    expect(replies(mac, cassette, [prompt(mac, other), prompt(mac, fresh)], settings)).toEqual([
      undefined,
      `"${mac.temp[0]}/${fresh}/b"`,
    ]);
  }
});

test.skipIf(process.platform === "win32")(
  "a project is found by its real path, by the shell's, and in its repository",
  () => {
    inFolder({ "repo/.git/HEAD": "", "repo/shop/sub/a": "" });
    const top = realpathSync(".");
    symlinkSync("repo", "link");
    mkdirSync("elsewhere");
    const env = { PWD: `${top}/link/shop/sub`, HOME: top, TMPDIR: `${top}/repo/shop/tmp/` };
    const { put } = new Placeholders(ownFolders({ root: "repo/shop", cwd: "elsewhere" }, env));
    const paths = ["repo/shop/sub", "link/shop/a", "link/lib", "repo/shop/tmp/x", "elsewhere/x", "other"];
    expect(paths.map((path) => put(`${top}/${path}`).replace("agentdiff:", ""))).toEqual([
      "[project]/sub",
      "[project]/a",
      "[repository]/lib",
      "[temp]/x",
      "[cwd]/x",
      "[home]/other",
    ]);
  },
);

/** Tells whether a tool's result replays, where the recorded runs had these. */
function accepts(results, text, as = result, settings = {}) {
  const cassette = recorded(
    linux,
    results.map((one) => [exchange(ask(as(one)))]),
    settings,
  );
  return replies(linux, cassette, [ask(as(text))], settings)[0] !== undefined;
}

test.each([
  ["took 0.53s", "took 0.61s", "took 980ms"],
  ["12 ms", "14 ms", "1.2 s"],
  ["Done in 3s.", "Done in 4s.", "Done in 1m 2s."],
  ['{"ok":true,"duration_ms": 41}', '{"ok":true,"duration_ms": 7}', '{"ok":true,"duration_ms": 1200.5}'],
  ["{'rows': 2, 'elapsed': 0.25}", "{'rows': 2, 'elapsed': 0.5}", "{'rows': 2, 'elapsed': 3e-05}"],
  ["GET / latency_ms=3 status=200", "GET / latency_ms=4 status=200", "GET / latency_ms=51 status=200"],
  ["=== 3 passed in 0.12s ===", "=== 3 passed in 0.13s ===", "=== 3 passed in 62.10s (0:01:02) ==="],
  ["  ✓ adds\nTime:        0.5 s", "  ✓ adds\nTime:        0.6 s", "  ✓ adds (2 ms)\nTime:        1 s, estimated 2 s"],
  ["real\t0m0.012s\nsys\t0m0.000s", "real\t0m0.013s\nsys\t0m0.000s", "real\t1m0.500s\nsys\t0m0.004s"],
  ["real 0.01\nuser 0.00", "real 0.02\nuser 0.00", "real 1.50\nuser 0.10"],
  [
    "0.00user 0.00system 0:00.10elapsed 1%CPU\n0inputs+0outputs (0major+81minor)",
    "0.00user 0.00system 0:00.11elapsed 1%CPU\n0inputs+0outputs (0major+82minor)",
    "0.10user 0.01system 0:01.00elapsed 9%CPU\n8inputs+0outputs (1major+90minor)",
  ],
  ["ok  \tshop/cart\t0.005s", "ok  \tshop/cart\t0.006s", "ok  \tshop/cart\t1.1s"],
])("%j may vary, even if some runs agree", (first, second, later) => {
  expect(accepts([first, first, second, first], later)).toBe(true);
  expect(accepts([first, second], later, (text) => `Observation:\n${text}`, HASHED)).toBe(true);
});

test("a duration that never varied must be equal, unless `time` or a test runner sums up with it", () => {
  const acceptsSlower = (text) => accepts([text, text], text.replace("0.02", "0.03"));
  const texts = ["took 0.02s", "✓ Set to 0.02s", "== 1 passed in 0.02s ==", "Time:        0.02 s", "real 0.02"];
  expect(texts.map(acceptsSlower)).toEqual([false, false, true, true, true]);
});

test.each([
  ["Paid 12 in 0.5s", "Paid 12 in 0.6s", "Paid 13 in 0.5s"],
  ["Paid 12.50 total", "Paid 13.50 total", "Paid 14.50 total"],
  ["Return it in 30 days", "Return it in 14 days", "Return it in 7 days"],
  ["Ready in 15 minutes", "Ready in 20 minutes", "Ready in 90 minutes"],
  ["Timeout is 1.5s", "Timeout is 2.5s", "Timeout is 9.5s"],
  ['{"timeout_ms":100}', '{"timeout_ms":200}', '{"timeout_ms":300}'],
  ['{"duration":30}', '{"duration":45}', '{"duration":60}'],
  ["took 0.5s\nCached for 500 ms", "took 0.6s\nCached for 500 ms", "took 0.5s\nCached for 900 ms"],
  ["3 passed in 0.12s", "3 passed in 0.13s", "2 passed in 0.12s"],
])("%j and %j do not excuse %j", (first, second, later) => {
  expect(accepts([first, second], later)).toBe(false);
});

test("a duration in a request's own arguments is never excused", () => {
  const post = (ms) => ({ kind: "http", upstream: "API", method: "POST", path: "/mute", body: { duration_ms: ms } });
  const run = (ms) => [exchange(ask(result(`{"duration_ms":${ms}}`))), exchange(post(ms))];
  const cassette = recorded(linux, [run(1), run(2)]);
  expect(
    replies(
      linux,
      cassette,
      run(3).map(({ request }) => request),
    ),
  ).toEqual(["{}", undefined]);
});
