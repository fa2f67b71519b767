// A tool loop on Anthropic's Messages API.
// usage: node anthropic.mjs [stream]
import Anthropic from "@anthropic-ai/sdk";
import { instructions, outcome, streamed, task, tools } from "./story.mjs";

const client = new Anthropic();
const offered = tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters }));
const messages = [{ role: "user", content: task }];

function answer({ id, name, input }) {
  const { result, error } = outcome(name, input);
  const block = { type: "tool_result", tool_use_id: id };
  return error ? { ...block, content: error, is_error: true } : { ...block, content: JSON.stringify(result) };
}

for (;;) {
  const request = { model: "claude-haiku-4-5", max_tokens: 1024, system: instructions, messages, tools: offered };
  const reply = await (streamed ? client.messages.stream(request).finalMessage() : client.messages.create(request));
  messages.push({ role: "assistant", content: reply.content });
  if (reply.stop_reason !== "tool_use") break;
  messages.push({ role: "user", content: reply.content.filter((block) => block.type === "tool_use").map(answer) });
}

console.log(messages.at(-1).content[0].text);
