// What a service fetches once, as it starts or for its first run, belongs to no one run. Yet every replay needs it, so
// each cassette holds a copy.

import { sameValue } from "../../core/canonical.js";
import type { Warn } from "../../core/errors.js";
import { type Json, stringifyJson } from "../../core/json.js";
import type { Cassette, Exchange } from "../../core/schemas/cassette.js";
import { replyTextsOf } from "../folders/stored-forms.js";
import { isRead } from "../protocols/other-calls.js";
import { requestsReferredTo } from "../replay/references.js";

const MAX_BYTES = 2_000_000;
const TOO_LARGE =
  `The service fetches over ${MAX_BYTES / 1e6} MB as it starts, which is too much to keep in each cassette, so every check goes live. ` +
  "Let it load that from a file, or add the host to [capture] pass_through.";

export class StartUp {
  /** These are the reads of the first run that no later run has made. */
  private firstReads?: Exchange[];
  /** These set up its MCP sessions, as by listing a server's tools. A session lasts, so any run may be the one to ask. */
  private mcpSetUp: Exchange[];

  constructor(
    private readonly recorded: Cassette,
    private readonly warn: Warn,
  ) {
    this.mcpSetUp = recorded.exchanges.filter(isMcpSetUp);
  }

  /** Adds to the cassette of a live run all that a replay needs of the time before it. */
  addTo(cassette: Cassette): Cassette {
    const isLacking = ({ request }: Exchange): boolean =>
      !cassette.exchanges.some((own) => sameValue(own.request as unknown as Json, request as unknown as Json));
    const [reads, setUp] = [this.firstReads?.filter(isLacking), this.mcpSetUp.filter(isLacking)];
    this.firstReads = reads ?? cassette.exchanges.filter((one) => isSpareRead(one, cassette));
    this.mcpSetUp = [...setUp, ...cassette.exchanges.filter(isMcpSetUp)];
    const spare = [...setUp, ...(reads ?? [])];
    const startUp = this.recorded.exchanges;
    if (sizeOf([...startUp, ...spare]) > MAX_BYTES) {
      this.warn(TOO_LARGE);
      return cassette;
    }
    return {
      ...cassette,
      exchanges: [...cassette.exchanges, ...spare.map(({ concurrent, ...read }) => ({ ...read, optional: true }))],
      ...(startUp.length > 0 && { start_up: this.recorded }),
    };
  }
}

function isMcpSetUp({ kind, optional }: Exchange): boolean {
  return kind === "mcp" && optional === true;
}

/** A reply that takes a secret from another request, by its position, cannot move to another cassette. */
function isSpareRead(exchange: Exchange, cassette: Cassette): boolean {
  const refersToOthers = [...requestsReferredTo({ ...cassette, exchanges: [exchange] })].length > 0;
  return isRead(exchange.request) && !exchange.optional && !exchange.nested && !refersToOthers;
}

function sizeOf(exchanges: readonly Exchange[]): number {
  return exchanges
    .flatMap((one) => [stringifyJson(one.request), ...replyTextsOf(one)])
    .reduce((size, text) => size + text.length, 0);
}

/** A replay with this cassette misses at its first request. */
export function withNoRequests({ start_up, turns, watched_code, ...cassette }: Cassette): Cassette {
  return { ...cassette, exchanges: [], output: "" };
}
