import { setImmediate } from "node:timers/promises";
import { UserError } from "../../../core/errors.js";
import { learnCredentials } from "../../exchanges/redact.js";
import { now } from "../../process/timers.js";
import type { Recorder } from "../../run-recording.js";
import { type Listener, listen, refuse } from "../loopback.js";
import { Forwarder } from "./forward.js";
import { recordedRequest, recordedResponse, replayResponse } from "./messages.js";
import { type Route, targetAtUpstream } from "./upstreams.js";

/** Stands in for one upstream: from the recording in a replay, else by passing each request on. */
export async function startProxy(route: Route, recorder: Recorder): Promise<Listener> {
  const { journal, player, redactor, rewriter } = recorder;
  let forwarder: Forwarder | undefined;
  const listener = await listen(async (request, sent, response) => {
    const start = now();
    if (request.headers.upgrade?.toLowerCase() === "websocket")
      throw new UserError(`The agent opened a WebSocket to ${route.upstream}, which cannot be recorded. Use HTTP.`);
    learnCredentials(request, redactor);
    const bytes = rewriter.rewrite(request, sent, () => recordedRequest(route, request, sent));
    const read = (): ReturnType<typeof recordedRequest> => recordedRequest(route, request, bytes);

    if (player && !player.isLive) {
      const asked = read();
      const answer = player.answer(asked)?.response;
      if (answer) {
        Object.assign(journal.beginHttp(asked, start), { response: answer, end: now() });
        return replayResponse(answer, response);
      }
      if (!player.isLive) return refuse(response, "this request is not in the recording.");
    }

    forwarder ??= new Forwarder(route.origin);
    const relayed = forwarder.relay(request, targetAtUpstream(route, request.url!), bytes, response);
    // The request is read while the upstream works, and the answer once the agent has it.
    const [exchange, answer] = await Promise.all([
      setImmediate().then(() => journal.beginHttp(read(), start)),
      relayed,
    ]);
    const end = now();
    rewriter.noteStatus(request, answer.status);
    await setImmediate();
    Object.assign(exchange, { response: recordedResponse(exchange.request, answer), end, waits: answer.waits });
  }, recorder.abandon);

  return {
    host: listener.host,
    async close() {
      await listener.close();
      forwarder?.close();
    },
  };
}
