// Asks a server for its tools through the official SDK. After the handshake, `tools/list` is the only request.
import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  type RequestOptions,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import * as z from "zod";
import { counted, showName } from "../../../core/display.js";
import { UserError } from "../../../core/errors.js";
import { jsonProblem } from "../../../core/payload.js";
import { PACKAGE_VERSION } from "../../../core/versions.js";
import { mcpToolSchema } from "../schema.js";
import type { ConnectOptions, Endpoint, Program, Tool, ToolListing } from "../server.js";
import { ChildTransport } from "./child-transport.js";

const MAX_PAGES = 1000;
/** The SDK's `listTools` drops unknown fields and the tools that it finds invalid. A scan needs them all. */
const pageSchema = z.looseObject({ tools: z.array(mcpToolSchema), nextCursor: z.string().nullish() });

interface Attempt {
  open(): Transport;
  /** If this is true, the client also asks for the protocol versions that have no `initialize`. */
  negotiates?: boolean;
}

export async function fetchToolListing(
  address: Program | Endpoint,
  { env, seconds, stop }: ConnectOptions,
): Promise<ToolListing> {
  const spawned = (): Transport => new ChildTransport(address as Program, env);
  const attempts = "url" in address ? httpAttempts(address) : [{ open: spawned }, { open: spawned, negotiates: true }];
  const timeout = Math.ceil(seconds * 1000);
  const deadline = new AbortController();
  const abort = (): void => deadline.abort();
  const timer = setTimeout(abort, timeout);
  if (stop.aborted) abort();
  stop.addEventListener("abort", abort);
  let firstProblem: string | undefined;
  try {
    for (const { open, negotiates } of attempts) {
      if (deadline.signal.aborted) break;
      const transport = open();
      const client = new Client(
        { name: "agentdiff", version: PACKAGE_VERSION },
        { versionNegotiation: { mode: negotiates ? "auto" : "legacy" } },
      );
      try {
        return await untilAborted(
          requestTools(client, transport, { timeout, signal: deadline.signal }),
          deadline.signal,
        );
      } catch (error) {
        if (deadline.signal.aborted) break;
        const isConnected = client.getServerCapabilities() !== undefined;
        if (isConnected || !firstProblem) firstProblem = problemOf(error, transport);
        if (isConnected || !(error instanceof ProtocolError || [400, 404, 405].includes(statusOf(error)))) break;
      } finally {
        await transport.close();
      }
    }
    throw new UserError(
      firstProblem ??
        `it did not list its tools within ${counted(seconds, "second")}. Raise --timeout, or check that it speaks MCP.`,
    );
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", abort);
  }
}

/** Most configs do not say which of the two HTTP transports a URL uses, so both are tried. */
function httpAttempts({ url, headers, isSse }: Endpoint): Attempt[] {
  const parsed = (): URL => {
    if (/^\s*https?:/i.test(url) && URL.canParse(url)) return new URL(url);
    throw new UserError("its URL is not an http or https address. Correct it, or leave it out with --skip.");
  };
  // Headers are checked here, since the error from `fetch` would show the value.
  const broken = Object.keys(headers).find((name) => /[^\t\x20-\xff]/.test(headers[name]!.trim()));
  if (broken) throw new UserError(`its header ${showName(broken)} has a line break or an odd character. Remove it.`);
  const options = { requestInit: { headers } };
  const streamable = (): Transport => new StreamableHTTPClientTransport(parsed(), options);
  const sse = { open: (): Transport => new SSEClientTransport(parsed(), options) };
  return isSse ? [sse] : [{ open: streamable }, { open: streamable, negotiates: true }, sse];
}

/** The SDK's time-outs are for requests, and do not cover a stream that never opens. */
function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return Promise.race([work, new Promise<never>((_, fail) => signal.addEventListener("abort", fail))]);
}

async function requestTools(client: Client, transport: Transport, options: RequestOptions): Promise<ToolListing> {
  await client.connect(transport, options);
  const listing: ToolListing = { tools: [], instructions: client.getInstructions() };
  const cursors = new Set<string>();
  let cursor: string | undefined;
  do {
    // A server is asked even if it declares no tools, since some clients ask regardless.
    const page = await client
      .request({ method: "tools/list", params: cursor ? { cursor } : {} }, pageSchema, options)
      .catch((error) => {
        const hasNone =
          !cursor && !client.getServerCapabilities()?.tools && error?.code === ProtocolErrorCode.MethodNotFound;
        if (hasNone) return { tools: [], nextCursor: undefined };
        throw error;
      });
    listing.tools = listing.tools.concat(page.tools as Tool[]);
    cursor = page.nextCursor || undefined;
    if (cursor && (cursors.size === cursors.add(cursor).size || cursors.size >= MAX_PAGES))
      throw new UserError("its list of tools has no last page. Report that to its author.");
  } while (cursor);
  if (jsonProblem(listing.tools))
    throw new UserError("its tools are nested too deeply to read. Report that to its author.");
  return listing;
}

function statusOf(error: unknown): number {
  const { status, code } = error as { status?: unknown; code?: unknown };
  return Number(status ?? code);
}

function problemOf(error: unknown, transport: Transport): string {
  if (error instanceof UserError) return error.message;
  if (transport instanceof ChildTransport && transport.ending) return transport.ending;
  const status = statusOf(error);
  if (status === 401 || status === 403)
    return `it refused the request (HTTP ${status}). Give it a token in its headers: a scan does not sign in.`;
  if (status >= 300 && status < 600) return `it answered with HTTP ${status}. Check its URL.`;
  const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
  // URLs are left out of the message, since some services have the key in the URL's path.
  return `it could not be asked: ${cause?.code ?? String(message).replace(/https?:\/\/\S+/g, "its URL")}`;
}
