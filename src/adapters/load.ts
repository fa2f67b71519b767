import { createReadStream, readFileSync, statSync } from "node:fs";
import * as z from "zod";
import { listed, showName } from "../core/display.js";
import { fileError, suggestion, UserError, type Warn, withErrorPlace } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { MAX_FILE_BYTES } from "../core/limits.js";
import { checkVersion } from "../core/read-trace.js";
import { CASSETTE_KIND } from "../core/schemas/cassette.js";
import { ENVELOPE_KIND, envelopeSchema } from "../core/schemas/envelope.js";
import { CHECK_KIND, PUBLICATION_KIND, RESULTS_KIND, RUN_KIND } from "../core/schemas/stored-run.js";
import type { AgentTrace } from "../core/schemas/trace.js";
import { validate } from "../core/validate.js";
import { ENVELOPE_VERSION, PUBLICATION_VERSION, RESULTS_VERSION, RUN_VERSION } from "../core/versions.js";
import { type Document, parseDocument } from "./document.js";
import { objectOf } from "./fields.js";
import { isEnvelope, readStored } from "./generic.js";
import { isAgentrialResults, readAgentrialResults } from "./logs/agentrial.js";
import { warnIfMemoryIsShort } from "./memory.js";
import { chooseAdapters, type ReadOptions, readRuns } from "./registry.js";
import { stampOf } from "./stamp.js";

/** The runs of one file and, if it is an envelope, what it says about them. */
export interface RunFile {
  runs: AgentTrace[];
  envelope?: Omit<z.infer<typeof envelopeSchema>, "runs" | "envelope">;
  /** For a result file, the runs of each scenario. A scenario that could not run has none. */
  scenarios?: Map<string, AgentTrace[]>;
  /** For a result file, the time when it was made. */
  recordedAt?: string;
  /** The file's `stampOf` from just before it was read, which shows whether it has changed since. */
  stamp?: string;
}

/**
 * Narrows a result file to one scenario, since runs of different tasks cannot be compared. It takes the first of
 * `names` that the file has, or else the file's only scenario. Any other file is returned as it is.
 */
export function oneScenario(file: RunFile, ...names: (string | null | undefined)[]): RunFile {
  if (!file.scenarios) return file;
  const known = [...file.scenarios.keys()];
  const scenario = names.find((name) => known.includes(name!)) ?? (known.length === 1 ? known[0] : undefined);
  if (scenario !== undefined) return namedScenario(file, scenario);
  throw new UserError(`it holds the scenarios ${listed(known.map(showName))}. Name one with --scenario.`);
}

export function namedScenario({ scenarios }: RunFile, scenario: string): RunFile {
  const runs = scenarios!.get(scenario);
  if (!runs)
    throw new UserError(`it has no scenario ${showName(scenario)}.${suggestion(scenario, [...scenarios!.keys()])}`);
  if (!runs.length) throw new UserError(`${showName(scenario)} could not run when it was made. Run it again.`);
  return { runs, envelope: { kind: ENVELOPE_KIND, scenario } };
}

/** A publication has only scenarios that ran, so they need no status. */
function parseResults(data: unknown, isPublished: boolean, options: ReadOptions): RunFile {
  const status = isPublished ? z.string().optional() : z.string();
  const entry = z.object({ name: z.string(), status, runs: z.array(z.unknown()) });
  const stored = validate(z.object({ scenarios: z.array(entry).min(1) }), data).scenarios;
  return asSuite(
    stored.map(({ name, status, runs }, i) => [
      name,
      status === "error" ? [] : readAll(runs, `scenarios[${i}].runs`, options),
    ]),
  );
}

function asSuite(entries: [string, AgentTrace[]][]): RunFile {
  const scenarios = new Map(entries);
  const repeated = entries.find(([name, runs]) => scenarios.get(name) !== runs);
  if (repeated) throw new UserError(`it has the scenario ${showName(repeated[0])} twice. Give each its own name.`);
  return { runs: [...scenarios.values()].flat(), scenarios };
}

function readAll(runs: readonly unknown[], place: string, { onWarning }: ReadOptions): AgentTrace[] {
  return runs.map((run, i) =>
    withErrorPlace(`${place}[${i}]`, () => readStored(run, (message) => onWarning?.(`${place}[${i}]: ${message}`))),
  );
}

export function parseRuns(data: unknown, options: ReadOptions, placeOf?: (i: number) => string): RunFile {
  const { kind, schema_version, trace, recorded_at } = objectOf(data as Json);
  if (kind === CASSETTE_KIND) throw new UserError("it is a cassette. Name the baseline beside it.");
  if (kind === RUN_KIND) {
    checkVersion(schema_version, RUN_VERSION, "run");
    return { runs: [withErrorPlace("trace", () => readStored(trace, options.onWarning ?? (() => {})))] };
  }
  if (kind === RESULTS_KIND || kind === PUBLICATION_KIND) {
    const isPublished = kind === PUBLICATION_KIND;
    checkVersion(schema_version, isPublished ? PUBLICATION_VERSION : RESULTS_VERSION, "result");
    return {
      ...parseResults(data, isPublished, options),
      ...(typeof recorded_at === "string" && { recordedAt: recorded_at }),
    };
  }
  if (kind === CHECK_KIND) throw new UserError('it is the file of a check. Give it to "agentdiff merge".');
  if (isAgentrialResults(data as Json)) return asSuite(readAgentrialResults(data as Json));
  if (!isEnvelope(data)) return { runs: readRuns(data as Json, options, placeOf) };
  checkVersion(schema_version, ENVELOPE_VERSION, "envelope");
  const header = envelopeSchema.omit({ envelope: true }).extend({ runs: z.array(z.unknown()) });
  const { runs, ...envelope } = validate(header, data);
  if (!runs.length) throw new UserError("runs is empty. Record at least one run.");
  return { runs: readAll(runs, "runs", options), envelope };
}

export async function loadFile(path: string, options: ReadOptions = {}): Promise<RunFile> {
  const stamp = stampOf(path);
  return { ...(await load(path, options, () => bytesIn(path))), stamp };
}

export async function loadStream(name: string, stream: AsyncIterable<Buffer>, options: ReadOptions): Promise<RunFile> {
  return load(name, options, () => collect(name, stream));
}

export function loadDocument(path: string): Promise<Document> {
  return documentIn(path, () => bytesIn(path));
}

export function loadBytes(name: string, bytes: Uint8Array): Promise<Document> {
  return documentIn(name, () => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
}

function bytesIn(path: string): Buffer | Promise<Buffer> {
  const stats = statSync(path);
  checkSize(path, stats.size);
  return stats.isFile() ? readFileSync(path) : collect(path, createReadStream(path));
}

async function load(name: string, options: ReadOptions, read: () => Buffer | Promise<Buffer>): Promise<RunFile> {
  // A wrong adapter name is not the file's fault, so it is reported first, without the file's name.
  chooseAdapters(options);
  const onWarning: Warn = (message) => options.onWarning?.(`${name}: ${message}`);
  const { data, lineNumbers } = await documentIn(name, read, onWarning);
  return withErrorPlace(name, () =>
    parseRuns(data, { ...options, onWarning }, lineNumbers && ((i) => `line ${lineNumbers[i]}`)),
  );
}

async function documentIn(name: string, read: () => Buffer | Promise<Buffer>, warn?: Warn): Promise<Document> {
  let parse: () => Document;
  try {
    const bytes = unzipped(name, await read());
    if (warn) warnIfMemoryIsShort(bytes.length, warn);
    parse = await parserFor(bytes);
  } catch (error) {
    throw fileError(name, error);
  }
  return withErrorPlace(name, parse);
}

function unzipped(name: string, bytes: Buffer): Buffer {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  const { gunzipSync } = process.getBuiltinModule("node:zlib");
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_FILE_BYTES, chunkSize: 1 << 20 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") checkSize(name, Number.POSITIVE_INFINITY);
    throw new UserError(`${name}: its gzip data is cut off or damaged. Compress it again.`);
  }
}

async function parserFor(bytes: Buffer): Promise<() => Document> {
  // An OTLP request starts with the byte 0x0A, perhaps after four bytes of length. It also holds the byte 0x12, which
  // JSON text cannot.
  const isProtobuf = (bytes[0] === 0x0a || (bytes[0]! < 2 && bytes[4] === 0x0a)) && bytes.includes(0x12);
  if (isProtobuf) {
    const { decodeOtlp } = await import("./spans/containers/otlp-protobuf.js");
    return () => ({ data: decodeOtlp(bytes) });
  }
  const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  return () => parseDocument(text);
}

export async function collect(name: string, stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    checkSize(name, size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function checkSize(name: string, bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new UserError(
    `${name}: it is larger than ${MAX_FILE_BYTES / 1e6} MB, which is the limit. Split it or shorten its results.`,
  );
}
