// Decides how far a recorded time may move in a replay. A due date of next week must still be next week, and not just
// any date. A cassette stores each time's tolerance as its `leeway`.

import type { Cassette, CassetteClock } from "../../core/schemas/cassette.js";
import { DAY, HOUR, instantOf, momentsOf, pairsOf } from "../../engine/times/moments.js";
import {
  type Clock,
  clockFrom,
  isRoundDistance,
  isWithin,
  keepsPace,
  mayKeepPace,
  SLACK,
  stampOf,
} from "../../engine/times/pace.js";
import { formatOf, isTime } from "../../engine/times/spelling.js";
import { localClock, type Period } from "./times.js";

/**
 * The tolerance is this many times the gap between two runs' values. Two random times may happen to lie close together,
 * and with this factor a third lies too far from them about once in 50.
 */
const SPREAD_FACTOR = 30;
const MIN_TOLERANCE = HOUR;
/**
 * This is also the tolerance where a cassette has no clock. It still tells a real date from an unset one, such as 1970.
 */
const MAX_TOLERANCE = 5 * 366 * DAY;

/** Holds the tokens that another run has in the place of a time, and that run's clock if it is known. */
export interface Counterpart {
  tokens: readonly string[];
  clock: CassetteClock | undefined;
}

/**
 * Returns the cassette's clock, or undefined if no time needs one. In `times`, a time that did not vary has no
 * counterparts.
 */
export function storedClock(times: ReadonlyMap<string, Counterpart[]>, period: Period): CassetteClock | undefined {
  const clock = localClock(period);
  const leeway = [...times]
    .filter(([token, counterparts]) => counterparts.length || (hasDate(token) && mayKeepPace(token, clock)))
    .map(([token, counterparts]) => [token, Math.ceil(toleranceOf(token, counterparts, clock) / 1000)] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  if (!leeway.length) return undefined;
  return {
    started_at: stampOf(clock.start, clock.zone),
    ended_at: stampOf(clock.end, clock.zone),
    leeway: Object.fromEntries(leeway),
  };
}

/** A bare number of ten digits that never varied is more likely an id than a time. */
function hasDate(token: string): boolean {
  return !/^\d{9,}/.test(token) && momentsOf(token, 0).some((moment) => moment?.day !== undefined);
}

function toleranceOf(token: string, counterparts: readonly Counterpart[], clock: Clock): number {
  const gaps: number[] = [];
  for (const { tokens, clock: stored } of counterparts) {
    const alike = tokens.filter((other) => isTime(other) && formatOf(other) === formatOf(token));
    const earlier = stored && alike.find((other) => keepsPace(other, clockOf(stored), token, clock));
    if (earlier) return 1000 * (stored.leeway[earlier] ?? 0);
    const distances = alike.flatMap((other) => instantsOf(token, other, clock, clock).map(([a, b]) => Math.abs(a - b)));
    if (distances.length) gaps.push(Math.min(...distances));
  }
  if (!gaps.length) return counterparts.length ? MAX_TOLERANCE : 0;
  // A time is steady if it keeps a round distance from its run. The nearest other run came just before or after this
  // one, so their two values must then be close.
  const isSteady =
    Math.min(...gaps) <= 2 * (clock.end - clock.start) + SLACK &&
    mayKeepPace(token, clock) &&
    momentsOf(token, clock.start).some((moment) => moment?.day !== undefined && isRoundDistance(moment, clock));
  return isSteady ? 0 : Math.min(MAX_TOLERANCE, Math.max(MIN_TOLERANCE, SPREAD_FACTOR * Math.max(...gaps)));
}

/** Tells whether the time `replayed`, from a replay during `period`, may stand for `old`, which has the same format. */
export function isWithinTolerance(
  old: string,
  replayed: string,
  { clock: stored, volatile }: Pick<Cassette, "clock" | "volatile">,
  period: Period,
): boolean {
  const after = localClock(period);
  const seconds = stored?.leeway[old];
  if (!stored || seconds === undefined) {
    const isTooEarly = ([a, b]: [number, number]): boolean => b < a - MAX_TOLERANCE;
    return volatile.get(old) === "timestamp" && !instantsOf(old, replayed, after, after).some(isTooEarly);
  }
  const before = clockOf(stored);
  if (keepsPace(old, before, replayed, after)) return true;
  if (!seconds) return false;
  const instants = instantsOf(old, replayed, before, after);
  // A weekday alone gives no instant to compare. If it varied in the recording, any weekday will do.
  if (!instants.length) return !/\d/.test(old);
  const elapsed = after.end - before.start;
  // What was in the past, such as the time of a last update, may have happened again since.
  return instants.some(([a, b]) =>
    isWithin(b, a - 1000 * seconds, Math.max(a + elapsed, a < before.start ? after.end : a) + 1000 * seconds),
  );
}

function instantsOf(old: string, replayed: string, before: Clock, after: Clock): [number, number][] {
  return pairsOf(momentsOf(old, before.start), momentsOf(replayed, after.start)).flatMap(([a, b]) =>
    [0, 1].map((isLocal): [number, number] => [
      instantOf(a, isLocal * before.zone, before.start),
      instantOf(b, isLocal * after.zone, after.start),
    ]),
  );
}

function clockOf({ started_at, ended_at }: CassetteClock): Clock {
  return clockFrom(started_at, Date.parse(ended_at) - Date.parse(started_at))!;
}
