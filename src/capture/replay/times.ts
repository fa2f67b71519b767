// Tells whether a date or a time in a request is that of the run itself.

import type { Clock } from "../../engine/times/pace.js";
import { clockOf, datePart, EPOCH, MONTHS, timeOfDay, WEEKDAYS } from "../../engine/times/spelling.js";

/** Says when a run took place, in milliseconds since 1970. */
export interface Period {
  start: number;
  end: number;
}

const MINUTE = 60_000;
const MINUTES_A_DAY = 1440;

/** Returns the clock of a run that was made in this machine's time zone. */
export function localClock({ start, end }: Period): Clock {
  return { start, end, zone: -new Date(start).getTimezoneOffset() };
}

export function areOnOneDay(a: string, b: string): boolean {
  if (EPOCH.test(a)) return Math.abs(Number(a.slice(0, 10)) - Number(b.slice(0, 10))) < MINUTES_A_DAY * 60;
  return clockOf(a) !== undefined && datePart(a) === datePart(b);
}

/**
 * Returns `now` if the token is the time of the run, and `today` if only its date is the run's. A token without a zone
 * may be in UTC or in local time.
 */
export function ownTime(token: string, { start, end }: Period): "now" | "today" | undefined {
  const [from, to] = [start - MINUTE, end + MINUTE];
  const epoch = EPOCH.exec(token);
  if (epoch) return Number(epoch[1]) * 1000 >= from && Number(epoch[1]) * 1000 <= to ? "now" : undefined;
  const clock = timeOfDay(token);
  const offsets =
    clock?.isZoneNamed === false ? clock.zones : [0, localClock({ start, end }).zone, ...(clock?.zones ?? [])];
  const date = datePart(token);
  const hasDate = /[\dA-Za-z]/.test(date);
  const zones = offsets.filter(
    (offset) => !hasDate || [start, end].some((time) => isDateOf(date, new Date(time + offset * MINUTE))),
  );
  const isNow = (offset: number): boolean => {
    const since = Math.floor(clock!.elapsed / MINUTE) - offset - Math.floor(from / MINUTE);
    return ((since % MINUTES_A_DAY) + MINUTES_A_DAY) % MINUTES_A_DAY <= (to - from) / MINUTE;
  };
  if (clock && zones.some(isNow)) return "now";
  return hasDate && zones.length ? "today" : undefined;
}

/**
 * Tells whether the text names `day`, which is read in UTC. Day and month may come in either order, as in 01/02/2026.
 */
function isDateOf(text: string, day: Date): boolean {
  const [month, weekday] = [MONTHS, WEEKDAYS].map((names) => names.findIndex((name) => text.includes(name)));
  if (weekday !== -1 && weekday !== day.getUTCDay()) return false;
  if (month !== -1 && month !== day.getUTCMonth()) return false;
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  const [year, date, monthNumber] = [day.getUTCFullYear(), day.getUTCDate(), day.getUTCMonth() + 1];
  const spellings = [[], [year], [date], [year, date], [year, date, monthNumber], [year % 100, date, monthNumber]];
  return spellings.some((parts) => numbers.sort().join() === parts.sort().join());
}

/**
 * Tells whether the token is an epoch time in milliseconds or finer, such as `Date.now()`. Many programs use one as an
 * id.
 */
export function isFineEpoch(token: string): boolean {
  return EPOCH.test(token) && /^\d{13,}$/.test(token);
}
