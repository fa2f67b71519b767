// Records and replays HTTP requests to model providers and to the user's APIs, with one loopback proxy for each.
import { setImmediate } from "node:timers/promises";
import { UserError } from "../../../core/errors.js";
import type { HttpRequest } from "../../../core/schemas/cassette.js";
import { learnCredentials } from "../../exchanges/redact.js";
import { now } from "../../process/timers.js";
import type { RunRecording } from "../../run-recording.js";
import { type Handler, refuse } from "../loopback.js";
import { startRunServer } from "../run-server.js";
import type { Transport, TransportEndpoint } from "../transport.js";
import { Forwarder } from "./forward.js";
import { recordedRequest, recordedResponse, replayResponse } from "./messages.js";
import { httpUpstreamsOf, type Route, redirectedVariables, routesOf, targetAtUpstream } from "./upstreams.js";

export const httpTransport: Transport = {
  async *start({ env, settings, cassettes }) {
    const replayed = cassettes.length ? cassettes.flatMap(httpUpstreamsOf) : undefined;
    for (const route of routesOf(env, settings.capture?.upstreams ?? {}, replayed)) yield await startProxy(route);
  },
};

async function startProxy(route: Route): Promise<TransportEndpoint> {
  // Most proxies never forward a request, so the forwarder is made on first use.
  let forwarder: Forwarder | undefined;
  const getForwarder = (): Forwarder => {
    forwarder ??= new Forwarder(route.origin);
    return forwarder;
  };
  const server = await startRunServer((run) => handlerFor(run, route, getForwarder));
  return {
    ...server,
    variables: redirectedVariables(route, server.host),
    placeholders: [[route.upstream, server.host]],
    async stop() {
      await server.stop();
      forwarder?.close();
    },
  };
}

/** The handler answers from the cassette in a replay, and otherwise passes each request on. */
function handlerFor(run: RunRecording, route: Route, getForwarder: () => Forwarder): Handler {
  const { journal, player, redactor, rewriter } = run;
  return async (request, sent, response) => {
    const start = now();
    if (request.headers.upgrade?.toLowerCase() === "websocket")
      throw new UserError(`The agent opened a WebSocket to ${route.upstream}, which cannot be recorded. Use HTTP.`);
    learnCredentials(request, redactor);
    const parse = (body: Buffer): HttpRequest => recordedRequest(route, request, body);
    const edited = rewriter.rewrite(request, sent, () => parse(sent));

    if (player && !player.isLive) {
      const asked = parse(edited);
      const recorded = player.answer(asked)?.response;
      if (recorded) {
        Object.assign(journal.beginHttp(asked, start), { response: recorded, end: now() });
        return replayResponse(recorded, response);
      }
      // The miss may have just made the replay go live.
      if (!player.isLive) return refuse(response, "this request is not in the recording.");
    }

    const relaying = getForwarder().relay(request, targetAtUpstream(route, request.url!), edited, response);
    // To add no delay, the request is parsed while the upstream works, and the answer once the agent has it.
    const parsing = setImmediate().then(() => journal.beginHttp(parse(edited), start));
    const [exchange, answer] = await Promise.all([parsing, relaying]);
    const end = now();
    rewriter.noteStatus(request, answer.status);
    await setImmediate();
    Object.assign(exchange, { response: recordedResponse(exchange.request, answer), end, waits: answer.waits });
  };
}
