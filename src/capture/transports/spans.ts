// Takes what the agent reports of itself: OpenTelemetry's spans, and the calls of the SDK's wrappers.
import type { IncomingMessage } from "node:http";
import * as z from "zod";
import { parseDocument } from "../../adapters/document.js";
import { UserError, within } from "../../core/errors.js";
import { type Json, stringifyJson } from "../../core/json.js";
import { payloadSchema } from "../../core/payload.js";
import type { WrappedCall } from "../../core/schemas/cassette.js";
import { validate } from "../../core/validate.js";
import type { TimedWrappedExchange } from "../exchanges/journal.js";
import { now } from "../process/timers.js";
import type { Recorder } from "../run-recording.js";
import { decompressed, type Handler, type Listener, listen } from "./loopback.js";

export const SDK_PATH = "/sdk/v1";

const callSchema = z.object({
  kind: z.enum(["tool", "step"]),
  name: z.string().min(1),
  input: payloadSchema,
  parent: z.int().nullish(),
});
const resultSchema = z.object({ id: z.int(), outcome: payloadSchema });

export function startReceiver(recorder: Recorder): Promise<Listener> {
  const calls: TimedWrappedExchange[] = [];
  const onHangUp = ({ url }: IncomingMessage): void => {
    if (url === "/v1/traces") recorder.hasLostSpans = true;
  };
  const handle: Handler = async ({ url, headers }, bytes, response) => {
    const body = decompressed(bytes, headers["content-encoding"]);
    const isProtobuf = headers["content-type"]?.includes("protobuf") ?? false;
    let answer = isProtobuf ? "" : "{}";
    if (url === `${SDK_PATH}/call`) answer = begin(read(callSchema, body), calls, recorder);
    else if (url === `${SDK_PATH}/result`) finish(read(resultSchema, body), calls);
    else if (url === "/v1/traces") recorder.spanExports.push(...(await spanExportsIn(body, isProtobuf)));
    // Metrics and logs go to the same endpoint. They are dropped, without making the exporter retry.
    else if (url !== "/v1/metrics" && url !== "/v1/logs") response.statusCode = 404;
    response.setHeader("content-type", isProtobuf ? "application/x-protobuf" : "application/json").end(answer);
  };
  return listen(handle, recorder.abandon, { onHangUp });
}

export async function spanExportsIn(body: Buffer, isProtobuf: boolean): Promise<Json[]> {
  if (!body.length) return [];
  const { decodeOtlp } = isProtobuf ? await import("../../adapters/spans/containers/otlp-protobuf.js") : {};
  return [within("The agent's spans", () => decodeOtlp?.(body) ?? parseDocument(body.toString()).data)].flat();
}

function read<T>(schema: z.ZodType<T>, body: Buffer): T {
  return within("A wrapped call", () => validate(schema, parseDocument(body.toString()).data));
}

function begin(call: z.infer<typeof callSchema>, calls: TimedWrappedExchange[], { journal, player }: Recorder): string {
  const request: WrappedCall = { kind: "wrapped", wrapper: call.kind, name: call.name, input: call.input };
  const isReplayed = player && !player.isLive;
  const recorded = isReplayed ? player.answer(request) : undefined;
  if (player && !player.isLive && !recorded)
    return JSON.stringify({ miss: `agentdiff: this call of ${call.name} is not in the recording.` });
  const exchange = journal.beginCall(request, now());
  if (typeof call.parent === "number") exchange.nested = true;
  if (!recorded) return JSON.stringify({ id: calls.push(exchange) - 1 });
  Object.assign(exchange, { outcome: recorded.outcome, end: now() });
  return recorded.outcome !== undefined
    ? `{"outcome":${recorded.outcome}}`
    : JSON.stringify({ miss: `agentdiff: this call of ${call.name} never returned in the recording.` });
}

function finish({ id, outcome }: z.infer<typeof resultSchema>, calls: TimedWrappedExchange[]): void {
  if (!calls[id]) throw new UserError("A wrapped call ended that never began. Use the SDK of this agentdiff.");
  Object.assign(calls[id], { outcome: stringifyJson(outcome), end: now() });
}
