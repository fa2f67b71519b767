// The Vercel AI SDK's tool loop, for any of its providers.
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { instructions, outcome, streamed, task, tools } from "./story.mjs";

function runnable({ name, description, parameters }) {
  async function execute(args) {
    const { result, error } = outcome(name, args);
    if (error) throw new Error(error);
    return result;
  }
  return [name, tool({ description, inputSchema: jsonSchema(parameters), execute })];
}

export async function finalAnswer(model) {
  const settings = {
    model,
    system: instructions,
    prompt: task,
    tools: Object.fromEntries(tools.map(runnable)),
    stopWhen: stepCountIs(10),
  };
  if (!streamed) return (await generateText(settings)).text;
  const result = streamText(settings);
  // streamText only logs a failed request, and would let the program end well.
  for await (const part of result.fullStream) if (part.type === "error") throw part.error;
  return result.text;
}
