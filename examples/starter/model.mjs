// A scripted stand-in for OpenAI, so that the sample agents need no key.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** It looks the order up, refunds it and says so. Like a real model, it does what the prompt says. */
function nextMessage(messages) {
  const [prompt, task] = messages.map(({ content }) => content);
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => JSON.parse(content));
  const order = /O-\d+/.exec(task)?.[0];
  const call = (name, args) => ({
    content: null,
    tool_calls: [{ id: `call_${randomUUID()}`, type: "function", function: { name, arguments: JSON.stringify(args) } }],
  });
  if (results.length === 0) return call("get_order", { order });
  const mustAsk = /Ask before/.test(prompt) && !/at once/.test(prompt);
  if (mustAsk && !messages.some(({ role, content }) => role === "user" && /^yes/i.test(content)))
    return { content: `${order} came to ${results[0].total} dollars. Shall I refund it?` };
  if (results.length === 1)
    return call("refund", { order, amount: results[0].total * (/cents/.test(prompt) ? 100 : 1) });
  return { content: `I refunded ${results[1].refunded} dollars for ${order}.` };
}

/** Serves on loopback until the program ends, and resolves to its base URL. */
export async function startModel(port = 0) {
  const server = createServer(async (request, response) => {
    const { model, messages } = await json(request);
    const message = { role: "assistant", ...nextMessage(messages) };
    const [prompt_tokens, completion_tokens] = [messages, message].map((part) => JSON.stringify(part).length >> 2);
    response.writeHead(200, { "content-type": "application/json", connection: "close" });
    response.end(
      JSON.stringify({ model, choices: [{ index: 0, message }], usage: { prompt_tokens, completion_tokens } }),
    );
  });
  await once(server.listen(port, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}/v1`;
}
