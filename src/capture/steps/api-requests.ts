// A run's requests to the APIs of `[capture.upstreams]`, as its trace keeps them.
import { type Context, StepList, settle } from "../../adapters/step-list.js";
import { isApiRequest, type RequestBeside } from "../../core/api-requests.js";
import { type HttpExchange, isStream } from "../../core/schemas/cassette.js";
import type { TraceStep } from "../../core/schemas/trace.js";

/** A request to an API of the user's is mostly a tool at work, so it is no second tool call. */
export function requestStep(
  { request, response }: HttpExchange,
  list = new StepList(),
  context: Context = {},
): TraceStep {
  const { upstream, method, path, query, headers = {}, body } = request;
  const input = { method, path, ...(query && { query }), ...(body !== undefined && { body }) };
  const content = isStream(response.body) || Buffer.isBuffer(response.body) ? undefined : response.body;
  const failed = !response.status || response.status >= 400;
  const step = list.addRouting(upstream, input, context);
  // They stand beside the input, so that the step still equals that of a run which holds no headers.
  step.metadata = { ...step.metadata, request_headers: headers };
  settle(step, { content, failed, message: `HTTP ${response.status}` });
  return step;
}

/** The requests among the proxy's steps, to be kept beside an agent's own trace. What a GET fetched is left out. */
export function besideOwnTrace(proxied: readonly TraceStep[]): RequestBeside[] {
  let modelCalls = proxied.filter(({ step_type }) => step_type === "llm_call").length;
  return proxied.flatMap((step) => {
    if (step.step_type === "llm_call") modelCalls--;
    if (!isApiRequest(step)) return [];
    const { name, input_payload, error_message, metadata = {} } = step;
    const output_payload = input_payload.method === "GET" ? null : step.output_payload;
    return { name, input_payload, output_payload, error_message, metadata, model_calls_after: modelCalls };
  });
}
