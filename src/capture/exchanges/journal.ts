import type {
  HttpExchange,
  HttpRequest,
  McpExchange,
  McpRequest,
  WrappedCall,
  WrappedExchange,
} from "../../core/schemas/cassette.js";
import type { Waits } from "../transports/http/waits.js";
import { SharedParts } from "./shared-parts.js";

/** Both times are in milliseconds since 1970. They are equal until the reply has come. */
interface Timing {
  start: number;
  end: number;
}

export interface TimedHttpExchange extends HttpExchange, Timing {
  /** Only a request that went to its upstream has waits. */
  waits?: Waits;
  /** This is set if the provider went silent until the agent gave up or was stopped. */
  isStalled?: boolean;
}

export interface TimedWrappedExchange extends WrappedExchange, Timing {}

/** A period in which other traffic is an MCP server's own, or a sign-in to it. A replay lacks that traffic. */
export interface ServerWork extends Timing {
  /** It covers all traffic, or wrapped steps and HTTP other than model calls, or only HTTP that reads. */
  covers: "all" | "requests" | "reads";
}

export interface TimedMcpExchange extends McpExchange, Timing {
  /** Only the first exchange with a server has this list. */
  serverWork?: ServerWork[];
}

/** An exchange that a transport saw while the agent ran. */
export type TimedExchange = TimedHttpExchange | TimedWrappedExchange | TimedMcpExchange;

/** Holds one run's exchanges, unredacted and in the order in which they began. A transport fills in each reply. */
export class Journal {
  readonly exchanges: TimedExchange[] = [];
  /** Keeping each message of a conversation once keeps memory linear. A transport should parse its bodies here. */
  readonly parts = new SharedParts();

  beginHttp(request: HttpRequest, start: number): TimedHttpExchange {
    const shared = request.body === undefined ? request : { ...request, body: this.parts.share(request.body) };
    const response = { status: 0, headers: {}, body: "" };
    return this.add<TimedHttpExchange>({ kind: "http", request: shared, response, start, end: start });
  }

  beginCall(call: WrappedCall, start: number): TimedWrappedExchange {
    const request = { ...call, input: this.parts.share(call.input) };
    return this.add<TimedWrappedExchange>({ kind: "wrapped", request, start, end: start });
  }

  beginMcp(request: McpRequest, start: number): TimedMcpExchange {
    return this.add<TimedMcpExchange>({ kind: "mcp", request, start, end: start });
  }

  private add<T extends TimedExchange>(exchange: T): T {
    this.exchanges.push(exchange);
    return exchange;
  }
}
