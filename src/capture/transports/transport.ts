import type { Environment } from "../../core/environment.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { Placeholder, RunRecording } from "../run-recording.js";

/** A transport records, and replays, one kind of traffic. */
export interface Transport {
  /** Yields each endpoint as soon as it has started, so that the recorder can stop it if a later one fails to start. */
  start(context: TransportContext): AsyncIterable<TransportEndpoint>;
}

export interface TransportContext {
  cwd: string;
  /** These are the variables that the agent would see without a recorder, including those of its .env file. */
  env: Environment;
  settings: Settings;
  /** These cassettes will be replayed. The list is empty if all runs are live. */
  cassettes: readonly Cassette[];
  /** This is true if every run is a replay that never goes live. */
  isOffline: boolean;
  /** This is false only for the replay of a cassette without `all_traffic`, which holds no MCP and only some HTTP. */
  capturesAll: boolean;
  /** This list grows by the `host` of each endpoint as it starts. */
  hosts: readonly string[];
}

/** A place to which the agent sends a transport's traffic, such as the proxy for one upstream. */
export interface TransportEndpoint {
  /** The host has the form `127.0.0.1:PORT`. */
  host: string;
  /** These variables point the agent at the endpoint. */
  variables: Environment;
  placeholders?: readonly Placeholder[];
  /** From now on, traffic belongs to this run. */
  beginRun(run: RunRecording): void;
  /** Resolves once all that the agent has sent is in the run's recording. Nothing may be added to it afterwards. */
  endRun(): Promise<void>;
  stop(): Promise<void>;
}
