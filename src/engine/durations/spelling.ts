// Reads a duration as programs write it: with a unit, or as a number under a name such as `duration_ms`.

const NUMBER = String.raw`\d{1,12}(?:[.,]\d{1,12})?(?:e-\d\d?)?`;
const BELOW_A_SECOND = "[nuµμm]s(?:ecs?)?|(?:nano|micro|milli)seconds?";
/** The forms are "12 ms", "1m2.5s", "2 min" and "0:01:02.5". Hours and days alone are periods, and are not read. */
const WITH_UNIT = [
  String.raw`(?:\d{1,3} ?h ?)?(?:\d{1,3} ?(?:m|mins?|minutes?),? ?)?${NUMBER} ?(?:${BELOW_A_SECOND}|s|secs?|seconds?)`,
  `${NUMBER} ?(?:mins?|minutes?)`,
  String.raw`0:\d\d:\d\d(?:\.\d{1,9})?`,
].join("|");
const MEASURE = "[Dd]uration|[Ee]lapsed|[Tt]ook|[Ll]atency|[Tt]ime";
const NAMED = String.raw`(\w{0,30}(?:${MEASURE})[A-Za-z_]{0,20})(\\?["']?[:= ] {0,8})(?!(?:${WITH_UNIT})\b)(${NUMBER})`;
const MEASURED_KEY =
  /^(?:\w+_)?(?:duration|elapsed|took|latency|runtime|time)(?:_(?:time|taken|spent))?(?:_in)?(?:_(?:[num]s|millis|milliseconds|s|secs?|seconds))?$/;
const SAYS_MEASURED = /took|elapsed|latency|duration|time|(?:finished|done|completed|passed|built|ran|executed) in/;
const SCALES: [unit: RegExp, seconds: number][] = [
  [/^n/, 1e-9],
  [/^(?:[uµμ]s|micro)/, 1e-6],
  [/^(?:ms|milli)/, 1e-3],
  [/^m/, 60],
  [/^h/, 3600],
];

/** The groups are a duration with its unit, or else a name, what follows it, and a bare number. */
export const DURATIONS = new RegExp(
  String.raw`(?<![\w.,$€£/-]|\d:)(${WITH_UNIT})(?![\w/-])|\b${NAMED}(?![\w:/-]|[.,]\d| [a-z]+\b(?![=:]))`,
  "g",
);
/** Every duration matches this, which is many times faster to test. */
export const MAY_HOLD_DURATION = new RegExp(
  String.raw`\d ?(?:[nuµμm]?s(?:\b|ec)|mi[nlc]|nano|real|user|inputs\+)|0:\d\d:|(?:${MEASURE}|real|user|sys)\w{0,20}\W{1,11}\d`,
);
/** A period that somebody set is never a measurement, however it varies. */
export const STATED_PERIOD =
  /time_?out|timed|ttl|expir|valid|limit|retry|again\b|wait|sleep|delay|interval|every|within|deadline|budget|\bmax|\bmin_|window|period|lasts/i;

export interface Duration {
  /** This is the words around the duration, or its key with the other keys of its object. */
  place: string;
  text: string;
  /** This is true if its precision or its words show that a clock was read. */
  looksMeasured: boolean;
  /** This is set in the summary of `time` or of a test runner, which varies even if a few quick runs agree. */
  isAlwaysNew?: boolean;
}

export function spelledDuration(text: string, place: string): Duration {
  const isFine = /[.,]\d+(?: ?s|$)|\d ?(?:[nuµμm]s|nano|micro|milli)/.test(text);
  return { place, text, looksMeasured: isFine || (SAYS_MEASURED.test(place) && /\d ?s|:/.test(text)) };
}

function snakeCaseOf(key: string): string {
  return key
    .replace(/[a-z](?=[A-Z])/g, "$&_")
    .replaceAll("-", "_")
    .toLowerCase();
}

export function isMeasuredKey(key: string): boolean {
  return (
    /dura|elap|took|late|time/i.test(key) && MEASURED_KEY.test(snakeCaseOf(key.slice(-60))) && !STATED_PERIOD.test(key)
  );
}

/** A whole number under `duration` or `time` may be of minutes or days, and a large one is a time since 1970. */
export function bareDuration(key: string, text: string, place = key): Duration | undefined {
  if (!isMeasuredKey(key) || !(Number(text.replace(",", ".")) < (/ns$/i.test(key) ? 1e13 : 1e9))) return undefined;
  const name = snakeCaseOf(key);
  const looksMeasured = /\./.test(text) || /_[num]s$|_milli|took|elapsed|latency/.test(name);
  return { place, text: text + (/_([num]s|milli\w+)$/.exec(name)?.[1] ?? ""), looksMeasured };
}

export interface Length {
  seconds: number;
  /** This is the value of its last digit, in seconds. */
  precision: number;
}

/** Returns how long a duration is. A bare number may be of seconds or of milliseconds, and so gives both. */
export function lengthsOf(text: string): Length[] {
  const parts = [...text.replace(/(?<=\d),(?=\d)/, ".").matchAll(/(\d+(?:\.(\d+))?(?:e-\d+)?) ?([a-zµμ:]*)/g)];
  const lengthIn = (bareUnit: number): Length => {
    const length = { seconds: 0, precision: 0 };
    for (const [i, [, number, decimals = "", unit]] of parts.entries()) {
      const named = SCALES.find(([start]) => start.test(unit!))?.[1] ?? 1;
      const scale = unit === ":" ? 60 ** (parts.length - 1 - i) : unit ? named : bareUnit;
      length.seconds += Number(number) * scale;
      length.precision = scale * 10 ** -decimals.length;
    }
    return length;
  };
  return /^[\d.]+$/.test(text) ? [lengthIn(1), lengthIn(1e-3)] : [lengthIn(1)];
}
