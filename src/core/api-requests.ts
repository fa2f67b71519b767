// How a trace keeps the requests that its run made to the APIs of `[capture.upstreams]`.
import * as z from "zod";
import { isObject, type JsonObject } from "./json.js";
import type { AgentTrace, TraceStep } from "./schemas/trace.js";

const REQUEST_KEYS = ["method", "path", "query", "body"];
const object = z.custom<JsonObject>((value) => isObject(value as JsonObject));

/** An agent's own trace stands as it wrote it, so its requests are kept beside it, in `metadata.recorded_requests`. */
const requestsBesideSchema = z.array(
  z.object({
    name: z.string(),
    input_payload: object,
    output_payload: object.nullable(),
    error_message: z.string().nullable(),
    metadata: object,
    model_calls_after: z.int().min(0),
  }),
);
export type RequestBeside = z.infer<typeof requestsBesideSchema>[number];

export function requestsBeside({ metadata }: AgentTrace): RequestBeside[] {
  return (metadata?.recorded_requests && requestsBesideSchema.safeParse(metadata.recorded_requests).data) || [];
}

/** The APIs of which a run holds every request. Undefined if it does not say. */
export function recordedApis({ metadata }: AgentTrace): string[] | undefined {
  const names = metadata?.recorded_apis;
  return Array.isArray(names) ? names.filter((name) => typeof name === "string") : undefined;
}

/** A request's step is named after its API's variable, and has nothing but the request as its input. */
export function isApiRequest({ step_type, input_payload: input }: TraceStep): boolean {
  return (
    step_type === "routing" &&
    typeof input.method === "string" &&
    typeof input.path === "string" &&
    /^[A-Z]+$/.test(input.method) &&
    Object.keys(input).every((key) => REQUEST_KEYS.includes(key))
  );
}

/** The headers of a request that are compared. Undefined if its run did not record them. */
export function requestHeaders({ metadata }: Pick<TraceStep, "metadata">): JsonObject | undefined {
  return isObject(metadata?.request_headers) ? metadata.request_headers : undefined;
}

/** Whether the gate made this tool call of a request. The user's limits on tools do not count it. */
export function isApiCall({ metadata }: TraceStep): boolean {
  return metadata?.recorded_api !== undefined;
}

/** Whether the gate put this step into an agent's own trace. No figure on the run's steps counts it. */
export function isSpliced({ metadata }: TraceStep): boolean {
  return metadata?.spliced === true;
}
