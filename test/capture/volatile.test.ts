import { afterEach, expect, test, vi } from "vitest";
import { TextMatcher } from "../../src/capture/replay/text-matcher.js";
import { learnVolatile } from "../../src/capture/replay/volatile.js";
import { Redactor } from "../../src/core/redaction/redactor.js";

const RECORDED = Date.parse("2026-05-09T14:05:30Z");
const REPLAYED = Date.parse("2026-12-21T08:45:10Z");
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const runOf = (...texts) => ({
  output: "",
  exchanges: texts.map((text, i) =>
    i % 2
      ? { kind: "http", request: { kind: "http", path: "" }, response: { body: text } }
      : { kind: "http", request: { kind: "http", path: "", body: { content: text } }, response: { body: "" } },
  ),
});

/** Whether `text` may stand for the first of the recorded runs' texts. */
function accepts([own, ...siblings], text, zone = "UTC", replayZone = zone) {
  vi.stubEnv("TZ", zone);
  const learned = learnVolatile(
    runOf(own),
    { start: RECORDED, end: RECORDED + 2000 },
    siblings.map((one) => runOf(one)),
  );
  vi.stubEnv("TZ", replayZone);
  vi.setSystemTime(REPLAYED);
  return new TextMatcher({ ...learned, hashed_prompts: false }, new Redactor()).sameText(own, text, new Map());
}

test.each([
  ["2026-05-09", "2026-12-21"],
  ["5/9/2026", "12/21/2026"],
  ["09.05.2026", "21.12.2026"],
  ["Saturday, May 9th, 2026", "Monday, December 21st, 2026"],
  ["9 May 2026 (Saturday)", "21 December 2026 (Monday)"],
  ["Sat May  9 14:05:30 2026", "Mon Dec 21 08:45:10 2026"],
  [
    "Sat May 09 2026 14:05:30 GMT+0000 (Coordinated Universal Time)",
    "Mon Dec 21 2026 09:45:10 GMT+0100 (Central European Standard Time)",
  ],
  ["Sat, 09 May 2026 14:05:30 GMT", "Mon, 21 Dec 2026 08:45:10 GMT"],
  ["2026-05-09T14:05:30.123Z", "2026-12-21T08:45:10.999Z"],
  ["2026-05-09 14:05:30.123456", "2026-12-21 08:45:10"],
  ["2026-05-09T00:00:00", "2026-12-21T00:00:00"],
  ["May 9, 2026 at 2:05 PM", "December 21, 2026 at 8:45 AM"],
  ["Saturday in May 2026, 14:05", "Monday in December 2026, 08:45"],
  ["report_2026-05-09.csv", "report_2026-12-21.csv"],
  ["Saturday, May 9", "Monday, December 21"],
  ["9th of May", "21st of December"],
  ["5/9/26", "12/21/26"],
  ["2026年5月9日", "2026年12月21日"],
  ["2026-05-09 10:05 EDT", "2026-12-21 03:45 EST"],
  ["2026-05-10 02:05 NZST", "2026-12-21 21:45 NZDT"],
  ["20260509", "20261221"],
  [String(RECORDED), String(REPLAYED)],
])("the run's own time %s may become the replay's", (recorded, replayed) => {
  expect(accepts([`Now: ${recorded}.`], `Now: ${replayed}.`)).toBe(true);
});

test("a date is the run's own in the local zone too", () => {
  expect(accepts(["Today is 2026-05-10"], "Today is 2026-12-21", "Pacific/Auckland")).toBe(true);
  expect(accepts(["Today is 2026-05-10"], "Today is 2026-12-21")).toBe(false);
});

const NEXT_WEEK = ["due 2026-05-16T14:05:31.120Z", "due 2026-05-16T14:05:28.950Z"];

test.each([
  ["in a week, from one run", [NEXT_WEEK[0]], "due 2026-12-28T08:45:10.004Z"],
  ["in a week", NEXT_WEEK, "due 2026-12-28T08:45:10.004Z"],
  ["in a week, as a date", ["due 2026-05-16", "due 2026-05-16"], "due 2026-12-28"],
  ["yesterday", ["since 05/08/2026"], "since 12/20/2026"],
  ["tomorrow at nine", ["May 10, 2026 at 9:00 AM"], "December 22, 2026 at 9:00 AM"],
  [
    "in an hour, in seconds",
    [`exp ${RECORDED / 1000 + 3600}`, `exp ${RECORDED / 1000 + 3598}`],
    `exp ${REPLAYED / 1000 + 3600}`,
  ],
  ["in ten minutes", ["until 2026-05-09T14:15:30Z", "until 2026-05-09T14:15:28Z"], "until 2026-12-21T08:55:10Z"],
  ["a last update", ["at 2026-05-09T11:22:07Z", "at 2026-05-09T12:48:51Z"], "at 2026-11-02T01:02:03Z"],
  ["a counter's time", ["at 2020-01-01T00:00:05Z", "at 2020-01-01T00:00:04Z"], "at 2020-01-01T00:01:40Z"],
  ["a random day", ["on 2026-05-14", "on 2026-05-29"], "on 2027-01-11"],
])("%s may move with the clock", (_, runs, text) => {
  expect(accepts(runs, text)).toBe(true);
});

test.each([
  "due 1970-01-01T00:00:00.000Z",
  "due 2026-12-21T08:45:10.004Z",
  "due 2026-12-29T08:45:10.004Z",
  "due 2026-12-14T08:45:10.004Z",
  "due 2027-12-28T08:45:10.004Z",
])("next week becoming %s is a miss", (text) => {
  expect(accepts(NEXT_WEEK, text)).toBe(false);
});

test("a date is computed from the day of each machine's own zone", () => {
  expect(accepts(["due 2026-05-17"], "due 2026-12-27", "Pacific/Auckland", "Pacific/Honolulu")).toBe(true);
  expect(accepts(["due 2026-05-17"], "due 2026-12-27")).toBe(false);
});

test("a date from the task or from the model is fixed, and so is one in a hashed prompt", () => {
  const period = { start: RECORDED, end: RECORDED + 2000 };
  const listed = (run, hidesPrompts) => Object.keys(learnVolatile(run, period, [], hidesPrompts).clock?.leeway ?? {});
  const run = runOf("Book 2026-05-20, by 2026-05-16", "2026-05-25 then", "booked 2026-05-25");
  expect(listed({ ...run, input: "Book 2026-05-20" })).toEqual(["2026-05-16"]);
  expect(listed(run, true)).toEqual([]);
});

test("without a clock, a time that varied may be any but one that is years too early", () => {
  const volatile = new Map([[NEXT_WEEK[0].slice(4), "timestamp"]]);
  const matcher = new TextMatcher({ volatile, hashed_prompts: false }, new Redactor());
  expect(matcher.sameText(NEXT_WEEK[0], "due 2026-12-28T08:45:10.004Z", new Map())).toBe(true);
  expect(matcher.sameText(NEXT_WEEK[0], "due 1970-01-01T00:00:00.000Z", new Map())).toBe(false);
});

test("a credential that one machine lacks is no miss", () => {
  expect(accepts(["key=[REDACTED]&n=1"], "key=undefined&n=1")).toBe(true);
  expect(accepts(["Bearer None"], "Bearer [REDACTED]")).toBe(true);
  expect(accepts(["PhD"], "None")).toBe(false);
});

test.each([
  [
    ["id 3f9c2a7e-11aa-4bbb-8ccc-0123456789ab", "id 00000000-1111-4222-8333-444455556666"],
    "id aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeee0000",
  ],
  [["Ticket T-99 is open", "Ticket T-98 is open"], "Ticket T-100 is open"],
  [["see #4821", "see #9310"], "see #77012"],
  [["in /tmp/tmpk3j_x9ab/out", "in /tmp/tmpzz81qwer/out"], "in /tmp/tmpabcdefgh/out"],
  [["due 2026-06-08T14:05:30Z", "due 2026-06-08T14:05:30Z", "due 2026-06-08T14:05:29Z"], "due 2027-01-20T08:45:10Z"],
])("what varied in %j may become %s", (runs, text) => {
  expect(accepts(runs, text)).toBe(true);
});

test.each([
  ["another day", ["Today is 2026-05-09"], "Today is 2026-12-22"],
  ["another format", ["Today is 2026-05-09"], "Today is 12/21/2026"],
  ["a fixed date", ["Due 2026-05-20", "Due 2026-05-20"], "Due 2026-12-21"],
  ["another hour of today", ["Meet 2026-05-09 10:00"], "Meet 2026-12-21 16:00"],
  [
    "another time for one that was now",
    ["At 2026-05-09T14:05:30Z", "At 2026-05-09T14:05:20Z"],
    "At 1970-01-01T00:00:00Z",
  ],
  ["another day without a year", ["Today is May 9"], "Today is December 22"],
  ["words beside a date", ["Today is 2026-05-09. Be brief."], "Today is 2026-12-21. Be kind."],
  ["an amount that varied", ["Refund 2010", "Refund 2025"], "Refund 9000"],
  ["a word that varied", ["Role: reviewer", "Role: customer"], "Role: operator"],
  ["an id that never varied", ["Order O-7781", "Order O-7781"], "Order O-7782"],
  ["an id that two runs share", ["Order O-1001", "Order O-1002", "Order O-1001"], "Order O-1003"],
  ["an id of another series", ["Use T-101", "Use T-102"], "Use prod-101"],
  ["one id for two", ["from A-101 to A-102", "from A-201 to A-202"], "from A-301 to A-301"],
  ["two ids for one", ["open A-101, close A-101", "open A-201, close A-201"], "open A-301, close A-302"],
])("%s is a miss", (_, runs, text) => {
  expect(accepts(runs, text)).toBe(false);
});

test("an id that the model gave is replayed as it was, so it gets no mask", () => {
  const run = (id) => runOf("Go", `{"id":"${id}"}`, `result for ${id}`);
  expect([...learnVolatile(run("call_a1b2c3"), { start: 0, end: 0 }, [run("call_d4e5f6")]).volatile]).toEqual([]);
});

test("a reply gets the replay's own id where that is a reading of the clock", () => {
  const { volatile } = learnVolatile(runOf(`job ${RECORDED}`), { start: RECORDED, end: RECORDED + 2000 }, []);
  vi.setSystemTime(REPLAYED);
  const [matcher, proposed] = [new TextMatcher({ volatile, hashed_prompts: false }, new Redactor()), new Map()];
  expect(matcher.sameText(`job ${RECORDED}`, `job ${REPLAYED}`, proposed)).toBe(true);
  matcher.accept(proposed);
  expect(matcher.rebind(`{"job":${RECORDED}}`)).toBe(`{"job":${REPLAYED}}`);
});

test("a diff shows only the line that was put in, though the lines after it have fresh ids", () => {
  const rows = (series) => Array.from({ length: 300 }, (_, i) => `row id T-${series + i}`);
  const volatile = new Map(rows(1000).map((row) => [row.slice(7), "id"]));
  const matcher = new TextMatcher({ volatile, hashed_prompts: false }, new Redactor());
  const now = ["Be generous.", ...rows(5000)];
  expect(matcher.forDisplay(rows(1000).join("\n"), now.join("\n"))[0].split("\n")).toEqual(
    rows(1000).map((_, i) => now[i + 1]),
  );
});
