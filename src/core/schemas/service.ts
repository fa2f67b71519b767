import * as z from "zod";
import { MAX_TIMEOUT_SECONDS } from "../limits.js";
import { asSaved } from "../payload.js";
import { closedObject, wordSchema } from "../validate.js";

export const DEFAULT_SETTLE_SECONDS = 0.5;

export const commandLineSchema = z.union([z.string().min(1), z.array(z.string()).min(1)], {
  error: "must be a line for the shell, or a list of words",
});
export const variablesSchema = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean()], { error: "must be text" }),
);

const url = z.string().regex(/^https?:\/\/[^\s/]/i, "must be a URL, such as http://127.0.0.1:8000/chat");

/** This is the `[service]` table. A misspelt key would send another request than was meant, so it is an error. */
export const serviceSettingsSchema = closedObject({
  command: commandLineSchema.describe("Starts the server, and stays in the foreground."),
  env: variablesSchema,
  ready: url.describe("Answers a GET once the server is ready. By default, it is ready when its port is open."),
  start_timeout: z.number().positive().max(MAX_TIMEOUT_SECONDS).describe("In seconds, until it is ready."),
  url: url.describe("Where each turn is sent."),
  method: wordSchema(["post", "put", "patch", "get"]),
  headers: z.record(z.string(), z.string()),
  body: z.preprocess((value) => asSaved(value, 0), z.unknown()).describe("A table is sent as JSON, and text as it is."),
  output: z.string().min(1).describe("The path of the answer in the reply, or in each event of a stream."),
  event: z.string().min(1).describe("In a stream, only events of this name or type count."),
  join: z.boolean().describe("false: the last event of a stream holds the whole answer."),
  session: z.string().min(1).describe("The path in the reply at which the service names its own session."),
  settle: z.number().min(0.01).max(600).describe("In seconds: how long after its reply it may still begin a request."),
}).partial();

export type ServiceSettings = z.infer<typeof serviceSettingsSchema>;
export type Service = ServiceSettings & Required<Pick<ServiceSettings, "command" | "url">>;
