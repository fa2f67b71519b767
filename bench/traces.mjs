// Seeded synthetic traces for the benchmarks.

export function random(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const PROSE = "The record was found and nothing about it needs attention. ".repeat(3);

/** Calls spread over 20 tools, each with its own arguments and a result of about 200 characters. */
export function calls(count, next) {
  return Array.from({ length: count }, (_, i) => ({
    name: `tool_${Math.floor(next() * 20)}`,
    args: { record: `row ${i}`, limit: 10 + (i % 5) },
    result: `${PROSE}Row ${i}.`,
  }));
}

/** The same calls with one in twenty dropped, and one in twenty followed by another. */
export function edited(original, next) {
  const extra = calls(original.length, next);
  return original.flatMap((call, i) => {
    const roll = next();
    if (roll < 0.05) return [];
    return roll < 0.1 ? [call, { ...extra[i], args: { record: `new ${i}`, limit: 1 } }] : [call];
  });
}

export function trace(made, extra = {}) {
  const steps = made.map(({ name, args, result, error }, i) => ({
    step_id: `step-${i}`,
    step_index: i,
    step_type: "tool_call",
    name,
    input_payload: args,
    output_payload: { result },
    ...(error && { status: "error" }),
  }));
  return { trace_id: "bench", agent_name: "bench", task_input: {}, steps, ...extra };
}
