// Dates and times as programs write them into prompts, and whether one is the run's own.

/** When a run took place, in milliseconds since 1970. */
export interface Period {
  start: number;
  end: number;
}

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const WEEKDAYS = "Sun Mon Tue Wed Thu Fri Sat".split(" ");
const MONTH = String.raw`(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?`;
const WEEKDAY = String.raw`(?:Sun|Mon|Tue|Wed|Thu|Fri|Sat)(?:(?:s|nes|rs|ur)?day)?\b`;
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;
const CLOCK = String.raw`(\d\d?):(\d\d)(?::\d\d(?:[.,]\d+)?)?(?:\s?([AaPp])[Mm]\b)?(?: ?(?:UTC|GMT)?([+-])(\d\d):?(\d\d)(?![\d:])(?: \([A-Za-z ]+ Time\))?| ?(Z|UTC|GMT)\b| ([A-Z]{1,3}T)\b)?`;
const DATE = [
  String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?`,
  String.raw`\d\d?[-/.]\d\d?[-/.]\d{4}`,
  String.raw`\d\d?/\d\d?/\d\d`,
  String.raw`\d{4}[年년] ?\d\d?[月월] ?\d\d?[日일]`,
  String.raw`${MONTH}(?: {1,2}${DAY},?(?: \d\d:\d\d:\d\d(?: [A-Z]{3,4})?)?)? \d{4}`,
  String.raw`${DAY}[ -](?:of )?${MONTH},?[ -]\d{4}`,
  String.raw`${MONTH} ${DAY}\b`,
  `${DAY} (?:of )?${MONTH}`,
].join("|");

/** The source of a pattern for a date with or without its time, a time, or a weekday. */
export const TIME = String.raw`(?:${WEEKDAY},? )?(?:${DATE})(?!\d)(?:,? \(?${WEEKDAY}\)?)?(?:(?:T|,? at |,? )${CLOCK})?|${CLOCK}|${WEEKDAY}`;

const IS_TIME = new RegExp(`^(?:${TIME})$`);
const HAS_CLOCK = new RegExp(CLOCK);
/** Seconds since 1970, or thousandths, millionths or billionths of them. */
const EPOCH = /^([12]\d{9})(?:\d{3}){0,3}(?:\.\d+)?$/;
const COMPACT_DATE = /^(20\d\d)([01]\d)([0-3]\d)$/;
/** Hours east of UTC. Some abbreviations name several zones. */
const ZONES: Record<string, number[]> = {
  ...{ HST: [-10], AKST: [-9], AKDT: [-8], PST: [-8], PDT: [-7], MST: [-7], MDT: [-6], CST: [-6, 8], CDT: [-5] },
  ...{ EST: [-5], EDT: [-4], PT: [-8, -7], MT: [-7, -6], CT: [-6, -5], ET: [-5, -4], BRT: [-3], WET: [0], WEST: [1] },
  ...{ BST: [1], CET: [1], CEST: [2], EET: [2], EEST: [3], SAST: [2], IST: [1, 2, 5.5], SGT: [8], HKT: [8], JST: [9] },
  ...{ KST: [9], AWST: [8], AEST: [10], AEDT: [11], NZST: [12], NZDT: [13] },
};
const MINUTE = 60_000;
const MINUTES_A_DAY = 1440;

export function isTime(token: string): boolean {
  return IS_TIME.test(token) || EPOCH.test(token) || COMPACT_DATE.test(token);
}

function datePart(token: string): string {
  return token.replace(HAS_CLOCK, "").replace(COMPACT_DATE, "$1-$2-$3");
}

/** What two spellings of different times share when they have one format. */
export function formatOf(token: string): string {
  if (EPOCH.test(token)) return `epoch ${token.split(".")[0]!.length}`;
  const date = token.replace(HAS_CLOCK, "#");
  return date
    .replace(/\d+/g, "0")
    .replace(/[A-Za-z]+/g, "a")
    .replace(/ +/g, " ");
}

export function clockOf(token: string): string | undefined {
  return HAS_CLOCK.exec(token)?.[0];
}

export function areOnOneDay(a: string, b: string): boolean {
  if (EPOCH.test(a)) return Math.abs(Number(a.slice(0, 10)) - Number(b.slice(0, 10))) < MINUTES_A_DAY * 60;
  return clockOf(a) !== undefined && datePart(a) === datePart(b);
}

/** `now` if it tells the time of the run, `today` if only its date is the run's. Without a zone it is UTC or local. */
export function ownTime(token: string, { start, end }: Period): "now" | "today" | undefined {
  const [from, to] = [start - MINUTE, end + MINUTE];
  const epoch = EPOCH.exec(token);
  if (epoch) return Number(epoch[1]) * 1000 >= from && Number(epoch[1]) * 1000 <= to ? "now" : undefined;
  const [clock, hour, minute, half, sign, zoneHours, zoneMinutes, utc, zone = ""] = HAS_CLOCK.exec(token) ?? [];
  const stated = (sign === "-" ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  const named = ZONES[zone]?.map((hours) => 60 * hours) ?? [];
  const offsets = sign ? [stated] : utc ? [0] : [0, -new Date(start).getTimezoneOffset(), ...named];
  const date = datePart(token);
  const hasDate = /[\dA-Za-z]/.test(date);
  const zones = offsets.filter(
    (offset) => !hasDate || [start, end].some((time) => isDateOf(date, new Date(time + offset * MINUTE))),
  );
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const isNow = (offset: number): boolean => {
    const since = 60 * hours + Number(minute) - offset - Math.floor(from / MINUTE);
    return ((since % MINUTES_A_DAY) + MINUTES_A_DAY) % MINUTES_A_DAY <= (to - from) / MINUTE;
  };
  if (clock && zones.some(isNow)) return "now";
  return hasDate && zones.length ? "today" : undefined;
}

/** `day` is read in UTC. The order of day and month is open, as it is in 01/02/2026. */
function isDateOf(text: string, day: Date): boolean {
  const [month, weekday] = [MONTHS, WEEKDAYS].map((names) => names.findIndex((name) => text.includes(name)));
  if (weekday !== -1 && weekday !== day.getUTCDay()) return false;
  if (month !== -1 && month !== day.getUTCMonth()) return false;
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  const [year, date, monthNumber] = [day.getUTCFullYear(), day.getUTCDate(), day.getUTCMonth() + 1];
  const spellings = [[], [year], [date], [year, date], [year, date, monthNumber], [year % 100, date, monthNumber]];
  return spellings.some((parts) => numbers.sort().join() === parts.sort().join());
}

/** Such as `Date.now()`, which many programs use as an id. */
export function isFineEpoch(token: string): boolean {
  return EPOCH.test(token) && /^\d{13,}$/.test(token);
}
