// This module decides whether a time keeps pace with the clock, which means that it stays equally far from the time of
// its run. "In a week" gives another date on another day, and that is not a change.

import { DAY, HOUR, instantOf, MINUTE, type Moment, momentsOf, pairsOf } from "./moments.js";

/** A clock says when a run took place, in milliseconds since 1970, and its machine's zone in minutes east of UTC. */
export interface Clock {
  start: number;
  end: number;
  zone: number;
}

/** Times may be off by this much, since one may be written without its seconds. */
export const SLACK = MINUTE;
/** A time further than this from its run is taken to be fixed, as a date of birth is. */
const HORIZON = 3 * 366 * DAY;
/** People count weekdays and working days only this far ahead. Wider limits would let more changes pass by chance. */
const MAX_DAYS_BY_WEEKDAY = 14;
const MAX_DAYS_BY_WORKDAY = 45;

/** Tells whether `current` is as far from its run as `old` is from its own, by one of the common ways of counting. */
export function keepsPace(old: string, before: Clock, current: string, after: Clock): boolean {
  return pairsOf(momentsOf(old, before.start), momentsOf(current, after.start)).some(
    ([a, b]) =>
      isNear(a, before) &&
      // A program works in UTC or in its machine's zone, and does the same on both machines.
      [0, 1].some((isLocal) =>
        momentKeepsPace(a, { ...before, zone: a.zone ?? isLocal * before.zone }, b, {
          ...after,
          zone: b.zone ?? isLocal * after.zone,
        }),
      ),
  );
}

/** Tells whether a token could have been computed from the time of its run. */
export function mayKeepPace(token: string, clock: Clock): boolean {
  return momentsOf(token, clock.start).some((moment) => moment && isNear(moment, clock));
}

/** Tells whether a moment is a whole number of half hours from some instant of the run, as "in two hours" is. */
export function isRoundDistance(moment: Moment, { start, end, zone }: Clock): boolean {
  return modulo(instantOf(moment, zone, start) - start + SLACK, HOUR / 2) <= end - start + SLACK;
}

/** Tells whether a time was read from a clock, because it has seconds that nobody would choose. 23:59:59 is chosen. */
export function isClockReading({ time = 0 }: Moment): boolean {
  return time % MINUTE !== 0 && Math.floor(time / 1000) % 3600 !== 3599;
}

function isNear(moment: Moment, { start }: Clock): boolean {
  return Math.abs(instantOf(moment, 0, start) - start) <= HORIZON;
}

function momentKeepsPace(a: Moment, before: Clock, b: Moment, after: Clock): boolean {
  if (a.isMonth !== b.isMonth || (a.day === undefined) !== (b.day === undefined)) return false;
  const hasLikeDate =
    a.day !== undefined &&
    todaysOf(before).some((then) => todaysOf(after).some((now) => dateKeepsPace(a, then, b, now)));
  if (a.time === undefined || b.time === undefined) return a.time === b.time && hasLikeDate;
  if (a.time === b.time && hasLikeDate) return true;

  const distance = instantOf(a, before.zone, before.start) - before.start;
  // "Opens at 9:00" is far likelier to be fixed than to be computed, unless it is the time of the run.
  const isComputed =
    isClockReading(a) ||
    isClockReading(b) ||
    (a.day === undefined ? isWithin(distance, -SLACK, before.end - before.start) : isRoundDistance(a, before));
  if (!isComputed) return false;
  const drift = instantOf(b, after.zone, after.start) - after.start - distance;
  const isSmall = (amount: number): boolean =>
    isWithin(amount, before.start - before.end - SLACK, after.end - after.start + SLACK);
  if (isSmall(drift)) return true;
  // Months differ in length, and summer time may begin or end between a run and the time that it names.
  const spansDays = Math.abs(distance) > DAY / 2 && Math.abs(after.start - before.start) > DAY / 2;
  const wholeDays = hasLikeDate ? Math.round(drift / DAY) * DAY : 0;
  return spansDays && [-HOUR, 0, HOUR].some((shift) => isSmall(drift - wholeDays + shift));
}

/** Returns the days on which a run took place. A run that spans midnight has two. */
function todaysOf({ start, end, zone }: Clock): number[] {
  return [...new Set([start, end].map((instant) => Math.floor((instant + zone * MINUTE) / DAY)))];
}

function dateKeepsPace(a: Moment, then: number, b: Moment, now: number): boolean {
  const agree = (measure: (day: number, today: number) => number | undefined): boolean => {
    const old = measure(a.day!, then);
    return old !== undefined && old === measure(b.day!, now);
  };
  return a.isMonth ? agree(monthsBetween) : WAYS_OF_COUNTING.some(agree);
}

/** Each function says how far a date is from today, or returns undefined if its rule cannot give that date. */
const WAYS_OF_COUNTING: ((day: number, today: number) => number | undefined)[] = [
  (day, today) => day - today,
  // These two count "in a month". From the 31st, some libraries stop at the end of a shorter month, and others overflow
  // into the next.
  (day, today) =>
    dateOf(day) === dateOf(today) || (dateOf(day) < dateOf(today) && dateOf(day + 1) === 1)
      ? monthsBetween(day, today)
      : undefined,
  (day, today) => (dateOf(day - dateOf(today) + 1) === 1 ? monthsBetween(day - dateOf(today) + 1, today) : undefined),
  // These two count "on the first of next month" and "at the end of this month".
  (day, today) => (dateOf(day) === 1 ? monthsBetween(day, today) : undefined),
  (day, today) => (dateOf(day + 1) === 1 ? monthsBetween(day, today) : undefined),
  // These count "next Friday" from today, from tomorrow, or from the Sunday or Monday that begins this week.
  ...[
    (today: number): number => today,
    (today: number): number => today + 1,
    (today: number): number => today - weekdayOf(today),
    (today: number): number => today - weekdayOf(today - 1),
  ].map((firstDay) => (day: number, today: number): number | undefined => {
    const weeks = Math.floor((day - firstDay(today)) / 7);
    return Math.abs(day - today) <= MAX_DAYS_BY_WEEKDAY ? 7 * weeks + weekdayOf(day) : undefined;
  }),
  (day, today) =>
    weekdayOf(day) % 6 && day > today && day - today <= MAX_DAYS_BY_WORKDAY
      ? workdaysUntil(day) - workdaysUntil(today)
      : undefined,
];

function dateOf(day: number): number {
  return new Date(day * DAY).getUTCDate();
}

/** Sunday is 0. */
function weekdayOf(day: number): number {
  return new Date(day * DAY).getUTCDay();
}

function monthsBetween(day: number, today: number): number {
  const [a, b] = [new Date(day * DAY), new Date(today * DAY)];
  return 12 * (a.getUTCFullYear() - b.getUTCFullYear()) + a.getUTCMonth() - b.getUTCMonth();
}

function workdaysUntil(day: number): number {
  return 5 * Math.floor((day - weekdayOf(day)) / 7) + Math.min(weekdayOf(day), 5);
}

export function isWithin(amount: number, least: number, most: number): boolean {
  return amount >= least && amount <= most;
}

function modulo(amount: number, divisor: number): number {
  return ((amount % divisor) + divisor) % divisor;
}

/** Formats an instant as ISO 8601, in the given zone. */
export function stampOf(instant: number, zone: number): string {
  const offset = new Date(Math.abs(zone) * MINUTE).toISOString().slice(11, 16);
  return new Date(instant + zone * MINUTE).toISOString().replace("Z", zone ? (zone < 0 ? "-" : "+") + offset : "Z");
}

/** Returns the clock of a run that began at `stamp` and took `duration`. A date by itself spans that whole day. */
export function clockFrom(stamp: string, duration: number): Clock | undefined {
  const [moment, other] = momentsOf(stamp, 0).filter((one) => one !== undefined);
  if (moment?.day === undefined || moment.isMonth || other || !/\d{4}/.test(stamp)) return undefined;
  const start = instantOf(moment, 0, 0);
  return { start, end: start + (moment.time === undefined ? DAY - 1 : duration), zone: moment.zone ?? 0 };
}
