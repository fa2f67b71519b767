import { UNTIL } from "./dates.js";
import { type Parts, pattern, type Reader } from "./reader.js";

/** This matches a "Z", an offset after the seconds, or a zone's name. */
const ZONE = String.raw`(?:(?<utc>Z\b)|(?<=:\d\d:[\d.]{2,12}) ?[+-]\d\d:?\d\d(?![\d:])| \(?(?<zone>UTC|GMT|[ECMP][SD]T|[EP]T|CES?T|IST|JST|BST)\b)?`;
const HALF_OF_DAY = String.raw`[ap]\.m\b\.?|[ap]m\b|in the (?:morning|afternoon|evening)|tonight`;
const HAS_TIME = /[ap]\.?m\b|in the [mae]|tonight|o'clock|uhr/i;
const HOURS = "one two three four five six seven eight nine ten eleven twelve".split(" ");

/** The key is the time on a 12-hour clock, then the half of the day, then the zone, as in `3:00|pm|ET`. */
function timeKeys({ hour, minute = "00", half, utc, zone }: Parts, written: string): string[] | undefined {
  const hours = HOURS.indexOf(hour!.toLowerCase()) + 1 || Number(hour);
  if (!(hours <= 24)) return undefined;
  const time = `${hours % 12}:${minute}`;
  // 3:00 and 10:00 may be in either half of the day, while 03:00, 3h00 and 10:00:00 are on the 24-hour clock.
  const isOn24HourClock = hours > 12 || /^0|\dh|uhr|:\d\d:/i.test(written);
  if (!half && !isOn24HourClock && !(utc ?? zone)) return [time];
  const isMorning = half && hours <= 12 ? /^a|morning/i.test(half) : hours % 24 < 12;
  // Models use EST, EDT and ET interchangeably, so all three get one key.
  const place = (utc ? "UTC" : zone)
    ?.toUpperCase()
    .replace("GMT", "UTC")
    .replace(/(?<=^[ECMP]|CE)[SD]T$/, "T");
  return [`${time}|${isMorning ? "am" : "pm"}${place ? `|${place}` : ""}`];
}

function time(needs: RegExp, ...pieces: string[]): Reader {
  return { kind: "time", needs, pattern: pattern(...pieces), keys: timeKeys };
}

export const TIMES: Reader[] = [
  // This reads the 3 in "3-5 PM", which does not state its half of the day.
  time(HAS_TIME, String.raw`(?<![\w:.,$])(?<hour>1[0-2]|[1-9])(?=${UNTIL}\d\d?(?::\d\d)? ?(?:${HALF_OF_DAY}))`),
  // This reads "3 PM", "3.30pm", "three o'clock" and "15 Uhr". In the German "3 am Montag", "am" is a preposition.
  time(
    HAS_TIME,
    String.raw`(?<![\w:$]|\d[.,])(?<hour>\d\d?|${HOURS.join("|")})(?:[:.](?<minute>[0-5]\d)(?::\d\d)?)? ?`,
    String.raw`(?:(?:o'clock )?(?<half>${HALF_OF_DAY})|o'clock|uhr\b)(?<!\d am(?= \d| [a-z]{2,7}tag))`,
    ZONE,
  ),
  // This reads 15:30, 15:30:00.000Z and 15h30, but not the duration 2h30m.
  time(
    /\d[:h]\d/i,
    String.raw`(?<![\w:]|\d\.)(?<hour>\d\d?)[:h](?<minute>[0-5]\d)(?::\d\d(?:\.\d{1,9})?)?(?![\dm]|:\d)`,
    ZONE,
  ),
  {
    kind: "time",
    pattern: /\b(?:12 )?(?:noon|midday|(?<midnight>midnight))\b/gi,
    keys: ({ midnight }) => [midnight ? "0:00|am" : "0:00|pm"],
  },
];
