import { isOrigin } from "../core/api-requests.js";
import type { Environment } from "../core/environment.js";
import { dotenvIn, envFilesFor } from "../core/redaction/env-files.js";
import { Redactor } from "../core/redaction/redactor.js";
import type { Cassette } from "../core/schemas/cassette.js";
import type { Settings } from "../core/schemas/settings.js";
import { proxyExemption, standInsFor } from "./environment.js";
import { type RecordingOptions, type Replaying, RunRecording } from "./run-recording.js";
import { httpUpstreamsOf, isUrlVariable } from "./transports/http/upstreams.js";
import { recordedCommands } from "./transports/mcp/stdio/commands.js";
import { TRANSPORTS } from "./transports/registry.js";
import type { Transport, TransportEndpoint } from "./transports/transport.js";

export interface RecorderOptions {
  /** The agent runs in this folder, whose env files may hold its base URLs and secrets. */
  cwd: string;
  /** These are the variables that the agent would get without a recorder. */
  env: Environment;
  settings: Settings;
  /** All replays that the recorder will make are named here, since an agent reads its variables only when it starts. */
  replays?: readonly Replaying[];
  /** By default, every kind of traffic is recorded. */
  transports?: readonly Transport[];
}

/**
 * Owns the transports, and credits their traffic to one run at a time. Its addresses stay the same from `open` to
 * `close`, so one agent process can serve several runs. Between runs it refuses all requests.
 */
export class Recorder {
  private readonly endpoints: TransportEndpoint[] = [];
  private readonly env: Environment;
  private readonly dotenv: Environment;
  private recording?: RunRecording;

  private constructor(private readonly options: RecorderOptions) {
    const { cwd, env, replays = [] } = options;
    this.dotenv = dotenvIn(cwd);
    const configured = Object.entries(options.settings.capture?.upstreams ?? {}).filter(
      ([name, url]) => url && isUrlVariable(name),
    );
    const given = { ...Object.fromEntries(configured), ...this.dotenv, ...env };
    this.env = Object.assign({}, env, ...replays.map((replaying) => standInsFor(replaying, given)));
  }

  static async open(options: RecorderOptions): Promise<Recorder> {
    const recorder = new Recorder(options);
    const { cwd, settings, replays = [] } = options;
    const env = { ...recorder.dotenv, ...recorder.env };
    const cassettes = replays.map(({ cassette }) => cassette);
    const isOffline = replays.length > 0 && replays.every(({ liveOnMiss }) => !liveOnMiss);
    const hosts: string[] = [];
    const context = {
      cwd,
      env,
      settings,
      cassettes,
      isOffline,
      capturesAll: cassettes.every(({ all_traffic }) => all_traffic),
      hosts,
    };
    try {
      for (const transport of options.transports ?? TRANSPORTS) {
        for await (const endpoint of transport.start(context)) {
          recorder.endpoints.push(endpoint);
          hosts.push(endpoint.host);
        }
      }
    } catch (error) {
      await recorder.close();
      throw error;
    }
    return recorder;
  }

  /** An agent that is started with these variables sends its traffic to the recorder. */
  get agentEnv(): Environment {
    const redirects = this.endpoints.map(({ variables }) => variables);
    return Object.assign({}, this.env, proxyExemption({ ...this.dotenv, ...this.env }), ...redirects);
  }

  /** Tells whether the agent's variables suit a replay, which need not have been named when the recorder was opened. */
  canReplay({ cassette }: Replaying): boolean {
    const met = new Set(this.options.replays?.flatMap((replaying) => needsOf(replaying.cassette)));
    return needsOf(cassette).every((need) => met.has(need));
  }

  beginRun(run: RecordingOptions = {}): RunRecording {
    if (this.recording) throw new Error("A recorder records one run at a time.");
    const { cwd, settings } = this.options;
    // A redactor learns the secrets of its run, so each run has its own.
    const redactor = new Redactor(settings.redaction, this.env, ...envFilesFor(cwd));
    const placeholders = [run, ...this.endpoints].flatMap(({ placeholders = [] }) => placeholders);
    const recording = new RunRecording(redactor, settings, { ...run, placeholders });
    for (const endpoint of this.endpoints) endpoint.beginRun(recording);
    this.recording = recording;
    return recording;
  }

  /** Resolves once the run's recording is complete. Requests that are still under way are cut off. */
  async endRun(): Promise<void> {
    if (!this.recording) return;
    await Promise.all(this.endpoints.map((endpoint) => endpoint.endRun()));
    // A transport may write an exchange down some time after it began.
    this.recording.journal.exchanges.sort((a, b) => a.start - b.start);
    this.recording = undefined;
  }

  async close(): Promise<void> {
    await Promise.all(this.endpoints.splice(0).map((endpoint) => endpoint.stop()));
  }
}

/** Lists all that a recorder must know of a cassette before the agent starts. */
export function needsOf(cassette: Cassette): string[] {
  const { key_variables, all_traffic } = cassette;
  const needs = [
    all_traffic ? "all traffic" : "some traffic",
    ...key_variables,
    ...Object.keys(all_traffic?.stand_ins ?? {}),
    ...(all_traffic?.own_ports ?? []).map(String),
    ...httpUpstreamsOf(cassette).filter((upstream) => !isOrigin(upstream)),
    ...recordedCommands(cassette).map(String),
  ];
  return [...new Set(needs)].sort();
}
