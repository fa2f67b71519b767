// These patterns match dates and times as programs write them.

export const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
export const WEEKDAYS = "Sun Mon Tue Wed Thu Fri Sat".split(" ");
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

/** This is the source of a pattern for a date with or without its time, a time, or a weekday. */
export const TIME = String.raw`(?:${WEEKDAY},? )?(?:${DATE})(?!\d)(?:,? \(?${WEEKDAY}\)?)?(?:(?:T|,? at |,? )${CLOCK})?|${CLOCK}|${WEEKDAY}`;

const IS_TIME = new RegExp(`^(?:${TIME})$`);
const HAS_CLOCK = new RegExp(CLOCK);
/** This matches a time since 1970 in seconds, milliseconds, microseconds or nanoseconds. */
export const EPOCH = /^([12]\d{9})(?:\d{3}){0,3}(?:\.\d+)?$/;
const COMPACT_DATE = /^(20\d\d)([01]\d)([0-3]\d)$/;
/** The offsets are in hours east of UTC. Some abbreviations name several zones. */
const ZONES: Record<string, number[]> = {
  ...{ HST: [-10], AKST: [-9], AKDT: [-8], PST: [-8], PDT: [-7], MST: [-7], MDT: [-6], CST: [-6, 8], CDT: [-5] },
  ...{ EST: [-5], EDT: [-4], PT: [-8, -7], MT: [-7, -6], CT: [-6, -5], ET: [-5, -4], BRT: [-3], WET: [0], WEST: [1] },
  ...{ BST: [1], CET: [1], CEST: [2], EET: [2], EEST: [3], SAST: [2], IST: [1, 2, 5.5], SGT: [8], HKT: [8], JST: [9] },
  ...{ KST: [9], AWST: [8], AEST: [10], AEDT: [11], NZST: [12], NZDT: [13] },
};

export function isTime(token: string): boolean {
  return IS_TIME.test(token) || EPOCH.test(token) || COMPACT_DATE.test(token);
}

export function datePart(token: string): string {
  return token.replace(HAS_CLOCK, "").replace(COMPACT_DATE, "$1-$2-$3");
}

/** Returns a key that is equal for two times in the same format. */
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

export interface TimeOfDay {
  /** The time is in milliseconds since midnight. */
  elapsed: number;
  /**
   * The zones are in minutes east of UTC. There is none if the token states none, and an abbreviation may give several.
   */
  zones: number[];
  /** This is true unless the token has an offset or says UTC. What looks like a zone's name may mean something else. */
  isZoneNamed: boolean;
}

export function timeOfDay(token: string): TimeOfDay | undefined {
  const [clock, hour, minute, half, sign, zoneHours, zoneMinutes, utc, name = ""] = HAS_CLOCK.exec(token) ?? [];
  if (!clock) return undefined;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const seconds = Number(/^\d+:\d+:([\d.,]+)/.exec(clock)?.[1]?.replace(",", ".") ?? 0);
  const stated = (sign === "-" ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  const zones = sign ? [stated] : utc ? [0] : (ZONES[name]?.map((offset) => 60 * offset) ?? []);
  return { elapsed: ((60 * hours + Number(minute)) * 60 + seconds) * 1000, zones, isZoneNamed: !sign && !utc };
}
