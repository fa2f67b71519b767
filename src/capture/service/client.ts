// Talks to a service. It uses node:http, since `fetch` would obey our own proxy variables and give up after five minutes.

import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { type AddressInfo, connect, createServer } from "node:net";
import { MAX_BODY_BYTES } from "../../core/limits.js";
import { addressOf } from "../transports/http/hosts.js";
import { tooLarge } from "../transports/loopback.js";
import type { ServiceRequest } from "./request.js";

const CONNECT_MS = 1000;

export interface ServiceResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: string;
}

export async function send(
  { url, method, headers, body }: ServiceRequest,
  signal: AbortSignal,
): Promise<ServiceResponse> {
  // Each request has its own connection, since a server may close an idle one just as the next turn is sent.
  const request = (url.protocol === "https:" ? https : http).request(url, { method, headers, signal, agent: false });
  if (body !== undefined) request.setHeader("content-length", Buffer.byteLength(body));
  const [response] = (await once(request.end(body), "response")) as [http.IncomingMessage];
  request.on("error", () => {});
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw tooLarge("The service's reply");
    chunks.push(chunk);
  }
  return {
    status: response.statusCode!,
    headers: response.headers,
    body: new TextDecoder().decode(Buffer.concat(chunks)),
  };
}

export async function isListening(url: URL): Promise<boolean> {
  const socket = connect(addressOf(url));
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

export async function freePort(): Promise<number> {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}
