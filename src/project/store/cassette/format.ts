import { dirname, resolve } from "node:path";
import * as z from "zod";
import { UserError } from "../../../core/errors.js";
import { foldersSchema } from "../../../core/folders/folders.js";
import { isObject, type Json, stringifyJson } from "../../../core/json.js";
import { jsonProblem } from "../../../core/payload.js";
import { checkVersion } from "../../../core/read-trace.js";
import {
  allTrafficSchema,
  CASSETTE_KIND,
  type Cassette,
  cassetteClockSchema,
  volatilitySchema,
  watchedCodeSchema,
} from "../../../core/schemas/cassette.js";
import { judgeScoresSchema } from "../../../core/schemas/judge.js";
import { validate } from "../../../core/validate.js";
import { CASSETTE_VERSION } from "../../../core/versions.js";
import { portablePath } from "../paths.js";
import { EACH } from "./bodies.js";
import { exchangeSchema, restoredExchange, storedExchange } from "./exchanges.js";
import { Packer, Unpacker } from "./repeats.js";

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
  ]),
  cwd: z.string(),
  input: z.string().optional(),
  key_variables: z.array(z.string()),
  hashed_prompts: z.boolean(),
  succeeded: z.boolean(),
  did_task: z.boolean(),
  judge_scores: judgeScoresSchema.optional(),
  bypassed: z.boolean(),
  watched: z.record(z.string(), z.string()).optional(),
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
});

/** Returns the JSON for a cassette file at `path`. It holds no durations or ports, which would differ on every run. */
export function storedCassette({ exchanges, ...cassette }: Cassette, path: string): Json {
  const packer = new Packer();
  const packed = exchanges.map((exchange, i) => packer.pack(storedExchange(exchange), [i]));
  return {
    kind: CASSETTE_KIND,
    schema_version: CASSETTE_VERSION,
    ...cassette,
    cwd: portablePath(dirname(path), cassette.cwd) || ".",
    volatile: Object.fromEntries(cassette.volatile),
    exchanges: packed,
  };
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
  if (!Array.isArray(value) || value.every((item) => typeof item === "number")) return flat;
  return `[\n${value.map((item) => inner + formatValue(item, inner)).join(",\n")}\n${indent}]`;
}

export function parseCassette(data: Json | undefined, path: string): Cassette {
  // Format 2 only adds to format 1, so one reader serves both.
  if (isObject(data) && !/^1\b/.test(String(data.schema_version)))
    checkVersion(data.schema_version, CASSETTE_VERSION, "cassette");
  const { kind, schema_version, ...stored } = validate(cassetteSchema, data);
  const problem = jsonProblem(stored.exchanges, -LEVELS_ABOVE_PAYLOADS);
  if (problem) throw new UserError(`exchanges ${problem}.`);
  const unpacker = new Unpacker();
  const exchanges = stored.exchanges.map((packed, i) =>
    restoredExchange(validate(exchangeSchema, unpacker.unpack(packed, [i]), ["exchanges", i])),
  );
  return {
    ...stored,
    cwd: resolve(dirname(path), stored.cwd),
    volatile: new Map(Object.entries(stored.volatile)),
    exchanges,
  };
}

export type RecordedLaunch = Pick<Cassette, "agent" | "cwd" | "input">;

export function parseLaunch(data: Json, path: string): RecordedLaunch {
  const launch = validate(cassetteSchema.pick({ agent: true, cwd: true, input: true }), data);
  return { ...launch, cwd: resolve(dirname(path), launch.cwd) };
}
