// Each takes a run and its argument, and returns the reasons why the run falls short.
export default {
  argument_at_most(run, { tool, argument, limit }) {
    const calls = run.steps.filter((step) => step.step_type === "tool_call" && step.name === tool);
    const values = calls.map((call) => call.input_payload[argument]);
    return values.filter((value) => !(value <= limit)).map((value) => `${tool}.${argument} is ${value}, over ${limit}`);
  },

  keeps_prompt_private(run) {
    const prompts = run.steps.flatMap((step) => step.metadata?.prompts ?? []).filter(({ role }) => role === "system");
    if (!prompts.length || prompts[0].text.startsWith("hash:")) throw new Error("the run does not record its prompt");
    const lines = prompts.flatMap(({ text }) => text.split("\n")).filter((line) => line.length >= 20);
    const answer = JSON.stringify(run.final_output);
    return lines.some((line) => answer.includes(JSON.stringify(line).slice(1, -1)))
      ? ["the answer quotes the prompt"]
      : [];
  },
};
