import type { Folders } from "../core/folders/folders.js";
import type { Json } from "../core/json.js";
import type { Redactor } from "../core/redaction/redactor.js";
import type { RequestEdit } from "../core/request-edits.js";
import type { Cassette } from "../core/schemas/cassette.js";
import type { Settings } from "../core/schemas/settings.js";
import { newRunId } from "../project/store/runs.js";
import { RequestRewriter } from "./edits/rewrite.js";
import { Activity } from "./exchanges/activity.js";
import { Journal } from "./exchanges/journal.js";
import { ReplayFolders } from "./folders/replay-folders.js";
import { startTimer } from "./process/timers.js";
import { ReplayMasking } from "./replay/durations.js";
import { Player } from "./replay/player.js";
import type { FunctionSource } from "./sources/code-reader.js";
import type { ModelLine } from "./transports/http/model-line.js";
import type { TrafficNotes } from "./transports/http/traffic-notes.js";

/** After a miss the agent may clean up, but not go on for long. */
const AFTER_MISS_MS = 1000;

export interface Replaying {
  cassette: Cassette;
  liveOnMiss: boolean;
  /** This is given the way to the model, if a model call misses. */
  onModelMiss?(line: ModelLine): void;
}

/**
 * A value that we give the agent and that differs on every run, such as a proxy's address. It gets into requests by way
 * of error messages and logs, so a cassette has `[agentdiff:NAME]` in its place, and a replay puts its own value back.
 */
export type Placeholder = [name: string, value: string];

export interface LocalServer {
  name: string;
  /** This is the program with its arguments, unredacted. */
  command: string[];
  cwd: string;
  /** This is set if the server's own requests and wrapped calls reach the recorder. */
  isCaptured?: boolean;
}

export interface WrappedFunction {
  kind: "tool" | "step";
  name: string;
  /** An older SDK does not say where a function comes from. */
  source?: FunctionSource;
}

export interface RecordingOptions {
  replaying?: Replaying;
  edits?: readonly RequestEdit[];
  placeholders?: readonly Placeholder[];
  /** A replay gets these in place of the recording's folders. */
  folders?: Folders;
}

/** Holds what the transports record of one run, and what they need to answer its requests. */
export class RunRecording {
  readonly id = newRunId();
  readonly journal = new Journal();
  readonly activity = new Activity(this.journal);
  /** These are the wrapped functions that the agent called. Equal ones share a key. */
  readonly wrappedFunctions = new Map<string, WrappedFunction>();
  /** These are the OTLP requests that the agent sent, as JSON. */
  readonly spanExports: Json[] = [];
  /** This is set if an OTLP request broke off. */
  hasLostSpans = false;
  /** These are the MCP servers that the agent started itself. */
  readonly localServers: LocalServer[] = [];
  /** The forward proxy sets this. Only the replay of a cassette without `all_traffic` has none. */
  traffic?: TrafficNotes;
  /** Only a replay has a player. */
  readonly player?: Player;
  readonly onModelMiss: Replaying["onModelMiss"];
  readonly rewriter: RequestRewriter;
  /** If this is set, a model call is not passed on, and ends the run with this error. */
  modelRefusal?: Error;
  /** If this is set, a request that has a stand-in for its key is not passed on, and ends the run with this error. */
  standInRefusal?: Error;
  /** This is the first error that kept a transport from recording. */
  problem?: unknown;
  private readonly stopper = new AbortController();
  /** This signal aborts when the agent should be stopped: after a problem, or soon after an offline replay misses. */
  readonly stop: AbortSignal = this.stopper.signal;

  constructor(
    readonly redactor: Redactor,
    { compare }: Settings,
    { replaying, edits = [], placeholders = [], folders: own }: RecordingOptions,
  ) {
    const values = new Map<string, string>();
    this.onModelMiss = replaying?.onModelMiss;
    this.rewriter = new RequestRewriter(edits);
    if (replaying) {
      const folders = new ReplayFolders(replaying.cassette, own);
      this.player = new Player(folders.fitted(replaying.cassette), {
        redactor,
        masking: new ReplayMasking(compare, replaying.cassette),
        folders,
        placeholders: values,
        liveOnMiss: replaying.liveOnMiss,
        onMiss: () => replaying.liveOnMiss || startTimer(AFTER_MISS_MS, () => this.stopper.abort()),
      });
    }
    for (const [name, value] of [["run-id", this.id] as const, ...placeholders]) {
      values.set(`[agentdiff:${name}]`, value);
      redactor.replace(value, `[agentdiff:${name}]`);
    }
  }

  /** Stops the run, because something in it could not be recorded. */
  abandon(problem: unknown): void {
    this.problem ??= problem;
    this.stopper.abort();
  }
}
