// A tool loop on Ollama's own chat API.
// usage: node ollama.mjs [stream]
import { Ollama } from "ollama";
import { instructions, outcomeText, streamed, task, tools } from "./story.mjs";

const client = new Ollama({ host: process.env.OLLAMA_HOST });
const offered = tools.map((tool) => ({ type: "function", function: tool }));
const messages = [
  { role: "system", content: instructions },
  { role: "user", content: task },
];

async function nextMessage() {
  const reply = await client.chat({ model: "llama3.2", messages, tools: offered, stream: streamed });
  if (!streamed) return reply.message;
  const whole = { role: "assistant", content: "", tool_calls: [] };
  for await (const { message } of reply) {
    whole.content += message.content;
    whole.tool_calls.push(...(message.tool_calls ?? []));
  }
  return whole;
}

for (;;) {
  const message = await nextMessage();
  messages.push(message);
  if (!message.tool_calls?.length) break;
  for (const { function: call } of message.tool_calls) {
    messages.push({ role: "tool", tool_name: call.name, content: outcomeText(call.name, call.arguments) });
  }
}

console.log(messages.at(-1).content);
