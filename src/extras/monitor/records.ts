// What a line holds. Some formats spread one run over many lines, and each of those would pass for a short run.
import { isUtf8 } from "node:buffer";
import { objectOf } from "../../adapters/fields.js";
import { isLog, MESSAGE_ADAPTERS } from "../../adapters/messages/adapters.js";
import { chooseAdapters, type ReadOptions } from "../../adapters/registry.js";
import { langsmith } from "../../adapters/spans/containers/langsmith.js";
import { openTelemetry } from "../../adapters/spans/containers/opentelemetry.js";
import { syntaxError } from "../../adapters/syntax-error.js";
import { tooLarge } from "../../capture/transports/loopback.js";
import { UserError, within } from "../../core/errors.js";
import { type Json, parseJson } from "../../core/json.js";
import type { Line } from "./bytes.js";

export type Content = "runs" | "spans" | "part of a run" | "unknown";

/** Enough to get past a torn first line, or the notes that open a log. */
const LINES_TO_SNIFF = 20;
/** Also takes off a byte order mark. */
const decoder = new TextDecoder();

/** Undefined for a blank line. */
export function parseLine({ bytes, size }: Line, number: number): Json | undefined {
  const place = `line ${number}`;
  if (size > bytes.length) throw tooLarge(place);
  if (!isUtf8(bytes)) throw new UserError(`${place}: it is not UTF-8 text. Write the log as UTF-8.`);
  const text = decoder.decode(bytes).trimEnd();
  try {
    return text ? within(place, () => parseJson(text)) : undefined;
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

/** Whether input that opens with these lines is a log, read line by line. Undefined until they tell. */
export function isLineByLine(lines: readonly Line[], isNamedAsLog: boolean, options: ReadOptions): boolean | undefined {
  for (const [i, line] of lines.slice(0, LINES_TO_SNIFF).entries()) {
    try {
      const data = parseLine(line, i + 1);
      const content = data === undefined ? "unknown" : contentOf(data, options);
      if (content !== "unknown") return content !== "part of a run";
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // Indented JSON, protobuf or gzip. In a log, a torn line may look like those.
      const text = decoder.decode(line.bytes).trim();
      if (text === "[" || text === "{") return false;
      const opensMore = /^[[{].*[[{,]$/s.test(text);
      if (!isNamedAsLog && (opensMore || line.bytes.includes(0x12) || !isUtf8(line.bytes))) return false;
    }
  }
  return lines.length < LINES_TO_SNIFF ? undefined : true;
}
