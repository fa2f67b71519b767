// Every built-in threshold of the gate.

/** Against one baseline run. */
export const MAX_DIVERGENCE = 0.3;
export const MAX_COST_INCREASE = 10;
export const MAX_LATENCY_INCREASE = 100;
export const RECOVERY_RATIO = 3;

/** Against several. */
export const MAX_DIVERGENCE_FROM_NEAREST = 0.35;
/** A baseline whose own runs break this many kinds of habit is erratic: only a grave break by one new run blocks. */
export const ERRATIC_KINDS = 3;
export const COST_BAND = { level: 0.95, leastRise: 1.2 };
/** These two vary much for no fault of the agent's. */
export const LATENCY_BAND = { level: 0.99, leastRise: 1.5, leastGap: 50 };
export const LENGTH_BAND = { level: 0.99, leastRise: 1.5, leastGap: 2 };

export const DEFAULT_ALPHA = 0.01;
export const DEFAULT_MAX_TRIALS = 20;
export const DEFAULT_SAMPLE_RUNS = 5;
export const DEFAULT_STALE_DAYS = 30;
export const DEFAULT_DEVIATIONS = 2;
