// Records or replays one test, in a process that runs already. Each test has a recorder of its own, so no connection
// carries traffic from one test into another's cassette.
import { captureWith, openRecorder } from "../../capture/capture-run.js";
import type { Driver } from "../../capture/drivers/driver.js";
import { type AttachSettings, HOOKS_VARIABLE } from "../../capture/hooks/settings.js";
import { now } from "../../capture/process/timers.js";
import type { Capture } from "../../capture/result/capture.js";
import type { RunEnvironment } from "../../capture/run-environment.js";
import type { Replaying, RunRecording } from "../../capture/run-recording.js";
import { addressOf } from "../../capture/transports/http/hosts.js";
import { attachedHttpTransport, namedRoutesOf } from "../../capture/transports/http/proxy.js";
import { httpUpstreamsOf, PROVIDERS } from "../../capture/transports/http/upstreams.js";
import { wrappedCallTransport } from "../../capture/transports/wrapped-calls.js";
import { dotenvIn } from "../../core/redaction/env-files.js";
import type { Launch } from "../../project/config/launch.js";

/** Spans stay with the test's own exporter. An MCP server on stdio often outlives a test, and so really runs. */
const TRANSPORTS = [wrappedCallTransport, attachedHttpTransport];

export interface TestRun {
  settings: AttachSettings;
  recording: RunRecording;
  /** Ends the run, and closes its recorder. */
  finish(hasPassed: boolean): Promise<Capture>;
}

export async function startTestRun(
  launch: Launch,
  environment: RunEnvironment,
  replaying?: Replaying,
): Promise<TestRun> {
  const recorder = await openRecorder(launch, environment, replaying && [replaying], TRANSPORTS);
  const [started, ended] = [deferred<RunRecording>(), deferred<boolean>()];
  const driver: Driver = {
    async run({ recording }) {
      started.resolve(recording);
      const failure = (await ended.promise) ? undefined : "failed its test";
      const ending = { failure, wasStopped: false, exitedAt: now(), stdout: "", isPrinting: false, stderr: "" };
      return { ending, readReturned: () => ({}) };
    },
  };
  const env = recorder.agentEnv;
  const capture = captureWith(recorder, driver, launch, environment, { replaying }).finally(() => recorder.close());
  return {
    recording: await Promise.race([started.promise, capture.then(() => started.promise)]),
    settings: {
      ...JSON.parse(env[HOOKS_VARIABLE]!),
      roots_file: env.SSL_CERT_FILE,
      sdk_url: env.AGENTDIFF_SDK_URL,
      replayed_ports: replayedPorts(launch, environment, replaying),
    },
    finish(hasPassed) {
      ended.resolve(hasPassed);
      return capture;
    },
  };
}

function replayedPorts({ cwd }: Launch, { env, settings }: RunEnvironment, replaying?: Replaying): number[] | null {
  if (!replaying) return [];
  // A cassette does not hold the port of a server on this machine.
  if (httpUpstreamsOf(replaying.cassette).some((name) => name.endsWith("//localhost"))) return null;
  const named = namedRoutesOf({ env: { ...dotenvIn(cwd), ...env }, settings }).map(({ origin }) => origin);
  return [...named, ...PROVIDERS.flatMap(({ defaultUrl = [] }) => defaultUrl)].map(
    (url) => addressOf(new URL(url)).port,
  );
}

function deferred<T>(): { promise: Promise<T>; resolve(value: T): void } {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((given) => {
    resolve = given;
  });
  return { promise, resolve };
}
