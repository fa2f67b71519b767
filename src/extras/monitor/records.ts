// Works out what a line holds. Some formats spread one run over many lines, and each of those lines could be mistaken
// for a short run.
import { isUtf8 } from "node:buffer";
import { objectOf } from "../../adapters/fields.js";
import { isLog, MESSAGE_ADAPTERS } from "../../adapters/messages/adapters.js";
import { chooseAdapters, type ReadOptions } from "../../adapters/registry.js";
import { langsmith } from "../../adapters/spans/containers/langsmith.js";
import { openTelemetry } from "../../adapters/spans/containers/opentelemetry.js";
import { syntaxError } from "../../adapters/syntax-error.js";
import { tooLarge } from "../../capture/transports/loopback.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { type Json, parseJson } from "../../core/json.js";
import type { Line } from "./bytes.js";

export type Content = "runs" | "spans" | "part of a run" | "unknown";

/** This many lines are enough to get past a first line that is cut off, or the notes at the start of a log. */
const LINES_TO_SNIFF = 20;
/** The decoder also removes a byte order mark. */
const decoder = new TextDecoder();

/** Returns undefined for a blank line. */
export function parseLine({ bytes, size }: Line, number: number): Json | undefined {
  const place = `line ${number}`;
  if (size > bytes.length) throw tooLarge(place);
  if (!isUtf8(bytes)) throw new UserError(`${place}: it is not UTF-8 text. Write the log as UTF-8.`);
  const text = decoder.decode(bytes).trimEnd();
  try {
    return text ? withErrorPlace(place, () => parseJson(text)) : undefined;
  } catch (error) {
    throw error instanceof SyntaxError ? syntaxError(text, number) : error;
  }
}

export function contentOf(data: Json, options: ReadOptions): Content {
  if (String(objectOf(data).kind).startsWith("agentdiff_")) return "runs";
  const { all, named } = chooseAdapters(options);
  const alone = all.find((adapter) => adapter.detect(data));
  if (alone === openTelemetry) return "spans";
  if (alone && !MESSAGE_ADAPTERS.includes(alone))
    return alone === langsmith || alone.name === "openai_agents" ? "part of a run" : "runs";
  const inList = all.find((adapter) => adapter.detect([data]));
  if (inList && (!alone || !MESSAGE_ADAPTERS.includes(inList))) return "part of a run";
  if (alone) return isLog([data]) || objectOf(data).role ? "part of a run" : "runs";
  return named && Array.isArray(data) ? "runs" : "unknown";
}

/**
 * Tells whether input that starts with these lines is a log, to be read line by line. Returns undefined if more lines
 * are needed to tell.
 */
export function isLineByLine(lines: readonly Line[], isNamedAsLog: boolean, options: ReadOptions): boolean | undefined {
  for (const [i, line] of lines.slice(0, LINES_TO_SNIFF).entries()) {
    try {
      const data = parseLine(line, i + 1);
      const content = data === undefined ? "unknown" : contentOf(data, options);
      if (content !== "unknown") return content !== "part of a run";
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // A line that does not parse may start indented JSON, protobuf or gzip, which are read whole. A cut-off line of a
      // log can look the same, so a file that is named as a log needs a clearer sign.
      const text = decoder.decode(line.bytes).trim();
      if (text === "[" || text === "{") return false;
      const opensMore = /^[[{].*[[{,]$/s.test(text);
      if (!isNamedAsLog && (opensMore || line.bytes.includes(0x12) || !isUtf8(line.bytes))) return false;
    }
  }
  return lines.length < LINES_TO_SNIFF ? undefined : true;
}
