// Divides each scenario's runs into periods. A period never holds only a part of what one command ran.

import { groupBy } from "../../core/collections.js";
import { keyOf, type RunEntry } from "./catalogue.js";

const MAX_PERIODS = 90;
const HOUR = 3_600_000;
const DAY = 24 * HOUR;

const isoPrefix = (time: number, length: number): string =>
  new Date(time).toISOString().slice(0, length).replace("T", " ");
const mondayOf = (time: number): number => time - ((new Date(time).getUTCDay() + 6) % 7) * DAY;

/** The units go from the finest to the coarsest. Commands that get the same label form one period. */
const PERIOD_UNITS: { length: number; labelOf(time: number): string }[] = [
  { length: 60_000, labelOf: (time) => isoPrefix(time, 16) },
  { length: HOUR, labelOf: (time) => `${isoPrefix(time, 13)}:00` },
  { length: DAY, labelOf: (time) => isoPrefix(time, 10) },
  { length: 7 * DAY, labelOf: (time) => `week of ${isoPrefix(mondayOf(time), 10)}` },
  { length: Number.POSITIVE_INFINITY, labelOf: (time) => isoPrefix(time, 7) },
];

/** A group holds one scenario's runs from one file, or its stored runs from one period. */
export interface RunGroup {
  key: string;
  label: string;
  scenario: string;
  /** The newest run comes first. */
  entries: RunEntry[];
}

interface Place {
  id: string;
  label: string;
}

/** Takes runs with the newest first, and returns each scenario's groups with the oldest first. */
export function groupByPeriod(runs: readonly RunEntry[]): RunGroup[] {
  return [...groupBy(runs, ({ run }) => run.scenario)].flatMap(([scenario, all]) => {
    const places = placesOfCommands(all);
    const placeOf = ({ run: { file }, batch }: RunEntry): Place =>
      places.get(batch) ?? { id: file ?? "no time", label: file ?? "no time" };
    // Commands may overlap, so periods go by their oldest runs.
    return [...groupBy(all.toReversed(), (entry) => placeOf(entry).id)].map(([id, entries]) => ({
      key: keyOf(scenario, id),
      label: placeOf(entries[0]!).label,
      scenario,
      entries: entries.reverse(),
    }));
  });
}

/** Each command is a period of its own, unless there are too many to plot. It is dated by its first run. */
function placesOfCommands(runs: readonly RunEntry[]): Map<string | undefined, Place> {
  const starts = new Map<string, number>();
  for (const { batch, time } of runs) if (batch !== undefined && time !== undefined) starts.set(batch, time);
  const times = [...starts.values()].sort((a, b) => a - b);
  if (times.length > MAX_PERIODS) {
    const { labelOf } = PERIOD_UNITS.find(({ length }) => times.at(-1)! - times[0]! <= length * MAX_PERIODS)!;
    return new Map([...starts].map(([batch, time]) => [batch, { id: labelOf(time), label: labelOf(time) }]));
  }
  // Times are shown to the minute, or to the second or its fraction if that is what tells two commands apart.
  const isTelling = (length: number): boolean =>
    new Set(times.map((time) => isoPrefix(time, length))).size === times.length;
  const length = [16, 19].find(isTelling) ?? 23;
  return new Map([...starts].map(([batch, time]) => [batch, { id: batch, label: isoPrefix(time, length) }]));
}
