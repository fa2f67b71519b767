// Handles one HTTP request of the agent: from the cassette in a replay, and otherwise by passing it on and recording it.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isOrigin } from "../../../core/api-requests.js";
import { UserError } from "../../../core/errors.js";
import { STAND_IN_KEY } from "../../../core/redaction/known-secrets.js";
import type { HttpRequest, HttpResponse } from "../../../core/schemas/cassette.js";
import { learnCredentials } from "../../exchanges/redact.js";
import { now } from "../../process/timers.js";
import { isModelCall, isRead } from "../../protocols/other-calls.js";
import type { RunRecording } from "../../run-recording.js";
import { errorBody, type ListenOptions, refuse } from "../loopback.js";
import { McpOverHttp } from "../mcp/http/intercept.js";
import type { Watcher } from "../mcp/http/watchers.js";
import { type RunServer, startRunServer } from "../run-server.js";
import type { TransportContext } from "../transport.js";
import { Backlog } from "./backlog.js";
import { withoutSecrets, withStandIns } from "./credentials/replies.js";
import { asksForMachineFact, onlyFetchesSecrets, secretServiceOf, tokenRequestOf } from "./credentials/services.js";
import { tokenResponse } from "./credentials/tokens.js";
import { noteSignInVariables, noteVariables, withoutSecretUrl } from "./credentials/variables.js";
import { type Forwarding, type Relayed, relay } from "./forward.js";
import { addressOf, isLoopback } from "./hosts.js";
import { recordedRequest, recordedResponse, replayResponse } from "./messages.js";
import { ModelLine } from "./model-line.js";
import type { Network } from "./network.js";
import type { Route } from "./upstreams.js";

const UNKNOWN_ROOT = /SELF_SIGNED|_ISSUER|LEAF_SIGNATURE/;

/** Says where one request goes, and what the recording calls that place. */
interface Routing {
  route: Route;
  to: Omit<Forwarding, "target">;
  /** Maps the path that the agent asked for to the one that the upstream gets, if the two can differ. */
  targetOf?(target: string): string;
  /** The server may be a part of the agent, so only its work as a model is recorded. */
  mayBeOwn?: boolean;
}

interface HttpServerOptions extends Pick<ListenOptions, "takesOver">, Pick<TransportContext, "env" | "isOffline"> {
  network: Network;
  routeOf(request: IncomingMessage): Routing;
}

interface Call extends Routing {
  request: IncomingMessage;
  body: Buffer;
  response: ServerResponse;
  start: number;
}

export async function startHttpServer(options: HttpServerOptions): Promise<RunServer> {
  let handler: HttpHandler | undefined;
  const server = await startRunServer((run) => {
    handler = new HttpHandler(run, options);
    return handler.handle;
  }, options);
  return {
    ...server,
    async endRun() {
      await server.endRun();
      handler?.backlog.finish();
    },
    async stop() {
      await server.stop();
      options.network.close();
    },
  };
}

function forwardingOf({ to, request, targetOf = String }: Call): Forwarding {
  return { ...to, target: targetOf(request.url!) };
}

/** The only read that is a POST asks for embeddings. */
function isModelWork(request: HttpRequest): boolean {
  return isModelCall(request) || (request.method === "POST" && isRead(request));
}

class HttpHandler {
  readonly backlog = new Backlog((problem) => this.run.abandon(problem));
  private readonly mcp: McpOverHttp;

  constructor(
    private readonly run: RunRecording,
    private readonly options: HttpServerOptions,
  ) {
    this.mcp = new McpOverHttp(run, options.network);
  }

  readonly handle = (request: IncomingMessage, sent: Buffer, response: ServerResponse): Promise<void> => {
    const isListening = request.method === "GET" && request.headers.accept?.includes("text/event-stream");
    const answer = (): Promise<void> => this.answer(request, sent, response);
    return isListening ? this.run.activity.whileListening(answer) : this.run.activity.during(answer);
  };

  private async answer(request: IncomingMessage, sent: Buffer, response: ServerResponse): Promise<void> {
    const { player, redactor, rewriter, traffic } = this.run;
    const call: Call = { ...this.options.routeOf(request), request, body: sent, response, start: now() };
    if (call.mayBeOwn && !isModelWork(this.parse(call))) return this.passOn(call);
    learnCredentials(request, redactor);
    if (this.run.modelRefusal && isModelCall(this.parse(call))) throw this.run.modelRefusal;
    if (traffic) noteVariables(traffic, call.route, request.headers, this.options.env);
    call.body = rewriter.rewrite(request, sent, () => this.parse(call));

    const mcp = await this.mcp.intercept({ ...call, to: forwardingOf(call), parse: () => this.parse(call) });
    if (mcp) return mcp === true ? undefined : this.forward(call, mcp);
    if (player && !player.isLive) {
      const asked = this.parse(call);
      if (this.getsRealSecrets(call, asked)) return this.forward(call);
      const recorded = this.answerFromCassette(call, asked);
      // A cassette without `all_traffic` replays as it always did.
      if (recorded) return replayResponse(recorded, response, Boolean(traffic) && !isModelCall(asked));
      if (this.run.onModelMiss && isModelCall(asked))
        this.run.onModelMiss(new ModelLine(asked, request, forwardingOf(call), this.options.network, redactor));
      // The miss may have just made the replay go live.
      if (!player.isLive) return refuse(response, "this request is not in the recording.");
    }
    await this.forward(call);
  }

  private parse({ route, request, body }: Call): HttpRequest {
    const { traffic, redactor, journal } = this.run;
    const isByUrl = traffic && isOrigin(route.upstream);
    return recordedRequest(
      route,
      request,
      body,
      isByUrl ? withoutSecretUrl(traffic, route, request, redactor) : request.url!,
      journal.parts,
    );
  }

  /**
   * A stand-in would be of no use to the live part of a replay, so one that may go live fetches real secrets. A request
   * that must match the recording is still checked against it.
   */
  private getsRealSecrets({ request: { headers } }: Call, asked: HttpRequest): boolean {
    if (!this.run.traffic || this.options.isOffline) return false;
    if (tokenRequestOf(asked, headers, this.options.env)) return true;
    if (!onlyFetchesSecrets(asked, headers)) return false;
    this.run.player!.answer(asked);
    return true;
  }

  private answerFromCassette(call: Call, asked: HttpRequest): HttpResponse | undefined {
    const { journal, player, traffic } = this.run;
    const tokenRequest = traffic && tokenRequestOf(asked, call.request.headers, this.options.env);
    if (tokenRequest) return tokenResponse(asked, tokenRequest, player!);
    const { response: recorded, optional } = player!.answer(asked) ?? {};
    if (!recorded) return undefined;
    Object.assign(journal.beginHttp(asked, call.start), { response: recorded, end: now() }, optional && { optional });
    return traffic && secretServiceOf(asked, call.request.headers) ? withStandIns(recorded) : recorded;
  }

  private async passOn(call: Call): Promise<void> {
    const { failure } = await relay(this.options.network, forwardingOf(call), call.request, call.body, call.response);
    if (failure) call.response.destroy();
  }

  private async forward(call: Call, mcp?: Watcher): Promise<void> {
    const { request, body, response } = call;
    const { standInRefusal } = this.run;
    if (standInRefusal && [request.url!, ...request.rawHeaders].some((text) => text.includes(STAND_IN_KEY)))
      throw standInRefusal;
    this.backlog.noteTraffic();
    const answer = await relay(this.options.network, forwardingOf(call), request, body, response, mcp?.onChunk);
    const told = answer.failure ? this.tellOfFailure(call, answer, answer.failure) : answer;
    if (mcp?.onEnd(told)) return;
    const end = now();
    this.run.rewriter.noteStatus(request, told.status);
    // The next request of a replay may hold a secret from this answer, which the redactor must know by then.
    if (this.run.player?.isLive === false) this.record(call, told, end);
    else this.backlog.add(body.length + told.bytes.length, () => this.record(call, told, end));
  }

  /**
   * A model's client gets an error that it prints, and that counts as an outage. A tool sees its connection fail, as it
   * would without the proxy, since it may take any answer for a sign that the server is up.
   */
  private tellOfFailure(call: Call, answer: Relayed, { code = "", message }: NodeJS.ErrnoException): Relayed {
    const { route, to, response } = call;
    const reason = `cannot reach ${to.url.origin}: ${message || code}`;
    // The client may know this root from its code, or check none. The run would then fail only because of the proxy.
    if (UNKNOWN_ROOT.test(code))
      throw new UserError(
        `agentdiff ${reason}. Name its root certificate in NODE_EXTRA_CA_CERTS, or add "${to.url.hostname}" to [capture] pass_through.`,
      );
    if (isOrigin(route.upstream) && !isModelCall(this.parse(call))) {
      if (/CERT/.test(code) || /proxy/.test(message)) this.run.traffic?.warnings.add(`agentdiff ${reason}`);
      response.destroy();
      return answer;
    }
    const told = {
      status: 502,
      headers: { "content-type": "application/json" },
      bytes: Buffer.from(errorBody(reason)),
    };
    response.writeHead(told.status, told.headers).end(told.bytes);
    return { ...answer, ...told };
  }

  private record(call: Call, answer: Relayed, end: number): void {
    const { journal, redactor, traffic } = this.run;
    const asked = this.parse(call);
    const tokenRequest = traffic && tokenRequestOf(asked, call.request.headers, this.options.env);
    const service = tokenRequest ? "sign-in" : traffic && secretServiceOf(asked, call.request.headers);
    if (tokenRequest) noteSignInVariables(traffic, asked, call.request.headers, redactor);
    const exchange = journal.beginHttp(tokenRequest || asked, call.start);
    const response = recordedResponse(asked, answer, redactor);
    const isSecret = service && !asksForMachineFact(asked);
    exchange.response = isSecret ? withoutSecrets(response, answer.headers, service, redactor) : response;
    Object.assign(exchange, { end, waits: answer.waits }, tokenRequest && { optional: true });
    const { host, port } = addressOf(call.to.url);
    if (call.to.isDirect && isLoopback(host)) traffic?.localPorts.set(exchange, port);
  }
}
