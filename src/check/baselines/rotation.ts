import { type Io, tell } from "../../cli/io.js";
import type { Outcome } from "../diff/pairs.js";
import { advanceBaseline, type Rotation, reasonToHold } from "./update.js";

const DEFAULT_MAX_DRIFT = 0.05;

export interface RotationFlags {
  updateBaseline?: boolean;
  baselineRotation?: Rotation["policy"];
  maxDrift?: number;
}

/** Advances each baseline that the flags and the verdict allow, and says what became of every one. */
export function rotate({ baselines }: Outcome, flags: RotationFlags, blocked: boolean, io: Io): void {
  if (blocked) {
    tell(
      io,
      'No baseline is updated, since the candidate did not pass. If the change is intended, accept it with "agentdiff approve BASELINE CANDIDATE".',
    );
    return;
  }
  const rotation: Rotation = {
    policy: flags.baselineRotation ?? "manual",
    requested: Boolean(flags.updateBaseline),
    maxDrift: flags.maxDrift ?? DEFAULT_MAX_DRIFT,
  };
  for (const { verdict, ...advance } of baselines) {
    if (!verdict && !rotation.requested) continue;
    const reason = verdict && reasonToHold(rotation, verdict);
    tell(io, reason ? `${advance.path}: not updated, since ${reason}.` : advanceBaseline(advance));
  }
}
