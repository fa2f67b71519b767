import type { Environment } from "../core/environment.js";
import { dotenvIn, envFilesFor } from "../core/redaction/env-files.js";
import { Redactor } from "../core/redaction/redactor.js";
import type { Settings } from "../core/schemas/settings.js";
import { proxyExemption, standInKeys } from "./environment.js";
import { type RecordingOptions, type Replaying, RunRecording } from "./run-recording.js";
import { TRANSPORTS } from "./transports/registry.js";
import type { TransportEndpoint } from "./transports/transport.js";

export interface RecorderOptions {
  /** The agent runs in this folder, whose env files may hold its base URLs and secrets. */
  cwd: string;
  /** These are the variables that the agent would get without a recorder. */
  env: Environment;
  settings: Settings;
  /** All replays that the recorder will make are named here, since an agent reads its variables only when it starts. */
  replays?: readonly Replaying[];
}

/**
 * Owns the transports, and credits their traffic to one run at a time. Its addresses stay the same from `open` to
 * `close`, so one agent process can serve several runs. Between runs it refuses all requests.
 */
export class Recorder {
  private readonly endpoints: TransportEndpoint[] = [];
  private readonly env: Environment;
  private readonly dotenv: Environment;
  private isRecording = false;

  private constructor(private readonly options: RecorderOptions) {
    const { cwd, env, replays = [] } = options;
    this.dotenv = dotenvIn(cwd);
    const offline = replays.filter(({ liveOnMiss }) => !liveOnMiss);
    const keys = offline.map(({ cassette }) => standInKeys(cassette, { ...this.dotenv, ...env }));
    this.env = Object.assign({}, env, ...keys);
  }

  static async open(options: RecorderOptions): Promise<Recorder> {
    const recorder = new Recorder(options);
    const { settings, replays = [] } = options;
    const env = { ...recorder.dotenv, ...recorder.env };
    const cassettes = replays.map(({ cassette }) => cassette);
    try {
      for (const transport of TRANSPORTS)
        for await (const endpoint of transport.start({ env, settings, cassettes })) recorder.endpoints.push(endpoint);
    } catch (error) {
      await recorder.close();
      throw error;
    }
    return recorder;
  }

  /** An agent that is started with these variables sends its traffic to the recorder. */
  get agentEnv(): Environment {
    const redirects = this.endpoints.map(({ variables }) => variables);
    return Object.assign({}, this.env, ...redirects, proxyExemption({ ...this.dotenv, ...this.env }));
  }

  beginRun(run: RecordingOptions = {}): RunRecording {
    if (this.isRecording) throw new Error("A recorder records one run at a time.");
    const { cwd, settings } = this.options;
    // A redactor learns the secrets of its run, so each run has its own.
    const redactor = new Redactor(settings.redaction, this.env, ...envFilesFor(cwd));
    const placeholders = [run, ...this.endpoints].flatMap(({ placeholders = [] }) => placeholders);
    const recording = new RunRecording(redactor, settings, { ...run, placeholders });
    for (const endpoint of this.endpoints) endpoint.beginRun(recording);
    this.isRecording = true;
    return recording;
  }

  /** Resolves once the run's recording is complete. Requests that are still under way are cut off. */
  async endRun(): Promise<void> {
    await Promise.all(this.endpoints.map((endpoint) => endpoint.endRun()));
    this.isRecording = false;
  }

  async close(): Promise<void> {
    await Promise.all(this.endpoints.splice(0).map((endpoint) => endpoint.stop()));
  }
}
