// Picks MCP's requests out of a run's HTTP, and answers or records them. Other JSON-RPC stays plain HTTP.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isOrigin } from "../../../../core/api-requests.js";
import { ensure } from "../../../../core/collections.js";
import type { JsonObject } from "../../../../core/json.js";
import { looksLikeKey } from "../../../../core/redaction/secret-values.js";
import { MASK } from "../../../../core/redaction/stand-ins.js";
import type { HttpRequest } from "../../../../core/schemas/cassette.js";
import type { RunRecording } from "../../../run-recording.js";
import { decompressed } from "../../decompress.js";
import type { Forwarding } from "../../http/forward.js";
import { addressOf, isLoopback } from "../../http/hosts.js";
import type { Network } from "../../http/network.js";
import { CallRecorder } from "../call-recorder.js";
import { type Message, messagesIn } from "../messages.js";
import { factsIn, type McpServer, McpServers, type ServerAddress } from "../servers.js";
import { ReplayedSession, SESSION_HEADER } from "./replayed-session.js";
import { type Watcher, watchListening, watchPost } from "./watchers.js";

const MCP_HEADERS = [SESSION_HEADER, "mcp-protocol-version"];
/** Without MCP's headers, only these methods show that a request is MCP's. Other protocols have `initialize` too. */
const MCP_METHOD = /^(?:server\/discover|tools\/(?:list|call)|resources\/(?:list|read)|prompts\/(?:list|get))$/;
/** These headers repeat the body, or belong to one session. */
const UNCOMPARED_HEADER = /^(?:mcp-|last-event-id$|cache-control$)/;
const SHORTEST_KEY_IN_PATH = 16;

export interface HttpCall {
  request: IncomingMessage;
  response: ServerResponse;
  body: Buffer;
  to: Forwarding;
  /** Returns the request as it would be recorded if it were plain HTTP. */
  parse(): HttpRequest;
}

export class McpOverHttp {
  private readonly recorders = new Map<string, CallRecorder>();
  private readonly replayed = new Map<string, ReplayedSession>();
  /** In the older transport, a GET's first event names the path for the session's POSTs. */
  private readonly olderSessions = new Map<string, { server: McpServer; recorder: CallRecorder } | ReplayedSession>();
  /** These are the URLs at which MCP has been spoken in this run. */
  private readonly endpoints = new Set<string>();

  constructor(
    private readonly run: RunRecording,
    private readonly network: Network,
  ) {}

  /**
   * Resolves to true if the request has been answered, and to a watcher if it is to be passed on under that watcher's
   * eyes. Otherwise it is plain HTTP.
   */
  async intercept(call: HttpCall): Promise<Watcher | true | undefined> {
    const { method, headers } = call.request;
    const servers = McpServers.of(this.run);
    if (!servers) return undefined;
    if (method === "GET" && headers.accept?.includes("text/event-stream")) return this.listen(call, servers);
    if (method === "DELETE" && SESSION_HEADER in headers) return this.endSession(call, servers);
    if (method !== "POST" || !(headers["content-encoding"] ? hasMcpHeader(call) : call.body.includes("jsonrpc")))
      return undefined;
    const messages = messagesIn(decompressed(call.body, headers["content-encoding"]).toString());
    const isMcp = hasMcpHeader(call) || messages.some(isOfMcp) || this.endpoints.has(endpointOf(call));
    return messages.length && (isMcp || this.olderSessions.has(call.request.url!))
      ? this.post(call, messages, servers)
      : undefined;
  }

  private async post(call: HttpCall, messages: Message[], servers: McpServers): Promise<Watcher | true> {
    const older = this.olderSessions.get(call.request.url!);
    const context = contextOf(call.parse(), Boolean(older));
    if (older instanceof ReplayedSession) return older.answerOnStream(call.response, messages, context);
    if (older) return watchPost(call, older.server, older.recorder, messages, context);
    this.endpoints.add(endpointOf(call));
    const server = servers.at(this.addressOf(call));
    const isNew = messages[0]!.method === "initialize";
    const known = isNew ? undefined : this.replayed.get(sessionKeyOf(call, server));
    if (servers.isReplaying || known) {
      const session = known ?? new ReplayedSession(server, this.replayed.size);
      this.replayed.set(isNew ? `${server.name} ${session.id}` : sessionKeyOf(call, server), session);
      if (await session.answer(call.response, messages, context)) return true;
      await session.goLive(call, this.network);
    }
    return watchPost(call, server, this.recorderOf(call, server), messages, context);
  }

  private async listen(call: HttpCall, servers: McpServers): Promise<Watcher | true | undefined> {
    const address = this.addressOf(call);
    const older = servers.recordedAs(address.name).find((one) => factsIn(one).listening === "older");
    const isOfSession = hasMcpHeader(call) || this.endpoints.has(endpointOf(call));
    if (servers.isReplaying && older && !hasMcpHeader(call)) {
      const session = new ReplayedSession(servers.at(address), this.olderSessions.size);
      // A session of the older transport lives in its stream, so it cannot be handed over to the real server later.
      if (!this.run.player!.mayGoLive) {
        this.olderSessions.set(session.openOlderStream(call), session);
        return true;
      }
      servers.noteMiss(older.request, older);
    }
    if (servers.isReplaying && !isOfSession) return undefined;
    const server = isOfSession ? servers.at(address) : undefined;
    const session = server && this.replayed.get(sessionKeyOf(call, server));
    if (server && servers.isReplaying) return (session ?? new ReplayedSession(server, 0)).listen(call.response);
    await session?.goLive(call, this.network);
    return watchListening(server && { server, recorder: this.recorderOf(call, server) }, (endpoint) => {
      const { pathname, search } = new URL(endpoint, new URL(call.request.url!, call.to.url));
      const opened = { server: servers.at(address), recorder: new CallRecorder(servers.at(address)) };
      this.olderSessions.set(pathname + search, opened);
      return opened;
    });
  }

  private endSession(call: HttpCall, servers: McpServers): Watcher | true {
    const session = this.replayed.get(sessionKeyOf(call, servers.at(this.addressOf(call))));
    if (!servers.isReplaying && (!session || session.useRealId(call.request))) return { onEnd: () => true };
    session?.endStream();
    call.response.end();
    return true;
  }

  private recorderOf(call: HttpCall, server: McpServer): CallRecorder {
    return ensure(this.recorders, sessionKeyOf(call, server), () => new CallRecorder(server));
  }

  /** Some hosts give each user a URL that is the password. */
  private addressOf({ parse, to }: HttpCall): ServerAddress {
    const { upstream, path } = parse();
    const { redactor } = this.run;
    for (const part of path.split("/"))
      if (part.length >= SHORTEST_KEY_IN_PATH && looksLikeKey(part)) redactor.learn(part);
    const { host, port } = addressOf(to.url);
    const name = redactor
      .text(upstream + path)
      .replace(/\/$/, "")
      .replaceAll(MASK, "*");
    return { name, input: {}, ...(isOrigin(upstream) && isLoopback(host) && { port }) };
  }
}

function hasMcpHeader({ request }: HttpCall): boolean {
  return MCP_HEADERS.some((name) => name in request.headers);
}

function isOfMcp({ method = "", params }: Message): boolean {
  return MCP_METHOD.test(method) || (method === "initialize" && /^\d{4}-/.test(String(params.protocolVersion)));
}

function endpointOf({ to }: HttpCall): string {
  return to.url.origin + to.target;
}

function sessionKeyOf({ request }: HttpCall, { name }: McpServer): string {
  return `${name} ${request.headers[SESSION_HEADER] ?? ""}`;
}

/** A header or a query may choose a tenant or the tools, so both are compared. An older session's query is its id. */
function contextOf({ query, headers = {} }: HttpRequest, isOlder: boolean): JsonObject {
  const compared = Object.entries(headers).filter(([name]) => !UNCOMPARED_HEADER.test(name));
  return { ...(query && !isOlder && { query }), ...(compared.length > 0 && { headers: Object.fromEntries(compared) }) };
}
