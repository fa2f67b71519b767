import { dirname, resolve } from "node:path";
import * as z from "zod";
import { UserError, withErrorPlace } from "../../../core/errors.js";
import { foldersSchema } from "../../../core/folders/folders.js";
import { isObject, type Json, type JsonObject, type JsonPath, stringifyJson, valueAt } from "../../../core/json.js";
import { jsonProblem } from "../../../core/payload.js";
import { checkVersion } from "../../../core/read-trace.js";
import {
  allTrafficSchema,
  CASSETTE_KIND,
  type Cassette,
  cassetteClockSchema,
  type Exchange,
  recordedTurnSchema,
  volatilitySchema,
  watchedCodeSchema,
} from "../../../core/schemas/cassette.js";
import { judgeScoresSchema } from "../../../core/schemas/judge.js";
import { commandLineSchema } from "../../../core/schemas/service.js";
import { validate } from "../../../core/validate.js";
import { CASSETTE_VERSION } from "../../../core/versions.js";
import { portablePath } from "../paths.js";
import { EACH } from "./bodies.js";
import { exchangeSchema, restoredExchange, storedExchange } from "./exchanges.js";
import { Packer, Unpacker } from "./repeats.js";
import { inLines, piecesSchema, VectorTable, vectorsSchema } from "./vectors.js";

const WIDTH = 120;
/** A file may nest this many levels deeper than the deepest payload that is allowed. */
const LEVELS_ABOVE_PAYLOADS = 20;

const cassetteSchema = z.object({
  kind: z.literal(CASSETTE_KIND),
  schema_version: z.string(),
  run_id: z.string(),
  baseline_run_id: z.string().optional(),
  agent: z.union([
    z.object({ command: z.union([z.string(), z.array(z.string()).min(1)]) }),
    z.object({ function: z.string() }),
    z.object({ service: z.object({ command: commandLineSchema, url: z.string() }) }),
  ]),
  cwd: z.string(),
  input: z.string().optional(),
  turns: z.array(recordedTurnSchema).optional(),
  user_id: z.string().optional(),
  key_variables: z.array(z.string()),
  hashed_prompts: z.boolean(),
  succeeded: z.boolean(),
  did_task: z.boolean(),
  judge_scores: judgeScoresSchema.optional(),
  bypassed: z.boolean(),
  watched: z.record(z.string(), z.string()).optional(),
  watched_variables: z.record(z.string(), z.string()).optional(),
  watched_code: z.array(watchedCodeSchema).optional(),
  output: z.string(),
  volatile: z.record(z.string(), volatilitySchema),
  clock: cassetteClockSchema.optional(),
  durations: z.array(z.string()).optional(),
  folders: foldersSchema.optional(),
  redaction_version: z.int().optional(),
  all_headers: z.boolean().optional(),
  all_traffic: allTrafficSchema.optional(),
  exchanges: z.array(z.custom<Json>()),
  vectors: vectorsSchema.optional(),
  start_up: z.custom<Json>().optional(),
});

/** Returns the JSON for a cassette file at `path`. It holds no durations or ports, which would differ on every run. */
export function storedCassette({ exchanges, start_up, ...cassette }: Cassette, path: string): Json {
  const [packer, table] = [new Packer(), new VectorTable()];
  const packed = exchanges.map((exchange, i) => packedExchange(exchange, [i], packer, table));
  const vectors = table.stored();
  return {
    kind: CASSETTE_KIND,
    schema_version: CASSETTE_VERSION,
    ...cassette,
    agent: cassette.agent as Json,
    cwd: portablePath(dirname(path), cassette.cwd) || ".",
    volatile: Object.fromEntries(cassette.volatile),
    exchanges: packed,
    ...(vectors && { vectors }),
    ...(start_up && { start_up: storedCassette(start_up, path) }),
  };
}

/**
 * References count exchanges and items, so one inserted chunk would change those in all later ones. An exchange with
 * vectors therefore neither holds a reference nor is referred to.
 */
function packedExchange(exchange: Exchange, path: JsonPath, packer: Packer, vectors: VectorTable): Json {
  const body = exchange.kind === "http" && exchange.response.body;
  const pieces = typeof body === "string" && vectors.piecesOf(body);
  if (!pieces || exchange.kind !== "http") return packer.pack(storedExchange(exchange), path);
  const bare = storedExchange({ ...exchange, response: { ...exchange.response, body: "" } });
  const packed = new Packer({ refers: false }).pack(bare, path) as Record<"response", JsonObject>;
  return { ...packed, response: { ...packed.response, pieces } };
}

function unpackedExchange(packed: Json, path: JsonPath, unpacker: Unpacker, vectors: VectorTable): Exchange {
  const unpacked = unpacker.unpack(packed, path);
  const exchange = validate(exchangeSchema, unpacked, ["exchanges", ...path]);
  const pieces = valueAt(unpacked, ["response", "pieces"]);
  if (pieces !== undefined)
    exchange.response.text = vectors.textOf(
      validate(piecesSchema, pieces, ["exchanges", ...path, "response", "pieces"]),
    );
  return restoredExchange(exchange);
}

export function cassetteText(cassette: Cassette, path: string): string {
  return formatValue(storedCassette(cassette, path), "");
}

function formatMembers(object: object, indent: string): string {
  const lines = Object.entries(object).map(([key, value]) => {
    const label = `${JSON.stringify(key)}: `;
    return indent + label + (key === EACH ? stringifyJson(value) : formatValue(value, indent, label.length));
  });
  return lines.join(",\n");
}

/** Writes a value on one line if it fits, and otherwise with a line for each member. */
function formatValue(value: Json, indent: string, taken = 0): string {
  const flat = stringifyJson(value);
  if (indent.length + taken + flat.length <= WIDTH || flat.length <= 2) return flat;
  const inner = `${indent}  `;
  if (isObject(value)) return `{\n${formatMembers(value, inner)}\n${indent}}`;
  if (!Array.isArray(value)) return flat;
  // A vector on one line would fill a diff, as the context of any change beside it.
  const lines = value.every((item) => typeof item === "number")
    ? inLines(value).map((numbers) => stringifyJson(numbers).slice(1, -1))
    : value.map((item) => formatValue(item, inner));
  return `[\n${lines.map((line) => inner + line).join(",\n")}\n${indent}]`;
}

export function parseCassette(data: Json | undefined, path: string): Cassette {
  // Format 2 only adds to format 1, so one reader serves both.
  if (isObject(data) && !/^1\b/.test(String(data.schema_version)))
    checkVersion(data.schema_version, CASSETTE_VERSION, "cassette");
  const { kind, schema_version, vectors, start_up, ...stored } = validate(cassetteSchema, data);
  const problem = jsonProblem(stored.exchanges, -LEVELS_ABOVE_PAYLOADS);
  if (problem) throw new UserError(`exchanges ${problem}.`);
  const unpacker = new Unpacker();
  const table = new VectorTable(vectors);
  const exchanges = stored.exchanges.map((packed, i) => unpackedExchange(packed, [i], unpacker, table));
  return {
    ...stored,
    cwd: resolve(dirname(path), stored.cwd),
    volatile: new Map(Object.entries(stored.volatile)),
    exchanges,
    ...(start_up && { start_up: withErrorPlace("start_up", () => parseCassette(start_up, path)) }),
  };
}

export type RecordedLaunch = Pick<Cassette, "agent" | "cwd" | "input" | "turns">;

export function parseLaunch(data: Json, path: string): RecordedLaunch {
  const launch = validate(cassetteSchema.pick({ agent: true, cwd: true, input: true, turns: true }), data);
  return { ...launch, cwd: resolve(dirname(path), launch.cwd) };
}
