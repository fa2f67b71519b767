import type { IncomingMessage } from "node:http";
import type { RunRecording } from "../run-recording.js";
import { type Handler, listen, refuse } from "./loopback.js";
import type { TransportEndpoint } from "./transport.js";

interface RunServer extends Pick<TransportEndpoint, "beginRun" | "endRun" | "stop"> {
  /** The host has the form `127.0.0.1:PORT`. */
  host: string;
}

/**
 * Starts a loopback server that passes each request to the handler of the run that is under way. An error in the
 * handler abandons that run. `onHangUp` is told of a request whose body never came whole.
 */
export async function startRunServer(
  handlerFor: (run: RunRecording) => Handler,
  onHangUp?: (run: RunRecording, request: IncomingMessage) => void,
): Promise<RunServer> {
  let current: { run: RunRecording; handle: Handler } | undefined;
  const listener = await listen(
    (request, body, response) =>
      current ? current.handle(request, body, response) : refuse(response, "no run is being recorded."),
    (problem) => current?.run.abandon(problem),
    { onHangUp: (request) => current && onHangUp?.(current.run, request) },
  );
  return {
    host: listener.host,
    beginRun(run) {
      current = { run, handle: handlerFor(run) };
    },
    async endRun() {
      await listener.drain();
      current = undefined;
    },
    stop: listener.close,
  };
}
