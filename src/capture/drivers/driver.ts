import type { Environment } from "../../core/environment.js";
import type { Json } from "../../core/json.js";
import type { Ending } from "../process/child.js";

/** A driver knows how one kind of agent is started and given a turn. It knows nothing of what is recorded. */
export interface Driver {
  /** Gives the agent its input, and resolves once the agent has finished or been stopped. */
  takeTurn(turn: Turn): Promise<TurnResult>;
}

/** Says where the agent's process starts. It is the same for all turns. */
export interface DriverOptions {
  cwd: string;
  env: Environment;
}

export interface Turn {
  runId: string;
  input: string | undefined;
  /** The agent may write its own trace to this file. */
  traceFile: string;
  /** The driver may keep files in this folder, which is removed after the run. */
  scratchFolder: string;
  /** The agent is stopped when this signal aborts. */
  stop: AbortSignal;
}

export interface TurnResult {
  ending: Ending;
  /** Throws if the agent could not be called. It is a function so that an interruption can be reported first. */
  readReturned(): Returned;
}

/** Holds what the agent returned. It is empty for an agent that only prints. */
export interface Returned {
  value?: Json;
  /** This is the time of the call alone, in milliseconds, without the start of its process. */
  duration?: number;
}
