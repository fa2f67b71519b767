import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, utimesSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { writeStore } from "../../../bench/history.mjs";
import { dashboardSchema } from "../../../src/extras/dashboard/schema.js";
import { cli, inFolder, main } from "../../support/cli.js";
import { shop } from "../../support/shop.js";
import { booking, call, stored } from "../../support/traces.js";

const DAY = 86_400_000;
const idOf = (n: number) => String(n).padStart(12, "0");
const store = (n: number, day: number, calls = booking(), extra = {}) =>
  writeStore(".agentdiff", [
    {
      time: Date.UTC(2026, 0, 5) + day * DAY + n,
      batch: `day ${day}`,
      run: stored(calls, { trace_id: idOf(n), ...extra }),
    },
  ]);
const results = (recorded_at: string, runs) => ({
  kind: "agentdiff_results",
  schema_version: "1.0.0",
  recorded_at,
  scenarios: [{ name: "book", status: "pass", runs }],
});

async function start(...sources: string[]) {
  const [stderr, interrupt] = [new PassThrough(), new AbortController()];
  const args = ["dashboard", ...sources, "--port", "0"];
  const ended = main({ args, stdout: new PassThrough(), stderr, env: {}, interrupts: () => interrupt.signal });
  const stop = () => {
    interrupt.abort("SIGINT");
    return ended;
  };
  onTestFinished(async () => void (await stop()));
  const [said] = await once(stderr, "data");
  const port = Number(/http:\/\/127\.0\.0\.1:(\d+)\//.exec(String(said))![1]);
  const get = async (path: string, options = {}) => {
    const [response] = await once(
      request({ host: "127.0.0.1", port, path, agent: false, ...options }).end(),
      "response",
    );
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { port, get, stop };
}

test("the overview has each period's figures, and unknown is not zero", async () => {
  inFolder();
  store(1, 0, booking(), { success: true, total_tokens: { estimated_cost_usd: 0.02 } });
  store(2, 0, booking(), { success: false, total_tokens: { estimated_cost_usd: 0 } });
  store(3, 9);
  const overview = dashboardSchema.parse((await cli("dashboard --format json")).json());
  expect(overview.newest_runs.map(({ id }) => id)).toEqual([3, 2, 1].map(idOf));
  expect(overview.scenarios[0]!.periods).toMatchObject([
    {
      label: "2026-01-05 00:00",
      runs: 2,
      pass_rate: { value: 0.5 },
      cost_usd: { value: 0.02, runs: 1 },
      latency_ms: null,
    },
    { label: "2026-01-14 00:00", runs: 1, pass_rate: null, cost_usd: null },
  ]);
});

test.each([
  [0.06, "2026-01-05 01:26"],
  [2.5, "2026-01-07 12:00"],
  [101, "week of 2026-04-13"],
  [1000, "2028-10"],
])("with too many commands over %s days, the last period is %s", async (days, label) => {
  inFolder();
  for (let n = 0; n <= 100; n++) store(n, (days * n) / 100);
  expect((await cli("dashboard --json")).json().scenarios[0].periods.at(-1).label).toBe(label);
});

test("files are periods in the order of their dates, and two can be compared", async () => {
  const runs = (nights) => Array.from({ length: 8 }, () => stored(booking(nights)));
  inFolder({ "all/a.json": results("2026-02-01T00:00:00Z", runs(20)), "all/b.json": results("2026-01-01", runs(2)) });
  const { periods } = (await cli("dashboard all all/a.json --json")).json().scenarios[0];
  expect(periods.map(({ label, runs }) => `${label} ${runs}`)).toEqual(["all/b.json 8", "all/a.json 8"]);
  const { get } = await start("all");
  const [finding] = (await cli("diff all/b.json all/a.json --json")).json().scenarios[0].violations;
  expect((await get(`/compare?a=${periods[0].key}&b=${periods[1].key}`)).body).toContain(
    finding.message.replace("<", "&lt;"),
  );
  expect((await get(`/runs?period=${periods[0].key}`)).body).toContain("Routes of 8 runs");

  writeFileSync("all/a.json", "{");
  writeFileSync("all/c.json", "");
  expect((await get("/")).body).toContain("16 runs of 1 scenario");
  expect((await cli("dashboard all --json")).code).toBe(2);
  writeFileSync("all/a.json", JSON.stringify(results("2026-02-01", [stored(booking())])));
  expect((await get("/")).body).toContain("9 runs of 1 scenario");
});

test("a recorded run counts once, though both its baseline and the store hold it", async () => {
  const { ok } = await shop();
  await ok("record --runs 2");
  await ok("run --trials 1");
  const { runs, scenarios } = (await cli("dashboard baselines .agentdiff --format json")).json();
  expect([runs, scenarios[0].periods.map(({ runs }) => runs)]).toEqual([3, [2, 1]]);
});

test("an empty store is left alone, and new runs show on reload", async () => {
  inFolder();
  const { get, stop } = await start();
  expect((await get("/")).body).toContain("No run yet");
  expect(existsSync(".agentdiff")).toBe(false);
  for (let n = 1; n <= 52; n++) store(n, 0, booking(), { success: n > 1 });
  const listed = async (query) => (await get(`/runs?${query}`)).body.match(/(?<=<code>)\d{12}(?=<\/code><\/a>)/g);
  expect(await listed("scenario=agent&page=2")).toEqual([2, 1].map(idOf));
  expect(await listed("failed=1&page=-3")).toEqual([idOf(1)]);
  expect((await get(`/runs?a=${idOf(1)}`)).body).toContain(`<input type="hidden" name="a" value="${idOf(1)}">`);
  utimesSync(".agentdiff/runs", 1, 1);
  expect((await get("/")).body).toContain("52 runs");
  store(53, 0);
  expect((await get("/")).body).toContain("53 runs");
  expect(await stop()).toBe(0);
  await expect(get("/")).rejects.toThrow("ECONNREFUSED");
});

test("runs are redacted, and judged by the project's settings", async () => {
  inFolder({ "agentdiff.toml": '[scenario.agent]\n[rules]\nchanged_argument = "block"\n' });
  for (const n of [1, 2]) store(n, 0, [call("log_in", { password: "correct-horse-battery", attempt: n })]);
  const { get } = await start();
  const [run, comparison] = [await get(`/run?id=${idOf(1)}`), await get(`/compare?a=${idOf(1)}&b=${idOf(2)}`)];
  expect(run.body).toContain("log_in");
  expect(comparison.body).toContain("The candidate regressed");
  expect(run.body + comparison.body).not.toContain("correct-horse");
});

test("it answers only a GET that names this machine, and never opens a file by request", async () => {
  inFolder({ "other.json": stored(booking()) });
  store(1, 0);
  const { get, port } = await start();
  const statusAs = async (host) => (await get("/", { headers: { host } })).status;
  for (const host of ["example.test", `localhost.example.test:${port}`, "127.0.0.1@example.test"])
    expect(await statusAs(host)).toBe(403);
  expect(await statusAs(`localhost:${port}`)).toBe(200);
  for (const method of ["POST", "DELETE", "OPTIONS"]) expect((await get("/", { method })).status).toBe(405);
  const paths = [
    "/other.json",
    "//",
    "/%",
    "/run?id=other.json",
    "/run?id=latest",
    "/runs?scenario=..",
    "/runs?period=",
  ];
  for (const path of [...paths, `/compare?a=${idOf(1)}&b=other.json`]) expect((await get(path)).status).toBe(404);
  expect((await get("/compare")).status).toBe(400);
  const { headers } = await get("/", { headers: { origin: "http://example.test" } });
  expect(Object.keys(headers).filter((name) => name.startsWith("access-control"))).toEqual([]);
  expect(headers["content-security-policy"]).toBe("frame-ancestors 'none'");
});

test("a busy port or bad input exits 2", async () => {
  inFolder({ "bad.json": "{" });
  const { port } = await start();
  for (const [line, message] of [
    [`--port ${port}`, `Port ${port} is in use. Name another with --port`],
    ["--port 70000", "from 0 to 65535"],
    ["none.json", "none.json: there is no such file"],
    ["bad.json", "bad.json"],
    ["--format junit", "Choose from: html, json"],
  ])
    expect(await cli(`dashboard ${line}`)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

// Only root can act as another user.
test.runIf(process.platform === "linux" && process.getuid() === 0)(
  "another user of the machine is refused",
  async () => {
    inFolder();
    store(1, 0);
    const { port, get } = await start();
    const script = `process.setuid(65534); fetch("http://127.0.0.1:${port}/").then(({ status }) => console.log(String(status)))`;
    const { stdout } = await promisify(execFile)(process.execPath, ["-e", script], { env: {} });
    expect([stdout.trim(), (await get("/")).status]).toEqual(["403", 200]);
  },
);
