import type { AllTraffic } from "../../../core/schemas/cassette.js";
import type { TimedExchange } from "../../exchanges/journal.js";

/** Holds what a run's traffic shows beside its exchanges. Only a run whose traffic is all captured has these notes. */
export class TrafficNotes {
  /** A replay needs these variables, and can do with these values. */
  readonly standIns: Record<string, string> = {};
  /** These name the connections that were passed on without being recorded. */
  readonly unrecorded = new Set<string>();
  /** Each exchange with a server on this machine is listed with that server's port. */
  readonly localPorts = new Map<TimedExchange, number>();
  /** The agent called its own servers on these ports before they were known to be its own. */
  readonly ownPorts = new Set<number>();
  readonly warnings = new Set<string>();

  get stored(): AllTraffic {
    const variables = Object.keys(this.standIns).sort();
    return {
      ...(variables.length > 0 && {
        stand_ins: Object.fromEntries(variables.map((name) => [name, this.standIns[name]!])),
      }),
      ...(this.ownPorts.size > 0 && { own_ports: [...this.ownPorts].sort((a, b) => a - b) }),
      ...(this.unrecorded.size > 0 && { unrecorded: [...this.unrecorded].sort() }),
    };
  }
}
