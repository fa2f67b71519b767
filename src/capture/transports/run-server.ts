import type { IncomingMessage } from "node:http";
import type { RunRecording } from "../run-recording.js";
import { type Handler, type Listener, type ListenOptions, listen, refuse } from "./loopback.js";
import type { TransportEndpoint } from "./transport.js";

export interface RunServer extends Pick<TransportEndpoint, "beginRun" | "endRun" | "stop"> {
  /** The host has the form `127.0.0.1:PORT`. */
  host: string;
  listener: Listener;
}

interface RunServerOptions extends Pick<ListenOptions, "takesOver"> {
  /** This is told of a request whose body never came whole. */
  onHangUp?(run: RunRecording, request: IncomingMessage): void;
}

/**
 * Starts a loopback server that passes each request to the handler of the run that is under way. An error in the
 * handler abandons that run.
 */
export async function startRunServer(
  handlerFor: (run: RunRecording) => Handler,
  { onHangUp, takesOver }: RunServerOptions = {},
): Promise<RunServer> {
  let current: { run: RunRecording; handle: Handler } | undefined;
  const listener = await listen(
    (request, body, response) =>
      current ? current.handle(request, body, response) : refuse(response, "no run is being recorded."),
    (problem) => current?.run.abandon(problem),
    { onHangUp: (request) => current && onHangUp?.(current.run, request), takesOver },
  );
  return {
    host: listener.host,
    listener,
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
