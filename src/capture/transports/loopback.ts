import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { setImmediate } from "node:timers/promises";
import { UserError } from "../../core/errors.js";
import { MAX_BODY_BYTES } from "../../core/limits.js";

/** A client that never stops sending must not keep a listener from closing. */
const MAX_READS_AT_CLOSE = 1000;
/** Node allows 16 kB, which a long query or a Kerberos ticket exceeds. */
export const MAX_HEADER_BYTES = 256_000;

export type Handler = (request: IncomingMessage, body: Buffer, response: ServerResponse) => void | Promise<void>;

export interface Listener {
  /** The host has the form `127.0.0.1:PORT`. */
  host: string;
  server: Server;
  /** Serves a request that came by another way than `server`, as in HTTP/2. */
  serve: RequestListener;
  /** Reads what has been sent, cuts off the requests that are still unanswered, and waits for their handlers. */
  drain(): Promise<void>;
  /** Does what `drain` does, and also stops listening and closes every connection. */
  close(): Promise<void>;
}

export interface ListenOptions {
  port?: number;
  /** This is called for a request whose client hung up before it had sent the whole body. */
  onHangUp?(request: IncomingMessage): void;
  /** This is asked about each request before its body is read. If it returns true, it deals with the request itself. */
  takesOver?(request: IncomingMessage, response: ServerResponse): boolean;
}

const ownPorts = new Set<number>();

export function isListeningOn(port: number): boolean {
  return ownPorts.has(port);
}

/**
 * Serves on a loopback port, by default a free one. An error that the handler throws goes to `onProblem`, and the
 * client gets a refusal.
 */
export async function listen(
  handle: Handler,
  onProblem: (error: unknown) => void,
  { port = 0, onHangUp, takesOver }: ListenOptions = {},
): Promise<Listener> {
  const pending = new Map<Promise<void>, ServerResponse>();
  let isDraining = false;
  const answer = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    try {
      const body = await receive(request);
      if (body) await handle(request, body, response);
      else onHangUp?.(request);
    } catch (error) {
      onProblem(error);
      if (response.headersSent) response.destroy();
      else refuse(response, (error as Error).message);
    }
  };
  const serve: RequestListener = (request, response) => {
    if (takesOver?.(request, response)) return;
    if (isDraining) return void response.destroy();
    const work = answer(request, response).finally(() => pending.delete(work));
    pending.set(work, response);
  };
  // Closing an idle connection would race with the client's next request on it.
  const server = createServer({ keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES }, serve);
  const readPending = pendingReader(server);
  await once(server.listen(port, "127.0.0.1"), "listening");
  const { port: chosen } = server.address() as AddressInfo;
  ownPorts.add(chosen);
  return {
    host: `127.0.0.1:${chosen}`,
    server,
    serve,
    async drain() {
      await readPending();
      isDraining = true;
      // Idle connections stay open, since a client that lives on may be about to use one.
      for (const response of pending.values()) if (!response.writableEnded) response.req.socket.destroy();
      await Promise.all(pending.keys());
      isDraining = false;
    },
    async close() {
      await readPending();
      ownPorts.delete(chosen);
      server.close();
      server.closeAllConnections();
      await Promise.all(pending.keys());
    },
  };
}

/**
 * An agent may send its last spans and exit while we are busy, and they then wait in the system's buffers. The returned
 * function reads them: it lets the event loop turn until a whole turn brings no connection and no byte.
 */
function pendingReader(server: Server): () => Promise<void> {
  const sockets = new Set<Socket>();
  let accepted = 0;
  server.on("connection", (socket) => {
    accepted++;
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });
  const progress = (): string => [accepted, ...[...sockets].map(({ bytesRead }) => bytesRead)].join();
  return async () => {
    for (let reads = 0, before = ""; before !== progress() && reads < MAX_READS_AT_CLOSE; reads++) {
      before = progress();
      // Two waits are needed, since the first may only end the current turn, with no read in between.
      await setImmediate();
      await setImmediate();
    }
  };
}

/** Resolves to the request's body, or to undefined if the client hung up first. */
function receive(request: IncomingMessage): Promise<Buffer | undefined> {
  return new Promise((done, fail) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) fail(tooLarge("A request"));
      else chunks.push(chunk);
    });
    request.on("end", () => done(Buffer.concat(chunks))).on("close", () => done(undefined));
  });
}

export function tooLarge(what: string): UserError {
  return new UserError(`${what} is larger than ${MAX_BODY_BYTES / 1e6} MB, which is the limit.`);
}

/** Ends an answer in such a way that the client gets what was written, and sees that the rest is missing. */
export function breakOff(response: ServerResponse): void {
  if (response.req?.httpVersionMajor === 2)
    response.write("", () => response.destroy(new Error("The answer broke off.")));
  else response.socket?.end();
}

/** Returns an error in a shape that every provider's client prints. */
export function errorBody(message: string): string {
  return JSON.stringify({ type: "error", error: { type: "agentdiff_error", message: `agentdiff: ${message}` } });
}

/** Answers with an error, under a status that no client retries. */
export function refuse(response: ServerResponse, message: string): void {
  response.writeHead(400, { "content-type": "application/json" }).end(errorBody(message));
}
