import type { Environment } from "../../core/environment.js";
import type { Json } from "../../core/json.js";
import type { Conversation } from "../conversation/conversation.js";
import type { Ending } from "../process/child.js";
import type { Stopwatch } from "../process/timers.js";
import type { RunRecording } from "../run-recording.js";

/** A driver knows how one kind of agent is given its task. */
export interface Driver {
  /** Gives the agent its input or its turns, and resolves once the agent has finished or been stopped. */
  run(task: Task): Promise<Outcome>;
}

/** Says where the agent's process starts. It is the same for all runs. */
export interface DriverOptions {
  cwd: string;
  env: Environment;
}

export interface Task {
  /** A driver only reads this, to learn the run's id or whether the agent is still at work. */
  recording: RunRecording;
  /** A task has an input, a conversation, or neither. */
  input?: string;
  conversation?: Conversation;
  /** The agent may write its own trace to this file. */
  traceFile: string;
  /** The driver may keep files in this folder, which is removed after the run. */
  scratchFolder: string;
  /** The agent is stopped when this signal aborts. */
  stop: AbortSignal;
  /** This counts toward the time limit. It is paused while the run waits for anything but the agent. */
  clock: Pick<Stopwatch, "pausedFor">;
}

export interface Outcome {
  ending: Ending;
  /** Throws if the agent could not be called. It is a function so that an interruption can be reported first. */
  readReturned(): Returned;
}

/** Holds what the agent returned. It is empty for an agent that only prints. */
export interface Returned {
  value?: Json;
  /** This is the time of the agent's work alone, in milliseconds, without the start of its process or its user's time. */
  duration?: number;
}
