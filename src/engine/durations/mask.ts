// Goes through a value, and offers each duration in it for masking, with the place where it stands.

import { isObject, type Json, type JsonObject, stringifyJson } from "../../core/json.js";
import { jsonProblem } from "../../core/payload.js";
import { decodeIfStructured } from "../../core/python-literal.js";
import {
  bareDuration,
  DURATIONS,
  type Duration,
  isMeasuredKey,
  MAY_HOLD_DURATION,
  STATED_PERIOD,
  spelledDuration,
} from "./spelling.js";

const MASK = "[duration]";
/** All timings of `time` and of test runners share this place, since a quick test takes 0 ms in run after run. */
const TIMING_REPORT = "a report of timings";
/** These are the lines of `time`: in bash, with -p, in GNU's and BSD's form, and in zsh. */
const TIME_LINE =
  /^\s*(?:real|user|sys)\s+[\dms.,]+$|^\s*[\d.]+ ?(?:real|user) +[\d.]+ ?(?:user|system) |\ds user [\d.]+s system \d+% cpu |^\d+inputs\+\d+outputs /;
const TIME_FIGURES =
  /(?<![\w./-])\d[\d.,:]*(?:m[\d.,]+)?s?(?=$|%| ?(?:real|user|sys|elapsed|total|inputs|outputs|major|minor))/g;
/** These are the lines of pytest, unittest, Jest, Vitest, Mocha, Go and Node's own test runner. */
const TEST_LINE =
  /^\W{0,80}(?:(?:Time:|Duration|ok)(?:\t| {2})|duration_ms\b|(?:PASS|FAIL)\b|Ran \d+ tests? in|\d+ (?:passed|failed|passing)\b|[\d.]+s (?:call|setup|teardown) )|^\s*[\u2713-\u2716\u221a\u00d7\u276f]/;
const TEST_SUMMARY = /^[= ]{0,80}(?:\d+ (?:passed|failed)\b.{0,100} in \d|Ran \d+ tests? in \d|Time: {8}\d)/;
/** A runner leaves these out for a quick test or a first run. GNU time adds the memory that was used. */
const OPTIONAL =
  /,? (?:estimated \[duration\]|\(\[duration\]\))| \[duration\]$(?<=^\s{0,40}[\u2713-\u2716\u221a\u00d7].*)|(?<=CPU) \(.*/g;
/** This many characters around a duration are enough for two words, even beyond a long path. */
const CONTEXT = 300;
const MAX_WORDS = 8;
const COLOUR = /\p{Cc}\[[\d;]*m/gu;

type IsMasked = (duration: Duration) => boolean;

/** Text that encodes a value is read as that value. Unchanged parts are not copied. */
export function maskDurations(value: Json, isMasked: IsMasked, key = "", holder?: JsonObject): Json {
  if (typeof value === "string" || typeof value === "number") return maskLeaf(value, isMasked, key, holder);
  if (Array.isArray(value)) {
    const items = value.map((item) => maskDurations(item, isMasked, key, holder));
    return items.some((item, i) => item !== value[i]) ? items : value;
  }
  if (!isObject(value)) return value;
  let copy: JsonObject | undefined;
  for (const name in value) {
    const item = maskDurations(value[name]!, isMasked, name, value);
    if (item === value[name]) continue;
    copy ??= { ...value };
    copy[name] = item;
  }
  return copy ?? value;
}

function maskLeaf(leaf: string | number, isMasked: IsMasked, key: string, holder: JsonObject | undefined): Json {
  // The other keys tell a command's `duration_ms` from a song's.
  const field = holder && isMeasuredKey(key) ? `${key} in {${Object.keys(holder).sort().slice(0, 8)}}` : undefined;
  if (typeof leaf === "number" || (field && /^[\d.]+$/.test(leaf))) {
    const duration = field && bareDuration(key, String(leaf), field);
    return duration && isMasked(duration) ? MASK : leaf;
  }
  if (!MAY_HOLD_DURATION.test(leaf) || STATED_PERIOD.test(key)) return leaf;
  const inner = decodeIfStructured(leaf);
  if (inner === leaf || jsonProblem(inner)) return leaf.replace(/[^\r\n]+/g, (line) => maskLine(line, isMasked, field));
  const masked = maskDurations(inner, isMasked, key);
  return masked === inner ? leaf : stringifyJson(masked);
}

/** `field` is the place of a duration that has no words around it. */
function maskLine(given: string, isMasked: IsMasked, field = "#"): string {
  const line = given.replace(COLOUR, "");
  if (!MAY_HOLD_DURATION.test(line)) return given;
  const isOfTime = TIME_LINE.test(line);
  const isOfTest = TEST_LINE.test(line);
  const isAlwaysNew = isOfTest && TEST_SUMMARY.test(line);
  const maskFigure = (text: string): string =>
    isMasked({ place: TIMING_REPORT, text, looksMeasured: true, isAlwaysNew: true }) ? MASK : text;
  const maskOne = (match: string, spelled: string | undefined, name = "", gap = "", number = "", at = 0): string => {
    const before = wordsIn(
      line
        .slice(Math.max(0, at - CONTEXT), at)
        .split(/\s+/)
        .slice(-MAX_WORDS),
    ).slice(-3);
    const after = wordsIn(line.slice(at + match.length, at + match.length + CONTEXT).split(/\s+/, MAX_WORDS)).slice(
      0,
      1,
    );
    const words = [...before.slice(-2), "#", ...after].join(" ");
    const duration = spelled ? spelledDuration(spelled, words === "#" ? field : words) : bareDuration(name, number);
    // A test's name may speak of a timeout, but its own time stands apart.
    const isTestTime = isOfTest && (line[at - 1] === "(" || before.at(-1) === "estimated");
    if (!duration || (!isTestTime && STATED_PERIOD.test([...before, ...after].join(" ")))) return match;
    const isOfReport = isTestTime || (isOfTest && duration.looksMeasured);
    return isMasked(isOfReport ? { ...duration, place: TIMING_REPORT, isAlwaysNew } : duration)
      ? name + gap + MASK
      : match;
  };
  const masked = isOfTime ? line.replace(TIME_FIGURES, maskFigure) : line.replace(DURATIONS, maskOne);
  if (masked === line) return given;
  // `time` pads its figures to one width.
  return isOfTime || isOfTest ? masked.replace(OPTIONAL, "").replace(/(?<! ) +(?=\[duration\])/g, " ") : masked;
}

/** Paths, ids and other durations are left out, since they differ from run to run. */
function wordsIn(pieces: string[]): string[] {
  const words = pieces.filter((word) => !/[/\\]|\[agentdiff:/.test(word));
  const plain = words
    .join(" ")
    .toLowerCase()
    .replace(/\b\d[\d.,]{0,30} ?(?:[nuµμm]?s|m|min|secs?|seconds?)\b/g, " ");
  return plain.match(/(?<![\w/.-])[a-z_]{2,}(?![\w/-])/g) ?? [];
}
