/** Text that breaks out of an element, an attribute, a comment, a title or a style, if any is left unescaped. */
export const hostile = (place: string) =>
  `"'></title></style></pre></svg>--><script>window.pwned="${place}"</script><img class="pwned" src="pwned.png" onerror="window.pwned=1">\n::error::${place} ##[error] \u001b[31m\u202e &lt;`;

/** A run whose every text field holds that. */
export function hostileRun(variant: string, i = 0) {
  const step = (k: number, name: string, extra = {}) => ({
    step_id: hostile(`step ${k}`),
    step_index: k,
    step_type: "tool_call",
    name: hostile(name),
    input_payload: { [hostile("key")]: hostile(`argument ${k === 1 ? variant : ""}`) },
    output_payload: { result: hostile(`result ${k === 1 ? variant : ""}`) },
    ...extra,
  });
  return {
    trace_id: hostile(`id ${variant} ${i}`),
    agent_name: hostile("agent"),
    agent_version: hostile("version"),
    task_input: { task: hostile(`task ${variant}`) },
    final_output: { result: hostile(`answer ${variant}`) },
    success: i % 2 === 0,
    total_latency_ms: 100 + i,
    metadata: { failure: hostile("failure") },
    steps: [
      step(0, "model", { step_type: "llm_call", metadata: { model: hostile("model") } }),
      step(1, "tool"),
      step(2, `${variant} ${i % 2}`, { status: "error", error_message: hostile("error") }),
    ],
  };
}

export const hostileResults = (variant: string) => ({
  kind: "agentdiff_results",
  schema_version: "1.0.0",
  recorded_at: hostile("time"),
  scenarios: [{ name: hostile("scenario"), status: "pass", runs: [0, 1, 2, 3].map((i) => hostileRun(variant, i)) }],
});
