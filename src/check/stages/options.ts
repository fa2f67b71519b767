import type { Shard } from "../../gate/verdict/plan.js";
import type { Controls } from "../controls/controls.js";
import type { PaidRuns } from "../running/resume.js";
import type { Runner } from "../running/runner.js";

/** "live" skips the replay, and "offline" skips the live runs. */
export type CheckMode = "replay first" | "live" | "offline";

export interface StageOptions {
  mode: CheckMode;
  runner: Runner;
  paid: PaidRuns;
  shard: Shard;
  controls: Controls;
}
