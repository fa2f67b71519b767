import * as z from "zod";
import type { Json, JsonObject } from "../json.js";
import type { JudgeScores } from "./judge.js";

export const CASSETTE_KIND = "agentdiff_cassette";

/** The upstreams that are no HTTP API: the SDK's two wrappers, and tool calls that only a span or a trace shows. */
const CALL_UPSTREAMS = ["tool", "step", "observed"] as const;

export interface RecordedRequest {
  /** A provider's name, the variable of one of the user's upstreams, or one of `CALL_UPSTREAMS`. */
  upstream: string;
  method: string;
  /** Below the upstream's base URL. For a call, the function's name. */
  path: string;
  query?: JsonObject;
  headers?: Record<string, string>;
  body?: Json;
}

export interface StreamEvent {
  event?: string;
  id?: string;
  data: string;
  /** The text before, between and after the lines of its data, if that is not the usual: comments, other fields, CRLF. */
  frame?: string[];
}

export interface Stream {
  framing: "sse" | "lines";
  events: StreamEvent[];
  /** The text after the last event. */
  tail?: string;
}

/** JSON stays text, since parsing would turn `20.0` into `20`, which a Python agent can tell apart. */
export type Body = string | Buffer | Stream;

export interface RecordedResponse {
  /** 0 if the agent hung up before any answer. */
  status: number;
  headers: Record<string, string>;
  body: Body;
  /** Whether the upstream broke off, or a model went silent in mid-answer. */
  cut?: boolean;
  /** Whether it ended a model's stream in good order, but before the closing event. */
  unfinished?: boolean;
  /** Whether the agent hung up while it was still coming. */
  abandoned?: boolean;
}

export interface Exchange {
  request: RecordedRequest;
  response: RecordedResponse;
  /** Whether it was made inside a wrapped function, which a replay does not run. */
  nested?: boolean;
  /** Whether another was under way at the same time, so that their order means nothing. */
  concurrent?: boolean;
}

/** How a token may differ in a replay. `now` and `today` must then be the replay's own time and date. */
export const volatilitySchema = z.enum(["id", "timestamp", "now", "today"]);
export type Volatility = z.infer<typeof volatilitySchema>;

export const cassetteClockSchema = z.object({
  /** With the offset of the zone of the machine that made the run. */
  started_at: z.iso.datetime({ offset: true }),
  ended_at: z.iso.datetime({ offset: true }),
  /** The times that a replay may have later ones for, each with the seconds by which it may stray from keeping pace. */
  leeway: z.record(z.string(), z.number()),
});
export type CassetteClock = z.infer<typeof cassetteClockSchema>;

/** A line for the shell, or the words of a command. */
export type CommandLine = string | string[];

/** What to run. */
export type Agent = { command: CommandLine } | { function: string };

/** All that it takes to run an agent again without its upstreams. */
export interface Cassette {
  run_id: string;
  /** The run of the baseline that it belongs to, if that is not itself. */
  baseline_run_id?: string;
  agent: Agent;
  /** Absolute in memory. A file has it relative to itself. */
  cwd: string;
  input?: string;
  /** The secret variables whose values the agent sent. A replay gives stand-ins for those that are unset. */
  key_variables: string[];
  hashed_prompts: boolean;
  /** Whether the agent exited with 0, and whether it also did its task. */
  succeeded: boolean;
  did_task: boolean;
  /** With these, a replay needs no judge. */
  judge_scores?: JudgeScores;
  /** Whether it made model calls that did not come through the proxy, and that a replay cannot check. */
  bypassed: boolean;
  /** A digest of each watched file. */
  watched?: Record<string, string>;
  output: string;
  volatile: Map<string, Volatility>;
  /** Absent if the run names no time near its own, so that recording it again changes nothing. */
  clock?: CassetteClock;
  /** Absent if its masks may stand for values that are no secret. */
  redaction_version?: number;
  /** Whether its requests have every header that is compared. Without it, they have only those that name betas. */
  all_headers?: boolean;
  exchanges: Exchange[];
}

export function isStream(body: Body): body is Stream {
  return typeof body === "object" && "events" in body;
}

export function isCall({ upstream }: RecordedRequest): boolean {
  return (CALL_UPSTREAMS as readonly string[]).includes(upstream);
}

export function callRequest(upstream: (typeof CALL_UPSTREAMS)[number], name: string, input: Json): RecordedRequest {
  return { upstream, method: "CALL", path: name, body: input };
}
