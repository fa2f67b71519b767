// Turns a run's requests to HTTP APIs into what its trace keeps of them.
import { type StepContext, StepList, setOutcome } from "../../adapters/step-list.js";
import { isApiRequest, type RecordedApiRequest } from "../../core/api-requests.js";
import { type HttpExchange, isStream } from "../../core/schemas/cassette.js";
import type { TraceStep } from "../../core/schemas/trace.js";
import { isHousekeeping } from "../../engine/endpoints.js";

/**
 * Makes a routing step of a request. Such a request mostly comes from a tool, so it must not count as a second tool
 * call.
 */
export function requestStep(
  { request, response }: HttpExchange,
  list = new StepList(),
  context: StepContext = {},
): TraceStep {
  const { upstream, method, path, query, headers = {}, body } = request;
  const input = { method, path, ...(query && { query }), ...(body !== undefined && { body }) };
  const content = isStream(response.body) || Buffer.isBuffer(response.body) ? undefined : response.body;
  const failed = !response.status || response.status >= 400;
  const step = list.addRouting(upstream, input, context);
  // The headers are kept out of the input, so that the step still equals one from a run that recorded no headers.
  step.metadata = { ...step.metadata, request_headers: headers };
  setOutcome(step, { content, failed, message: `HTTP ${response.status}` });
  return step;
}

/**
 * Returns the API requests among the proxy's steps, to be kept beside a trace that has no steps for them. What a GET
 * fetched is left out, and so are the vectors of an embedding.
 */
export function requestsBesideSteps(proxied: readonly TraceStep[]): RecordedApiRequest[] {
  let modelCalls = proxied.filter(({ step_type }) => step_type === "llm_call").length;
  return proxied.flatMap((step) => {
    if (step.step_type === "llm_call") modelCalls--;
    if (!isApiRequest(step)) return [];
    const { name, input_payload, error_message, metadata = {} } = step;
    const output_payload = input_payload.method === "GET" || isHousekeeping(input_payload) ? null : step.output_payload;
    return { name, input_payload, output_payload, error_message, metadata, model_calls_after: modelCalls };
  });
}
