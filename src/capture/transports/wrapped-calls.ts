// Records and replays the functions that an agent wrapped with the SDK. A wrapper posts to /call before its function
// runs. It gets back a recorded outcome, a miss, or an id. With an id, it runs the function and posts to /result.
import * as z from "zod";
import { parseDocument } from "../../adapters/document.js";
import { UserError, withErrorPlace } from "../../core/errors.js";
import { stringifyJson } from "../../core/json.js";
import { payloadSchema } from "../../core/payload.js";
import type { WrappedCall } from "../../core/schemas/cassette.js";
import { validate } from "../../core/validate.js";
import type { TimedWrappedExchange } from "../exchanges/journal.js";
import { now } from "../process/timers.js";
import type { RunRecording } from "../run-recording.js";
import { placesInStack } from "../sources/stack.js";
import { decompressed } from "./decompress.js";
import type { Handler } from "./loopback.js";
import { startRunServer } from "./run-server.js";
import type { Transport } from "./transport.js";

const SDK_PATH = "/sdk/v1";

const placesSchema = z.array(z.object({ file: z.string(), line: z.int().positive() }));
const sourceSchema = z.object({
  /** JavaScript sends its stack as text. */
  stack: z.union([placesSchema, z.string().transform(placesInStack)]),
  definitions: placesSchema.optional(),
  module_path: z.array(z.string()).optional(),
});
const callSchema = z.object({
  kind: z.enum(["tool", "step"]),
  name: z.string().min(1),
  input: payloadSchema,
  parent: z.int().nullish(),
  source: sourceSchema.optional(),
});
const resultSchema = z.object({ id: z.int(), outcome: payloadSchema });

export const wrappedCallTransport: Transport = {
  async *start() {
    const server = await startRunServer(handlerFor);
    yield { ...server, variables: { AGENTDIFF_SDK_URL: `http://${server.host}${SDK_PATH}` } };
  },
};

function handlerFor({ journal, player, wrappedFunctions }: RunRecording): Handler {
  // A call's id is its index here.
  const liveCalls: TimedWrappedExchange[] = [];

  const beginCall = ({ kind, name, input, parent, source }: z.infer<typeof callSchema>): string => {
    wrappedFunctions.set(JSON.stringify([kind, name, source]), { kind, name, source });
    const miss = (reason: string): string => JSON.stringify({ miss: `agentdiff: this call of ${name} ${reason}.` });
    const call: WrappedCall = { kind: "wrapped", wrapper: kind, name, input };
    const recorded = player && !player.isLive ? player.answer(call) : undefined;
    // A miss may have just made the replay go live.
    if (player && !player.isLive && !recorded) return miss("is not in the recording");
    const exchange = journal.beginCall(call, now());
    if (typeof parent === "number") exchange.nested = true;
    if (!recorded) return JSON.stringify({ id: liveCalls.push(exchange) - 1 });
    const { outcome } = recorded;
    Object.assign(exchange, { outcome, end: now() });
    return outcome === undefined ? miss("never returned in the recording") : `{"outcome":${outcome}}`;
  };

  const endCall = ({ id, outcome }: z.infer<typeof resultSchema>): void => {
    if (!liveCalls[id]) throw new UserError("A wrapped call ended that never began. Use the SDK of this agentdiff.");
    Object.assign(liveCalls[id], { outcome: stringifyJson(outcome), end: now() });
  };

  return ({ url, headers }, bytes, response) => {
    const body = decompressed(bytes, headers["content-encoding"]);
    let answer = "{}";
    if (url === `${SDK_PATH}/call`) answer = beginCall(parseMessage(callSchema, body));
    else if (url === `${SDK_PATH}/result`) endCall(parseMessage(resultSchema, body));
    else response.statusCode = 404;
    response.setHeader("content-type", "application/json").end(answer);
  };
}

function parseMessage<T>(schema: z.ZodType<T>, body: Buffer): T {
  return withErrorPlace("A wrapped call", () => validate(schema, parseDocument(body.toString()).data));
}
