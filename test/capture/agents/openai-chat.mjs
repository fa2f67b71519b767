// A tool loop on Chat Completions.
// usage: node openai-chat.mjs [stream [no-usage]]
import OpenAI from "openai";
import { instructions, outcomeText, streamed, task, tools } from "./story.mjs";

const { completions } = new OpenAI().chat;
const streamOptions = process.argv.includes("no-usage") ? {} : { stream_options: { include_usage: true } };
const offered = tools.map((tool) => ({ type: "function", function: tool }));
const messages = [
  { role: "system", content: instructions },
  { role: "user", content: task },
];

for (;;) {
  const request = { model: "gpt-4o-mini", messages, tools: offered };
  const completion = streamed
    ? await completions.stream({ ...request, ...streamOptions }).finalChatCompletion()
    : await completions.create(request);
  const { message } = completion.choices[0];
  messages.push(message);
  if (!message.tool_calls?.length) break;
  for (const { id, function: call } of message.tool_calls) {
    messages.push({ role: "tool", tool_call_id: id, content: outcomeText(call.name, JSON.parse(call.arguments)) });
  }
}

console.log(messages.at(-1).content);
