import * as z from "zod";
import type { Folders } from "../folders/folders.js";
import type { Json, JsonObject } from "../json.js";
import type { JudgeScores } from "./judge.js";
import type { Service } from "./service.js";

export const CASSETTE_KIND = "agentdiff_cassette";

export interface HttpRequest {
  kind: "http";
  /**
   * This is a provider's name, such as `openai`, or the variable that holds the URL of one of the user's APIs. Any other
   * server is named by its origin, such as `https://pay.example.com`.
   */
  upstream: string;
  method: string;
  /** The path is relative to the upstream's base URL. */
  path: string;
  query?: JsonObject;
  headers?: Record<string, string>;
  body?: Json;
}

/** A call of a function that the agent wrapped with the SDK's `tool` or `step`. */
export interface WrappedCall {
  kind: "wrapped";
  wrapper: "tool" | "step";
  name: string;
  input: Json;
}

/** A request to an MCP server, over stdio or HTTP. */
export interface McpRequest {
  kind: "mcp";
  /** The server's name is the same on every machine. */
  server: string;
  method: string;
  /** For `tools/call`, these are the tool and its arguments. Otherwise they are the method again, and its parameters. */
  name: string;
  input: Json;
}

/** A tool call that only a span or the agent's own trace shows. A replay checks it, but cannot answer it. */
interface ObservedCall {
  kind: "observed";
  name: string;
  input: Json;
}

export type RecordedRequest = HttpRequest | WrappedCall | McpRequest | ObservedCall;

export interface StreamEvent {
  event?: string;
  id?: string;
  data: string;
  /**
   * The frame is the text before, between and after the data lines. It is kept only if it is unusual, as with comments,
   * other fields or CRLF. In a chunk from AWS, it holds any fields beside the data, as JSON.
   */
  frame?: string[];
}

export interface Stream {
  /** `aws` is the binary event stream of AWS. */
  framing: "sse" | "lines" | "aws";
  events: StreamEvent[];
  /** The tail is any text after the last event. */
  tail?: string;
}

/** JSON stays text, since parsing would turn `20.0` into `20`, which a Python agent can tell apart. */
export type Body = string | Buffer | Stream;

export const COMPRESSIONS = ["gzip", "deflate", "br"] as const;
export type Compression = (typeof COMPRESSIONS)[number];

export interface HttpResponse {
  /** The status is 0 if the agent hung up before any answer came. */
  status: number;
  headers: Record<string, string>;
  body: Body;
  /** This is set if the upstream broke off, or if a model went silent in mid-answer. */
  cut?: boolean;
  /** This is set if the upstream ended a model's stream without an error, but before the closing event. */
  unfinished?: boolean;
  /** This is set if the agent hung up while the response was still coming, or while it waited for an API's to begin. */
  abandoned?: boolean;
  /** The response set cookies of these names. Their values are not stored, and a replay gives stand-ins. */
  cookies?: string[];
  /** An API compressed the body in this way though it was asked not to, and a replay does so again. */
  compression?: Compression;
}

interface ExchangeBase {
  /** This is set if the request was made inside a wrapped function or an MCP tool, which a replay does not run. */
  nested?: boolean;
  /** This is set if another exchange was under way at the same time, so that their order means nothing. */
  concurrent?: boolean;
  /** This is set on a request that only sets a client up, such as a sign-in. A replay may make it never, or often. */
  optional?: boolean;
}

export interface HttpExchange extends ExchangeBase {
  kind: "http";
  request: HttpRequest;
  response: HttpResponse;
}

export interface WrappedExchange extends ExchangeBase {
  kind: "wrapped";
  request: WrappedCall;
  /** The outcome is the JSON text of an object with a `result` or an `error`. A call that never returned has none. */
  outcome?: string;
}

export interface McpExchange extends ExchangeBase {
  kind: "mcp";
  request: McpRequest;
  /** The outcome is the JSON text of an object with a `result` or an `error`. An unanswered request has none. */
  outcome?: string;
}

export interface ObservedExchange extends ExchangeBase {
  kind: "observed";
  request: ObservedCall;
}

/** One request with its reply. An exchange always has the same `kind` as its request. */
export type Exchange = HttpExchange | WrappedExchange | McpExchange | ObservedExchange;

/**
 * Says how a token may differ in a replay. A token marked `now` or `today` must be the replay's own time or date, and a
 * `temporary` one is a name that `mkdtemp` made.
 */
export const volatilitySchema = z.enum(["id", "timestamp", "now", "today", "temporary"]);
export type Volatility = z.infer<typeof volatilitySchema>;

export const cassetteClockSchema = z.object({
  /** Both times carry the zone offset of the machine that made the run. */
  started_at: z.iso.datetime({ offset: true }),
  ended_at: z.iso.datetime({ offset: true }),
  /**
   * A replay may have later times in place of these. Each should move on by as much time as has passed since the
   * recording, and may stray from that by the given number of seconds.
   */
  leeway: z.record(z.string(), z.number()),
});
export type CassetteClock = z.infer<typeof cassetteClockSchema>;

/** A command is one line for the shell, or a list of words that are run without a shell. */
export type CommandLine = string | string[];

/** An agent is a command, a function named as in `agent.py:run`, or a service. */
export type Agent = { command: CommandLine } | { function: string } | { service: Service };

export const recordedTurnSchema = z.object({
  user: z.string(),
  reply: z.string().optional(),
  simulated: z.boolean().optional(),
  /** The agent began this many of the requests that a replay expects in this turn. */
  requests: z.int(),
});
export type RecordedTurn = z.infer<typeof recordedTurnSchema>;

export const allTrafficSchema = z.object({
  /** A replay gives each of these variables this value, if it is unset. */
  stand_ins: z.record(z.string(), z.string()).optional(),
  /** The agent called servers of its own on these ports before they had started. */
  own_ports: z.array(z.int()).optional(),
  /** These name the connections that could only be passed on, such as WebSockets. A replay cannot answer them. */
  unrecorded: z.array(z.string()).optional(),
});
export type AllTraffic = z.infer<typeof allTrafficSchema>;

/** Describes code that a replay does not run. Its paths start at the agent's folder. */
export const watchedCodeSchema = z.object({
  kind: z.enum(["tool", "step", "mcp_server"]),
  name: z.string(),
  /** The code begins in these files. After a `#` comes the digest of one part of the file, such as a function. */
  entries: z.array(z.string()),
  /** Python also looks for modules in these folders. */
  module_path: z.array(z.string()).optional(),
  /** This maps each installed package that a server runs to its version, or to null if that may vary by machine. */
  packages: z.record(z.string(), z.string().nullable()).optional(),
  /** This maps each file to the digest of the code in it that counts. */
  files: z.record(z.string(), z.string()),
});
export type WatchedCode = z.infer<typeof watchedCodeSchema>;

/** A cassette holds all that is needed to run an agent again without its upstreams. */
export interface Cassette {
  run_id: string;
  /** A cassette that was renewed from a later run names here the baseline run that it belongs to. */
  baseline_run_id?: string;
  agent: Agent;
  /** The folder is absolute in memory. A cassette file holds it relative to itself. */
  cwd: string;
  input?: string;
  /** A conversation has these. A replay takes the simulated user's messages from here, and calls no model for them. */
  turns?: RecordedTurn[];
  /** This is a digest of what the simulated user was told to do. */
  user_id?: string;
  /** The agent sent the values of these secret variables. A replay gives stand-ins for those that are unset. */
  key_variables: string[];
  hashed_prompts: boolean;
  /** `succeeded` means that the agent exited with 0, and `did_task` that it also did its task. */
  succeeded: boolean;
  did_task: boolean;
  /** The scores are stored so that a replay need not call the judge. */
  judge_scores?: JudgeScores;
  /** This is true if a replay cannot check all that the agent does, as when its model calls bypassed the proxy. */
  bypassed: boolean;
  /** This maps each watched file to its digest. */
  watched?: Record<string, string>;
  /** This maps each variable that the config set to its digest, if the run has calls that a replay does not run. */
  watched_variables?: Record<string, string>;
  /** This is the code of the wrapped functions that the run called, and of the MCP servers that it started. */
  watched_code?: WatchedCode[];
  output: string;
  /** These tokens, such as ids and dates, may differ in a replay. */
  volatile: Map<string, Volatility>;
  /** The clock is left out if the run names no time near its own, so that recording it again changes nothing. */
  clock?: CassetteClock;
  /** A duration in one of these places varied between the recorded runs, and may differ in a replay. */
  durations?: string[];
  /** These are the folders that its placeholders stand for. */
  folders?: Folders;
  /** A cassette without a version is older, and its masks may stand for values that are not secret. */
  redaction_version?: number;
  /**
   * If this is set, requests hold every header that is compared. Otherwise they hold only the headers that name betas.
   */
  all_headers?: boolean;
  /**
   * This is set if all HTTP and MCP traffic was recorded. A cassette without it holds only the requests to URLs that
   * came from variables, and its replay leaves all other traffic alone.
   */
  all_traffic?: AllTraffic;
  exchanges: Exchange[];
  /** These are the requests that a service made as it started, before any run. */
  start_up?: Cassette;
}

export function isStream(body: Body): body is Stream {
  return typeof body === "object" && "events" in body;
}

/** Returns where a request goes: an HTTP upstream, an MCP server, or `tool`, `step` or `observed` for a call. */
export function upstreamOf(request: RecordedRequest): string {
  if (request.kind === "http") return request.upstream;
  if (request.kind === "mcp") return request.server;
  return request.kind === "wrapped" ? request.wrapper : request.kind;
}

/** Returns the body of an HTTP request, or the input of a call. */
export function payloadOf(request: RecordedRequest): Json | undefined {
  return request.kind === "http" ? request.body : request.input;
}

/** A cassette with no request cannot be replayed, since its agent would then call the real model. */
export function canReplay({ exchanges }: Cassette): boolean {
  return exchanges.some(isRequest);
}

/**
 * Tells whether an exchange counts among a run's requests. An optional one says nothing of the agent, and an observed
 * call was only reported, so it is checked once the agent has ended.
 */
export function isRequest({ kind, optional }: Exchange): boolean {
  return kind !== "observed" && !optional;
}
