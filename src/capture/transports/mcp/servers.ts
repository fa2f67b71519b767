// Names the MCP servers of one run, and keeps each one's exchanges.
import { objectOf } from "../../../adapters/fields.js";
import { groupBy } from "../../../core/collections.js";
import { type Json, type JsonObject, parseJsonText, sortedJson, stringifyJson } from "../../../core/json.js";
import type { McpExchange, McpRequest } from "../../../core/schemas/cassette.js";
import type { Settings } from "../../../core/schemas/settings.js";
import type { Change } from "../../../engine/changes.js";
import { Masking } from "../../../engine/masking.js";
import type { ServerWork, TimedMcpExchange } from "../../exchanges/journal.js";
import { now } from "../../process/timers.js";
import { differences } from "../../replay/differences.js";
import type { RequestChange } from "../../replay/request-changes.js";
import type { LocalServer, RunRecording } from "../../run-recording.js";
import { type Call, CONNECT, isSetUp } from "./messages.js";

const MAX_CAUSES = 20;
const NUMBERED = / #\d+$/;

export interface ServerAddress {
  /** Servers of one run that would share a name are numbered. */
  name: string;
  /** This is how the server is reached, such as its command. A change in it is a miss. */
  input: JsonObject;
  /** A server on this machine is named without its port, so only this can tell two of them apart. */
  port?: number;
}

/** The outcome of a server's `connect` exchange holds what a replay must know to act like that server. */
export interface ServerFacts {
  /** This is kept only if another server has the same name. */
  port?: number;
  /** Over HTTP, the server sent its replies as events. */
  streams?: boolean;
  /** The server accepted the GET for its own messages. In the `older` transport, the replies come that way too. */
  listening?: "current" | "older";
}

export interface RecordedExchange extends McpExchange {
  index: number;
}

const serversByRun = new WeakMap<RunRecording, McpServers>();

export class McpServers {
  /** These are the MCP exchanges of the cassette, in a replay. */
  readonly recorded: RecordedExchange[];
  private readonly servers = new Map<string, McpServer>();
  private readonly masking: Masking;

  constructor(
    readonly run: RunRecording,
    { compare }: Settings,
  ) {
    const exchanges = run.player?.cassette.exchanges ?? [];
    this.recorded = exchanges.flatMap((exchange, index) => (exchange.kind === "mcp" ? { ...exchange, index } : []));
    this.masking = new Masking(compare?.ignore, compare?.ignore_patterns);
    serversByRun.set(run, this);
  }

  /** Returns nothing for the replay of a cassette that holds no MCP. */
  static of(run: RunRecording): McpServers | undefined {
    return serversByRun.get(run);
  }

  get isReplaying(): boolean {
    return this.run.player?.isLive === false;
  }

  /** In a replay, a server that the cassette lacks is a miss. */
  at(address: ServerAddress): McpServer {
    const key = sortedJson([address.name, this.comparable(address.input), address.port ?? 0]);
    if (!this.servers.has(key)) {
      const recorded = this.isReplaying ? this.recordedAt(address) : undefined;
      const name = recorded?.request.server ?? this.freeName(address.name);
      this.servers.set(key, new McpServer(this, address, name, factsIn(recorded)));
    }
    return this.servers.get(key)!;
  }

  /** Returns the recorded `connect` exchanges of the servers that have this name, but for their numbers. */
  recordedAs(name: string): RecordedExchange[] {
    return this.recorded.filter(
      ({ request }) => request.method === CONNECT && request.server.replace(NUMBERED, "") === name,
    );
  }

  /** Lists how a value differs from a recorded one, apart from what a replay lets vary. */
  changesFrom(recorded: Json, value: Json): Change[] {
    const changes: Change[] = [];
    for (const change of differences(this.comparable(recorded), this.comparable(value), this.run.player!.matcher))
      if (changes.push(change) === MAX_CAUSES) break;
    return changes;
  }

  noteMiss(request: McpRequest, nearest?: RecordedExchange, changes: RequestChange[] = []): void {
    const { player } = this.run;
    player!.noteMiss({ index: player!.used.length, request, reason: nearest ? "changed" : "new", nearest, changes });
  }

  /** Numbers the servers that share a name by their addresses, so that the order in which they came does not count. */
  finish(): void {
    for (const server of this.servers.values()) server.endWork();
    if (this.run.player) return;
    for (const [name, alike] of groupBy(this.servers.values(), ({ address }) => address.name)) {
      const [textOf, isShared] = [({ address }: McpServer): string => sortedJson(address.input), alike.length > 1];
      alike.sort((a, b) => (textOf(a) < textOf(b) ? -1 : Number(textOf(a) > textOf(b))));
      for (const [i, server] of isShared ? alike.entries() : []) {
        server.rename(i ? `${name} #${i + 1}` : name);
        server.note({ port: server.address.port });
      }
    }
  }

  private comparable(value: Json): JsonObject {
    return this.masking.input(this.run.redactor.payload(objectOf(value)), "");
  }

  private freeName(name: string): string {
    const taken = new Set([...this.servers.values()].map((server) => server.name));
    let number = 1;
    while (taken.has(number > 1 ? `${name} #${number}` : name)) number++;
    return number > 1 ? `${name} #${number}` : name;
  }

  private recordedAt({ name, input, port }: ServerAddress): RecordedExchange | undefined {
    const taken = new Set([...this.servers.values()].map((server) => server.name));
    const rank = (one: RecordedExchange): number =>
      port && factsIn(one).port === port ? 0 : 1 + Number(taken.has(one.request.server));
    const named = this.recordedAs(name).sort((a, b) => rank(a) - rank(b));
    const same = named.find(({ request }) => !this.changesFrom(request.input, input).length);
    if (same) return same;
    const changes = named[0] ? this.changesFrom(named[0].request.input, input) : [];
    this.noteMiss(
      { kind: "mcp", server: name, method: CONNECT, name: CONNECT, input },
      named[0],
      changes.map((change) => ({ ...change, part: { kind: "parameter", field: change.path } })),
    );
    return undefined;
  }
}

export function factsIn(connection: McpExchange | undefined): ServerFacts {
  return { ...objectOf(parseJsonText(connection?.outcome ?? "")) };
}

export class McpServer {
  readonly exchanges: TimedMcpExchange[] = [];
  /** This is set if the server's own HTTP requests, spans and wrapped calls reach the recorder. */
  isCaptured = false;
  /** This is set once the server's tools are known, or are being compared. */
  hasListedTools = false;
  private local?: LocalServer;
  private readonly work: ServerWork[] = [];
  private readonly connection: TimedMcpExchange;

  constructor(
    readonly all: McpServers,
    readonly address: ServerAddress,
    public name: string,
    readonly facts: ServerFacts,
  ) {
    this.connection = this.begin({ method: CONNECT, name: CONNECT, input: address.input });
    Object.assign(this.connection, { optional: true, serverWork: this.work });
    this.note({});
  }

  requestOf(call: Call): McpRequest {
    return { kind: "mcp", server: this.name, ...call };
  }

  begin(call: Call): TimedMcpExchange {
    const exchange = this.all.run.journal.beginMcp(this.requestOf(call), now());
    this.exchanges.push(Object.assign(exchange, isSetUp(call.method) && { optional: true }));
    return exchange;
  }

  /** An agent may connect anew for each call, so a set-up request is kept only if its answer has changed. */
  dropIfRepeated(exchange: TimedMcpExchange): void {
    const earlier = exchange.optional && this.earlierOne(exchange);
    if (earlier && earlier.outcome === exchange.outcome) this.drop(exchange);
  }

  earlierOne(exchange: TimedMcpExchange): TimedMcpExchange | undefined {
    const { method, name, input } = exchange.request;
    const isSame = ({ request }: TimedMcpExchange): boolean =>
      request.method === method && request.name === name && sortedJson(request.input) === sortedJson(input);
    return this.exchanges.findLast((other) => other !== exchange && isSame(other));
  }

  drop(exchange: TimedMcpExchange): void {
    const { journal, traffic } = this.all.run;
    traffic?.localPorts.delete(exchange);
    for (const list of [this.exchanges, journal.exchanges])
      if (list.includes(exchange)) list.splice(list.lastIndexOf(exchange), 1);
  }

  note(facts: ServerFacts): void {
    this.connection.outcome = stringifyJson(Object.assign(this.facts, facts));
  }

  /** Opens a period whose other traffic a replay will lack. The caller sets its end. */
  beginWork(covers: ServerWork["covers"], start = now()): ServerWork {
    const period = { covers, start, end: Number.POSITIVE_INFINITY };
    this.work.push(period);
    return period;
  }

  endWork(): void {
    for (const period of this.work) period.end = Math.min(period.end, now());
  }

  listAsLocal(command: string[], cwd: string): void {
    if (this.local) return;
    this.local = { name: this.name, command, cwd, ...(this.isCaptured && { isCaptured: true }) };
    this.all.run.localServers.push(this.local);
  }

  rename(name: string): void {
    this.name = name;
    if (this.local) this.local.name = name;
    for (const { request } of this.exchanges) request.server = name;
  }
}
