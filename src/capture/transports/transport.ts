import type { Environment } from "../../core/environment.js";
import type { Cassette } from "../../core/schemas/cassette.js";
import type { Settings } from "../../core/schemas/settings.js";
import type { Placeholder, RunRecording } from "../run-recording.js";

/** A transport records, and replays, one kind of traffic. */
export interface Transport {
  /** Yields each endpoint as soon as it has started, so that the recorder can stop it if a later one fails to start. */
  start(context: TransportContext): AsyncIterable<TransportEndpoint>;
}

interface TransportContext {
  /** These are the variables that the agent would see without a recorder, including those of its .env file. */
  env: Environment;
  settings: Settings;
  /** These cassettes will be replayed. The list is empty if all runs are live. */
  cassettes: readonly Cassette[];
}

/** A place to which the agent sends a transport's traffic, such as the proxy for one upstream. */
export interface TransportEndpoint {
  /** These variables point the agent at the endpoint. */
  variables: Environment;
  placeholders?: readonly Placeholder[];
  /** From now on, traffic belongs to this run. */
  beginRun(run: RunRecording): void;
  /** Resolves once all that the agent has sent is in the run's recording. Nothing may be added to it afterwards. */
  endRun(): Promise<void>;
  stop(): Promise<void>;
}
