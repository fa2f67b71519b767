export const MAX_FILE_BYTES = 500_000_000;
export const MAX_STEPS = 1_000_000;
export const MAX_DEPTH = 200;
/** This limit applies to one request, to one response, and to what an agent prints. */
export const MAX_BODY_BYTES = 100_000_000;
/** The longest timeout is a week. Node's timers overflow at 24 days. */
export const MAX_TIMEOUT_SECONDS = 604_800;
/** A conversation has at most this many turns. */
export const MAX_TURNS = 1000;
