import fc from "fast-check";
import { expect, test } from "vitest";
import { keepsPace } from "../../src/engine/times/pace.js";

const DAY = 86_400_000;
const clock = (start) => ({ start, end: start + 2000, zone: 0 });
const date = (instant) => new Date(instant).toISOString().slice(0, 10);
const instants = fc.integer({ min: 1_700_000_000, max: 1_900_000_000 }).map((seconds) => seconds * 1000);

function changed(now, change) {
  const day = new Date(now);
  change(day);
  return day.getTime();
}

function afterWorkdays(now, count) {
  let day = now;
  for (let left = count; left > 0; left -= Number(new Date(day).getUTCDay() % 6 > 0)) day += DAY;
  return day;
}

test.each([
  ["now", (now) => new Date(now).toISOString()],
  ["in two hours, to the minute", (now) => new Date(now + DAY / 12).toISOString().slice(0, 16)],
  ["in a week, in seconds", (now) => String((now + 7 * DAY) / 1000)],
  ["30 days ago", (now) => date(now - 30 * DAY)],
  ["tomorrow, day first", (now) => new Date(now + DAY).toLocaleDateString("en-GB", { timeZone: "UTC" })],
  ["in a week, with no year", (now) => new Date(now + 7 * DAY).toUTCString().slice(5, 11)],
  ["the end of tomorrow", (now) => `${date(now + DAY)}T23:59:59Z`],
  ["next Friday", (now) => date(now + (((11 - new Date(now).getUTCDay()) % 7) + 1) * DAY)],
  ["this week's Monday", (now) => date(now - ((new Date(now).getUTCDay() + 6) % 7) * DAY)],
  ["in three working days", (now) => date(afterWorkdays(now, 3))],
  ["the first of next month", (now) => date(changed(now, (day) => day.setUTCMonth(day.getUTCMonth() + 1, 1)))],
  ["the end of the month", (now) => date(changed(now, (day) => day.setUTCMonth(day.getUTCMonth() + 1, 0)))],
  ["in a month", (now) => new Date(changed(now, (day) => day.setUTCMonth(day.getUTCMonth() + 1))).toISOString()],
  ["in a year", (now) => date(changed(now, (day) => day.setUTCFullYear(day.getUTCFullYear() + 1)))],
])("%s keeps pace, whenever the two runs are made", (_, compute) => {
  fc.assert(
    fc.property(instants, instants, (a, b) => {
      expect(keepsPace(compute(a), clock(a), compute(b), clock(b))).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("on one day, no date keeps pace with another", () => {
  const days = fc.integer({ min: -60, max: 60 });
  fc.assert(
    fc.property(instants, days, days, (now, a, b) => {
      fc.pre(date(now) === date(now + 2000));
      expect(keepsPace(date(now + a * DAY), clock(now), date(now + b * DAY), clock(now))).toBe(a === b);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  ["a date of birth", "1990-05-09", "1990-05-10"],
  ["an opening time", "9:00", "10:00"],
  ["a meeting's hour", "2026-05-16 10:00", "2026-05-17 11:00"],
])("%s that moves as far as the clock has is a change", (_, old, current) => {
  const start = Date.parse("2026-05-09T14:12:00Z");
  expect(keepsPace(old, clock(start), current, clock(start + DAY + DAY / 24))).toBe(false);
});
