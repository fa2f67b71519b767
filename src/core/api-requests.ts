// Reads the requests that a run made to HTTP APIs from its trace.
import * as z from "zod";
import { isObject, type JsonObject } from "./json.js";
import type { AgentTrace, TraceStep } from "./schemas/trace.js";

/** Among a run's recorded APIs, this stands for every server that is named by its origin. */
export const ALL_ORIGINS = "*";

const REQUEST_KEYS = ["method", "path", "query", "body"];
const object = z.custom<JsonObject>((value) => isObject(value as JsonObject));

/** A request that is no step, as one to an origin or beside an agent's own trace, is in `metadata.recorded_requests`. */
const recordedApiRequestsSchema = z.array(
  z.object({
    name: z.string(),
    input_payload: object,
    output_payload: object.nullable(),
    error_message: z.string().nullable(),
    metadata: object,
    model_calls_after: z.int().min(0),
  }),
);
export type RecordedApiRequest = z.infer<typeof recordedApiRequestsSchema>[number];

export function recordedApiRequestsOf({ metadata }: AgentTrace): RecordedApiRequest[] {
  return (metadata?.recorded_requests && recordedApiRequestsSchema.safeParse(metadata.recorded_requests).data) || [];
}

/** Returns the APIs for which the run holds every request, or undefined if the trace does not say. */
export function recordedApis({ metadata }: AgentTrace): string[] | undefined {
  const names = metadata?.recorded_apis;
  return Array.isArray(names) ? names.filter((name) => typeof name === "string") : undefined;
}

/** Tells whether an API is named by its origin, as in `https://pay.example.com`, and not by a variable. */
export function isOrigin(api: string): boolean {
  return api.includes("://");
}

export function isAmongApis(api: string, apis: readonly string[]): boolean {
  return apis.includes(isOrigin(api) ? ALL_ORIGINS : api);
}

/**
 * Tells whether a step is a request. Such a step is named after its API, and its input is the request alone.
 */
export function isApiRequest({ step_type, input_payload: input }: TraceStep): boolean {
  return (
    step_type === "routing" &&
    typeof input.method === "string" &&
    typeof input.path === "string" &&
    /^[A-Z]+$/.test(input.method) &&
    Object.keys(input).every((key) => REQUEST_KEYS.includes(key))
  );
}

/** Returns the headers of a request that are compared, or undefined if its run did not record them. */
export function requestHeaders({ metadata }: Pick<TraceStep, "metadata">): JsonObject | undefined {
  return isObject(metadata?.request_headers) ? metadata.request_headers : undefined;
}

/** Tells whether the gate turned a request into this tool call. The user's limits on tools do not count such a call. */
export function isToolCallFromRequest({ metadata }: TraceStep): boolean {
  return metadata?.recorded_api !== undefined;
}

/** Tells whether the gate inserted this step into an agent's own trace. Figures on the run's steps do not count it. */
export function isInsertedStep({ metadata }: TraceStep): boolean {
  return metadata?.spliced === true;
}
