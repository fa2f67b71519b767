import * as z from "zod";
import type { Json, JsonObject } from "../json.js";
import type { JudgeScores } from "./judge.js";

export const CASSETTE_KIND = "agentdiff_cassette";

export interface HttpRequest {
  kind: "http";
  /** This is a provider's name, such as `openai`, or the variable that holds the URL of one of the user's APIs. */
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

/** A tool call that only a span or the agent's own trace shows. A replay checks it, but cannot answer it. */
interface ObservedCall {
  kind: "observed";
  name: string;
  input: Json;
}

export type RecordedRequest = HttpRequest | WrappedCall | ObservedCall;

export interface StreamEvent {
  event?: string;
  id?: string;
  data: string;
  /**
   * The frame is the text before, between and after the data lines. It is kept only if it is unusual, as with comments,
   * other fields or CRLF.
   */
  frame?: string[];
}

export interface Stream {
  framing: "sse" | "lines";
  events: StreamEvent[];
  /** The tail is any text after the last event. */
  tail?: string;
}

/** JSON stays text, since parsing would turn `20.0` into `20`, which a Python agent can tell apart. */
export type Body = string | Buffer | Stream;

export interface HttpResponse {
  /** The status is 0 if the agent hung up before any answer came. */
  status: number;
  headers: Record<string, string>;
  body: Body;
  /** This is set if the upstream broke off, or if a model went silent in mid-answer. */
  cut?: boolean;
  /** This is set if the upstream ended a model's stream without an error, but before the closing event. */
  unfinished?: boolean;
  /** This is set if the agent hung up while the response was still coming. */
  abandoned?: boolean;
}

interface ExchangeBase {
  /** This is set if the request was made inside a wrapped function, which a replay does not run. */
  nested?: boolean;
  /** This is set if another exchange was under way at the same time, so that their order means nothing. */
  concurrent?: boolean;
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

export interface ObservedExchange extends ExchangeBase {
  kind: "observed";
  request: ObservedCall;
}

/** One request with its reply. An exchange always has the same `kind` as its request. */
export type Exchange = HttpExchange | WrappedExchange | ObservedExchange;

/** Says how a token may differ in a replay. A token marked `now` or `today` must be the replay's own time or date. */
export const volatilitySchema = z.enum(["id", "timestamp", "now", "today"]);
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

/** An agent is a command, or a function named as in `agent.py:run`. */
export type Agent = { command: CommandLine } | { function: string };

/** A cassette holds all that is needed to run an agent again without its upstreams. */
export interface Cassette {
  run_id: string;
  /** A cassette that was renewed from a later run names here the baseline run that it belongs to. */
  baseline_run_id?: string;
  agent: Agent;
  /** The folder is absolute in memory. A cassette file holds it relative to itself. */
  cwd: string;
  input?: string;
  /** The agent sent the values of these secret variables. A replay gives stand-ins for those that are unset. */
  key_variables: string[];
  hashed_prompts: boolean;
  /** `succeeded` means that the agent exited with 0, and `did_task` that it also did its task. */
  succeeded: boolean;
  did_task: boolean;
  /** The scores are stored so that a replay need not call the judge. */
  judge_scores?: JudgeScores;
  /** This is true if the agent made model calls that did not come through the proxy, and that a replay cannot check. */
  bypassed: boolean;
  /** This maps each watched file to its digest. */
  watched?: Record<string, string>;
  output: string;
  /** These tokens, such as ids and dates, may differ in a replay. */
  volatile: Map<string, Volatility>;
  /** The clock is left out if the run names no time near its own, so that recording it again changes nothing. */
  clock?: CassetteClock;
  /** A cassette without a version is older, and its masks may stand for values that are not secret. */
  redaction_version?: number;
  /**
   * If this is set, requests hold every header that is compared. Otherwise they hold only the headers that name betas.
   */
  all_headers?: boolean;
  exchanges: Exchange[];
}

export function isStream(body: Body): body is Stream {
  return typeof body === "object" && "events" in body;
}

/** Returns where a request goes: an HTTP upstream, or `tool`, `step` or `observed` for a call. */
export function upstreamOf(request: RecordedRequest): string {
  if (request.kind === "http") return request.upstream;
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

/** An observed call is not a request. The agent only reported it, so it is checked once the agent has ended. */
export function isRequest({ kind }: Exchange): boolean {
  return kind !== "observed";
}
