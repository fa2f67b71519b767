// Turns a run's write requests to recorded APIs into tool calls, so that the rules on writes apply to them too.

import {
  isAmongApis,
  isApiRequest,
  type RecordedApiRequest,
  recordedApiRequestsOf,
  recordedApis,
  requestHeaders,
} from "../../core/api-requests.js";
import { groupBy } from "../../core/collections.js";
import { isObject, type JsonObject, mapEntries } from "../../core/json.js";
import type { AgentTrace, TraceStep } from "../../core/schemas/trace.js";
import { AccessTable } from "../../engine/access.js";
import { endpointOf, isHousekeeping } from "../../engine/endpoints.js";
import { Masking } from "../../engine/masking.js";
import type { Policy } from "../policy.js";

/**
 * Names the APIs whose requests all of these runs recorded. Only those can be compared: against a run that did not
 * record an API, each write to it would look new or gone. Where runs do not list their recorded APIs, a request in any
 * of them shows that its API was being recorded.
 */
export function apisRecordedIn(runs: readonly AgentTrace[]): string[] {
  const withoutList = runs.filter((run) => !recordedApis(run));
  const seen = [...new Set(withoutList.flatMap(({ steps }) => steps.filter(isApiRequest).map(({ name }) => name)))];
  const [first = [], ...others] = runs.map((run) => recordedApis(run) ?? (run.steps.some(isFromProxy) ? seen : []));
  return first.filter((api) => others.every((names) => names.includes(api)));
}

/** The proxy records when each of its steps began. An agent's own trace, which holds no requests, seldom does. */
function isFromProxy({ step_type, metadata }: TraceStep): boolean {
  return step_type !== "tool_call" && metadata?.start_ms !== undefined;
}

/**
 * Makes a function that turns a request's step into a tool call. It returns undefined for a request that is no write.
 */
export function apiWriteReader(
  { compare, tools }: Policy,
  { withHeaders = false } = {},
): (request: TraceStep) => TraceStep | undefined {
  const [masking, access] = [new Masking(compare.ignore, compare.ignore_patterns), new AccessTable(tools)];
  return (request) => {
    const { name: api, input_payload } = request;
    const headers = withHeaders && requestHeaders(request);
    const given = headers ? { ...input_payload, headers } : input_payload;
    // A path in `[compare] ignore` may start with the API's name, which the call no longer has. As in a replay, it may
    // also start at the top of the body or the query.
    const parts = mapEntries(given, (part) => (isObject(part) ? masking.input(part, api) : part));
    const { name, input } = endpointOf(request, withoutEmptyHeaders(masking.input(parts, api)));
    const call: TraceStep = {
      ...request,
      step_type: "tool_call",
      name,
      input_payload: input,
      output_payload: masking.output(request.output_payload, api) ?? { result: null },
      metadata: { ...request.metadata, http_method: given.method!, recorded_api: api },
    };
    const { isWrite, by } = access.of(call);
    return isWrite && (by === "settings" || !isHousekeeping(given)) ? call : undefined;
  };
}

function withoutEmptyHeaders({ headers = {}, ...request }: JsonObject): JsonObject {
  return isObject(headers) && Object.keys(headers).length ? { ...request, headers } : request;
}

/** Headers are compared only if every run recorded them, since otherwise each header would look new. */
function recordsHeaders(run: AgentTrace): boolean {
  return [...run.steps.filter(isApiRequest), ...recordedApiRequestsOf(run)].every(requestHeaders);
}

/**
 * Makes a function that adds a run's API writes to its steps, as tool calls. A request that is already a step keeps its
 * position.
 */
export function apiWritesAsCalls(
  baseline: readonly AgentTrace[],
  candidates: readonly AgentTrace[],
  policy: Policy,
): (run: AgentTrace) => AgentTrace {
  const before = apisRecordedIn(baseline);
  const apis = before.length ? apisRecordedIn(candidates).filter((api) => before.includes(api)) : [];
  if (!apis.length) return (run) => run;
  const read = apiWriteReader(policy, { withHeaders: [...baseline, ...candidates].every(recordsHeaders) });
  const writeOf = (step: TraceStep): TraceStep | undefined =>
    isApiRequest(step) && isAmongApis(step.name, apis) ? read(step) : undefined;
  return (run) => {
    const inserted = recordedApiRequestsOf(run).flatMap((request, i) => {
      const call = writeOf(stepOf(request, i));
      return call ? { call, after: request.model_calls_after } : [];
    });
    const steps = run.steps.map((step) => writeOf(step) ?? step);
    return { ...run, steps: inserted.length ? withWritesInserted(steps, inserted) : steps };
  };
}

/** Adds all the API writes that a run recorded. A forbidden one counts whether or not a baseline recorded its API. */
export function withApiWrites(run: AgentTrace, policy: Policy): AgentTrace {
  return apiWritesAsCalls([run], [run], policy)(run);
}

function stepOf({ model_calls_after, metadata, ...request }: RecordedApiRequest, i: number): TraceStep {
  return {
    ...request,
    step_id: `recorded request ${i}`,
    parent_id: null,
    step_index: i,
    step_type: "routing",
    status: request.error_message ? "error" : "success",
    metadata: { ...metadata, spliced: true },
  };
}

/**
 * Inserts each write among the steps, so that `after` model calls follow it. The model calls are counted from the end,
 * because an agent's own trace has no timestamps and may begin with earlier turns.
 */
function withWritesInserted(
  steps: readonly TraceStep[],
  writes: readonly { call: TraceStep; after: number }[],
): TraceStep[] {
  const models = [...steps.keys()].filter((i) => steps[i]!.step_type === "llm_call");
  const byPlace = groupBy(writes, ({ after }) => models[models.length - after] ?? steps.length);
  const callsAt = (place: number): TraceStep[] => byPlace.get(place)?.map(({ call }) => call) ?? [];
  return [...steps.flatMap((step, i) => [...callsAt(i), step]), ...callsAt(steps.length)];
}
