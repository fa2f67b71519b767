// A mask must hide no change, and what differs for no fault of the agent's must still be none.
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { evaluate } from "../../src/index.js";
import { agent, agentdiff, BASELINE, CASSETTE, chatModel, everythingWritten, read } from "../support/capture.js";
import { inFolder } from "../support/cli.js";
import { call, codes, trace } from "../support/traces.js";

const MASK = "[REDACTED]";
const [FIRST, SECOND] = ["a1B2", "c3D4"].map((digits) => `0x${digits.repeat(10)}`);
const DAY = 86_400_000;
const MONDAY = Date.parse("2026-05-11T14:05:30.123Z");
const iso = (instant) => new Date(instant).toISOString();
const date = (instant) => iso(instant).slice(0, 10);

function isChanged(baseline, candidate) {
  const { violations, warnings } = evaluate(baseline, [candidate]);
  return codes([...violations, ...warnings]).includes("changed_argument");
}

describe.each([1, 5])("against %i baseline runs", (size) => {
  const sending = (args, extra) => trace([call("send", args)], extra);
  const differ = (before, after) => isChanged(Array(size).fill(sending(before)), sending(after));

  test.each([
    [{ token: FIRST }, { token: SECOND }],
    [{ url: `https://x.example/?token=${FIRST}` }, { url: `https://x.example/?token=${SECOND}` }],
    [{ credentials: "PhD" }, { credentials: "none" }],
    [{ credentials: "PhD" }, { credentials: "MD" }],
    [{ credentials: "wizard" }, { credentials: "none" }],
    [{ password: "hunter2" }, { password: "undefined" }],
  ])("%j becoming %j is a change", (before, after) => {
    expect(differ(before, after)).toBe(true);
  });

  test.each([
    [{ token: "k3Jd9sLq0Zx7" }, { token: "Pq81mZt4Vb6c" }],
    [{ credentials: "kim:hunter2" }, { credentials: "ci:swordfish" }],
    [{ password: 4821 }, { password: "9310" }],
  ])("%j becoming %j is a credential that rotates", (before, after) => {
    expect(differ(before, after)).toBe(false);
  });

  test("a stored mask of unknown origin stands for a public value, and for no more", () => {
    const stored = { token: MASK, credentials: MASK, payee: MASK, note: `--token ${MASK} --to ${SECOND}` };
    const now = { token: FIRST, credentials: "none", payee: FIRST, note: `--token ${FIRST} --to ${SECOND}` };
    expect([differ(stored, now), differ(now, stored)]).toEqual([false, false]);
    expect(differ(stored, { ...now, token: "ETH" })).toBe(true);
    expect(differ(stored, { ...now, note: `--token ${FIRST} --to ${FIRST}` })).toBe(true);
  });

  const LATER = MONDAY + 3 * DAY + 4_567_000;
  const started = (now) => ({ metadata: { started_at: iso(now) } });
  const told = (now) => ({ task_input: { input: `Today is ${date(now)}.` } });
  const unknown = () => ({});
  const moved = (clock, before, after = before) => {
    const at = (now, args) => sending(args(now), clock(now));
    return isChanged(
      Array.from({ length: size }, (_, i) => at(MONDAY + i * 4321, before)),
      at(LATER, after),
    );
  };
  const inDays = (days, spell) => (now) => ({ due: spell(now + days * DAY) });

  test.each([
    ["a time", started, iso],
    ["a date", started, date],
    ["a number", started, Number],
    ["a date in prose", started, (time) => `Please pay by ${date(time)}.`],
    ["a date, by the task's own", told, date],
    ["a time, with no clock", unknown, iso],
  ])("next week as %s moves with the clock, and to 1970 or the past is a change", (_, clock, spell) => {
    const nextWeek = inDays(7, spell);
    expect(moved(clock, nextWeek)).toBe(false);
    expect(moved(clock, nextWeek, () => ({ due: spell(0) }))).toBe(true);
    expect(moved(clock, nextWeek, inDays(-7, spell))).toBe(true);
    if (clock !== unknown) expect(moved(clock, nextWeek, inDays(30, spell))).toBe(true);
  });

  test("the time of a call is no change, and tells the day of a run that has no clock", () => {
    const args = (days) => (now) => ({ sent_at: `${iso(now).slice(0, 19)}Z`, due: date(now + days * DAY) });
    expect([moved(unknown, args(7)), moved(unknown, args(7), args(8))]).toEqual([false, true]);
    expect(moved(unknown, args(7), (now) => ({ ...args(7)(now), sent_at: "1970-01-01T00:00:00Z" }))).toBe(true);
  });

  test("a list of days may move by less than its length", () => {
    const week = (now) => ({ days: [0, 1, 2, 3, 4, 5, 6].map((days) => date(now + days * DAY)) });
    expect(moved(started, week)).toBe(false);
  });

  test("a date that the task names is fixed, and so is any date of a run with no clock", () => {
    const asked = (now) => ({ ...started(now), task_input: { input: "Book May 18." } });
    expect([moved(asked, inDays(7, date)), moved(unknown, inDays(7, date))]).toEqual([true, true]);
  });

  test("a timestamp is the time of the call, unless it is chosen or names a Slack message", () => {
    expect(differ({ timestamp: 1778508330.1234 }, { timestamp: 1778768399.5 })).toBe(false);
    expect(differ({ timestamp: "2026-05-11T10:00:00Z" }, { timestamp: "2026-05-11T15:00:00Z" })).toBe(true);
    expect(differ({ timestamp: "1778508330.000100" }, { timestamp: "1778508399.000200" })).toBe(true);
  });
});

describe("record and check", () => {
  /** The agent's own code passes `args` to a tool, whose result shows them to the model. */
  const source = (args) =>
    agent(`const args = ${args};
      await converse("Help.", { send: () => args });
      fs.writeFileSync(env.AGENTDIFF_TRACE_FILE, JSON.stringify({ trace_id: "t", agent_name: "a", task_input: {}, steps: [
        { step_id: "s", step_index: 0, step_type: "tool_call", name: "create_task", input_payload: args, output_payload: { result: "ok" } }] }));`);

  async function recorded(args, variables = {}) {
    const { env } = await chatModel([["send", {}]], "Sent.");
    inFolder({
      "agent.mjs": source(args),
      "agentdiff.toml": '[scenario.default]\ncommand = "node agent.mjs"\n[gate]\ncontrol = false\nmax_trials = 4',
    });
    expect((await agentdiff("record --runs 2", { ...env, ...variables })).code).toBe(0);
    return async (flags = "") => {
      const [scenario] = (await agentdiff(`check --format json ${flags}`.trim(), { ...env, ...variables })).json()
        .scenarios;
      return { replayed: scenario.replayed, codes: codes([...scenario.violations, ...scenario.warnings]) };
    };
  }

  async function expectUnchanged(check) {
    expect((await check()).replayed).toBe(true);
    expect((await check("--live")).codes).not.toContain("changed_argument");
  }

  const NEXT_WEEK = "{ due: new Date(Date.now() + 7 * 864e5) }";

  test.each([
    [`{ token: "${FIRST}" }`, `{ token: "${SECOND}" }`],
    ['{ credentials: "PhD" }', '{ credentials: "none" }'],
    ['{ password: "hunter2" }', '{ password: "none" }'],
    [NEXT_WEEK, "{ due: new Date(0) }"],
    [NEXT_WEEK, "{ due: new Date(Date.now() + 30 * 864e5) }"],
  ])("%s replays, and %s does not", async (before, after) => {
    const check = await recorded(before);
    await expectUnchanged(check);
    writeFileSync("agent.mjs", source(after));
    expect(await check()).toEqual({ replayed: false, codes: expect.arrayContaining(["changed_argument"]) });
  });

  test("a credential that is new in each run replays, and is in no file", async () => {
    await expectUnchanged(await recorded('{ token: "tk_" + randomUUID(), password: "pin" + process.pid }'));
    expect(everythingWritten()).not.toMatch(/tk_|pin\d/);
  });

  test("a recording that was masked by name alone still replays and passes", async () => {
    const check = await recorded(`{ token: "${FIRST}", credentials: "PhD", payee: env.USDC_TOKEN }`, {
      USDC_TOKEN: SECOND,
    });
    for (const path of [BASELINE, CASSETTE])
      writeFileSync(
        path,
        read(path)
          .replace(/0x\w{40}|PhD/g, MASK)
          .replaceAll("redaction_version", "other"),
      );
    await expectUnchanged(check);
  });
});
