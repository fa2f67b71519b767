import type { ReadOptions } from "../adapters/registry.js";
import type { Environment } from "../core/environment.js";
import type { Warn } from "../core/errors.js";
import type { Settings } from "../core/schemas/settings.js";
import type { Launch } from "../project/config/launch.js";

const DEFAULT_TIMEOUT_SECONDS = 600;

/** Holds what every run needs from the command that makes it. */
export interface RunEnvironment {
  settings: Settings;
  env: Environment;
  /** This signal aborts when the user stops the command, as with Ctrl-C. */
  interrupted: AbortSignal;
  readOptions: ReadOptions;
  warn: Warn;
  /** This is called now and then with the status of a long run. */
  onProgress?(status: string): void;
  /** This is told what each call for a simulated user has cost, in US dollars, if that is known. */
  onUserCall?(launch: Launch, cost: number | undefined): void;
}

/** Returns how long a run may take, in milliseconds. */
export function timeLimitOf({ timeout }: Launch, { settings }: RunEnvironment): number {
  return 1000 * (timeout ?? settings.capture?.timeout ?? DEFAULT_TIMEOUT_SECONDS);
}
