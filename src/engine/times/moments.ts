// This module parses a date or a time into numbers.

import { datePart, EPOCH, MONTHS, timeOfDay } from "./spelling.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface Moment {
  /** The day is counted from 1970. A month by itself has its first day, and a time of day by itself has none. */
  day?: number;
  isMonth?: boolean;
  /** The time is in milliseconds since midnight. */
  time?: number;
  /** The zone is in minutes east of UTC, if it is stated. */
  zone?: number;
}

/**
 * Returns each way to read a token, in an order that depends only on its format. 01/02/2026 has two readings, and
 * 13/02/2026 has one and an `undefined`. A date without a year gets the year that puts it closest to `near`.
 */
export function momentsOf(token: string, near: number): (Moment | undefined)[] {
  const epoch = EPOCH.exec(token);
  if (epoch) {
    const instant = Number(epoch[1]) * 1000;
    return [{ day: Math.floor(instant / DAY), time: instant % DAY, zone: 0 }];
  }
  const clock = timeOfDay(token);
  const time = { time: clock?.elapsed, zone: clock?.zones.length === 1 ? clock.zones[0] : undefined };
  const date = datePart(token);
  const numbers = date.match(/\d+/g) ?? [];
  if (!numbers.length) return clock ? [time] : [];
  const at = (day: number | undefined): Moment | undefined => (day === undefined ? undefined : { day, ...time });
  const month = MONTHS.findIndex((name) => date.includes(name)) + 1;
  if (month) {
    const [year, day] = [true, false].map((isYear) => numbers.find((text) => (text.length === 4) === isYear));
    if (!day) return [{ day: dayOf(Number(year), month, 1), isMonth: true }];
    return [at(year ? dayOf(Number(year), month, Number(day)) : nearestDay(month, Number(day), near))];
  }
  const [a, b, c] = numbers.map(Number) as [number, number, number];
  if (numbers[0]!.length === 4) return [at(dayOf(a, b, c))];
  const year = c < 100 ? 2000 + c : c;
  return [at(dayOf(year, a, b)), at(dayOf(year, b, a))];
}

/** Returns the days since 1970, or undefined if there is no such date. */
function dayOf(year: number, month: number, day: number): number | undefined {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() / DAY : undefined;
}

function nearestDay(month: number, day: number, near: number): number | undefined {
  const days = [-1, 0, 1].flatMap((step) => dayOf(new Date(near).getUTCFullYear() + step, month, day) ?? []);
  return days.sort((a, b) => Math.abs(a - near / DAY) - Math.abs(b - near / DAY))[0];
}

/** Returns milliseconds since 1970. `zone` applies if the moment states none, and `near` supplies a missing date. */
export function instantOf(moment: Moment, zone: number, near: number): number {
  const sinceMidnight = (moment.time ?? 0) - (moment.zone ?? zone) * MINUTE;
  return (moment.day ?? Math.round((near - sinceMidnight) / DAY)) * DAY + sinceMidnight;
}

/** Pairs the readings of two tokens: by position if they have equally many, and otherwise each with each. */
export function pairsOf(before: (Moment | undefined)[], after: (Moment | undefined)[]): [Moment, Moment][] {
  return before.flatMap((a, i) =>
    (before.length === after.length ? [after[i]] : after).flatMap((b): [Moment, Moment][] => (a && b ? [[a, b]] : [])),
  );
}
