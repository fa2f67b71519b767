// This module rewrites a run's times as the baseline had them, if they have only moved with the clock. Such a time can
// then be a habit like any other value. If "next week" becomes 1970, that is a change. If it is a day later in
// tomorrow's run, that is not.

import { ensure } from "../../core/collections.js";
import type { AgentTrace } from "../../core/schemas/trace.js";
import { DAY, instantOf, momentsOf, pairsOf } from "./moments.js";
import { type Clock, isClockReading, isWithin, keepsPace } from "./pace.js";
import { type Clocks, clocksOf, mapTimes, type Occurrence, timesByPlace, timesInTask } from "./run-times.js";
import { formatOf } from "./spelling.js";

/** If the traces do not say when two runs took place, the time between them is assumed to be within these limits. */
const MIN_ELAPSED = -DAY;
const MAX_ELAPSED = 400 * DAY;
/**
 * A time is compared with at most this many baseline runs and nearby positions, so that long lists take linear time.
 */
const MAX_RUNS = 20;
const NEARBY = 3;
/** A program prints fractions of a second when it reads the clock, and hardly ever otherwise. */
const FRACTION = /:\d\d[.,](?!0+\b|0+Z|9+\b|9+Z)\d/;

/** This is a time in a baseline run. A later run's time that matches it is rewritten to its `spelling`. */
interface BaselineTime extends Occurrence {
  clocks: Clocks;
  spelling: string;
  /** This is true if another baseline run has a different time that matched this one. */
  hasVaried?: boolean;
}

interface TimedRun {
  clocks: Clocks;
  isBaseline: boolean;
  /** These are the times in the run's task and results that equal the baseline's. `givenDays` caches their days. */
  given: string[];
  givenDays?: Set<number>;
}

/** A place is one field that holds times, such as one argument of one tool. */
interface Place {
  /** This holds the baseline runs' times for each position among the times in this place. */
  byPosition: BaselineTime[][];
  byToken: Map<string, BaselineTime>;
}

/** Times are matched only against the first `baselineSize` runs, so that no later run depends on another. */
export function withBaselineTimes(traces: readonly AgentTrace[], baselineSize: number): readonly AgentTrace[] {
  const places = new Map<string, Place>();
  const inFirstTask = new Set(traces[0] && timesInTask(traces[0]));
  return traces.map((trace, at) => {
    const isBaseline = at < baselineSize;
    if (!isBaseline && !places.size) return trace;
    const own = timesByPlace(trace);
    if (!own.size) return trace;
    const given = [...timesInTask(trace).filter((token) => inFirstTask.has(token)), ...unchangedResults(own, places)];
    const run: TimedRun = { clocks: clocksOf(trace, own), isBaseline, given };
    const spellings = new Map<string, string[]>();
    for (const [name, occurrences] of own) {
      const place = places.get(name);
      const found = occurrences.map(
        (occurrence, position) => place && matchingBaselineTime(occurrence, position, place, run),
      );
      const spelled = occurrences.map(({ token }, i) => found[i]?.spelling ?? token);
      if (spelled.some((spelling, i) => spelling !== occurrences[i]!.token)) spellings.set(name, spelled.toReversed());
      if (!isBaseline) continue;
      const { byPosition, byToken } = ensure(places, name, (): Place => ({ byPosition: [], byToken: new Map() }));
      for (const [i, occurrence] of occurrences.entries()) {
        const baselineTime = { ...occurrence, clocks: run.clocks, spelling: spelled[i]! };
        if (found[i] && found[i].token !== occurrence.token) found[i].hasVaried = true;
        byPosition[i] ??= [];
        if (byPosition[i].length < MAX_RUNS) byPosition[i].push(baselineTime);
        ensure(byToken, occurrence.token, () => baselineTime);
      }
    }
    return spellings.size ? mapTimes(trace, ({ token }, place) => spellings.get(place)?.pop() ?? token) : trace;
  });
}

function unchangedResults(own: Map<string, Occurrence[]>, places: Map<string, Place>): string[] {
  return [...own].flatMap(([name, occurrences]) => {
    const { byPosition = [] } = places.get(name) ?? {};
    const isUnchanged = ({ token, isResult }: Occurrence, i: number): boolean =>
      isResult && byPosition[i]?.[0]?.token === token;
    return occurrences.filter(isUnchanged).map(({ token }) => token);
  });
}

/**
 * The same position is tried first. When a list of days moves by one day, most dates are still in the list, but each
 * now stands for a different entry.
 */
function matchingBaselineTime(
  current: Occurrence,
  position: number,
  place: Place,
  run: TimedRun,
): BaselineTime | undefined {
  const fits = (old: BaselineTime): boolean => hasOnlyMoved(old, current, run);
  const inPosition = place.byPosition[position] ?? [];
  const nearby = (): BaselineTime[] =>
    place.byPosition.slice(Math.max(0, position - NEARBY), position + NEARBY + 1).map(([first]) => first!);
  return (
    inPosition.find(({ token }) => token === current.token) ??
    inPosition.find(fits) ??
    place.byToken.get(current.token) ??
    nearby().find(fits)
  );
}

function hasOnlyMoved(old: BaselineTime, current: Occurrence, run: TimedRun): boolean {
  // Prose may spell a date in any way, but a tool may reject a value in another format.
  if (old.isWhole !== current.isWhole || (old.isWhole && formatOf(old.token) !== formatOf(current.token))) return false;
  const [before, after] = [old.clocks, run.clocks];
  const paced = (a: Clock, b: Clock): boolean =>
    keepsPace(old.token, a, current.token, b) && !wasGiven(old.token, a, run);
  if (before.started && after.started) return paced(before.started, after.started);
  const elapsed = before.stated && after.stated ? after.stated.start - before.stated.start : 0;
  if (elapsed && isWithin(elapsed, MIN_ELAPSED, MAX_ELAPSED) && paced(before.stated!, after.stated!)) return true;
  if (before.recorded && after.started && paced(before.recorded, after.started)) return true;
  return isLaterClockReading(old, current, run.isBaseline, elapsed > 0 ? elapsed + DAY : MAX_ELAPSED);
}

/**
 * Tells whether the baseline's time is on a date that this run was given too. Passing the day after a given date is a
 * change, even in a run on the day after the baseline was recorded.
 */
function wasGiven(token: string, { start }: Clock, run: TimedRun): boolean {
  const daysOf = (text: string): number[] => momentsOf(text, start).flatMap((moment) => moment?.day ?? []);
  run.givenDays ??= new Set(run.given.flatMap(daysOf));
  const isChosen = !momentsOf(token, start).some((moment) => moment && isClockReading(moment));
  return isChosen && daysOf(token).some((day) => run.givenDays!.has(day));
}

/** Without the clocks of both runs, all that can be checked is that a clock reading is plausibly later than the old. */
function isLaterClockReading(
  old: BaselineTime,
  current: Occurrence,
  isBaseline: boolean,
  mostElapsed: number,
): boolean {
  const isSurelyRead =
    old.isNow || current.isNow || old.hasVaried || FRACTION.test(old.token) || FRACTION.test(current.token);
  if (!isSurelyRead && !isBaseline) return false;
  return pairsOf(momentsOf(old.token, 0), momentsOf(current.token, 0)).some(([a, b]) => {
    if (a.day === undefined || b.day === undefined || !(old.isNow || isClockReading(a) || isClockReading(b)))
      return false;
    // Two baseline times that are at most a day apart show by themselves that the value is a clock reading.
    return isWithin(instantOf(b, 0, 0) - instantOf(a, 0, 0), MIN_ELAPSED, isSurelyRead ? mostElapsed : DAY);
  });
}
